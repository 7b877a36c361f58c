import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { BIN_PATH } from './launch.ts'
import { type BenchmarkRow, computeMedian, measureProcessCost, type ProcessCost } from './measure.ts'
import { createTemporaryDirectory, generateProject } from './project.ts'

/** The script of promptfoo's command, such as `…/node_modules/.bin/promptfoo`. */
const { PROMPTFOO } = process.env
const RUN_COUNT = 3
const CONCURRENCY = '8'
const INSTRUCTIONS = '# Shelves\n'.padEnd(1000, 'Serve the customer well.\n')

const TOOLS = Array.from({ length: 8 }, (_, n) => ({
  name: `list0x${n}`,
  description: `Lists the goods of shelf ${n}. `.padEnd(300, 'Use it for nothing else. '),
  inputSchema: { type: 'object', properties: { keyword: { type: 'string' } }, required: ['keyword'] },
  outputSchema: { type: 'object', properties: { items: { type: 'array' } } },
}))

const createQuestions = (length: number) =>
  Array.from({ length }, (_, n) => ({ text: `Question ${n} is for list0x${n % 8}`, tool: `list0x${n % 8}` }))

function writeTemporaryJson(value: unknown): string {
  const file = join(createTemporaryDirectory(), 'cases.json')
  writeFileSync(file, JSON.stringify(value))
  return file
}

async function measureMedianCost(run: () => Promise<ProcessCost>): Promise<ProcessCost> {
  const costs: ProcessCost[] = []
  while (costs.length < RUN_COUNT) costs.push(await run())
  return { ms: computeMedian(costs.map(({ ms }) => ms)), mb: computeMedian(costs.map(({ mb }) => mb)) }
}

function measureMpsim(url: string, length: number, kind: 'chooses' | 'turns'): Promise<ProcessCost> {
  const project = generateProject(1, 1, {
    'skills/shelf0/SKILL.md': INSTRUCTIONS,
    'skills/shelf0/mcp.json': JSON.stringify({ apis: TOOLS }),
  })
  const cases = createQuestions(length).map(({ text, tool }) => ({
    turns: [
      { user: text, expect: kind === 'chooses' ? { chooses: tool } : { calls: [tool], reply: 'Here' } },
    ],
  }))
  const options = ['--model', 'openai/scripted', '--base-url', url, '--concurrency', CONCURRENCY]
  const args = [
    BIN_PATH,
    'eval',
    project,
    writeTemporaryJson({ cases }),
    ...options,
    '--data-dir',
    createTemporaryDirectory(),
  ]
  return measureMedianCost(() => measureProcessCost(args))
}

function measurePromptfoo(script: string, url: string, length: number): Promise<ProcessCost> {
  const tools = TOOLS.map(({ name, description, inputSchema }) => ({
    type: 'function',
    function: { name, description, parameters: inputSchema },
  }))
  const messages = [
    { role: 'system', content: INSTRUCTIONS },
    { role: 'user', content: '{{text}}' },
  ]
  const config = writeTemporaryJson({
    prompts: [JSON.stringify(messages)],
    providers: [{ id: 'openai:chat:scripted', config: { apiBaseUrl: url, apiKey: 'unused', tools } }],
    tests: createQuestions(length).map(({ text, tool }) => ({
      vars: { text },
      assert: [{ type: 'contains', value: tool }],
    })),
  })
  const disabledFeatures = ['TELEMETRY', 'UPDATE', 'SHARING', 'REMOTE_GENERATION']
  const env = {
    ...Object.fromEntries(disabledFeatures.map((name) => [`PROMPTFOO_DISABLE_${name}`, '1'])),
    // promptfoo still sends an event that its telemetry is off. As its proxy, the model process drops that
    // request.
    HTTPS_PROXY: new URL(url).origin,
    PROMPTFOO_CONFIG_DIR: createTemporaryDirectory(),
  }
  const quietOptions = ['--no-cache', '--no-share', '--no-table', '--no-progress-bar', '--no-write']
  return measureMedianCost(() =>
    measureProcessCost([script, 'eval', '-c', config, '-j', CONCURRENCY, ...quietOptions], env),
  )
}

/** `maxRatio` is the target: the maximum ratio of `cost` to `peer`. */
function createRow(
  title: string,
  unit: 'ms' | 'mb',
  cost: ProcessCost,
  name: string,
  peer?: ProcessCost,
  maxRatio?: number,
): BenchmarkRow {
  const baseline = peer ? { name, ms: peer[unit] } : { name: 'nothing: PROMPTFOO is not set', ms: Number.NaN }
  const targetMs = peer && maxRatio && Math.round(peer[unit] * maxRatio)
  return {
    title: `\`eval\`: ${title}`,
    ms: cost[unit],
    baseline,
    targetMs,
    unit: unit === 'mb' ? 'MB' : unit,
  }
}

export async function* benchmarkEvaluation(): AsyncGenerator<BenchmarkRow> {
  const model = spawn(process.execPath, [join(import.meta.dirname, 'model-process.ts')])
  try {
    const url = String(await once(model.stdout, 'data')).trim()
    const peer = async (length: number) => (PROMPTFOO ? measurePromptfoo(PROMPTFOO, url, length) : undefined)
    yield createRow(
      'one case',
      'ms',
      await measureMpsim(url, 1, 'chooses'),
      'promptfoo',
      await peer(1),
      1 / 2,
    )

    const peerCost = await peer(500)
    for (const [kind, label, maxRatio] of [
      ['chooses', '`chooses` cases', 1 / 5],
      ['turns', 'whole turns', 1 / 3],
    ] as const) {
      const smallRunCost = await measureMpsim(url, 500, kind)
      const name = "promptfoo's 500 single steps"
      yield createRow(`500 ${label}`, 'ms', smallRunCost, name, peerCost, maxRatio)
      yield createRow(
        `500 ${label}, memory`,
        'mb',
        smallRunCost,
        name,
        peerCost,
        kind === 'chooses' ? 1 / 2 : undefined,
      )
      const largeRunCost = await measureMpsim(url, 5000, kind)
      yield createRow(`5,000 ${label}`, 'ms', largeRunCost, '500', smallRunCost, 11)
      yield createRow(`5,000 ${label}, memory`, 'mb', largeRunCost, '500', smallRunCost)
    }
  } finally {
    model.kill()
  }
}
