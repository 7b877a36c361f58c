import { expect, test } from 'vitest'
import { DIAGNOSTICS } from '../../protocol/diagnostics/index.ts'
import { formatMarkdownTable } from '../support/markdown.ts'

// These pages are generated from the tables that the runtime reads. `npm test -- test/docs -u` regenerates them.

test('docs/diagnostics.md has every code', async () => {
  const rows = Object.entries(DIAGNOSTICS).map(([code, [severity, meaning, chinese]]) => [
    `\`${code}\``,
    severity,
    meaning,
    chinese,
  ])
  const page = `# Diagnostics

Each diagnostic has a stable \`code\`, a \`severity\` and a \`message\` that says what to do. Where the location is known, it also has a
\`file\`, relative to the directory of app.json, and a \`line\`. Messages are in English, and [the Chinese UI](chat.md#language) shows the
last column above each one. [Troubleshooting](troubleshooting.md) explains the common ones.

${formatMarkdownTable(['Code', 'Severity', 'Meaning', '中文'], rows.sort())}
`
  await expect(page).toMatchFileSnapshot('../../docs/diagnostics.md')
})
