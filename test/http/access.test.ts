import { chmodSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { getAssetUrl } from '../../protocol/wire.ts'
import { isOwnHost } from '../../server/http/access/access.ts'
import { writeProject } from '../support/project.ts'
import { openTab, sendGetRequest, serveShop, signIn } from './client.ts'

test('/health needs no token, reveals nothing and opens nothing else', async () => {
  const { url } = await serveShop()
  const { status, body, headers } = await sendGetRequest(url, '/health')
  expect([status, body, headers['set-cookie']]).toEqual([200, 'ok', undefined])
  for (const path of ['/health/', '/healthy', '/health/index.html'])
    expect((await sendGetRequest(url, path)).status).toBe(401)
})

test.each([{ host: 'other.test' }, { origin: 'http://other.test' }])(
  '/health refuses %j',
  async (headers) => {
    const { url } = await serveShop()
    expect((await sendGetRequest(url, '/health', headers)).status).toBe(403)
  },
)

test('the printed URL becomes a cookie, and the token leaves the address bar', async () => {
  const { url } = await serveShop()
  const token = new URL(url).searchParams.get('token')
  const { status, headers } = await sendGetRequest(url, `/?lang=zh&token=${token}&q=a%26b`)
  expect([status, headers.location]).toEqual([302, '/?lang=zh&q=a%26b'])
  expect(headers['set-cookie'][0]).toMatch(/HttpOnly; SameSite=Lax/)
  expect(headers['set-cookie'][0]).not.toContain(token)

  const page = await sendGetRequest(url, '/', { cookie: await signIn(url) })
  expect(page.status).toBe(200)
  expect(page.headers).toMatchObject({ 'x-content-type-options': 'nosniff', 'cache-control': 'no-cache' })
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'self';.*frame-ancestors 'self'/)
})

test('without the token every route says, in both languages, to open the printed URL', async () => {
  const { url } = await serveShop()
  for (const path of ['/', '/?token=wrong', '/?token=', '/index.html', '/asset/a?src=b', '/ws', '/nowhere']) {
    const { status, body, headers } = await sendGetRequest(url, path)
    expect([path, status, headers['set-cookie']]).toEqual([path, 401, undefined])
    expect(body).toMatch(/printed.*打印/s)
  }
  await expect(openTab(url, { cookie: '' })).rejects.toThrow('401')
})

test.each([
  { host: 'other.test' },
  { origin: 'http://other.test' },
  { origin: 'http://127.0.0.1:1' },
  { origin: 'null' },
  { 'sec-fetch-site': 'same-site', 'sec-fetch-dest': 'image' },
])('a request or upgrade with %j is refused despite its cookie', async (headers) => {
  const { url } = await serveShop()
  expect((await sendGetRequest(url, '/', { cookie: await signIn(url), ...headers })).status).toBe(403)
  await expect(openTab(url, { headers })).rejects.toThrow('403')
})

test('a name given as --host is printed and works', async () => {
  const { url } = await serveShop({ host: 'localhost' })
  expect(url).toMatch(/^http:\/\/localhost:/)
  expect(await (await openTab(url)).runTurn('call addOne')).toBe('n=1')
})

test('the printed URL can be followed from another page', async () => {
  const { url } = await serveShop()
  const headers = { 'sec-fetch-site': 'cross-site', 'sec-fetch-dest': 'document' }
  expect((await sendGetRequest(url, `/${new URL(url).search}`, headers)).status).toBe(302)
})

test.each([
  ['localhost:7160', '127.0.0.1', true],
  ['[::1]:7160', '::1', true],
  ['192.0.2.7:8000', '0.0.0.0', true],
  ['Dev.Example.test:7160', 'dev.example.test', true],
  [`${hostname().split('.')[0]}.local:7160`, '0.0.0.0', true],
  [`${hostname().split('.')[0]}.local:7160`, '127.0.0.1', false],
  ['other.test:7160', '0.0.0.0', false],
  ['127.0.0.1.other.test', '127.0.0.1', false],
  ['other.test@localhost', '127.0.0.1', false],
  ['', '127.0.0.1', false],
])('Host %j on a server bound to %s: %s', (header, bindHost, allowed) => {
  expect(isOwnHost(header, bindHost)).toBe(allowed)
})

