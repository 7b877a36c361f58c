import { expect, test } from 'vitest'
import { loadCommandSetup } from '../../../server/cli/setup.ts'
import { getRequestRewrite } from '../../../server/device/environments.ts'
import { NetworkLog } from '../../../server/features/backends/network-log.ts'
import { startBackend, TOKEN } from '../../support/backend.ts'
import {
  createResultSource,
  evaluateInInterface,
  getDiagnosticCodes,
  startConversation,
} from '../../support/conversation.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const rewrite = {
  'https://api.test/': 'http://127.0.0.1:3000',
  'https://api.test/v2': 'http://127.0.0.1:4000/new/',
}

test.each([
  ['https://API.test:443/a?b=1', 'http://127.0.0.1:3000/a?b=1'],
  ['https://api.test/v2?b', 'http://127.0.0.1:4000/new?b'],
  ['https://api.test/v2/a', 'http://127.0.0.1:4000/new/a'],
  ['https://api.test/v22', 'http://127.0.0.1:3000/v22'],
  ['https://api.test/v2/../a', 'http://127.0.0.1:3000/a'],
  ['wss://api.test/live', 'ws://127.0.0.1:3000/live'],
  ['http://127.0.0.1:3000/a', 'http://127.0.0.1:3000/a'],
  ['http://127.0.0.1:4000/other', undefined],
  ['https://api.test.other.test/', undefined],
  ['https://api.test:8443/', undefined],
  ['https://api.test@other.test/', undefined],
])('%s is sent to %s', (url, expectedUrl) =>
  expect(getRequestRewrite({ local: { rewrite } }, 'local', url)?.url).toBe(expectedUrl),
)

async function setUpBackends() {
  const [original, local] = [await startBackend(), await startBackend()]
  const environments = {
    local: { rewrite: { [`${original.url}/api`]: local.url }, headers: { 'X-Dev': '$HOME' } },
  }
  const sendRequest = (path, options) =>
    evaluateInInterface(
      `return new Promise((complete) => wx.request({ url: '${original.url}${path}', header: { 'x-own': 'a' }, complete }))`,
      { network: 'live', backend: { environment: 'local' }, ...options },
      { 'mpsim.config.json': { environments, environment: 'local' } },
    )
  return { original, local, sendRequest }
}

test('headers go to the target as they are written, and neither elsewhere nor across a redirect', async () => {
  const { original, local, sendRequest } = await setUpBackends()
  await sendRequest(`/api/moved?to=${original.url}/next`)
  await sendRequest('/other')
  const listHeaders = ({ seen }) => seen.map(({ headers }) => [headers['x-own'], headers['x-dev']])
  expect(listHeaders(local)).toEqual([['a', '$HOME']])
  expect(listHeaders(original)).toEqual([
    ['a', undefined],
    ['a', undefined],
  ])
})

test('a config cannot choose its environment', async () => {
  const { original, local, sendRequest } = await setUpBackends()
  await sendRequest('/api/a', { backend: {} })
  expect([original.seen.length, local.seen.length]).toEqual([1, 0])
})

test.each([
  [{ network: 'off' }, 'request-refused'],
  [{ backend: { environment: 'gone' } }, 'environment-missing'],
])('with %j, nothing is sent', async (options, code) => {
  const { original, local, sendRequest } = await setUpBackends()
  expect(getDiagnosticCodes(await sendRequest('/api/a', options))).toContain(code)
  expect([...original.seen, ...local.seen]).toEqual([])
})

test.each([
  [{ local: { rewrite } }, 'Expected one of local'],
  [{ prod: { rewrite: { 'api.test': 'http://127.0.0.1' } } }, 'the start of a URL'],
  [{ prod: { rewrite, headers: { 'X-A': 'a\r\nb' } } }, 'one line'],
])('--env prod with %j is refused', (environments, expectedMessage) => {
  const root = writeProject(createProjectFiles({ files: { 'mpsim.config.json': { environments } } }))
  return expect(loadCommandSetup(root, { env: 'prod' })).rejects.toThrow(expectedMessage)
})

test('a socket, an upload, a download and an image follow it, and are logged as written and as sent', async () => {
  const [original, local] = [await startBackend(), await startBackend()]
  const environments = { local: { rewrite: { [original.url]: local.url }, headers: { 'X-Dev': 'on' } } }
  const code = `async () => {
    const call = (api, options) => new Promise((complete) => wx[api]({ ...options, complete }))
    await new Promise((done) => wx.connectSocket({ url: '${original.url.replace('http', 'ws')}/socket' }).onError(done))
    const { tempFilePath: filePath } = await call('downloadFile', { url: '${original.url}/down', header: { Authorization: 'Bearer ${TOKEN}' } })
    await call('uploadFile', { url: '${original.url}/up', filePath, name: 'file' })
    return ${createResultSource("'done'")}
  }`
  const files = createProjectFiles({
    apis: { run: { code } },
    files: { 'mpsim.config.json': { environments } },
  })
  const conversation = await startConversation(files, { network: 'live', backend: { environment: 'local' } })
  await conversation.callInterface('run')
  await conversation.assets.loadAsset(`${original.url}/a.png`)
  expect(original.seen).toEqual([])
  expect(local.seen.map(({ url, headers }) => `${url} ${headers['x-dev']}`)).toEqual([
    '/socket on',
    '/down on',
    '/up on',
    '/a.png on',
  ])
  const lines = [...new NetworkLog(conversation.events).entries.values()].map(({ line }) => line)
  expect(lines).toMatchObject([
    { error: expect.stringContaining('401'), ownerName: 'run' },
    { url: `${original.url}/down`, sent: { url: `${local.url}/down`, headers: ['x-dev'] }, status: 200 },
    { method: 'POST', status: 401 },
    { owner: undefined, route: 'live' },
  ])
})
