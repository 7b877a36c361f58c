import { expect, onTestFinished, test, vi } from 'vitest'
import { getAssetUrl, getWebViewUrl } from '../../../protocol/wire.ts'
import { getUploadUrl } from '../../../protocol/wx/local-files.ts'
import { Sandbox } from '../../../sandbox/host/sandbox.ts'
import { buildGuestLinks } from '../../../server/cli/serve/share.ts'
import { listLanAddresses } from '../../../server/features/sharing/address.ts'
import { BUDGET_EXHAUSTED_MESSAGE } from '../../../server/features/sharing/budget.ts'
import { openTab, sendGetRequest, serveShop } from '../../http/client.ts'
import { startBackend } from '../../support/backend.ts'
import { createProjectFiles } from '../../support/project.ts'

const SVG = '<svg xmlns="http://www.w3.org/2000/svg"/>'

const createApiFiles = (name, code) => createProjectFiles({ name: 'shop', apis: { [name]: { code } } })

const AI_FILES = createApiFiles(
  'write',
  `() => wx.cloud.extend.AI.createModel('any').generateText({ messages: [{ role: 'user', content: 'hi' }] })
    .catch((error) => error).then((it) => ({ content: [{ type: 'text', text: it.errMsg || it.message }] }))`,
)

const COUNTER_FILES = createApiFiles(
  'count',
  "((n) => async () => ({ content: [{ type: 'text', text: String(++n) }] }))(0)",
)

async function startSharedServer({ limits, guestNetwork: network, ...options } = {}, files = {}) {
  const server = await serveShop({ share: { limits, network }, ...options }, files)
  const getGuestCookie = async () =>
    (await sendGetRequest(server.url, `/guest?token=${server.guests.token}`)).headers['set-cookie'][0].split(
      ';',
    )[0]
  async function openGuestTab(tabOptions = {}) {
    const cookie = tabOptions.cookie ?? (await getGuestCookie())
    const tab = await openTab(server.url, { ...tabOptions, cookie })
    return Object.assign(tab, {
      cookie,
      status: async (path) => (await sendGetRequest(server.url, path, { cookie })).status,
      post: (path, body, type = 'application/octet-stream') =>
        fetch(new URL(path, server.url), { method: 'POST', body, headers: { cookie, 'content-type': type } }),
      conversation: () =>
        server.guests.all.map(({ sessions }) => sessions.find(tab.hello.conversation)).find(Boolean)
          .conversation,
    })
  }
  return { ...server, getGuestCookie, openGuestTab }
}

const getLastResultText = (guest) =>
  guest.conversation().events.findLast(({ type }) => type === 'result').result.content[0].text

test("only this run's link makes a guest, and never an owner", async () => {
  const server = await startSharedServer()
  const { url, guests } = server
  const cookie = await server.getGuestCookie()
  expect((await sendGetRequest(url, '/guest', { cookie })).status).toBe(200)
  expect((await sendGetRequest(url, '/', { cookie })).headers.location).toBe('/guest')
  const again = await sendGetRequest(url, `/guest?token=${guests.token}`, { cookie })
  expect(again.headers['set-cookie'][0]).toContain(cookie)

  for (const path of ['/guest', '/guest?token=wrong', `/?token=${guests.token}`])
    expect((await sendGetRequest(url, path)).status).toBe(401)
  for (const altered of [cookie.replace('=', '=x'), cookie.replace('-guest', '')])
    await expect(openTab(url, { cookie: altered })).rejects.toThrow('401')

  await server.restart()
  expect((await sendGetRequest(url, `/guest?token=${guests.token}`)).status).toBe(401)
  await expect(openTab(url, { cookie })).rejects.toThrow('401')
  expect((await sendGetRequest((await serveShop()).url, '/guest?token=undefined')).status).toBe(401)
})

