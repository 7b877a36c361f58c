import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { PassThrough } from 'node:stream'
import { expect, onTestFinished, test, vi } from 'vitest'
import { WebSocketServer } from 'ws'
import type { ConsentRequest } from '../../../protocol/wire.ts'
import { attachTerminalConsent } from '../../../server/cli/terminal-consent.ts'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { getAddressError, isPrivateAddress, toEndpoint } from '../../../server/device/addresses.ts'
import { createCheckedLookup } from '../../../server/device/connection.ts'
import { type ConsentOptions, NetworkConsent } from '../../../server/device/consent.ts'
import { Network } from '../../../server/device/network.ts'
import { PausableTimers } from '../../../server/device/pausable-timers.ts'
import { convertRecordingToSnapshot, createRecording } from '../../../server/features/recording/record.ts'
import { loadProject } from '../../../server/project/load.ts'
import { Store } from '../../../server/store/store.ts'
import { runCli, runCliJson } from '../../cli/run.ts'
import {
  attachScriptedModel,
  createResultSource,
  getDiagnosticCodes,
  getResultText,
  startConversation,
} from '../../support/conversation.ts'
import { listenOnLoopback } from '../../support/loopback.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

/** A loopback server for HTTP and WebSockets. `/redirect?to=URL` redirects with the method and body. */
async function startLocalService() {
  const service = { connectionCount: 0, paths: [] as string[] }
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://service')
    service.paths.push(pathname)
    if (pathname === '/redirect') response.writeHead(307, { location: searchParams.get('to') ?? '' }).end()
    else request.pipe(response.writeHead(200, { 'content-type': 'image/png' }))
  }).on('connection', () => service.connectionCount++)
  new WebSocketServer({ server }).on('connection', (socket) => socket.close())
  const { url } = await listenOnLoopback(server)
  return Object.assign(service, { url, host: new URL(url).host })
}

const createConsent = (options: Partial<ConsentOptions> = {}) =>
  new NetworkConsent({ projectRoot: '/project', ...options })

function createNetwork(consent: NetworkConsent) {
  const network = new Network('public', [], { consent })
  onTestFinished(() => network.close())
  return network
}

const waitForRequest = (consent: NetworkConsent) =>
  new Promise<ConsentRequest>((resolve) => consent.subscribe(([request]) => request && resolve(request)))

const NO_CONSENT = { advice: { code: 'network-consent-missing' } }

/** `all` uses each API that connects, and `post` sends one request. */
const createFiles = (config = {}) =>
  createProjectFiles({
    apis: {
      all: {
        code: `async ({ url }) => {
          const filePath = wx.env.USER_DATA_PATH + '/a.txt'
          wx.getFileSystemManager().writeFileSync(filePath, 'a')
          const call = (api) => new Promise((complete) => wx[api]({ url, ...(api === 'uploadFile' && { filePath, name: 'a' }), complete }))
          const socket = new Promise((end) => wx.connectSocket({ url: url.replace('http', 'ws'), fail: end }).onOpen(() => end({ errMsg: ':ok' })))
          const cloud = wx.cloud.callFunction({ name: 'get', data: { url } }).then(({ result }) => result)
          const results = await Promise.all([call('request'), call('downloadFile'), call('uploadFile'), socket, cloud])
          return ${createResultSource("JSON.stringify(results.map(({ errMsg }) => errMsg.replace(/^\\w*:(fail )?/, '')))")} }`,
      },
      post: {
        code: `async ({ url }) => {
          const { errMsg } = await new Promise((complete) => wx.request({ url, method: 'POST', complete }))
          return ${createResultSource('errMsg')} }`,
      },
    },
    files: {
      'mpsim.config.json': config,
      'cloudfunctions/get/index.js': `exports.main = ({ url }) => new Promise((end) =>
        require('http').get(url, () => end({ errMsg: 'ok' })).on('error', ({ message }) => end({ errMsg: message })))`,
    },
  })

test.each([
  ...['127.0.0.1', '127.9.9.9', '0.0.0.0', '10.1.2.3', '172.16.0.1', '172.31.255.255', '192.168.1.1'],
  ...['100.64.0.1', '100.127.255.255', '198.18.0.5', '224.0.0.1', '255.255.255.255', '::', '::1', 'fc00::1'],
  ...['fd12::1', 'fec0::1', '::ffff:10.0.0.1', '::ffff:7f00:1', '::7f00:1', '64:ff9b::a00:1', '2002:a00:1::'],
])('the address check alone: %s is private', (address) => {
  expect(isPrivateAddress(address, address)).toBe(true)
})

