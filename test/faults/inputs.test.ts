import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readPastedStorage } from '../../server/features/backends/pasted-storage.ts'
import { Redaction } from '../../server/features/demo/storyboard/redaction.ts'
import { parseCases, parseYaml } from '../../server/features/evaluation/cases/file.ts'
import { RecordedReplies } from '../../server/features/evaluation/replies.ts'
import { readPreviousRun } from '../../server/features/evaluation/report/previous-run.ts'
import { dispatchProcedure } from '../../server/features/procedure.ts'
import { parseRecording } from '../../server/features/recording/read.ts'
import procedures from '../../server/features/workbench/procedures.ts'
import { loadProject } from '../../server/project/load.ts'
import { createUnknownApiError } from '../../server/project/unknown-api.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'

const createArray = (length, createItem) => Array.from({ length }, (_, index) => createItem(index))
const createObjectWithKeys = (count, value) =>
  Object.fromEntries(createArray(count, (index) => [`k${index}`, value]))
const createAliasBomb = (leaf, levels) =>
  [
    `a0: &a0 ${leaf}`,
    ...createArray(
      levels,
      (index) => `a${index + 1}: &a${index + 1} [${createArray(9, () => `*a${index}`)}]`,
    ),
  ].join('\n')

test.each([
  ['many values', createAliasBomb('1', 12), 'maximum of 5000000 values'],
  ['a long text', createAliasBomb('x'.repeat(100_000), 5), 'over 100000000 characters'],
  ['a long key', createAliasBomb(`{ ? ${'x'.repeat(100_000)} : 1 }`, 5), 'over 100000000 characters'],
  ['itself', 'a: &a [*a]', '100 levels of nesting'],
])('YAML aliases that expand to %s are rejected', (_, yaml, message) => {
  expect(() => parseYaml(yaml, 'a.yaml')).toThrow(message)
})

test('5,000 cases can merge shared settings', () => {
  const first = '  - { <<: &usual { repeat: 2, threshold: 0.5, fixture: {} }, turns: [{ user: a }] }\n'
  const yaml = `cases:\n${first}${'  - { <<: *usual, turns: [{ user: a }] }\n'.repeat(4999)}`
  expect(parseCases(parseYaml(yaml, 'a.yaml'), 'a.yaml')[4999]).toMatchObject({ repeat: 2, threshold: 0.5 })
})

test.each([
  ['cases:\n  - name:\u00a0one\n    turns: []', 'Line 2 has a no-break space'],
  ['cases:\n  - name：one\n    turns: []', 'Line 2 has a full-width colon'],
])('a YAML error names the lookalike character that caused it: %j', (yaml, message) => {
  expect(() => parseYaml(yaml, 'a.yaml')).toThrow(message)
})

test('a huge unknown name gets a short message', async () => {
  const project = await loadProject(
    writeProject(createProjectFiles({ apis: { order: { code: '() => {}' } } })),
  )
  expect(createUnknownApiError(project, 'x'.repeat(200_000)).message).toMatch(
    /^.{0,300}It has: demo\/order\.$/,
  )
})

test.each([
  ['skills/demo/mcp.json', { apis: createArray(5001, () => 0) }, 'apis has over 5000 entries'],
  ['mpsim.config.json', createObjectWithKeys(50_000, 0), 'mpsim.config.json has over 5000 entries'],
])('%s with too many entries produces one diagnostic', async (file, content, message) => {
  const { diagnostics } = await loadProject(writeProject({ ...createProjectFiles(), [file]: content }))
  expect(diagnostics.filter((it) => it.file === file).map((it) => it.message)).toEqual([
    expect.stringContaining(message),
  ])
})