test("guests have separate chats and storage, initialized from the config, and do not change the owner's device", async () => {
  const server = await startSharedServer({}, { 'mpsim.config.json': { storage: { n: 10 } } })
  const owner = await openTab(server.url)
  expect(await owner.runTurn('call addOne')).toBe('n=11')
  const first = await server.openGuestTab({ conversation: owner.hello.conversation })
  expect(first.listEvents('user')).toEqual([])
  for (const expected of ['n=11', 'n=12']) {
    first.callProcedure('tab/send-message', { text: 'call addOne' })
    await expect.poll(() => getLastResultText(first)).toBe(expected)
  }
  const second = await server.openGuestTab({ conversation: first.hello.conversation })
  expect(second.listEvents('user')).toEqual([])
  expect(second.conversation().storage).toEqual({ n: '10' })
  expect((await server.openGuestTab({ cookie: first.cookie })).hello.conversation).toBe(
    first.hello.conversation,
  )

  await owner.callProcedure('tab/start-conversation')
  expect(await owner.runTurn('call addOne')).toBe('n=12')
  const { store, project } = server.sessions().options
  expect(store.hasConversation(first.hello.conversation, project.root)).toBe(false)
})

test('a guest receives the rendered screen, and no results, source paths or model details', async () => {
  const server = await startSharedServer({}, { 'mpsim.config.json': { storage: { seeded: 'hidden' } } })
  const guest = await server.openGuestTab()
  guest.callProcedure('tab/send-message', {
    text: 'call showMenu && crash && repeat {"text":"ab","times":3}\nsay Here',
  })
  await expect.poll(() => guest.listEvents('turn-end').length).toBe(1)
  server.models.faults.push({ status: 400, message: 'account 4711' })
  guest.callProcedure('tab/send-message', { text: 'again' })
  await expect.poll(() => guest.listEvents('turn-end')[1]?.outcome).toBe('model-error')

  const late = await server.openGuestTab({ cookie: guest.cookie })
  for (const tab of [guest, late]) {
    const sent = JSON.stringify(tab.received, (_key, value) => (value?.type === 'user' ? undefined : value))
    expect(sent).toMatch(/拿铁/)
    expect(sent).toMatch(/Here/)
    expect(sent).not.toMatch(
      /price|_meta|One drink|ababab|times|boom|hidden|account|skills\/|\.js|openai|127\.0/,
    )
    expect(['console', 'diagnostic', 'project'].flatMap(tab.listEvents)).toEqual([])
  }
})

test("a guest's socket refuses the owner's messages", async () => {
  const server = await startSharedServer()
  const [owner, guest] = [await openTab(server.url), await server.openGuestTab()]
  for (const [name, input] of [
    ['tab/select-model', { model: 'openai/other', baseUrl: server.models.baseUrl, key: 'key' }],
    ['tab/open-conversation', { conversation: owner.hello.conversation }],
    ['tab/set-pause-condition', { condition: true }],
    ['tab/resume-call', { call: 'call-1', mode: 'step', arguments: {} }],
    ['tab/start-conversation', { choice: { profile: 'xiaowei' } }],
    ['tab/enter-mini-program', { entryPoint: { kind: 'agreement', path: 'pages/index/index' } }],
  ])
    expect(await guest.getCallError(name, input)).toMatch(/Only the owner/)
  expect((await openTab(server.url)).hello.models.selected).toBe('openai/test')
})

test("a guest's requests reach no procedure, no source, and no chat or upload of another's", async () => {
  const server = await startSharedServer({}, { 'dot.svg': SVG, 'plan.svg': SVG })
  const [owner, guest, other] = [
    await openTab(server.url),
    await server.openGuestTab(),
    await server.openGuestTab(),
  ]
  const own = guest.hello.conversation
  for (const name of ['project/check', 'fork/start', 'sampling/write-edits', 'recording/save', 'any/other'])
    expect((await guest.post(`/api/${name}`, '{}', 'application/json')).status).toBe(403)

  guest.callProcedure('tab/send-message', { text: 'call showMenu' })
  await expect.poll(() => guest.status(getAssetUrl(own, '/dot.svg'))).toBe(200)
  for (const src of ['/plan.svg', 'app.json', 'skills/shop/index.js', `${server.models.url}/a.png`])
    expect(await guest.status(getAssetUrl(own, src))).toBe(403)
  expect(await guest.status(getWebViewUrl(own, server.models.url))).toBe(403)
  expect(await guest.status('/app.json')).toBe(404)

  const gif = Buffer.from('R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==', 'base64')
  const { path } = await (await other.post(getUploadUrl(other.hello.conversation, 'a.gif'), gif)).json()
  expect(await other.status(getAssetUrl(other.hello.conversation, path))).toBe(200)
  expect(await guest.getCallError('tab/send-message', { text: 'look', attachments: [path] })).toMatch(
    /no file/,
  )
  for (const { hello } of [owner, other]) {
    expect(await guest.status(getAssetUrl(hello.conversation, path))).toBe(404)
    expect(await guest.status(getAssetUrl(hello.conversation, '/dot.svg'))).toBe(404)
    expect((await guest.post(getUploadUrl(hello.conversation, 'a.gif'), gif)).status).toBe(404)
  }
})

