import { mkdirSync, statSync, utimesSync } from 'node:fs'
import { dirname } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { removePath, retryFileOperation } from './files.js'
import { SetupError } from './programs.js'

const POLL_INTERVAL_MS = 100
const HEARTBEAT_INTERVAL_MS = 1000
const LOCK_EXPIRY_MS = 10_000

/**
 * Runs `task` if `isNeeded` returns true, in one process at a time. The lock is a directory whose mtime its holder
 * refreshes, so the lock of a killed process expires.
 * @param {string} lockPath
 * @param {() => boolean} isNeeded called again under the lock: the previous holder may have run the task
 * @param {() => Promise<void>} task
 */
export async function runOnceWithLock(lockPath, isNeeded, task) {
  if (!isNeeded()) return
  while (!tryAcquireLock(lockPath)) await setTimeout(POLL_INTERVAL_MS)
  const heartbeat = setInterval(() => {
    mkdirSync(lockPath, { recursive: true })
    utimesSync(lockPath, new Date(), new Date())
  }, HEARTBEAT_INTERVAL_MS)
  try {
    if (isNeeded()) await task()
  } finally {
    clearInterval(heartbeat)
    removePath(lockPath)
  }
}

/** @param {string} lockPath */
function tryAcquireLock(lockPath) {
  try {
    mkdirSync(dirname(lockPath), { recursive: true })
    const lockStats = statSync(lockPath, { throwIfNoEntry: false })
    if (lockStats && Date.now() - lockStats.mtimeMs > LOCK_EXPIRY_MS) removePath(lockPath)
    // Windows reports EPERM while the previous holder's deletion is pending.
    retryFileOperation(() => mkdirSync(lockPath))
    return true
  } catch (error) {
    const { code, path } = /** @type {NodeJS.ErrnoException} */ (error)
    if (code === 'EEXIST' && path === lockPath) return false
    throw new SetupError(
      `mpsim: set-up cannot write to ${dirname(lockPath)} (${code}).\n` +
        'Make that directory writable. If it is the cache directory, set MPSIM_CACHE_DIR to another.',
    )
  }
}
