import { hash } from 'node:crypto'
import { globSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { Store } from '../../../server/store/store.ts'
import { writeProject } from '../../support/project.ts'

export function openStore(dataDir = writeProject({})) {
  const store = new Store(dataDir)
  onTestFinished(() => store.close())
  return store
}

/** Deterministic text with no repeated part. */
export const createText = (seed, length) =>
  Array.from({ length: Math.ceil(length / 64) }, (_, index) => hash('sha256', `${seed} ${index}`))
    .join('')
    .slice(0, length)

/** Stores a minimal conversation. Without `text`, it has no turn. */
export function storeChat(store, id, { project = '/project', text, storage = {}, time = 1 } = {}) {
  const events = [{ type: 'start', storage }, ...(text ? [{ type: 'user', text }] : [])]
  store.append(
    id,
    project,
    events.map((event, seq) => ({ ...event, seq, time })),
  )
}

/**
 * The bytes of every file under `dataDir`. Lock files are left out: closing a file drops this process's POSIX locks
 * on it, and Windows cannot read a locked range.
 */
export const readDataFiles = (dataDir) =>
  Buffer.concat(
    globSync('**', { cwd: dataDir })
      .map((name) => join(dataDir, name))
      .filter((path) => statSync(path).isFile() && statSync(path).size > 0 && !path.endsWith('-shm'))
      .map((path) => readFileSync(path)),
  )
