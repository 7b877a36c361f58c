import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { evaluateFiles, loadSuite } from '../../../server/features/evaluation/cases/suite.ts'
import { loadProject as loadLibraryProject } from '../../../server/library/index.ts'
import { loadProject } from '../../../server/project/load.ts'
import { createResultSource } from '../../support/conversation.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'
import { createSingleTurnCase, EVALUATION_SHOP_FILES, evaluateShopCases, writeCaseFile } from './suite.ts'

const loadCasePath = async (path) => loadSuite([path], await loadProject(writeProject(EVALUATION_SHOP_FILES)))

test.each([
  ['a.yaml', '\ufeff# 用例\r\ncases:\r\n  - turns:\r\n      - user: no\r\n'],
  ['merged.yml', 'cases: [{ turns: [&first { user: no }, { <<: *first, expect: { calls: [] } }] }]'],
  ['我的 用例.json', '\ufeff// 用例\r\n{ "cases": [{ "turns": [{ "user": "no" },] }] }'],
])('%s is parsed despite a BOM, CRLF, comments or merge keys', async (name, text) => {
  expect((await loadCasePath(writeCaseFile(text, name))).runnables).toMatchObject([
    { name: 'no', threshold: 1 },
  ])
})

test.each([
  ['cases: [{ turns: [{ user: a, expect: { call: [b] } }] }]', /cases\[0\]\.turns\[0\]\.expect: .*"call"/],
  ['cases: [{ turns: [{ user: a, tap: b }] }]', /exactly one of/],
  ['cases: [{ turns: [{ tap: 12 }] }]', /Put it in quotes/],
  ['cases: [{ turns: [{ user: a, expect: { chooses: b } }, { user: c }] }]', /only the last turn/],
  ['cases: [{ fixture: paid, turns: [{ user: a }] }]', /fixture "paid"/],
  ['cases: []', /cases: /],
  ['version: 2', /newer mpsim/],
  ['cases: [', /cannot be read as YAML/],
])('the case file %j is rejected', async (text, message) => {
  await expect(loadCasePath(writeCaseFile(text, 'cases.yaml'))).rejects.toThrow(message)
})

test('a directory yields its case files in order, and a warning for each other data file', async () => {
  const { runnables, warnings } = await loadCasePath(
    writeProject({
      'b/more.yml': 'cases: [{ turns: [{ user: second }] }]',
      'a.json': { cases: [createSingleTurnCase('first')] },
      'report/results.json': { format: 'mpsim-evaluation', cases: [] },
      'typo.yaml': 'case: []',
    }),
  )
  expect(runnables.map(({ name }) => name)).toEqual(['first', 'second'])
  expect(warnings).toEqual([expect.stringContaining('typo.yaml')])
})

const code = `() => ${createResultSource("'ok'")}`
const inputSchema = {
  type: 'object',
  $defs: { item: { properties: { sku: { type: 'string' }, next: { $ref: '#/$defs/item' } } } },
  properties: {
    qty: { type: 'integer', minimum: 1 },
    size: { enum: ['small', 'large'] },
    address: { type: 'object', properties: { city: { type: 'string' } } },
    items: { type: 'array', items: { $ref: '#/$defs/item' } },
    note: { anyOf: [{ type: 'string' }, { type: 'number' }] },
    extra: { type: 'object' },
  },
}
const FILES = createProjectFiles({
  apis: { order: { code, inputSchema }, list: { code } },
  index: '// source: "card"',
})

const loadCases = async (text, name = 'cases.yaml') =>
  loadSuite([writeCaseFile(text, name)], await loadProject(writeProject(FILES)))
const toCaseYaml = (expectation, action = 'user: hi') =>
  `cases:\n  - turns:\n      - ${action}\n        expect: ${expectation}\n`

