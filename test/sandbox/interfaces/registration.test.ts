import { expect, test } from 'vitest'
import {
  createResultSource,
  getDiagnosticCodes,
  getResultText,
  startConversation,
} from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const startWithIndexScript = (index, extraFiles = {}) =>
  startConversation(
    createProjectFiles({
      apis: { run: { code: '0' } },
      files: { 'skills/demo/index.js': index, ...extraFiles },
    }),
  )

test('registerAPI works without createSkill, and with a name made in a loop', async () => {
  const chat = await startWithIndexScript(
    `for (const n of ['run']) wx.modelContext.registerAPI(n, () => ${createResultSource('n')})`,
  )
  expect(getResultText(await chat.callInterface('run'))).toBe('run')
})

test('middleware runs in onion order, and cannot change the arguments', async () => {
  const chat = await startWithIndexScript(`
    const skill = wx.modelContext.createSkill('/skills/demo/')
    skill.use(async (ctx, next) => { console.log('a', ctx.name, ctx.skillPath); ctx.arguments.n = 2; await next(); console.log('a end') })
    skill.registerAPI('run', async ({ n }) => { console.log('handler'); return ${createResultSource('n')} })
    skill.use(async (ctx, next) => { console.log('b'); await next(); console.log('b end') })`)
  const call = await chat.callInterface('run', { n: 1 })
  expect(call.console.map(({ text }) => text)).toEqual([
    'a run skills/demo',
    'b',
    'handler',
    'b end',
    'a end',
  ])
  expect(getResultText(call)).toBe('1')
  expect(call.diagnostics).toEqual([])
})

test.each([
  [
    `async (c, next) => { try { await next() } catch (e) { return ${createResultSource("'caught ' + e.message")} } }`,
    'caught boom',
  ],
  ['async () => {}', 'Middleware did not call next()'],
  [
    'async (c, next) => { await next().catch(() => {}); await next() }',
    'Tool execution error: next() called multiple times',
  ],
])('middleware %s', async (middleware, text) => {
  const chat = await startConversation(
    createProjectFiles({
      apis: { run: { code: "() => { throw new Error('boom') }" } },
      index: `skill.use(${middleware})`,
    }),
  )
  expect(getResultText(await chat.callInterface('run'))).toBe(text)
})

test('a createSkill path that app.json does not have still reaches the skill, with a warning', async () => {
  const chat = await startWithIndexScript(
    `wx.modelContext.createSkill('demo').registerAPI('run', () => ${createResultSource(1)})`,
  )
  const call = await chat.callInterface('run')
  expect(getResultText(call)).toBe('1')
  expect(call.diagnostics).toMatchObject([
    { code: 'skill-path-mismatch', file: 'skills/demo/index.js', line: 1 },
  ])
})

test('a declared interface that is not registered reports api-not-registered', async () => {
  expect(getDiagnosticCodes(await (await startWithIndexScript('')).callInterface('run'))).toEqual([
    'api-not-registered',
  ])
})

test('same-named interfaces call their own handlers, and a skill that throws on load affects no other', async () => {
  const createSkill = (name, index = '') => ({
    name,
    index,
    apis: { order: { code: `() => ${createResultSource(`'${name}'`)}` } },
  })
  const chat = await startConversation(
    createProjectFiles(createSkill('a'), createSkill('b'), createSkill('c', "throw new Error('bad')")),
  )
  const broken = await chat.callInterface('c/order')
  expect(getResultText(broken)).toBe('Skill code loading failed: bad')
  expect(broken.diagnostics).toMatchObject([
    { code: 'skill-load-failed', file: 'skills/c/index.js', line: 3 },
  ])
  expect([
    getResultText(await chat.callInterface('b/order')),
    getResultText(await chat.callInterface('a/order')),
  ]).toEqual(['b', 'a'])
})

test('a missing module throws when it is required, so a try can catch it', async () => {
  const chat = await startWithIndexScript(
    `let why; try { require('./gone') } catch (e) { why = e.message }
    wx.modelContext.registerAPI('run', () => ${createResultSource("why + require('./数据 (1).json').n")})`,
    { 'skills/demo/数据 (1).json': { n: 7 } },
  )
  expect(getResultText(await chat.callInterface('run'))).toMatch(/is not defined.*7$/s)
})

test('errors and console lines of TypeScript point at the source', async () => {
  const files = createProjectFiles({ apis: { run: { code: '0' } } })
  delete files['skills/demo/index.js']
  files['skills/demo/index.ts'] =
    "import { run } from './我的 (api)'\nwx.modelContext.registerAPI('run', run)"
  files['skills/demo/我的 (api).ts'] =
    "interface A {\n  n: number\n}\nexport function run(a: A) {\n  console.warn('n=%d', a.n, new Error('seen'))\n  throw new Error('boom')\n}"
  const call = await (await startConversation(files)).callInterface('run', { n: 3 })
  const file = 'skills/demo/我的 (api).ts'
  expect(call.diagnostics).toMatchObject([{ code: 'api-threw', file, line: 6 }])
  expect(call.console).toMatchObject([{ level: 'warn', file, line: 5 }])
  expect(call.console[0].text).toBe(`n=3 Error: seen\n    at run (${file}:5:29)`)
})

test('context.query reaches only an interface that declares it, and is read-only', async () => {
  const code = `(args, context) => { if (context) context.query = 'changed'; return ${createResultSource('context?.query')} }`
  const chat = await startConversation(
    createProjectFiles({
      apis: { asks: { code, _meta: { context: { query: { desc: 'why' } } } }, plain: { code } },
    }),
  )
  const calls = ['asks', 'plain'].map((name) => ({ id: name, name, arguments: '{}' }))
  const replies = [
    { text: '', calls },
    { text: 'ok', calls: [] },
  ]
  chat.model = { id: 'test', respond: async () => replies.shift() }
  await chat.sendMessage('换成杭州的')
  expect([
    getResultText(chat.transcript.getCall('call-1')),
    getResultText(chat.transcript.getCall('call-2')),
  ]).toEqual(['换成杭州的', 'undefined'])
})