test.each([
  ['a text', 'usingComponents must be an object'],
  [{ part: { path: 'a' } }, 'its path must be a string'],
])('usingComponents: %j produces one diagnostic', async (usingComponents, message) => {
  const project = await loadProject(
    writeProject(createProjectFiles({ files: { 'pages/index/index.json': { usingComponents } } })),
  )
  const { diagnostics } = await project.loadResource('component', { path: 'pages/index/index', inPage: true })
  expect(diagnostics.map((it) => it.message)).toEqual([expect.stringContaining(message)])
})

test("the nesting limit applies to every procedure's input", () => {
  const event = JSON.parse(`${'{"a":'.repeat(20_000)}1${'}'.repeat(20_000)}`)
  expect(() =>
    dispatchProcedure(procedures, 'workbench/run-function', { conversation: 'a', name: 'echo', event }),
  ).toThrow('maximum depth of 200')
})

test('pasted storage may have a trailing comma, and a syntax error in it is reported', () => {
  expect(readPastedStorage('{ "a": 1, // mine\n "b": [2,], }')).toEqual([
    ['a', '1'],
    ['b', '[2]'],
  ])
  expect(() => readPastedStorage('{ "a": NaN }')).toThrow('invalid symbol at `NaN`')
})

test.each([
  [
    readPreviousRun,
    '{"format":"mpsim-evaluation","version":1,"startedAt":1,"cases":[{}]}',
    'At cases[0].name',
  ],
  [readPreviousRun, '{"format":1,}', 'it is not JSON'],
  [RecordedReplies.readFile, '{"format":"mpsim-replies","version":1,"time":"1"}', 'At time'],
])('a corrupt report or replies file is rejected with the cause: %#', (read, json, message) => {
  expect(() => read(join(writeProject({ 'a.json': json }), 'a.json'))).toThrow(message)
})

test('a property may be named toString, and a keyword value that shadows toString is reported', async () => {
  const createApi = (properties) => ({ code: '() => {}', inputSchema: { type: 'object', properties } })
  const apis = {
    fine: createApi({ toString: { type: 'string' } }),
    odd: createApi({ a: { enum: [{ toString: 1 }] } }),
  }
  const { diagnostics } = await loadProject(writeProject(createProjectFiles({ apis })))
  expect(diagnostics).toMatchObject([
    { message: expect.stringContaining('apis[1].inputSchema has the key "toString"') },
  ])
})

test('a recording with millions of small objects is rejected before it is parsed', () => {
  expect(() => parseRecording(`[${'{},'.repeat(10_000_000)}`, 'a.json')).toThrow(
    '10000000 arrays and objects',
  )
})

test('a script that is nested too deeply is reported as such', async () => {
  const { diagnostics } = await loadProject(
    writeProject(createProjectFiles({ index: `a${'.a'.repeat(50_000)}` })),
  )
  expect(diagnostics).toMatchObject([
    { code: 'syntax-error', message: expect.stringContaining('nested too deep') },
  ])
})

test('an oversized text to redact is rejected', () => {
  expect(() => new Redaction(['x'.repeat(200_000)])).toThrow('maximum of 1000 characters')
})

test.each([
  [0, 'cases[0].turns[0].expect.calls[0]'],
  ['', 'too many wrong values'],
])('a long array of %j is rejected without overflowing the stack', (item, message) => {
  const turn = { user: 'a', expect: { calls: Array(150_000).fill(item) } }
  expect(() => parseCases({ cases: [{ turns: [turn] }] }, 'a.yaml')).toThrow(message)
})

test("a recording's storage key named __proto__ is checked like any other", () => {
  const recording = JSON.parse(
    readFileSync(join(import.meta.dirname, '../released/version-1/recording.json'), 'utf8'),
  )
  function parseWithStorage(value) {
    recording.events[0].storage = { ['__proto__']: value }
    return parseRecording(JSON.stringify(recording), 'a.json').events[0].storage
  }
  expect(Object.entries(parseWithStorage('1'))).toEqual([['__proto__', '1']])
  expect(() => parseWithStorage({})).toThrow('damaged at events[0].storage')
})