test.each([
  [undefined, 0],
  ['live', 1],
])("with the guests' network %s, a backend gets %i requests", async (network, expected) => {
  const backend = await startBackend()
  const guest = await (await startSharedServer({ network: 'live', guestNetwork: network })).openGuestTab()
  guest.callProcedure('tab/send-message', { text: `call fetchText {"url":"${backend.url}"}` })
  await expect.poll(() => guest.listEvents('turn-end').length).toBe(1)
  expect(backend.seen.length).toBe(expected)
})

test('a guest reaches a private host only after the owner has allowed it, and cannot allow one', async () => {
  const backend = await startBackend()
  const server = await startSharedServer({ network: 'public', guestNetwork: 'live' })
  const [owner, guest] = [await openTab(server.url), await server.openGuestTab()]
  const decision = { host: new URL(backend.url).host, allowed: true }
  async function callBackend(turnCount) {
    guest.callProcedure('tab/send-message', { text: `call fetchText {"url":"${backend.url}"}` })
    await expect.poll(() => guest.listEvents('turn-end').length).toBe(turnCount)
    return backend.seen.length
  }
  expect(await guest.getCallError('tab/decide-host', decision)).toMatch(/owner/)
  expect(await callBackend(1)).toBe(0)
  owner.callProcedure('tab/decide-host', decision)
  await expect
    .poll(async () => (await server.sessions().options.consent.listDecisions()).allowed)
    .toHaveLength(1)
  expect(await callBackend(2)).toBe(1)
})

test('messages, requests and uploads have limits', async () => {
  const limits = { turnsPerMinute: 2, requestsPerMinute: 8, fileBytes: 1000, files: 2, sentBytes: 1500 }
  const guest = await (await startSharedServer({ limits })).openGuestTab()
  for (const _ of [1, 2]) await guest.callProcedure('tab/start-conversation')
  expect(await guest.getCallError('tab/send-message', { text: 'hi' })).toMatch(/2 messages per minute/)

  const uploadBytes = async (bytes) => {
    const response = await guest.post(getUploadUrl(guest.hello.conversation, 'a.txt'), Buffer.alloc(bytes))
    return response.ok || (await response.json()).message
  }
  expect(await uploadBytes(1001)).toMatch(/at most/)
  expect(await uploadBytes(1000)).toBe(true)
  expect(await uploadBytes(1000)).toMatch(/in total/)
  expect(await uploadBytes(1)).toBe(true)
  expect(await uploadBytes(1)).toMatch(/2 files/)
  await expect.poll(() => guest.status(getAssetUrl('any', 'a.png'))).toBe(429)
})

test('guests, tabs, conversations and logs have limits, and an expired guest frees a slot', async () => {
  const server = await startSharedServer({ limits: { guests: 1, tabs: 1, absenceMs: 50, events: 4 } })
  const guest = await server.openGuestTab()
  await expect(server.openGuestTab({ cookie: guest.cookie })).rejects.toThrow('429')
  await expect(server.openGuestTab()).rejects.toThrow('503')
  const cookie = await server.getGuestCookie()
  expect((await sendGetRequest(server.url, '/guest', { cookie })).status).toBe(503)

  guest.callProcedure('tab/send-message', { text: 'call addOne' })
  await expect.poll(() => guest.listEvents('turn-end').length).toBe(1)
  expect(await guest.getCallError('tab/send-message', { text: 'more' })).toMatch(/maximum of \d+ events/)
  await guest.callProcedure('tab/start-conversation')
  expect(server.guests.all[0].sessions.all).toHaveLength(1)

  guest.socket.close()
  await expect.poll(async () => (await sendGetRequest(server.url, '/guest', { cookie })).status).toBe(200)
})

