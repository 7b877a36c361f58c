import { type Dirent, readdirSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { type JsonField, parseJsonFile } from '../json/file.ts'
import { getRelativePath, isVisibleInRoot, toProjectPath } from '../paths.ts'
import { readSourceInRoots } from '../snapshot.ts'

const MAX_SCANNED_DIRECTORIES = 20_000
const MAX_SCAN_DEPTH = 10

/** Dependencies, whose own skills and example apps are not the project's. */
const SKIPPED_DIRECTORY = /^(\..*|node_modules|miniprogram_npm|uni_modules|vendor)$/

/** The directories found in a repository, as real paths. */
interface DirectoryScan {
  /** With an app.json that lists pages. */
  apps: string[]
  /** With a Mini Program's mcp.json, and not an editor's. */
  skills: string[]
  /** With uni-app's pages.json and manifest.json. */
  uniApps: string[]
}

/** Parses a JSON file and discards its diagnostics. */
export const tryReadJson = (directory: string, name: string): JsonField | undefined =>
  parseJsonFile(name, readSourceInRoots([directory], join(directory, name), name), [])

function listDirectoryEntries(directory: string): Dirent[] {
  try {
    return readdirSync(directory, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1))
  } catch {
    return []
  }
}

/** Breadth first, so that a limit excludes only the deepest directories. Links are not followed. */
export function scanDirectory(searchRoot: string): DirectoryScan {
  const scan: DirectoryScan = { apps: [], skills: [], uniApps: [] }
  const queue = [{ directory: searchRoot, depth: 0 }]
  for (const { directory, depth } of queue) {
    const entries = listDirectoryEntries(directory)
    const hasFile = (name: string) => entries.some((entry) => entry.name === name && entry.isFile())
    // A malformed file still counts, so that its error is reported.
    const hasArrayField = (name: string, key: string) =>
      Array.isArray(tryReadJson(directory, name)?.at(key).value)
    const isMalformed = (name: string) => !tryReadJson(directory, name)
    if (hasFile('app.json') && (hasArrayField('app.json', 'pages') || isMalformed('app.json')))
      scan.apps.push(directory)
    if (
      hasFile('mcp.json') &&
      (hasArrayField('mcp.json', 'apis') || (hasFile('SKILL.md') && isMalformed('mcp.json')))
    ) {
      scan.skills.push(directory)
    }
    if (hasFile('pages.json') && hasFile('manifest.json')) scan.uniApps.push(directory)

    for (const entry of entries) {
      if (!entry.isDirectory() || SKIPPED_DIRECTORY.test(entry.name) || depth >= MAX_SCAN_DEPTH) continue
      if (queue.length < MAX_SCANNED_DIRECTORIES)
        queue.push({ directory: join(directory, entry.name), depth: depth + 1 })
    }
  }
  return scan
}

const BUILD_DIRECTORY = /(^|\/)(dist[\w-]*|build|unpackage|out)(\/|$)/

/** A directory that could be the root of a Mini Program with skills. */
export interface RootCandidate {
  root: string
  /** Relative to `root`. */
  skills: string[]
  /** `unbuilt` has no app.json: it is a framework's source or a standalone skill, and has no pages to open. */
  kind: 'declared' | 'undeclared' | 'unbuilt'
}

const KINDS_BY_PRIORITY: RootCandidate['kind'][] = ['declared', 'undeclared', 'unbuilt']

const findNearestAncestor = (directories: string[], path: string) =>
  directories.findLast((directory) => isVisibleInRoot(directory, path))

/** `createSkill('skills/cafe')` in a/b/skills/cafe implies that the root is a/b. */
function inferRootFromCreateSkill(skill: string): string | undefined {
  const entrySource = ['index.js', 'index.ts']
    .map((name) => readSourceInRoots([skill], join(skill, name), name))
    .join('\n')
  const [, pathArgument = ''] = entrySource.match(/createSkill\(\s*['"`]([^'"`\n]+)/) ?? []
  const path = toProjectPath(pathArgument)
  const root = join(skill, ...path.split('/').map(() => '..'))
  return path && getRelativePath(root, skill) === path ? root : undefined
}

/** The root is never above `searchRoot`, so a project's code cannot gain access to the user's other files. */
function inferUnbuiltRoot(skill: string, searchRoot: string, { uniApps }: DirectoryScan): string {
  const parent = dirname(skill)
  const possibleRoots = [
    inferRootFromCreateSkill(skill),
    findNearestAncestor(uniApps, skill),
    /skills$/i.test(basename(parent)) && dirname(parent),
    parent,
  ]
  return (
    possibleRoots.find((root): root is string => Boolean(root && isVisibleInRoot(searchRoot, root))) ?? skill
  )
}

export const declaresSkills = (root: string): boolean =>
  Boolean(tryReadJson(root, 'app.json')?.at('agent', 'skills').listItems().length)

/** Sorted by priority. Of two build outputs, the newer comes first. */
export function findRootCandidates(searchRoot: string, scan: DirectoryScan): RootCandidate[] {
  const byRoot = Map.groupBy(
    scan.skills,
    (skill) => findNearestAncestor(scan.apps, skill) ?? inferUnbuiltRoot(skill, searchRoot, scan),
  )
  const candidates = [...byRoot].map(([root, skills]): RootCandidate => {
    const kind = !scan.apps.includes(root) ? 'unbuilt' : declaresSkills(root) ? 'declared' : 'undeclared'
    return { root, kind, skills: skills.map((skill) => getRelativePath(root, skill)) }
  })
  const getBuildTime = ({ root }: RootCandidate) =>
    isBuildOutput(searchRoot, root) ? statSync(root).mtimeMs : Number.POSITIVE_INFINITY
  return candidates.sort(
    (a, b) =>
      KINDS_BY_PRIORITY.indexOf(a.kind) - KINDS_BY_PRIORITY.indexOf(b.kind) ||
      getBuildTime(b) - getBuildTime(a) ||
      0,
  )
}

export const isBuildOutput = (searchRoot: string, root: string): boolean =>
  BUILD_DIRECTORY.test(getRelativePath(searchRoot, root))
