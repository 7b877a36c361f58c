import { existsSync, lstatSync, realpathSync } from 'node:fs'
import { realpath } from 'node:fs/promises'
import { basename, dirname, isAbsolute, join, posix, relative, sep } from 'node:path'
import { MpsimError } from '../../protocol/errors/index.ts'

/** The settings of mpsim and of DevTools, which may hold tokens and are never uploaded. */
const TOOL_CONFIG = /^(mpsim\..*|project(\.private)?\.config)\.json$/i

/** Private keys such as `private.wx….key`, key stores, and the files in which cloud consoles export credentials. */
const CREDENTIAL =
  /\.(key|pem|p8|p12|pfx|ppk|jks|keystore|env)$|^id_(rsa|dsa|ecdsa|ed25519)|^(access|secret)key.*\.csv$/i

export const isToolConfig = (path: string): boolean => TOOL_CONFIG.test(basename(path))

/** Whether `path` is a tool config or credential, which project code must not read even if it is not hidden. */
export const isPrivateFile = (path: string): boolean => isToolConfig(path) || CREDENTIAL.test(basename(path))

/**
 * Throws if `path`, which the user named, is a link to a hidden file, or to one outside both its own directory and
 * the working directory. A cloned repository can hold such a link, and an error message would quote its target.
 */
export function assertNoExternalLink(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return
  if (isOutsideRoots([dirname(path), process.cwd()], path))
    throw new MpsimError('path-is-symlink', { path, target: realpathSync.native(path) })
}

/** The files that `specifier` may resolve to, in priority order: relative to `from`, then in miniprogram_npm. */
export function listModuleCandidates(from: string, specifier: string, suffixes: string[]): string[] {
  const stems = [resolveFromFile(from, specifier)]
  if (!/^\.{0,2}\//.test(specifier)) {
    const segments = posix.dirname(from).split('/')
    for (let depth = segments.length; depth >= 0; depth--)
      stems.push(toProjectPath(`miniprogram_npm/${specifier}`, segments.slice(0, depth).join('/')))
  }
  return stems.flatMap((stem) => suffixes.map((suffix) => toProjectPath(stem + suffix)))
}

/**
 * Resolves `rawPath` from `directory` to a root-relative path. The result starts with `..` if it is outside the
 * root.
 */
export function toProjectPath(rawPath: string, directory = ''): string {
  const path = rawPath.replaceAll('\\', '/')
  const joined = posix.join('.', path.startsWith('/') ? '' : directory, path).replace(/\/$/, '')
  return joined === '.' ? '' : joined
}

/** Resolves `rawPath`, which `file` refers to, to a root-relative path. */
export const resolveFromFile = (file: string, rawPath: string) => toProjectPath(rawPath, posix.dirname(file))

export const isUnderDirectory = (directory: string, path: string) =>
  directory === '' || path === directory || path.startsWith(`${directory}/`)

/** `path` relative to `root`, with forward slashes. */
export const getRelativePath = (root: string, path: string) => relative(root, path).replaceAll(sep, '/')

/** The real path of a project's file. Rejects if `path` matches only in another letter case, as a device does. */
export async function resolveProjectFile(root: string, path: string): Promise<string> {
  const expected = toProjectPath(path)
  const realPath = await realpath(join(root, expected))
  const actual = getRelativePath(root, realPath)
  if (actual !== expected && actual.toLowerCase() === expected.toLowerCase())
    throw new MpsimError('path-case-mismatch', { expected, actual })
  return realPath
}

/** Whether `realPath` is inside `root` and has no hidden segment. Hidden files often contain secrets. */
export function isVisibleInRoot(root: string, realPath: string): boolean {
  const path = getRelativePath(root, realPath)
  return !isAbsolute(path) && !path.split('/').some((name) => name.startsWith('.'))
}

/** Whether `path` exists and, after resolving links, is visible in none of `roots`. */
export const isOutsideRoots = (roots: string[], path: string): boolean =>
  existsSync(path) &&
  !roots.some((root) => isVisibleInRoot(realpathSync.native(root), realpathSync.native(path)))
