import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { readPastedStorage } from '../../../server/features/backends/pasted-storage.ts'
import procedures from '../../../server/features/backends/procedures.ts'
import { dispatchProcedure } from '../../../server/features/procedure.ts'
import { maskSecrets } from '../../../server/features/recording/mask.ts'
import { createLoginFiles, REAL_CODE, startBackend, TOKEN } from '../../support/backend.ts'
import {
  evaluateInInterface,
  getDiagnosticCodes,
  getResultText,
  startConversation,
} from '../../support/conversation.ts'
import { writeProject } from '../../support/project.ts'
import { serveProject } from '../../support/server.ts'

async function setUpRejectedLogin() {
  const root = writeProject(createLoginFiles((await startBackend()).url))
  const sessions = (await serveProject(root, { network: 'live' })).sessions()
  const { conversation } = sessions.resume()
  const call = await conversation.callInterface('orders')
  expect(getResultText(call)).toBe('not logged in')
  expect(getDiagnosticCodes(call)).toContain('simulated-login-code')
  const callProcedure = async (verb, input = {}) =>
    dispatchProcedure(
      procedures,
      `backends/${verb}`,
      { conversation: conversation.id, ...input },
      { sessions },
    )
  return {
    root,
    conversation,
    callProcedure,
    fetchOrders: async (args) => getResultText(await conversation.callInterface('orders', args)),
  }
}

test('storage imported from DevTools authenticates', async () => {
  const { callProcedure, fetchOrders } = await setUpRejectedLogin()
  const text = JSON.stringify({ token: { data: TOKEN, dataType: 'String' } })
  expect(await callProcedure('import-storage', { text })).toEqual(['token'])
  expect(await fetchOrders()).toBe('拿铁')
})

test('a real code authenticates, is used once, and is masked everywhere', async () => {
  const { callProcedure, fetchOrders, conversation } = await setUpRejectedLogin()
  await expect(callProcedure('set-login-code', { code: 'undefined' })).rejects.toThrow('Invalid login code')
  await callProcedure('set-login-code', { code: ` "${REAL_CODE}"\n` })
  expect(await fetchOrders()).toBe('拿铁')
  await conversation.developer.editStorage([['token', null]])
  expect(getDiagnosticCodes(await conversation.callInterface('orders'))).toContain('simulated-login-code')
  const masked = JSON.stringify(
    maskSecrets({ events: conversation.events, paints: [], assets: [], masked: [] }),
  )
  expect(JSON.stringify(conversation.events)).toContain(REAL_CODE)
  expect(masked).not.toContain(REAL_CODE)
  expect(masked).not.toContain(TOKEN)
})

test('a mock of the login request authenticates, and other requests stay live', async () => {
  const { callProcedure, fetchOrders, conversation } = await setUpRejectedLogin()
  const { mock, complete } = await callProcedure('draft-mock')
  expect([mock, complete]).toEqual([
    { method: 'POST', url: expect.stringMatching(/\/login$/), body: {} },
    false,
  ])
  await callProcedure('add-mock', { json: JSON.stringify({ ...mock, body: { token: TOKEN } }) })
  expect(await fetchOrders()).toBe('拿铁')
  const routes = conversation.events.filter(({ type }) => type === 'request').map(({ route }) => route)
  expect(routes).toEqual(['live', 'mocked', 'live'])
})

test('an observed request becomes a mock with no secret, and with its distinguishing arguments', async () => {
  const { callProcedure, fetchOrders, conversation, root } = await setUpRejectedLogin()
  await callProcedure('set-login-code', { code: REAL_CODE })
  await fetchOrders({ page: 1 })
  await fetchOrders({ page: 2 })
  const [, login, , second] = conversation.events.filter(({ type }) => type === 'request')
  const drafts = [
    await callProcedure('draft-mock', { seq: login.seq }),
    await callProcedure('draft-mock', { seq: second.seq }),
  ]
  for (const { mock } of drafts) await callProcedure('add-mock', { json: JSON.stringify(mock) })
  expect(JSON.parse(readFileSync(join(root, 'mpsim.config.json'), 'utf8')).mocks).toEqual([
    { method: 'GET', url: second.url.split('?')[0], args: { page: '2' }, body: { orders: ['拿铁'] } },
    { method: 'POST', url: login.url, body: { token: expect.stringMatching(/^MASKED/) } },
  ])
})

test.each([`url: url + '?js_code=' + code`, `url, header: { 'X-Code': code }`])(
  'a simulated code is noticed in { %s }',
  async (options) => {
    const body = `const url = '${(await startBackend()).url}', { code } = await wx.login()
      return new Promise((complete) => wx.request({ ${options}, complete }))`
    expect(getDiagnosticCodes(await evaluateInInterface(body, { network: 'live' }))).toContain(
      'simulated-login-code',
    )
  },
)

test('a code that is not sent produces no simulated-login-code diagnostic', async () => {
  const call = await (await startConversation(createLoginFiles('https://api.test'))).callInterface('orders')
  expect(getDiagnosticCodes(call)).toContain('request-refused')
  expect(getDiagnosticCodes(call)).not.toContain('simulated-login-code')
})

const storage = { token: '12', user: { name: 'O\'Neil "茶"' }, visits: 3 }
const json = JSON.stringify(storage)
const wrapped = {
  token: { data: '12', dataType: 'String' },
  user: JSON.stringify({ data: JSON.stringify(storage.user), dataType: 'Object' }),
  visits: { data: '3', dataType: 'Number' },
}

test.each([
  `\ufeff${json}\r\n`,
  `VM412:1 ${json}`,
  `"${json}"`,
  `'${json.replace(/[\\']/g, '\\$&')}'`,
  JSON.stringify(json),
  JSON.stringify(wrapped),
])('%s is read as storage', (text) => {
  expect(Object.fromEntries(readPastedStorage(text).map(([key, it]) => [key, JSON.parse(it)]))).toEqual(
    storage,
  )
})

test.each(['', 'token=1', '[1]', '{}', '{"token":"a', '{"data":"a","dataType":"String"}'])(
  '%j is refused',
  (text) => expect(() => readPastedStorage(text)).toThrow(MpsimError),
)

test('--login-code and --env reach the conversation, whose recording replays', async () => {
  const [original, local] = [await startBackend(), await startBackend()]
  const environments = { local: { rewrite: { [original.url]: local.url } } }
  const root = writeProject(createLoginFiles(original.url, { 'mpsim.config.json': { environments } }))
  const file = join(root, 'recording.json')
  const runCli = (...args) =>
    promisify(execFile)(process.execPath, ['bin/mpsim.js', ...args, '--data-dir', writeProject({})])
  const options = ['--env', 'local', '--login-code', REAL_CODE, '--record', file]
  await runCli('chat', root, '-m', 'orders', ...options)
  expect(local.seen.map(({ headers }) => headers.authorization)).toEqual([undefined, `Bearer ${TOKEN}`])
  expect(readFileSync(file, 'utf8')).not.toContain(REAL_CODE)
  expect((await runCli('replay', file, '--project', root)).stdout).toMatch(/identical/i)
})
