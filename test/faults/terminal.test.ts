import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runCli, startCli } from '../cli/run.ts'
import { startTestModelServer } from '../support/loopback.ts'
import { writeProject } from '../support/project.ts'
import { createMarkupProject } from './markup-project.ts'

/** Sets the title, hides text, clears the screen, overwrites the line, and reverses the text direction. */
const CONTROL_SEQUENCES = 'x\x1b]0;title\x07\x1b[8m\x9b2J\b\r\u202ey'
const ESCAPED_TITLE_SEQUENCE = '\\u001b]0;title\\u0007'

const findLinesWithControls = ({ stdout, stderr }) =>
  `${stdout}\n${stderr}`.split('\n').filter((line) => /(?!\t)[\p{Cc}\u202e]/u.test(line))

test.runIf(process.platform !== 'win32')(
  'no command passes on control characters from a project, a model, a file name or a recording',
  { timeout: 120_000 },
  async () => {
    const { baseUrl } = await startTestModelServer()
    const script = `call show && fail && hand && ${CONTROL_SEQUENCES.replace('\r', '')}\nsay ${CONTROL_SEQUENCES}`
    const cases = [
      { name: CONTROL_SEQUENCES, turns: [{ user: script, expect: { card: `no ${CONTROL_SEQUENCES}` } }] },
    ]
    const files = {
      ...createMarkupProject(CONTROL_SEQUENCES),
      [`${CONTROL_SEQUENCES}.yaml`]: { cases },
      [`skills/demo/${CONTROL_SEQUENCES}.js`]: 'wx.scanCode(',
    }
    const directory = writeProject(
      Object.fromEntries(
        Object.entries(files).map(([path, content]) => [join(CONTROL_SEQUENCES, path), content]),
      ),
    )
    const root = join(directory, CONTROL_SEQUENCES)
    const [caseFile, recording] = ['yaml', 'json'].map((extension) =>
      join(root, `${CONTROL_SEQUENCES}.${extension}`),
    )
    const model = ['--model', 'openai/scripted', '--base-url', baseUrl]
    const networkOff = ['--network', 'off']
    const unescapedLines = []
    async function runCommand(status, ...args) {
      const output = await runCli(args)
      expect(output.status, output.stderr).toBe(status)
      unescapedLines.push(
        ...findLinesWithControls(output).map((line) => `${args[0]}: ${JSON.stringify(line)}`),
      )
      return output.stdout
    }

    const steps = [
      '--attach',
      caseFile,
      '-m',
      script,
      '--open',
      '--tap',
      'Ask',
      '--record',
      recording,
      '--save-case',
      join(root, 'saved.yaml'),
    ]
    expect(await runCommand(1, 'chat', root, ...model, ...networkOff, ...steps)).toContain(
      ESCAPED_TITLE_SEQUENCE,
    )
    const edited = readFileSync(recording, 'utf8').replaceAll(
      'Ask',
      JSON.stringify(CONTROL_SEQUENCES).slice(1, -1),
    )
    writeFileSync(recording, edited)
    await Promise.all([
      runCommand(0, 'call', root, 'show', ...networkOff),
      runCommand(0, 'call', root, 'show', ...networkOff, '--json'),
      runCommand(2, 'call', root, 'unknown', ...networkOff),
      runCommand(1, 'check', root, '--run', '--sheet', join(root, 'sheet.png')),
      runCommand(1, 'eval', root, caseFile, ...model, '--report', join(root, 'report')),
      runCommand(1, 'replay', recording),
      runCommand(0, 'sample', recording, '-n', '1', '--step', '1', ...model),
      runCommand(
        0,
        'export',
        recording,
        '-o',
        join(root, 'demo.html'),
        '--redact',
        `no ${CONTROL_SEQUENCES}`,
      ),
      runCommand(0, 'init', join(root, 'new')),
    ])

    const server = startCli([root, '--port', '0', '--no-open', ...networkOff])
    await expect.poll(() => server.output.stdout).toContain('token=')
    expect([...unescapedLines, ...findLinesWithControls(server.output)]).toEqual([])
  },
)