test('model spend is limited for each guest, and for all however many cookies they take', async () => {
  const server = await startSharedServer({ limits: { tokens: 50_000, tokenShare: 0.6 } })
  const usage = { prompt_tokens: 29_000, completion_tokens: 1 }
  const expensiveReply = {
    events: [{ choices: [{ index: 0, delta: { content: 'Hi' }, finish_reason: 'stop' }], usage }],
  }
  server.models.faults.push(expensiveReply, expensiveReply)
  const runGuestTurn = async (guest) => {
    const turns = guest.listEvents('turn-end').length
    guest.callProcedure('tab/send-message', { text: 'hi' })
    await expect.poll(() => guest.listEvents('turn-end').length).toBeGreaterThan(turns)
    return guest.listEvents('turn-end').at(-1).message ?? guest.listEvents('turn-end').at(-1).outcome
  }
  const first = await server.openGuestTab()
  expect([await runGuestTurn(first), await runGuestTurn(first)]).toEqual(['done', BUDGET_EXHAUSTED_MESSAGE])
  expect([
    await runGuestTurn(await server.openGuestTab()),
    await runGuestTurn(await server.openGuestTab()),
  ]).toEqual(['done', BUDGET_EXHAUSTED_MESSAGE])
  expect(server.models.requests).toHaveLength(2)
  expect(await (await openTab(server.url)).runTurn('call addOne')).toBe('n=1')
})

test("the project's own model requests are deducted from the same budget", async () => {
  const server = await startSharedServer({ limits: { tokens: 0 } }, AI_FILES)
  const guest = await server.openGuestTab()
  const { result } = await guest.conversation().callInterface('write')
  expect(JSON.stringify(result.result)).toContain('model budget')
  expect(server.models.requests).toEqual([])
})

test('an idle conversation releases its isolates with a tab open, and resumes with its state', async () => {
  const close = vi.spyOn(Sandbox.prototype, 'close')
  onTestFinished(() => close.mockRestore())
  const guest = await (await startSharedServer({ lingerMs: 200 }, COUNTER_FILES)).openGuestTab()
  await guest.conversation().callInterface('count')
  close.mockClear()
  await expect.poll(() => close.mock.calls.length).toBeGreaterThan(0)
  await guest.conversation().callInterface('count')
  expect(getLastResultText(guest)).toBe('2')
})

test('the link has the address of a real network, or the one that was bound', () => {
  const createInterfaceInfo = (address, internal = false) => [
    { address, internal, family: address.includes(':') ? 'IPv6' : 'IPv4' },
  ]
  const lan = listLanAddresses({
    lo: createInterfaceInfo('127.0.0.1', true),
    docker0: createInterfaceInfo('172.17.0.1'),
    'vEthernet (WSL)': createInterfaceInfo('172.20.0.1'),
    en5: createInterfaceInfo('169.254.3.4'),
    en1: createInterfaceInfo('fe80::1'),
    eth1: createInterfaceInfo('203.0.113.5'),
    WLAN: createInterfaceInfo('192.168.1.8'),
  })
  expect(lan).toEqual(['192.168.1.8', '203.0.113.5', '172.17.0.1', '172.20.0.1'])
  expect(buildGuestLinks('0.0.0.0', 7160, 'T', lan)[0]).toBe('http://192.168.1.8:7160/guest?token=T')
  expect(buildGuestLinks('127.0.0.1', 7160, 'T', lan)).toEqual(['http://127.0.0.1:7160/guest?token=T'])
  expect(buildGuestLinks('0.0.0.0', 7160, 'T', [])).toEqual([])
})

test("the owner's token does not work on the guests' own port", async () => {
  const { url, guests, guestPort } = await startSharedServer({ guestHost: '127.0.0.1' })
  const guestUrl = Object.assign(new URL(url), { port: guestPort })
  expect((await sendGetRequest(url, `/${guestUrl.search}`)).status).toBe(302)
  expect((await sendGetRequest(guestUrl.href, `/${guestUrl.search}`)).status).toBe(401)
  expect((await sendGetRequest(guestUrl.href, `/guest?token=${guests.token}`)).status).toBe(302)
})