test.each([
  ['203.0.113.5', 'api.example.com', false],
  ['172.32.0.1', 'api.example.com', false],
  ['100.128.0.1', 'api.example.com', false],
  ['2001:db8::1', 'api.example.com', false],
  ['::ffff:203.0.113.5', 'api.example.com', false],
  ['64:ff9b::cb00:7105', 'api.example.com', false],
  ['10.0.0.1', 'api.example.com', true],
  ['198.18.0.5', 'api.example.com', false],
  ['198.19.255.1', 'api.example.com', false],
  ['fdfe:dcba:9876::5', 'api.example.com', false],
  ['198.18.0.5', 'nas', true],
  ['198.18.0.5', 'router.lan.', true],
])('the address check alone: %s for the name %s is private: %s', (address, hostname, expected) => {
  expect(isPrivateAddress(address, hostname)).toBe(expected)
})

test('the address check alone: a link-local address in NAT64 form is forbidden', () => {
  expect(getAddressError('64:ff9b::a9fe:101', 80, [])).toContain('link-local')
})

test('the lookup of a connection refuses a name that resolves to loopback', async () => {
  const lookup = createCheckedLookup(toEndpoint('http://localhost'), { ownPorts: [], allowsPrivate: false })
  expect(await new Promise((resolve) => lookup('localhost', { all: true }, resolve))).toMatchObject(
    NO_CONSENT,
  )
})

test('no API connects without consent, whatever the config says, and all do with it', async () => {
  const { url, host, ...initial } = await startLocalService()
  const config = {
    network: 'live',
    answers: { '*': 'confirm' },
    environments: { a: { rewrite: { [url]: url } } },
  }
  const consent = createConsent()
  const conversation = await startConversation(createFiles(config), { network: 'public', consent })
  for (const name of ['127.0.0.1', 'localhost', '127.1', '[::ffff:127.0.0.1]']) {
    const target = url.replace('127.0.0.1', name)
    const call = await conversation.callInterface('all', { url: target })
    expect(JSON.parse(getResultText(call)), name).toEqual(Array(5).fill('url not in domain list'))
    expect(getDiagnosticCodes(call)).toContain('network-consent-missing')
    expect([
      await conversation.assets.loadAsset(target),
      await conversation.assets.loadWebPage(target),
    ]).toEqual([undefined, undefined])
  }
  expect(conversation.transcript.app.diagnostics[0]?.message).toContain(`--allow ${host}`)
  expect(initial.paths).toEqual([])

  await consent.decideHost(host, true)
  expect(JSON.parse(getResultText(await conversation.callInterface('all', { url })))).toEqual(
    Array(5).fill('ok'),
  )
  expect(await conversation.assets.loadAsset(url)).toMatchObject({ type: 'image/png' })
  expect(await conversation.assets.loadWebPage(url)).toContain('<html>')
})

test('a request waits for the decision with its timeout paused, and then sends its body', async () => {
  const service = await startLocalService()
  const consent = createConsent()
  const network = createNetwork(consent)
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
  onTestFinished(() => void vi.useRealTimers())
  const pendingRequest = waitForRequest(consent)
  const response = network.fetch({ url: service.url, method: 'POST', body: '拿铁', timeoutMs: 30_000 })
  expect(await pendingRequest).toEqual({ host: service.host, address: '127.0.0.1' })
  await vi.advanceTimersByTimeAsync(120_000)
  expect(service.connectionCount).toBe(0)
  await consent.decideHost(service.host, true)
  expect(String((await response).body)).toBe('拿铁')
})

test("a call's timeout does not run while the user decides", async () => {
  const service = await startLocalService()
  const consent = createConsent()
  const conversation = await startConversation(createFiles(), {
    network: 'public',
    consent,
    timeoutMs: 30_000,
  })
  const timersSpy = vi.spyOn(PausableTimers.prototype, 'startTimer')
  onTestFinished(() => timersSpy.mockRestore())
  const pendingRequest = waitForRequest(consent)
  const call = conversation.callInterface('post', { url: service.url })
  await pendingRequest
  const index = timersSpy.mock.calls.findIndex(([, delayMs]) => delayMs === 30_000)
  expect(timersSpy.mock.contexts[index]).toHaveProperty('isPaused', true)
  await consent.decideHost(service.host, true)
  expect(getResultText(await call)).toBe('request:ok')
})

test('consent holds for one project, host and port, until it is revoked, also on an open connection', async () => {
  const [service, other] = await Promise.all([startLocalService(), startLocalService()])
  const dataDir = writeProject({})
  await createConsent({ dataDir }).decideHost(service.host, true)
  const network = createNetwork(createConsent({ dataDir }))
  expect((await network.fetch({ url: service.url })).status).toBe(200)

  const redirect = { url: `${service.url}/redirect?to=${other.url}` }
  await expect(network.fetch(redirect)).rejects.toMatchObject(NO_CONSENT)
  const otherProject = createNetwork(createConsent({ dataDir, projectRoot: '/other' }))
  await expect(otherProject.fetch({ url: service.url })).rejects.toMatchObject(NO_CONSENT)
  await createConsent({ dataDir }).revokeHost(service.host)
  await expect(network.fetch({ url: service.url })).rejects.toMatchObject(NO_CONSENT)
  expect([service.paths, other.connectionCount]).toEqual([['/', '/redirect'], 0])
})

