import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { createResultSource } from './conversation.ts'
import { listenOnLoopback } from './loopback.ts'
import { createProjectFiles, type Files } from './project.ts'

export const REAL_CODE = '0a3Xk9Ga1Ty7bE0mQ2Ha1Zc5Lw2Xk9Gp'
export const TOKEN = 'tok-8f3Kq1Zx77Lm42Pd'

/** A loopback server that, like WeChat, accepts only a known login code, and only once. */
export async function startBackend() {
  const codes = new Set([REAL_CODE])
  const seen: { url?: string; headers: object }[] = []
  const server = createServer(async (request, response) => {
    const { url, headers } = request
    seen.push({ url, headers })
    const { pathname, searchParams } = new URL(url ?? '', 'http://backend')
    const body = await text(request)
    const sendJson = (status: number, value: object) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value))
    if (pathname === '/moved') response.writeHead(302, { location: searchParams.get('to') ?? '' }).end()
    else if (pathname === '/login' && codes.delete(JSON.parse(body).code)) sendJson(200, { token: TOKEN })
    else if (pathname === '/login') sendJson(200, { errcode: 40029, errmsg: 'invalid code' })
    else if (headers.authorization === `Bearer ${TOKEN}`) sendJson(200, { orders: ['拿铁'] })
    else sendJson(401, { errmsg: 'log in first' })
  })
  return { ...(await listenOnLoopback(server)), seen }
}

/** A skill whose `orders` logs in at `base` unless it has a token. */
export function createLoginFiles(base: string, files: Files = {}): Files {
  const code = `async ({ page }) => {
    const call = (path, options) =>
      new Promise((complete) => wx.request({ url: '${base}' + path, ...options, complete }))
    let token = wx.getStorageSync('token')
    if (!token) {
      const { code } = await wx.login()
      token = (await call('/login', { method: 'POST', data: { code } })).data?.token
      if (!token) return ${createResultSource("'not logged in'", 'isError: true')}
      wx.setStorageSync('token', token)
    }
    const header = { Authorization: 'Bearer ' + token }
    const { data } = await call('/orders', { header, data: { page, t: Date.now() } })
    return ${createResultSource('data.orders')}
  }`
  const inputSchema = { type: 'object', properties: { page: { type: 'number' } } }
  return createProjectFiles({ apis: { orders: { code, inputSchema } }, files })
}