test("a browser's cookie, which other ports receive, opens no chat or procedure without the page key", async () => {
  const { url } = await serveShop()
  const { headers } = await sendGetRequest(url, `/${new URL(url).search}`, { accept: 'text/html' })
  const cookie = headers['set-cookie'][0].split(';')[0]
  const pageKey = headers.location.split('=')[1]
  const postJson = async (path, key) => {
    const requestHeaders = { cookie, 'content-type': 'application/json', 'mpsim-key': key }
    return (await fetch(new URL(path, url), { method: 'POST', body: '{}', headers: requestHeaders })).status
  }
  expect((await sendGetRequest(url, '/', { cookie })).status).toBe(200)
  await expect(openTab(url, { cookie })).rejects.toThrow('401')
  for (const path of ['/api/backends/list-hosts', '/upload/x'])
    expect(await postJson(path, cookie.split('=')[1])).toBe(401)
  expect(await postJson('/api/backends/list-hosts', pageKey)).toBe(200)
  await expect(openTab(url, { cookie: '', headers: { 'mpsim-key': pageKey } })).rejects.toThrow('401')
})

test("two servers share the token, and one's cookie does not open the other", async () => {
  const first = await serveShop()
  const second = await serveShop({ dataDir: first.dataDir })
  expect(new URL(second.url).search).toBe(new URL(first.url).search)
  const [name, value] = (await signIn(first.url)).split('=')
  const [otherName] = (await signIn(second.url)).split('=')
  expect(otherName).not.toBe(name)
  expect((await sendGetRequest(second.url, '/', { cookie: `${otherName}=${value}` })).status).toBe(401)
})

test.runIf(process.platform !== 'win32')('only the user can read the data directory', async () => {
  const dataDir = join(writeProject({}), '数据 folder')
  const tab = await openTab((await serveShop({ dataDir })).url)
  await tab.callProcedure('tab/select-model', { model: 'offline' })
  const getMode = (name) => statSync(join(dataDir, name)).mode & 0o777
  expect(['.', 'owner.json', 'settings.json'].map(getMode)).toEqual([0o700, 0o600, 0o600])
})

test.runIf(process.platform !== 'win32')(
  'a directory with other files keeps its mode, and the files of mpsim are private',
  async () => {
    const dataDir = writeProject({ 'notes.txt': 'mine' })
    chmodSync(dataDir, 0o755)
    await (await openTab((await serveShop({ dataDir })).url)).runTurn('say hello')
    expect(statSync(dataDir).mode & 0o777).toBe(0o755)
    const readable = readdirSync(dataDir).filter((name) => statSync(join(dataDir, name)).mode & 0o077)
    expect(readable).toEqual(['notes.txt'])
  },
)

test('hashed files are immutable, and nothing outside the web app is served', async () => {
  const { url } = await serveShop()
  const cookie = await signIn(url)
  const [script] = (await sendGetRequest(url, '/', { cookie })).body.match(/\/assets\/[^"]+\.js/)
  expect((await sendGetRequest(url, script, { cookie })).headers['cache-control']).toContain('immutable')
  for (const path of ['/../cli.js', '/%2e%2e/cli.js'])
    expect((await sendGetRequest(url, path, { cookie })).status).toBeGreaterThanOrEqual(400)
})

test('the asset route serves images as inert files, and no source', async () => {
  const { url, root } = await serveShop({}, { '图 1.svg': '<svg xmlns="http://www.w3.org/2000/svg"/>' })
  const cookie = await signIn(url)
  const { conversation } = (await openTab(url)).hello
  const path = getAssetUrl(conversation, '/图 1.svg')
  const { headers, body } = await sendGetRequest(url, path, { cookie })
  expect(body).toBe(readFileSync(join(root, '图 1.svg'), 'utf8'))
  expect(headers['content-type']).toBe('image/svg+xml')
  expect(headers['content-disposition']).toBe('attachment')
  expect(headers['content-security-policy']).toMatch(/^default-src 'none';.*; sandbox$/)
  expect((await sendGetRequest(url, path, { cookie, 'if-none-match': headers.etag })).status).toBe(304)

  for (const missing of [getAssetUrl(conversation, 'app.js'), getAssetUrl('unknown', '/图 1.svg')])
    expect((await sendGetRequest(url, missing, { cookie })).status).toBe(404)
  expect((await sendGetRequest(url, `/asset/${conversation}`, { cookie })).status).toBe(400)
})
