import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { packageRoot } from '../../server/install.ts'
import { startCli } from '../cli/run.ts'
import { writeProject } from '../support/project.ts'
import { listDocSteps, readDocProse } from './pages.ts'

// docs/README.md#how-the-docs-are-tested describes what is run, and what is substituted.

const GUIDES = [
  'README.md',
  'README.zh-CN.md',
  'docs/getting-started.md',
  'docs/tool-selection.md',
  'docs/demos.md',
]
/** Guides with identical steps, such as a translation and its original, share one run, named after the first. */
const GUIDE_GROUPS = Map.groupBy(GUIDES, (page) =>
  JSON.stringify(listDocSteps(page).map(({ file, text, words, args }) => [file, file && text, words, args])),
)
const SERVER_OPTIONS = ['--port', '0', '--host', '127.0.0.1', '--no-open']

/** Applies to `file` the edits of the table in `page` whose columns are Interface, Before and After. */
function applyTableEdits(page, file) {
  const rows = [...readDocProse(page).matchAll(/^\| `\w+` \| (.+) \| (.+) \|$/gm)]
  expect(rows).not.toEqual([])
  for (const [, before, after] of rows) {
    const text = readFileSync(file, 'utf8')
    expect(text).toContain(before)
    writeFileSync(file, text.replace(before, after))
  }
}

async function runGuideCommand(documentedArgs, cwd) {
  const args = documentedArgs.map((arg, index) => (documentedArgs[index - 1] === '--model' ? 'offline' : arg))
  const startsServer = !/^[a-z]+$/.test(args[0] ?? '')
  const { child, output, ended } = startCli(startsServer ? [...args, ...SERVER_OPTIONS] : args, { cwd })
  child.stdin.end()
  if (!startsServer) {
    const { status, stdout, stderr } = await ended
    return expect(status, `mpsim ${args.join(' ')}\n${stdout}${stderr}`).toBe(0)
  }
  await expect.poll(() => output.stdout || output.stderr, { timeout: 60_000 }).toMatch(/http:\S+/)
  const { status } = await fetch(output.stdout.match(/http:\S+/)[0], { redirect: 'manual' })
  expect(status).toBeLessThan(400)
  child.kill()
  await ended
}

test.each([...GUIDE_GROUPS.values()])(
  'the commands of %s work, in order',
  { timeout: 300_000 },
  async (page) => {
    const cwd = writeProject({})
    for (const name of ['skills-examples', 'my-app'])
      cpSync(join(packageRoot, 'skills-examples'), join(cwd, name), { recursive: true })

    const steps = listDocSteps(page)
    expect(steps.filter(({ args }) => args)).not.toEqual([])
    for (const { file, text, words, args } of steps) {
      if (file) writeFileSync(join(cwd, file), text)
      if (file === 'wallet.yaml') applyTableEdits(page, join(cwd, 'wallet-bug/skills/wallet/mcp.json'))
      if (words?.[0] === 'cp') cpSync(join(cwd, words.at(-2)), join(cwd, words.at(-1)), { recursive: true })
      if (args) await runGuideCommand(args, cwd)
    }
  },
)
