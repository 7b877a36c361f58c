import { existsSync, realpathSync, statSync } from 'node:fs'
import { join, posix } from 'node:path'
import type { Resources } from '../../../protocol/realm/resources.ts'
import type { ProjectSources } from '../app.ts'
import { ScriptCompiler } from '../compile/scripts.ts'
import type { ProjectLocation } from '../location.ts'
import { isUnderDirectory, isVisibleInRoot, toProjectPath } from '../paths.ts'
import type { CloudFunctions } from '../project.ts'
import { SourceSnapshot } from '../snapshot.ts'

const DEFAULT_FUNCTIONS_DIRECTORY = 'cloudfunctions'

/** The real path of cloudfunctionRoot, if it is a directory inside `ProjectLocation.directory`. */
function resolveFunctionsDirectory(
  { directory, root }: ProjectLocation,
  declared: string,
): string | undefined {
  const path = join(root, declared)
  const realPath = existsSync(path) ? realpathSync.native(path) : undefined
  return realPath && isVisibleInRoot(directory, realPath) && statSync(realPath).isDirectory()
    ? realPath
    : undefined
}

function describeSearch(declared: string | undefined, reachable: boolean): string {
  const defaultSearch = `each directory named ${DEFAULT_FUNCTIONS_DIRECTORY} under that of app.json`
  if (declared === undefined) return `${defaultSearch} (project.config.json sets no cloudfunctionRoot)`
  if (reachable) return `${declared || '.'}/ (cloudfunctionRoot) and ${defaultSearch}`
  return `${defaultSearch} (cloudfunctionRoot, ${declared}/, is missing or outside the directory that mpsim was given)`
}

/**
 * Finds a project's cloud functions. If the Mini Program's snapshot excludes cloudfunctionRoot, that directory gets
 * a separate snapshot, with paths relative to the same root.
 */
export function readCloudFunctions(location: ProjectLocation, sources: ProjectSources, sourceMaps?: boolean) {
  const declared = location.cloudFunctions
  const isInSnapshot = [...sources.snapshot.digests.keys()].some((file) =>
    isUnderDirectory(declared ?? '', file),
  )
  const separateRoot = isInSnapshot ? undefined : declared
  const directory = separateRoot ? resolveFunctionsDirectory(location, separateRoot) : undefined
  const snapshot = directory ? new SourceSnapshot(directory, [], separateRoot) : undefined
  const scripts = snapshot && new ScriptCompiler({ ...sources, snapshot }, sourceMaps)
  const digests = new Map([...sources.snapshot.digests, ...(snapshot?.digests ?? [])])

  const entries = new Map<string, string>()
  for (const file of digests.keys()) {
    const [, parentDirectory = '', name = ''] = /^(.*)\/([^/]+)\/index\.[jt]s$/.exec(file) ?? []
    const isFunction =
      parentDirectory === separateRoot || posix.basename(parentDirectory) === DEFAULT_FUNCTIONS_DIRECTORY
    if (isFunction && !entries.has(name)) entries.set(name, file)
    // If cloudfunctionRoot also contains skills, only a package.json identifies a function.
    else if (parentDirectory === declared && digests.has(`${parentDirectory}/${name}/package.json`))
      entries.set(name, file)
  }
  const cloud: CloudFunctions = {
    entries,
    folder: directory,
    searched: describeSearch(declared, !separateRoot || Boolean(directory)),
  }
  return {
    cloud,
    digests,
    /** The compiler for the requested module if it is in the separate snapshot, otherwise `undefined`. */
    getCloudCompiler: ({ from, specifier }: Resources['script']['query']) =>
      snapshot?.has(from || toProjectPath(specifier)) ? scripts : undefined,
  }
}
