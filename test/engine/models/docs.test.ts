import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { PROVIDERS } from '../../../server/models/providers.ts'

test('the manual lists every provider as it is', () => {
  const manual = readFileSync(new URL('../../../docs/models.md', import.meta.url), 'utf8')
  for (const [id, { keyVariable, baseUrl }] of Object.entries(PROVIDERS))
    expect(manual).toContain(
      `| \`${id}\` | ${keyVariable ? `\`${keyVariable}\`` : 'none'} | \`${baseUrl}\` |`,
    )
})
