import type { DatabaseSync } from 'node:sqlite'

/** Timeout in ms for acquiring the SQLite write lock. */
export const BUSY_TIMEOUT_MS = 5000

const SQLITE_BUSY = 5

export const isBusyError = (error: unknown): boolean => Object(error).errcode === SQLITE_BUSY

/** Suppresses Node 24's experimental warning for `node:sqlite`, which a user cannot act on. */
export function openDatabase(file: string, timeout: number): DatabaseSync {
  const { emitWarning } = process
  process.emitWarning = () => {}
  const sqlite = process.getBuiltinModule('node:sqlite')
  process.emitWarning = emitWarning
  return new sqlite.DatabaseSync(file, { timeout })
}

/** Retries, because if two processes enable WAL on a new file at once, SQLite fails one without waiting. */
export function enableWal(database: DatabaseSync): void {
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; ) {
    try {
      database.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL')
      return
    } catch (error) {
      if (!isBusyError(error) || Date.now() > deadline) throw error
    }
  }
}
