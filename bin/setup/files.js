import { renameSync, rmSync } from 'node:fs'

/** Windows reports these while an antivirus, an indexer or an editor has a file open. */
const TRANSIENT_CODES = ['EPERM', 'EBUSY', 'EACCES', 'ENOTEMPTY']
const RETRY_DELAYS_MS = [10, 20, 40, 80, 160, 320, 640, 640]

/**
 * Runs `operation`, and repeats it for about 2 s while it fails with a transient code. This module has no
 * dependencies because the launcher uses it before any is installed.
 * @param {() => unknown} operation
 */
export function retryFileOperation(operation) {
  for (const delayMs of RETRY_DELAYS_MS) {
    try {
      operation()
      return
    } catch (error) {
      if (!TRANSIENT_CODES.includes(Object(error).code)) throw error
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, delayMs)
    }
  }
  operation()
}

/**
 * @param {string} source
 * @param {string} destination replaced if it exists
 */
export function renamePath(source, destination) {
  retryFileOperation(() => renameSync(source, destination))
}

/**
 * Deletes a file or a directory tree. A missing `path` is not an error.
 * @param {string} path
 */
export function removePath(path) {
  retryFileOperation(() => rmSync(path, { recursive: true, force: true }))
}
