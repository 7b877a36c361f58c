import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { examplesPath } from '../server/install.ts'
import { measureNodeStartup, runMpsimProcess } from './launch.ts'
import { type BenchmarkRow, measureDuration, sampleMedian } from './measure.ts'
import { createTemporaryDirectory, generateProject } from './project.ts'

const SKILL_COUNT = 14

/** About as much code as a skill of the largest public project has. */
const MODULE_SOURCE = Array.from(
  { length: 300 },
  (_, n) =>
    `function row${n}(item) {\n  return { id: item.id + ${n}, name: String(item.name || '').trim() }\n}`,
).join('\n')

export async function* benchmarkCheck(): AsyncGenerator<BenchmarkRow> {
  const project = generateProject(SKILL_COUNT)
  for (let skill = 0; skill < SKILL_COUNT; skill++)
    appendFileSync(join(project, `skills/shelf${skill}/index.js`), `\n${MODULE_SOURCE}`)
  yield {
    title: `From cold: \`check\`, ${SKILL_COUNT} skills`,
    ms: await sampleMedian(5, () => measureDuration(() => runMpsimProcess('check', project))),
    baseline: await measureNodeStartup(),
    targetMs: 1000,
  }
  yield {
    title: `From cold: \`check --run --no-browser\`, ${SKILL_COUNT} skills`,
    ms: await sampleMedian(3, () =>
      measureDuration(() => runMpsimProcess('check', project, '--run', '--no-browser')),
    ),
    baseline: await measureNodeStartup(),
    targetMs: 3000,
  }
}

const MESSAGE_ARGS = ['-m', 'List the bestsellers']

/** Times the commands that process a whole conversation, in order. Each turn shows one card. */
async function timeCommands(turnCount: number): Promise<Map<string, number>> {
  const [project, directory] = [generateProject(3), createTemporaryDirectory()]
  const recording = join(directory, 'chat.json')
  const chat = ['chat', project, ...Array.from({ length: turnCount }, () => MESSAGE_ARGS).flat()]
  const conversationOptions = ['--conversation', 'kept', '--data-dir', directory]
  await runMpsimProcess(...chat, ...conversationOptions)
  const commands = {
    'chat --record': [...chat, '--record', recording],
    'chat --conversation --tap': ['chat', project, ...conversationOptions, '--tap', 'Item 1'],
    replay: ['replay', recording, '--project', project],
    'sample -n 20': [
      'sample',
      recording,
      '--project',
      project,
      '--step',
      String(2 * turnCount - 1),
      '-n',
      '20',
    ],
    export: ['export', recording, '-o', join(directory, 'demo.html')],
  }
  const times = new Map<string, number>()
  for (const [name, args] of Object.entries(commands))
    times.set(name, await sampleMedian(3, () => measureDuration(() => runMpsimProcess(...args))))
  return times
}

export async function* benchmarkRecordings(): AsyncGenerator<BenchmarkRow> {
  const baselineTimes = await timeCommands(20)
  for (const [name, ms] of await timeCommands(200))
    yield {
      title: `\`${name}\`, 200 turns`,
      ms,
      baseline: { name: '20 turns', ms: baselineTimes.get(name) ?? 0 },
    }
}

export async function* benchmarkCli(): AsyncGenerator<BenchmarkRow> {
  const baseline = await measureNodeStartup()
  const commands: [title: string, args: string[], targetMs?: number][] = [
    ['`call`, no card, 3 skills', ['call', generateProject(3), 'list0x1'], 400],
    ['`call` with its card, 3 skills', ['call', generateProject(3), 'list0x0'], 400],
    ['`call` with its card, 30 skills', ['call', generateProject(30), 'list0x0'], 400],
    ['`chat`, one turn of the examples', ['chat', examplesPath, '-m', '来杯拿铁']],
  ]
  for (const [title, args, targetMs] of commands) {
    yield {
      title: `From cold: ${title}`,
      ms: await sampleMedian(5, () => measureDuration(() => runMpsimProcess(...args))),
      baseline,
      targetMs,
    }
  }
}
