import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

/**
 * This module runs both from bin/ and bundled into dist/, so its depth is not fixed.
 * @param {string} directory
 * @returns {string}
 */
function findPackageRoot(directory) {
  const isRoot = existsSync(join(directory, 'package.json')) || dirname(directory) === directory
  return isRoot ? directory : findPackageRoot(dirname(directory))
}

export const packageRoot = findPackageRoot(dirname(fileURLToPath(import.meta.url)))

/** @param {string[]} segments */
export const getDistPath = (...segments) => join(packageRoot, 'dist', ...segments)

/** Computed without a library, because the launcher needs it before any dependency is installed. */
export function getCacheDirectory() {
  const { MPSIM_CACHE_DIR, LOCALAPPDATA, XDG_CACHE_HOME } = process.env
  if (MPSIM_CACHE_DIR) return resolve(MPSIM_CACHE_DIR)
  if (process.platform === 'darwin') return join(homedir(), 'Library', 'Caches', 'mpsim')
  if (process.platform === 'win32') return join(LOCALAPPDATA || homedir(), 'mpsim', 'Cache')
  return join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'mpsim')
}
