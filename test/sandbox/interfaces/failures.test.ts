import { expect, test } from 'vitest'
import { SandboxProcess } from '../../../sandbox/host/process.ts'
import {
  createResultSource,
  getDiagnosticCodes,
  getResultText,
  startConversation,
  waitForNextEvent,
} from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const count = { code: `() => ${createResultSource('globalThis.n = (globalThis.n ?? 0) + 1')}` }
const startWithFaultyInterface = (code, options = {}) =>
  startConversation(createProjectFiles({ apis: { bad: { code }, count } }), options)
const createLargeResultSource = (field, text) => `() => ({ content: [], ${field}: { a: ${text} } })`

test.each([
  ['a throw', "() => { throw new Error('boom') }", 'api-threw', 'Tool execution error: boom'],
  [
    'a thrown errMsg',
    "() => Promise.reject({ errMsg: 'x:fail' })",
    'api-threw',
    'Tool execution error: x:fail',
  ],
  ['endless recursion', 'function f() { f() }', 'api-threw', 'Maximum call stack'],
  ['no result', '() => {}', 'result-invalid', 'Tool execution error: missing result'],
  ['a string as the result', "() => 'hi'", 'result-invalid', 'must be an object'],
  ['no content', '() => ({})', 'result-invalid', 'content must be an array'],
  [
    'a circular result',
    '() => { const a = {}; a.a = a; return { content: [], _meta: a } }',
    'result-invalid',
    'circular',
  ],
  [
    'a deeply nested result',
    '() => { let a = {}; for (let i = 0; i < 2000; i++) a = { a }; return { content: [], _meta: a } }',
    'result-invalid',
    'nested',
  ],
  [
    'too many bytes',
    createLargeResultSource('structuredContent', "'字'.repeat(70000)"),
    'result-too-large',
    'structuredContent exceeds 200 KB',
  ],
  [
    'far too many bytes',
    createLargeResultSource('_meta', "'x'.repeat(2e7)"),
    'result-too-large',
    '_meta exceeds 200 KB',
  ],
  [
    'a memory bomb',
    '() => { const a = []; for (;;) a.push(new Array(1e6).fill(1)) }',
    'out-of-memory',
    'out of memory',
  ],
  ['a broken prototype', '() => { Array.prototype.toJSON = () => 1 }', 'realm-corrupt', 'built-in'],
])('%s fails that call, and the next one works', async (_name, code, expected, text) => {
  const chat = await startWithFaultyInterface(code)
  const call = await chat.callInterface('bad')
  expect(call.result).toMatchObject({ failed: true, result: { isError: true } })
  expect(getResultText(call)).toContain(text)
  expect(call.diagnostics).toMatchObject([{ code: expected, file: expect.stringContaining('skills/demo/') }])
  expect(getResultText(await chat.callInterface('count'))).toBe('1')
})

test.each([
  ['an endless loop', '() => { for (;;); }'],
  ['an endless loop after an await', 'async () => { await new Promise((r) => setTimeout(r)); for (;;); }'],
  ['an endless chain of promises', 'async () => { for (;;) await 0 }'],
  ['a promise that never settles', '() => new Promise(() => {})'],
])('%s times out, and the next call works', async (_name, code) => {
  const chat = await startWithFaultyInterface(code, { timeoutMs: 1500 })
  expect(getResultText(await chat.callInterface('bad'))).toContain('timed out after 1500ms')
  expect(getResultText(await chat.callInterface('count'))).toBe('1')
})

test('a result of exactly 204,800 bytes is not truncated', async () => {
  const call = await (
    await startWithFaultyInterface(createLargeResultSource('_meta', "'x'.repeat(204800 - 8)"))
  ).callInterface('bad')
  expect(JSON.stringify(call.result.result._meta)).toHaveLength(204_800)
})