test('a damaged file of allowed hosts allows nothing, and is named to the developer alone', async () => {
  const service = await startLocalService()
  const dataDir = writeProject({})
  writeFileSync(join(dataDir, 'allowed-hosts.json'), '{')
  await expect(createNetwork(createConsent({ dataDir })).fetch({ url: service.url })).rejects.toMatchObject({
    message: 'url not in domain list',
    advice: { message: expect.stringContaining('allowed-hosts.json:1') },
  })
})

test('an aborted request cancels its consent request', async () => {
  const service = await startLocalService()
  const consent = createConsent()
  const pendingCounts: number[] = []
  consent.subscribe((pending) => pendingCounts.push(pending.length))
  const controller = new AbortController()
  const response = createNetwork(consent).fetch({ url: service.url, signal: controller.signal })
  await waitForRequest(consent)
  controller.abort()
  await expect(response).rejects.toThrow()
  await expect.poll(() => pendingCounts).toEqual([1, 0])
  expect(service.connectionCount).toBe(0)
})

test.each([
  ['y\n', true],
  ['ｙ\r\n', true],
  ['\n', false],
  ['', false],
])('at a terminal, the answer %j allows: %s, and the question is asked once', async (typedLine, allowed) => {
  const service = await startLocalService()
  const consent = createConsent()
  const [input, output] = [new PassThrough(), new PassThrough()]
  const questions: string[] = []
  output.on('data', (text) => questions.push(String(text)) && input.end(typedLine))
  attachTerminalConsent(consent, { input, output })
  const network = createNetwork(consent)
  const sendRequest = () => network.fetch({ url: service.url }).then(Boolean, () => false)
  expect([...(await Promise.all([sendRequest(), sendRequest()])), await sendRequest()]).toEqual([
    allowed,
    allowed,
    allowed,
  ])
  expect(questions.filter((text) => text.includes(service.host))).toHaveLength(1)
})

test("project code spends a saved model's quota only with consent", async () => {
  const code = `async () => {
    const request = wx.cloud.extend.AI.createModel('any').generateText({ messages: [{ role: 'user', content: 'hi' }] })
    return ${createResultSource("await request.then(() => 'answered', () => 'refused')")} }`
  const consent = createConsent({ asksForModel: true })
  const conversation = await startConversation(createProjectFiles({ apis: { write: { code } } }), { consent })
  const { requests } = await attachScriptedModel(conversation, { keep: true })
  expect([getResultText(await conversation.callInterface('write')), requests.length]).toEqual(['refused', 0])
  consent.subscribe(([request]) => request && void consent.decideHost(request.host, true))
  expect([getResultText(await conversation.callInterface('write')), requests.length]).toEqual(['answered', 1])
})

test("an opened recording's environment and network setting give no consent", async () => {
  const files = createFiles({
    environments: { local: { rewrite: { 'https://a.example': 'http://b.example' } } },
  })
  const original = await startConversation(files, { network: 'live', backend: { environment: 'local' } })
  const { project } = original
  const dataDir = writeProject({})
  const store = new Store(dataDir)
  const opened = Conversation.from(convertRecordingToSnapshot(createRecording(original)), {
    project,
    store,
    network: 'off',
  })
  await opened.close()
  store.close()
  const { browser } = await runCliJson([
    'chat',
    project.root,
    '--conversation',
    opened.id,
    '--data-dir',
    dataDir,
  ])
  expect(browser).toContain('--network off --data-dir')
})

test('the CLI sends to loopback only with --allow, --env, --network live or stored consent', async () => {
  const { url, host, paths } = await startLocalService()
  const root = writeProject(
    createFiles({ environments: { local: { rewrite: { 'https://a.example': url } } } }),
  )
  const dataDir = writeProject({})
  const runPostCall = (path: string, ...options: string[]) =>
    runCli(['call', root, 'post', '--args', JSON.stringify({ url: `${url}/${path}` }), ...options], {
      input: 'y\n',
    })
  await createConsent({ dataDir, projectRoot: (await loadProject(root)).root }).decideHost(host, true)

  const [refused] = await Promise.all([
    runPostCall('default'),
    runPostCall('other-method', '--allow', 'GET', host),
    runPostCall('allow', '--allow', host),
    runPostCall('env', '--env', 'local'),
    runPostCall('live', '--network', 'live'),
    runPostCall('stored', '--data-dir', dataDir),
  ])
  expect(refused.stderr).toContain(`--allow ${host}`)
  expect(paths.sort()).toEqual(['/allow', '/env', '/live', '/stored'])

  const hostsCommand = ['hosts', root, '--data-dir', dataDir]
  expect((await runCliJson(hostsCommand)).hosts).toEqual([host])
  expect((await runCliJson([...hostsCommand, '--revoke', host])).hosts).toEqual([])
  expect(await runCli([...hostsCommand, '--revoke', host])).toMatchObject({ status: 2 })
})
