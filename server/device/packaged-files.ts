import { readdir, readFile, stat } from 'node:fs/promises'
import { join } from 'node:path'
import type { ExternalFile } from '../../protocol/wx/local-files.ts'
import { isLocalPath } from '../../protocol/wx/local-files.ts'
import type { ResourceProvider } from '../../sandbox/host/sandbox.ts'
import { type PackOptions, readPackOptions } from '../project/pack-options.ts'
import { getRelativePath, isPrivateFile, isVisibleInRoot, resolveProjectFile } from '../project/paths.ts'
import type { Project } from '../project/project.ts'
import { READ_LIMITS } from '../project/snapshot.ts'

/**
 * The extensions that the platform uploads, by "Directory structure" in its manual, with compiled sources and the
 * other image, font and video formats that mpsim shows. No other file is on a phone, and it may hold secrets.
 */
const PACKAGED_EXTENSION =
  /\.(wxs|png|jpe?g|gif|svg|json|cer|mp3|aac|m4a|mp4|wav|ogg|silk|wasm|br|cert|js|wxml|wxss|webp|avif|webm|[ot]tf|woff2?)$/i

const packOptionsByProject = new WeakMap<PackageSource, PackOptions>()

function isPackaged(project: PackageSource, realPath: string, isDirectory: boolean): boolean {
  const { root, cloud } = project
  const path = getRelativePath(root, realPath)
  const isServerCode =
    cloud.folder !== undefined &&
    isVisibleInRoot(cloud.folder, realPath) &&
    !isVisibleInRoot(cloud.folder, root)
  if (!isVisibleInRoot(root, realPath) || isServerCode || /(^|\/)node_modules(\/|$)/i.test(path)) return false
  if (isDirectory) return true
  const packOptions = packOptionsByProject.get(project) ?? readPackOptions(project)
  packOptionsByProject.set(project, packOptions)
  return PACKAGED_EXTENSION.test(path) && !isPrivateFile(path) && !packOptions.findIgnoreRule(path)
}

type PackageSource = Pick<Project, 'root' | 'absent' | 'cloud' | 'settingsDirectory'>

/** Returns a file's bytes or a directory's entry names, if `path` resolves to part of the uploaded package. */
export async function readPackagedFile(project: PackageSource, path: string) {
  const { root, absent } = project
  try {
    const realPath = await resolveProjectFile(root, path)
    const stats = await stat(realPath)
    if (absent || !isPackaged(project, realPath, stats.isDirectory())) return undefined
    if (stats.isDirectory())
      return (await readdir(realPath, { withFileTypes: true }))
        .filter((entry) => isPackaged(project, join(realPath, entry.name), entry.isDirectory()))
        .map(({ name }) => name)
        .sort()
    return stats.isFile() && stats.size <= READ_LIMITS.fileBytes ? await readFile(realPath) : undefined
  } catch {
    return undefined
  }
}

/** Whether `path` names a visible file of the project that the upload leaves out. */
async function isExcludedFile(project: PackageSource, path: string): Promise<boolean> {
  const realPath = await resolveProjectFile(project.root, path).catch(() => undefined)
  if (!realPath || project.absent || !isVisibleInRoot(project.root, realPath)) return false
  const stats = await stat(realPath).catch(() => undefined)
  return Boolean(stats?.isFile()) && !isPackaged(project, realPath, false)
}

/**
 * Provides a project's code and read-only files to a realm. A temporary file's path is derived from its bytes, so
 * reading it is deterministic in a replay.
 */
export function createResourceProvider(
  project: Project,
  readTemporaryFile: (path: string) => Uint8Array | undefined,
): ResourceProvider {
  return {
    hash: project.hash,
    resource: (kind, query) => project.loadResource(kind, query),
    async readFile(path): Promise<ExternalFile> {
      const content = isLocalPath(path) ? readTemporaryFile(path) : await readPackagedFile(project, path)
      if (Array.isArray(content)) return { names: content }
      if (content) return { bytes: Buffer.from(content).toString('latin1') }
      return { isExcluded: !isLocalPath(path) && (await isExcludedFile(project, path)) }
    },
  }
}