test.each([
  ['{ never: [ordr] }', 'nearest valid one is "order"'],
  ['{ calls: [demo/lst] }', 'nearest valid one is "demo/list"'],
  ['{ chooses: txt }', 'nearest valid one is "text"'],
  ['{ never: load_skill }', 'no atomic interface "load_skill"'],
  ['{ nevr: order }', 'nearest valid one is "never"'],
  ['{ card: { lack: a } }', 'nearest valid one is "lacks"'],
  ['{ never: { name: order, arg: {} } }', 'nearest valid one is "args"'],
  ['{ never: { name: order, args: { qyt: 2 } } }', 'nearest valid one is "qty"'],
  ['{ never: { name: order, args: { qyt: null } } }', 'nearest valid one is "qty"'],
  ['{ never: { name: list, args: { qty: 2 } } }', 'It declares none'],
  ['{ never: { name: order, args: { qty: "2" } } }', 'args.qty: "2" is of type string'],
  ['{ calls: [{ name: order, args: { qty: 0 } }] }', 'minimum of 1'],
  ['{ chooses: { name: order, args: { size: larg } } }', 'nearest valid one is "large"'],
  ['{ never: { name: order, args: { address: { ctiy: a } } } }', 'nearest valid one is "city"'],
  ['{ never: { name: order, args: { items: [{ next: { sku: 1 } }] } } }', 'args.items[0].next.sku'],
  ['{ never: { name: order, args: { note: true } } }', 'is of type boolean'],
  ['{ calls: [{ name: order, args: { source: card } }] }', 'no argument "source"'],
  ['{}', 'empty `expect`'],
  ['{ chooses: [] }', 'empty list'],
  ['{ never: [] }', 'empty list'],
  ['{ reply: [] }', 'empty list'],
  ['{ card: {} }', 'empty object'],
  ['{ card: { lacks: [] } }', 'empty list'],
  ['{ page: { lines: [] } }', 'empty list'],
  ['{ reply: " " }', 'not empty or white space'],
  ['{ allowErrors: "" }', 'not empty or white space'],
  ['{ reply: { lacks: 失败\u200b } }', 'U+200b'],
  ['{ order: exact }', '`calls`, which is missing'],
  ['{ calls: [text] }', 'write `calls: []`'],
  ['{ calls: [{ name: order, args: { qty: 2 } }], never: demo/order }', 'forbids order'],
  ['{ chooses: text, never: text }', 'forbids text'],
  ['{ calls: [], never: text }', 'forbids a text reply'],
  ['{ calls: [], card: a }', 'needs a call'],
  ['{ calls: [], handoff: pages/index/index }', 'needs a call'],
  ['{ chooses: [text, order, list] }', 'every possible decision'],
  ['{ chooses: order, never: { name: list, isError: true } }', '`isError` cannot be checked'],
  ['{ reply: { has: 下单失败, lacks: 失败 } }', 'part of an expected text'],
  ['{ handoff: { path: /pages/indx/index?a=1 } }', 'nearest valid one is "pages/index/index"'],
  ['{ reply: { lacks: [失败，错误] } }', /line 4: a full-width comma .* in quotes/],
  ['{ never: [order、list] }', 'an ideographic comma'],
  ['{ never: order，list }', 'ASCII comma'],
  ['{ reply: { lacks: [“失败”] } }', 'full-width quotes'],
  ['{ reply: { lacks: 【失败，错误】 } }', 'full-width quotes or brackets'],
  ['{ reply: { lacks: ["失败"，"错误"] } }', 'Line 4 has a full-width comma'],
  ['{ never: order, never: list }', 'duplicated mapping key'],
])('expect: %s is rejected', async (expectation, message) => {
  await expect(loadCases(toCaseYaml(expectation))).rejects.toThrow(message)
})

test.each([
  ['{ reply: { lacks: ["失败，错误"], has: 好的，已下单 } }'],
  ['{ never: { name: order, args: { note: 1, extra: { any: [少冰，少糖] }, address: null } } }'],
  ['{ calls: [order], never: [{ name: order, args: { qty: 2 } }, { name: order, isError: true }, text] }'],
  ['{ calls: [order], never: { name: order, args: { qty: null } } }'],
  ['{ calls: [{ name: order, args: { qty: 0 }, isError: true }] }'],
  ['{ calls: [{ name: order, args: { source: card } }] }', 'tap: Order'],
])('expect: %s is accepted', async (expectation, action = undefined) => {
  expect((await loadCases(toCaseYaml(expectation, action))).runnables).toHaveLength(1)
})

test.each([
  [
    '{ "cases": [{ "turns": [{ "user": "a",\n"expect": { "never": "order", "never": "list" } }] }] }',
    'line 2: duplicate key "never"',
  ],
  ['{ "cases": [{ "intent": "a", "intent": "b" }] }', 'duplicate key "intent"'],
  ['{ "cases": [{ "turns": [{ "user": "a"，"expect": {} }] }] }', 'full-width comma'],
  [{ cases: [{ ...createSingleTurnCase('a'), threshold: 0 }] }, 'above 0'],
  [{ cases: [{ turns: [{ user: 'a', into: 'b' }] }] }, '`into` goes with `type`'],
  [{ cases: [{ turns: [{ close: true, expect: { page: 'a' } }] }] }, 'No page is open'],
])('%j is rejected', async (content, message) => {
  await expect(loadCases(content, 'cases.json')).rejects.toThrow(message)
})

test.each([
  ['skills/demo/mcp.json', '{ "apis": [', 'not valid JSON'],
  ['skills/demo/mcp.json', '{ "api": [] }', 'apis is missing'],
  ['skills/demo/index.js', 'const = 1', 'skills/demo/index.js:1'],
  ['skills/demo/index.js', "require('./absent')", 'absent'],
  ['skills/demo/index.js', "throw new Error('at load')", 'at load'],
])('a case that expects no call is rejected when %s is %s', async (path, content, message) => {
  const root = writeProject({ ...FILES, [path]: content, 'cases.yaml': toCaseYaml('{ calls: [] }') })
  const model = vi.fn(() => 'Hello')
  const evaluating = (await loadLibraryProject(root)).evaluate(join(root, 'cases.yaml'), { model })
  await expect(evaluating).rejects.toThrow(new RegExp(`does not load.*${message}`, 's'))
  expect(model).not.toHaveBeenCalled()
})

test('a shard with no case is rejected', async () => {
  const options = { project: await loadProject(writeProject(FILES)), shard: { index: 2, count: 2 } }
  await expect(
    evaluateFiles([writeCaseFile({ cases: [createSingleTurnCase('hi')] })], options),
  ).rejects.toThrow('no case to run')
})

test('the smallest threshold still needs one pass', async () => {
  const { cases } = await evaluateShopCases([
    { ...createSingleTurnCase('say hi', { chooses: 'order' }), threshold: 1e-9 },
  ])
  expect(cases).toMatchObject([{ verdict: 'failed', needed: 1 }])
})
