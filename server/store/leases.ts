import { hash } from 'node:crypto'
import { existsSync, mkdirSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { removePath } from '../../bin/setup/files.js'
import { type ErrorCode, MpsimError } from '../../protocol/errors/index.ts'
import { BUSY_TIMEOUT_MS, isBusyError, openDatabase } from './sqlite.ts'

const SHARED_LOCK = 'BEGIN; PRAGMA user_version'
const EXCLUSIVE_LOCK = 'PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE'
const DIRECTORY_LOCK_FILE = 'directory'

/** Hashed, because a user's conversation name may not be a valid file name. */
const getLeaseFile = (dataDir: string, name: string) => join(dataDir, 'leases', hash('sha256', name))

function lockFile(file: string, sql: string, timeout = 0): (() => void) | undefined {
  const database = openDatabase(file, timeout)
  try {
    database.exec(sql)
  } catch (error) {
    database.close()
    if (isBusyError(error)) return undefined
    throw error
  }
  return () => database.close()
}

/**
 * Leases are acquired under a shared lock on their directory, and files removed under an exclusive one. Otherwise
 * one process could lock a removed file, and another a new file of that name.
 */
function withDirectoryLock<Result>(
  dataDir: string,
  sql: string,
  task: (directory: string) => Result,
): Result {
  const directory = join(dataDir, 'leases')
  mkdirSync(directory, { recursive: true, mode: 0o700 })
  const release = lockFile(join(directory, DIRECTORY_LOCK_FILE), sql, BUSY_TIMEOUT_MS)
  if (!release) throw new MpsimError('directory-lock-timeout', { directory, timeoutMs: BUSY_TIMEOUT_MS })
  try {
    return task(directory)
  } finally {
    release()
  }
}

/** Uses a shared lock, so that two concurrent checks do not mistake each other for the holder. */
function isLocked(file: string): boolean {
  if (!existsSync(file)) return false
  const release = lockFile(file, SHARED_LOCK)
  release?.()
  return !release
}

export const isLeased = (dataDir: string, name: string): boolean => isLocked(getLeaseFile(dataDir, name))

/**
 * A log can have only one writer, and two mpsim processes may serve one project. Returns a release function, or
 * undefined if the lease is still held after `timeoutMs`. SQLite has the only file lock in Node that a crash
 * releases.
 */
export function acquireLease(dataDir: string, name: string, timeoutMs?: number): (() => void) | undefined {
  return withDirectoryLock(dataDir, SHARED_LOCK, () =>
    lockFile(getLeaseFile(dataDir, name), EXCLUSIVE_LOCK, timeoutMs),
  )
}

/** Removes the file of every lease that no process holds. */
export function removeUnusedLeases(dataDir: string): void {
  withDirectoryLock(dataDir, EXCLUSIVE_LOCK, (directory) => {
    for (const name of readdirSync(directory)) {
      const file = join(directory, name)
      if (/^[\da-f]{64}$/.test(name) && !isLocked(file)) removePath(file)
    }
  })
}

/**
 * A command holds this second lease for as long as it needs `conversation`. A server that detects the lease
 * releases the conversation, and its tabs wait.
 */
const getClaimLeaseName = (conversation: string) => `command ${conversation}`

export const HANDOVER_POLL_MS = 100
export const HANDOVER_TIMEOUT_MS = 5000

export const isClaimed = (dataDir: string, conversation: string): boolean =>
  isLeased(dataDir, getClaimLeaseName(conversation))

/**
 * Returns a function that releases the conversation. Throws if its writer does not release it within `timeoutMs`.
 */
export async function claimConversation(
  dataDir: string,
  conversation: string,
  timeoutMs: number,
): Promise<() => void> {
  const deadline = Date.now() + timeoutMs
  async function waitForLease(
    lease: string,
    timeoutCode: Extract<ErrorCode, `conversation-locked-${string}`>,
  ): Promise<() => void> {
    for (;;) {
      const release = acquireLease(dataDir, lease)
      if (release) return release
      if (Date.now() > deadline) throw new MpsimError(timeoutCode, { conversation })
      await setTimeout(HANDOVER_POLL_MS)
    }
  }

  const releaseClaim = await waitForLease(getClaimLeaseName(conversation), 'conversation-locked-by-command')
  try {
    const release = await waitForLease(conversation, 'conversation-locked-by-turn')
    return () => {
      release()
      releaseClaim()
    }
  } catch (error) {
    releaseClaim()
    throw error
  }
}
