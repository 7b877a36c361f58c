import {
  existsSync,
  globSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { removePath } from '../../../bin/setup/files.js'
import type { Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { packageRoot } from '../../install.ts'
import { isBuildOutput, scanDirectory } from '../discovery/candidates.ts'
import { editPreservingBom, readEditableFile } from '../editable-file.ts'
import { parseJsonFile } from '../json/file.ts'
import { getDeclaredRoot, readDevToolsSettings } from '../location.ts'
import { getRelativePath, isVisibleInRoot } from '../paths.ts'
import { ProjectError } from '../project.ts'
import { replaceFiles } from '../write.ts'
import { applyAppJsonPatch, listAppJsonPatches } from './app-json-patches.ts'

/** Files from which a build generates app.json: Taro's, uni-app's, Mpx's, and that of a build that only copies. */
const APP_SOURCES = [
  'src/app.config.ts',
  'src/app.config.js',
  'src/pages.json',
  'pages.json',
  'src/app.mpx',
  'src/app.json',
]

/** The project that a new skill is added to. */
interface ScaffoldTarget {
  directory: string
  /** The directory of app.json, or of its source. */
  root: string
  /** In a `generated` project, a build writes app.json and the pages. */
  kind: 'new' | 'plain' | 'generated'
}

function findScaffoldTarget(path: string): ScaffoldTarget {
  if (!existsSync(path)) return { directory: resolve(path), root: resolve(path), kind: 'new' }
  const directory = realpathSync.native(path)
  const diagnostics: Diagnostic[] = []
  const settings = readDevToolsSettings(directory, diagnostics)
  const declared = getDeclaredRoot(directory, settings)
  if (diagnostics.length) throw new ProjectError(diagnostics)

  const root = [declared, directory].find((candidate) => candidate && existsSync(join(candidate, 'app.json')))
  if (root && !isBuildOutput(directory, root)) return { directory, root, kind: 'plain' }
  const source = APP_SOURCES.find((file) => existsSync(join(directory, file)))
  if (source) return { directory, root: join(directory, source, '..'), kind: 'generated' }

  const apps = scanDirectory(directory).apps.map((app) => getRelativePath(directory, app))
  if (apps.length) throw new MpsimError('init-nested-apps', { directory, apps })
  if (settings) throw new MpsimError('init-app-json-missing', { directory })
  return { directory, root: directory, kind: 'new' }
}

const findExistingAncestor = (path: string): string =>
  existsSync(path) || dirname(path) === path ? path : findExistingAncestor(dirname(path))

/** Throws if any of `paths` exists, or is outside `directory` after resolving links. */
function assertPathsAvailable(directory: string, paths: string[]): void {
  for (const ancestor of paths.map((path) => findExistingAncestor(dirname(path)))) {
    if (!statSync(ancestor).isDirectory()) throw new MpsimError('init-path-not-directory', { path: ancestor })
    if (existsSync(directory) && !isVisibleInRoot(directory, realpathSync.native(ancestor)))
      throw new MpsimError('init-path-outside-project', { path: ancestor })
  }
  const existingPaths = paths.filter((path) => lstatSync(path, { throwIfNoEntry: false }))
  if (existingPaths.length === 0) return
  const names = existingPaths.map((path) => getRelativePath(directory, path))
  throw new MpsimError('init-files-exist', { directory, names })
}

/** Creates `files` and then calls `commit`. If either throws, the created files and directories are removed. */
export function createFilesAtomically(files: Map<string, string>, commit: () => void): void {
  const createdPaths: string[] = []
  try {
    for (const [path, text] of files) {
      const createdDirectory = mkdirSync(dirname(path), { recursive: true })
      if (createdDirectory) createdPaths.push(createdDirectory)
      writeFileSync(path, text, { flag: 'wx' })
      createdPaths.push(path)
    }
    commit()
  } catch (error) {
    for (const path of createdPaths) removePath(path)
    throw error
  }
}

const TEMPLATES_DIRECTORY = join(packageRoot, 'templates')

/** The templates that each kind of project gets. */
const TEMPLATE_GLOBS: Record<ScaffoldTarget['kind'], string[]> = {
  new: ['*.*', 'skills/**/*.*', 'pages/**/*.*', 'cases/*.*'],
  plain: ['skills/**/*.*', 'pages/**/*.*', 'cases/*.*'],
  generated: ['skills/**/*.*', 'cases/*.*'],
}

/** Paths are relative to `folder`. */
export interface ScaffoldResult {
  folder: string
  created: string[]
  changed: string[]
  /** What the user has to add to the source of a generated app.json. */
  add?: unknown
}

function addSkillToAppJson(raw: string, name: string): string {
  return editPreservingBom(raw, (json) => {
    const diagnostics: Diagnostic[] = []
    const listPatches = (text: string) => {
      const app = parseJsonFile('app.json', text, diagnostics)
      const patches = app?.required('object') && listAppJsonPatches(app, name)
      if (!patches || diagnostics.length) throw new ProjectError(diagnostics)
      return patches
    }
    const edited = listPatches(json).reduce(applyAppJsonPatch, json)
    const [unappliedPatch] = listPatches(edited)
    if (unappliedPatch) throw new MpsimError('init-key-duplicate', { key: unappliedPatch.path[0] })
    return edited
  })
}

function renderTemplates({ directory, root, kind }: ScaffoldTarget, name: string): Map<string, string> {
  const title = name.replace(/(?:^|[-_]+)(.?)/g, (_, letter) => letter.toUpperCase())
  const substituteName = (text: string) =>
    text.replace(/myskill|MySkill/g, (word) => (word === 'myskill' ? name : title))
  const templates = globSync(TEMPLATE_GLOBS[kind], { cwd: TEMPLATES_DIRECTORY }).sort()
  return new Map(
    templates.map((file) => {
      const text = substituteName(readFileSync(join(TEMPLATES_DIRECTORY, file), 'utf8'))
      // Case files stay out of the package that is uploaded.
      const path = join(file.startsWith('cases') ? directory : root, substituteName(file))
      return [path, file === 'app.json' ? addSkillToAppJson(text, name) : text]
    }),
  )
}

function planAppJsonEdit(root: string, name: string) {
  const file = readEditableFile(root, 'app.json', 'json')
  if (!file) throw new MpsimError('init-app-json-not-editable', { path: join(root, 'app.json') })
  const raw = addSkillToAppJson(file.raw, name)
  return raw === file.raw ? [] : [{ file, raw }]
}

/** Adds a sample skill to a new or existing project. On failure, nothing is written. */
export function addSkill(path: string, name: string): ScaffoldResult {
  const target = findScaffoldTarget(path)
  const { directory, root, kind } = target
  const files = renderTemplates(target, name)
  // Whole directories are checked, since an index.ts or another skill's file would be shadowed without being
  // replaced.
  const skillDirectories = ['skills', 'pages'].map((parent) => join(root, parent, name))
  const otherFiles = [...files.keys()].filter(
    (file) => !skillDirectories.some((it) => file.startsWith(join(it, '/'))),
  )
  assertPathsAvailable(directory, [...skillDirectories, ...otherFiles])
  const edits = kind === 'plain' ? planAppJsonEdit(root, name) : []
  createFilesAtomically(files, () => replaceFiles(edits))
  return {
    folder: directory,
    created: [...files.keys()].map((file) => getRelativePath(directory, file)),
    changed: edits.map(() => getRelativePath(directory, join(root, 'app.json'))),
    ...(kind === 'generated' && { add: JSON.parse(addSkillToAppJson('{}', name)) }),
  }
}
