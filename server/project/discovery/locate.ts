import { existsSync, realpathSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { createDiagnostic, type Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { examplesPath } from '../../install.ts'
import {
  createProjectLocation,
  getDeclaredRoot,
  type ProjectLocation,
  readDevToolsSettings,
} from '../location.ts'
import { getRelativePath } from '../paths.ts'
import { ProjectError } from '../project.ts'
import {
  declaresSkills,
  findRootCandidates,
  isBuildOutput,
  type RootCandidate,
  scanDirectory,
  tryReadJson,
} from './candidates.ts'

const MAX_APP_ANCESTOR_DEPTH = 4

const hasAppJson = (directory: string) => existsSync(join(directory, 'app.json'))

export const isMiniProgram = (path: string): boolean =>
  ['app.json', 'project.config.json', 'pages.json'].some((file) => existsSync(join(path, file))) ||
  ['mcp.json', 'SKILL.md'].every((file) => existsSync(join(path, file)))

/** The root of the Mini Program that contains the directory `skill`. */
function findEnclosingApp(skill: string): string | undefined {
  for (
    let directory = dirname(skill), level = 0;
    level < MAX_APP_ANCESTOR_DEPTH;
    directory = dirname(directory), level++
  ) {
    if (Array.isArray(tryReadJson(directory, 'app.json')?.at('pages').value)) return directory
  }
}

function selectCandidate(
  searchRoot: string,
  [best, ...others]: [RootCandidate, ...RootCandidate[]],
  diagnostics: Diagnostic[],
): RootCandidate {
  const getCandidateName = ({ root }: RootCandidate) => getRelativePath(searchRoot, root) || '.'
  const formatCandidates = (entries: RootCandidate[]) =>
    entries.map((it) => `${getCandidateName(it)} (${it.skills.length} skills)`).join(', ')
  const tiedCandidates = others.filter(
    (other) => other.kind === best.kind && !isBuildOutput(searchRoot, other.root),
  )
  if (tiedCandidates.length) {
    const message = `${searchRoot} contains several Mini Programs with skills. Specify one of their directories: ${formatCandidates([best, ...tiedCandidates])}.`
    throw new ProjectError([createDiagnostic('several-apps', message)])
  }
  const reportInference = (message: string) => diagnostics.push(createDiagnostic('guessed', message))
  if (others.length)
    reportInference(
      `Running ${getCandidateName(best)}. To run another, specify its directory: ${formatCandidates(others)}.`,
    )
  else if (best.root !== searchRoot) reportInference(`Running the Mini Program in ${getCandidateName(best)}.`)
  if (best.kind === 'unbuilt') {
    reportInference(
      'There is no app.json, so skills and cards run from their sources and no page can open. For pages, build the project.',
    )
  }
  return best
}

/** Finds the Mini Program at `path`: the directory itself, its `miniprogramRoot`, or the result of a scan. */
export function locateProject(path: string, diagnostics: Diagnostic[]): ProjectLocation {
  const createNotFoundError = (message: string) =>
    new ProjectError([...diagnostics, createDiagnostic('project-not-found', message)])
  if (!existsSync(path)) {
    // The docs use the path that the examples have in a clone of the repository.
    const advice =
      basename(path) === basename(examplesPath)
        ? `Copy the examples from ${examplesPath}, or specify that directory.`
        : 'Specify the directory of a Mini Program.'
    throw createNotFoundError(`${resolve(path)} does not exist. ${advice}`)
  }
  const directory = realpathSync.native(path)
  const settings = readDevToolsSettings(directory, diagnostics)
  const explicitRoot = [getDeclaredRoot(directory, settings), directory].find(
    (root) => root && hasAppJson(root),
  )
  if (explicitRoot && declaresSkills(explicitRoot)) return createProjectLocation(directory, explicitRoot)

  const scan = scanDirectory(directory)
  const enclosingApp = !explicitRoot && scan.skills[0] === directory && findEnclosingApp(directory)
  if (enclosingApp)
    return {
      ...createProjectLocation(directory, enclosingApp),
      skillPaths: [getRelativePath(enclosingApp, directory)],
      isSingleSkill: true,
    }

  const candidates = findRootCandidates(directory, scan)
  const [best, ...others] = candidates
    .filter(({ root }) => root === explicitRoot)
    .concat(candidates.filter(({ root }) => root !== explicitRoot))
  if (best && best.root === explicitRoot)
    return { ...createProjectLocation(directory, explicitRoot), skillPaths: best.skills }
  if (best) {
    const { root, skills } = selectCandidate(directory, [best, ...others], diagnostics)
    return { ...createProjectLocation(directory, root), skillPaths: skills }
  }

  const apps = explicitRoot ? [explicitRoot] : scan.apps
  if (apps[0] && apps.length === 1) return createProjectLocation(directory, apps[0])
  const miniprogramRoot = settings?.at('miniprogramRoot').value
  const buildAdvice = miniprogramRoot
    ? ` Its miniprogramRoot, ${miniprogramRoot}, has none either: if Taro or uni-app writes it, run that build first.`
    : ''
  const appList = apps.map((app) => getRelativePath(directory, app)).join(', ')
  throw createNotFoundError(
    appList
      ? `${directory} has no skill, in any of its Mini Programs: ${appList}.`
      : `${directory} has no app.json, and no directory with an mcp.json.${buildAdvice} Specify the directory of a Mini Program.`,
  )
}
