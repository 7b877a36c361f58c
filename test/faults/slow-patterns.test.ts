import { expect, test } from 'vitest'
import { checkProject } from '../../server/features/check/index.ts'
import { generateSampleValue } from '../../server/project/sample-values.ts'
import {
  attachScriptedModel,
  createResultSource,
  getDiagnosticCodes,
  getLastTurnEnd,
  getResultText,
  listCalls,
  startConversation,
} from '../support/conversation.ts'
import { createProjectFiles } from '../support/project.ts'

// Each of these would run for years, so a test that finishes shows that none ran without a timeout.
const SLOW_PATTERN = '^(a+)+$'
const BACKTRACKING_INPUT = `${'a'.repeat(60)}!`

const createNestedObject = (depth) => (depth ? { s: createNestedObject(depth - 1) } : 1)
const exponentialDefinitions = Array.from({ length: 60 }, (_, index) => [
  index,
  { allOf: Array(2).fill({ $ref: `#/$defs/${index + 1}` }) },
])

/** Each entry has the keywords of an object schema, and a value that is slow to validate against it. */
const SCHEMAS = {
  pattern: [
    {
      properties: { s: { type: 'string', pattern: SLOW_PATTERN, default: BACKTRACKING_INPUT } },
      required: ['s'],
    },
    { s: BACKTRACKING_INPUT },
  ],
  patternProperties: [
    { patternProperties: { [SLOW_PATTERN]: { type: 'string' } } },
    { [BACKTRACKING_INPUT]: 1 },
  ],
  propertyNames: [{ propertyNames: { pattern: SLOW_PATTERN } }, { [BACKTRACKING_INPUT]: 1 }],
  $ref: [
    {
      properties: { s: { $ref: '#/$defs/0' } },
      $defs: { ...Object.fromEntries(exponentialDefinitions), 60: { type: 'string' } },
    },
    { s: 'a' },
  ],
  $recursiveRef: [
    { properties: { s: { allOf: Array(2).fill({ $recursiveRef: '#' }) } } },
    createNestedObject(60),
  ],
  'a wide union': [
    {
      properties: {
        s: { items: { anyOf: Array.from({ length: 900 }, (_, index) => ({ const: index + 1 })) } },
      },
    },
    { s: Array(90_000).fill(0) },
  ],
}

test.each(Object.entries(SCHEMAS))(
  'a schema that is slow because of %s is skipped, and blocks nothing',
  async (name, [rest, value]) => {
    const createSchema = (title) => ({ title, type: 'object', ...rest })
    const code = `(args) => ${createResultSource(1, 'structuredContent: args')}`
    const apis = { run: { code, inputSchema: createSchema('in'), outputSchema: createSchema('out') } }
    const chat = await startConversation(createProjectFiles({ apis }))
    const call = await chat.callInterface('run', value)
    expect([getResultText(call), new Set(getDiagnosticCodes(call))]).toEqual([
      '1',
      new Set(['schema-unusable']),
    ])

    expect(generateSampleValue(createSchema(name), { optional: true })).toBeTypeOf('object')
    expect(await checkProject(chat.project)).toBeInstanceOf(Array)
    await chat.sendMessage(`run "${BACKTRACKING_INPUT}"`)
    expect(getLastTurnEnd(chat).outcome).toBe('done')
    await attachScriptedModel(chat)
    await chat.sendMessage('call run {"s":"a"}')
    expect([getLastTurnEnd(chat).outcome, getResultText(listCalls(chat).at(-1))]).toEqual(['done', '1'])
  },
)

test('a name, description or enum value that looks like a pattern is not evaluated', async () => {
  const field = {
    type: 'string',
    description: `如「${SLOW_PATTERN}」`,
    enum: [SLOW_PATTERN, '(', BACKTRACKING_INPUT],
  }
  const inputSchema = {
    type: 'object',
    properties: { [SLOW_PATTERN]: field, '[': field },
    required: [SLOW_PATTERN],
  }
  const chat = await startConversation(
    createProjectFiles({
      apis: { run: { code: `() => ${createResultSource(1)}`, description: SLOW_PATTERN, inputSchema } },
    }),
  )
  await chat.sendMessage(`run ${BACKTRACKING_INPUT}`)
  expect(getLastTurnEnd(chat).outcome).toBe('done')
  expect(await checkProject(chat.project)).toBeInstanceOf(Array)
})

test("a mock's wildcards are matched without backtracking", async () => {
  const stars = `${'*a'.repeat(200)}*b`
  const mocks = [
    { url: `https://shop.test/${stars}`, body: 'url' },
    { url: '*', args: { q: stars }, body: 'args' },
    { url: '*', body: 'neither' },
  ]
  const code = `() => new Promise((end) => wx.request({ url: 'https://shop.test/' + 'a'.repeat(2000), data: { q: 'a'.repeat(2000) },
    complete: (it) => end(${createResultSource('it.data')}) }))`
  const chat = await startConversation(
    createProjectFiles({ apis: { run: { code } }, files: { 'mpsim.config.json': { mocks } } }),
  )
  expect(getResultText(await chat.callInterface('run'))).toBe('neither')
})

test("a database query's pattern runs in the sandbox, and is stopped there", async () => {
  const code = `async () => { const db = wx.cloud.database()
    await db.collection('c').where({ s: db.RegExp({ regexp: '${SLOW_PATTERN}' }) }).get() }`
  const files = { 'mpsim.config.json': { cloud: { collections: { c: [{ s: BACKTRACKING_INPUT }] } } } }
  const chat = await startConversation(createProjectFiles({ apis: { run: { code } }, files }), {
    timeoutMs: 1000,
  })
  expect(getResultText(await chat.callInterface('run'))).toContain('timed out')
})

const createObjectSchema = (count, createSchema) => ({
  properties: Object.fromEntries(Array.from({ length: count }, (_, index) => [`p${index}`, createSchema])),
})

test.each([
  ['an oversized schema is skipped', createObjectSchema(9000, { type: 'string' }), 'schema-unusable'],
  [
    'a definition that is used a thousand times is compiled once',
    {
      ...createObjectSchema(1000, { $ref: '#/$defs/a' }),
      $defs: { a: createObjectSchema(500, { type: 'string' }) },
    },
    'output-schema',
  ],
])('%s', async (_name, outputSchema, expected) => {
  const code = `() => ${createResultSource(1, 'structuredContent: { p0: { p0: 1 } }')}`
  const call = await (
    await startConversation(createProjectFiles({ apis: { run: { code, outputSchema } } }))
  ).callInterface('run')
  expect([getResultText(call), getDiagnosticCodes(call)]).toEqual(['1', [expected]])
})
