import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { request } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { DebugServer } from '../../server/cli/debugger/server.ts'
import { sendGetRequest, serveShop, signIn } from '../http/client.ts'

const UPGRADE = {
  connection: 'Upgrade',
  upgrade: 'websocket',
  'sec-websocket-version': '13',
  'sec-websocket-key': 'dGhlIHNhbXBsZSBub25jZQ==',
}

/** Records the routes of each Fastify app that the test creates, and the requests that reach a handler. */
function watchApps() {
  const apps = []
  function trackApp({ fastify }) {
    const app = { routes: [], handled: [], port: () => fastify.server.address().port }
    apps.push(app)
    fastify.addHook('onRoute', ({ method, url }) => {
      const path = url.replace(/:\w+/g, 'x').replace('*', 'index.html')
      for (const each of [method].flat()) app.routes.push({ method: each, path })
    })
    fastify.addHook('preParsing', async ({ method, url }) => void app.handled.push(`${method} ${url}`))
  }
  subscribe('fastify.initialization', trackApp)
  onTestFinished(() => unsubscribe('fastify.initialization', trackApp))
  return apps
}

const requestStatus = (port, options) =>
  new Promise((resolve, reject) => {
    const end = (response) => resolve(response.destroy().statusCode)
    request({ host: '127.0.0.1', port, agent: false, ...options })
      .on('response', end)
      .on('upgrade', end)
      .on('error', reject)
      .end()
  })

const UNROUTED = [
  ...['/', '//', '/nowhere/', '/health/', '/health/../ws', '/%77s', '/guest/../ws'].map((path) => ({
    method: 'GET',
    path,
  })),
  ...['POST', 'PUT', 'DELETE', 'OPTIONS'].map((method) => ({ method, path: '/health' })),
]

/** Sends each route a plain request and an upgrade, and expects `status` with no handler called. */
async function expectRefused(app, status, headers, query = '') {
  app.handled.length = 0
  const unexpectedResponses = []
  for (const { method, path } of [...app.routes, ...UNROUTED]) {
    for (const upgrade of [{}, UPGRADE]) {
      const got = await requestStatus(app.port(), {
        method,
        path: path + query,
        headers: { ...headers, ...upgrade },
      })
      if (got !== status)
        unexpectedResponses.push({ method, path, query, upgrade: upgrade.upgrade, headers, got })
    }
  }
  expect([unexpectedResponses, app.handled]).toEqual([[], []])
}

const listForeignHeaders = (port) => [
  { host: `other.test:${port}` },
  { host: `localhost.other.test:${port}`, origin: `http://localhost.other.test:${port}` },
  { host: 'other.test', 'x-forwarded-host': `127.0.0.1:${port}` },
  { origin: 'http://other.test' },
  { origin: `http://127.0.0.1:${port + 1}` },
  { origin: `http://127.0.0.1:${port}@other.test` },
  { origin: 'null' },
  { origin: '' },
]

test("every route and upgrade rejects a wrong Host, Origin or token, on the owner's port and the guests'", async () => {
  const apps = watchApps()
  const { url, guests } = await serveShop({ share: {}, guestHost: '127.0.0.1' })
  const owner = await signIn(url)
  expect(apps).toHaveLength(2)
  for (const app of apps) {
    const port = app.port()
    const guest = (await sendGetRequest(`http://127.0.0.1:${port}`, `/guest?token=${guests.token}`)).headers[
      'set-cookie'
    ][0].split(';')[0]
    const cookie = `${owner}; ${guest}`
    expect(app.routes).toContainEqual({ method: 'POST', path: '/upload/x' })
    expect(await requestStatus(port, { path: '/ws', headers: { cookie, ...UPGRADE } })).toBe(101)
    expect(app.handled).toEqual(['GET /ws'])

    const embedded = { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'iframe' }
    for (const headers of [...listForeignHeaders(port), embedded])
      await expectRefused(app, 403, { cookie, ...headers })

    const token = new URL(url).searchParams.get('token')
    const invalidCookies = [
      '',
      `${owner}x; ${guest}x`,
      `mpsim-${port}=${token}; mpsim-guest-${port}=${guests.token}`,
      `mpsim-${port}=; mpsim-guest-${port}=.`,
    ]
    for (const each of invalidCookies) await expectRefused(app, 401, { cookie: each })
    for (const query of ['?token=', `?token=${token.slice(1)}`, '?token=a&token=b'])
      await expectRefused(app, 401, {}, query)
  }
  const [, guestApp] = apps
  await expectRefused(guestApp, 401, { cookie: owner.replace(/\d+/, guestApp.port()) }, new URL(url).search)
})

test("the debugger's routes and upgrade reject a wrong Host or Origin, and do not list its path", async () => {
  const apps = watchApps()
  const server = new DebugServer()
  await server.listen(0)
  onTestFinished(() => server.close())
  const [app] = apps
  for (const path of ['/json', '/json/list']) expect(await requestStatus(app.port(), { path })).toBe(404)
  for (const headers of listForeignHeaders(app.port())) await expectRefused(app, 403, headers)
})
