import { randomUUID } from 'node:crypto'
import * as fs from 'node:fs'
import { dirname, join } from 'node:path'
import { removePath, renamePath } from '../../bin/setup/files.js'
import { MpsimError } from '../../protocol/errors/index.ts'

/** Calls `write`, and rethrows its error with `name`, since the system's message may name a temporary file. */
export function runFileWrite(name: string, write: () => void): void {
  try {
    write()
  } catch (cause) {
    const { code = '' } = cause as NodeJS.ErrnoException
    throw new MpsimError('file-write-failed', { name, systemCode: code, cause })
  }
}

export interface FileReplacement {
  file: { name: string; realPath: string }
  raw: string | Uint8Array
}

/** Every new content is on disk before any file is replaced, so a full disk or a read-only file changes none. */
export function replaceFiles(changes: FileReplacement[]): void {
  const staged = changes.map((change) => ({
    ...change,
    temporary: join(dirname(change.file.realPath), `.mpsim-${randomUUID()}`),
  }))
  const forEachStaged = (action: (change: (typeof staged)[number]) => void) => {
    for (const change of staged) runFileWrite(change.file.name, () => action(change))
  }
  try {
    forEachStaged(({ file: { realPath }, raw, temporary }) => {
      const oldStats = fs.statSync(realPath, { throwIfNoEntry: false })
      if (oldStats) fs.accessSync(realPath, fs.constants.W_OK)
      else fs.mkdirSync(dirname(realPath), { recursive: true })
      fs.writeFileSync(temporary, raw, { flag: 'wx', flush: true })
      if (oldStats) fs.chmodSync(temporary, oldStats.mode)
    })
    forEachStaged(({ file, temporary }) => renamePath(temporary, file.realPath))
  } finally {
    for (const { temporary } of staged) if (fs.existsSync(temporary)) removePath(temporary)
  }
}
