import { randomBytes } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import * as z from 'zod'
import { readPrivateFile, writePrivateFile } from '../../store/data-directory.ts'
import { acquireLease } from '../../store/leases.ts'
import { BUSY_TIMEOUT_MS } from '../../store/sqlite.ts'

const ownerFileSchema = z.object({ version: z.literal(1), token: z.string().regex(/^[\w-]{32,}$/) })

export const createToken = (): string => randomBytes(24).toString('base64url')

/** Reads or creates the token in `dataDir`. It is persisted so that open tabs survive a restart. */
export function loadOwnerToken(dataDir: string): string {
  const file = join(dataDir, 'owner.json')
  // Two servers may start concurrently with a new data directory.
  const release = existsSync(file) ? undefined : acquireLease(dataDir, 'owner token', BUSY_TIMEOUT_MS)
  try {
    const saved = readPrivateFile(file, ownerFileSchema)
    if (saved) return saved.token
    const token = createToken()
    writePrivateFile(file, { version: 1, token })
    return token
  } finally {
    release?.()
  }
}