test('a call that can never settle is reported immediately, and Stop ends it', async () => {
  const chat = await startWithFaultyInterface('() => new Promise(() => {})')
  await chat.callInterface('count')
  const warned = waitForNextEvent(chat, ({ diagnostic }) => diagnostic?.code === 'api-stalled')
  const pending = chat.callInterface('bad')
  await warned
  chat.stopTurns()
  expect(getDiagnosticCodes(await pending)).toEqual(['api-stalled', 'state-lost'])
  expect(getResultText(await chat.callInterface('count'))).toBe('1')
})

test('an infinite loop does not block another conversation, and Stop ends it', async () => {
  const [looping, other] = await Promise.all([
    startWithFaultyInterface('() => { for (;;); }'),
    startWithFaultyInterface('0 || (() => {})'),
  ])
  const started = waitForNextEvent(looping, ({ type }) => type === 'delivery')
  const pending = looping.callInterface('bad')
  await started
  expect(getResultText(await other.callInterface('count'))).toBe('1')
  looping.stopTurns()
  expect(getResultText(await pending)).toContain('stopped')
})

test('an unhandled rejection is attributed to its call, and does not fail it', async () => {
  const chat = await startWithFaultyInterface(
    `() => { Promise.reject(new Error('stray')); return ${createResultSource(1)} }`,
  )
  const call = await chat.callInterface('bad')
  expect(getResultText(call)).toBe('1')
  expect(call.diagnostics).toMatchObject([{ code: 'uncaught-error', message: 'Uncaught: stray', line: 2 }])
})

test('a killed sandbox process fails only the call in flight', async () => {
  const code =
    "async () => { wx.setStorageSync('k', 1); console.log('in'); await new Promise((r) => setTimeout(r, 1e5)) }"
  const [busy, idle] = await Promise.all([startWithFaultyInterface(code), startWithFaultyInterface(code)])
  await idle.callInterface('count')
  const entered = waitForNextEvent(busy, ({ type }) => type === 'console')
  const pending = busy.callInterface('bad')
  await entered
  const child = await SandboxProcess.getOrStart(busy.project.config.device).child
  child.kill('SIGKILL')

  expect(getDiagnosticCodes(await pending)).toEqual(['sandbox-died'])
  expect(getResultText(await busy.callInterface('count'))).toBe('1')
  expect(busy.storage).toEqual({ k: '1' })
  expect(getResultText(await idle.callInterface('count'))).toBe('2')
})

test('excess console lines are dropped', async () => {
  const chat = await startWithFaultyInterface(
    `() => { for (let i = 0; i < 1e5; i++) console.log(i); return ${createResultSource(1)} }`,
  )
  const call = await chat.callInterface('bad')
  expect(call.console).toHaveLength(300)
  expect(getDiagnosticCodes(call)).toEqual(['console-capped'])
})

test('a schema whose pattern backtracks catastrophically is skipped, and the call runs', async () => {
  const inputSchema = { type: 'object', properties: { s: { type: 'string', pattern: '^(a+)+$' } } }
  const chat = await startConversation(createProjectFiles({ apis: { count: { ...count, inputSchema } } }))
  const call = await chat.callInterface('count', { s: `${'a'.repeat(60)}!` })
  expect([getResultText(call), getDiagnosticCodes(call)]).toEqual(['1', ['schema-unusable']])
})

test('structuredContent that violates outputSchema is kept, with a warning', async () => {
  const outputSchema = {
    $schema: 'http://json-schema.org/draft-07/schema#',
    type: 'object',
    properties: { n: { type: 'number', 'x-unit': 'cups' } },
  }
  const code = `() => ${createResultSource(1, "structuredContent: { n: 'two' }")}`
  const call = await (
    await startConversation(createProjectFiles({ apis: { run: { code, outputSchema } } }))
  ).callInterface('run')
  expect(call.result.result).toMatchObject({ isError: false, structuredContent: { n: 'two' } })
  expect(call.diagnostics).toMatchObject([
    { code: 'output-schema', message: expect.stringContaining('n must be number') },
  ])
})
