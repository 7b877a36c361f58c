import { once } from 'node:events'
import { request } from 'node:http'
import { expect, onTestFinished } from 'vitest'
import { WebSocket } from 'ws'
import { Transcript } from '../../protocol/events/transcript.ts'
import { getSocketUrl } from '../../protocol/wire.ts'
import { startTestModelServer } from '../support/loopback.ts'
import { writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'
import { createBasicShopFiles } from '../support/shop.ts'

/** Unlike fetch, this sends any Host and any path as given. */
export async function sendGetRequest(url, path, headers = {}) {
  const [response] = await once(request(url, { path, headers, agent: false }).end(), 'response')
  const body = Buffer.concat(await response.toArray()).toString()
  return { status: response.statusCode, headers: response.headers, body }
}

export async function signIn(url) {
  const { headers } = await sendGetRequest(url, `/${new URL(url).search}`)
  return headers['set-cookie'][0].split(';')[0]
}

/** Serves the shop project with the scripted model. */
export async function serveShop(options = {}, files = {}) {
  const models = await startTestModelServer()
  const root = writeProject(createBasicShopFiles(files))
  const server = await serveProject(root, { model: 'openai/test', baseUrl: models.baseUrl, ...options })
  return { ...server, root, models }
}

/** Opens a fake browser tab. Resolves after the first server message. */
export async function openTab(url, { conversation, cookie, ...options } = {}) {
  const { origin } = new URL(url)
  const headers = { cookie: cookie ?? (await signIn(url)), origin, ...options.headers }
  const socket = new WebSocket(origin + getSocketUrl(conversation), { ...options, headers })
  onTestFinished(() => socket.terminate())
  const pendingCalls = []
  const tab = {
    socket,
    received: [],
    events: [],
    hello: undefined,
    transcript: undefined,
    closed: new Promise((resolve) => socket.on('close', resolve)),
    listEvents: (type) => tab.events.filter((event) => event.type === type),
    /** Resolves or rejects with the server's response. As in the browser, the promise may be ignored. */
    callProcedure(name, input = {}) {
      const result = Promise.withResolvers()
      result.promise.catch(() => {})
      socket.send(JSON.stringify({ id: pendingCalls.push(result) - 1, name, input }))
      return result.promise
    },
    /** Resolves to the call's error message, or to undefined if the call succeeds. */
    getCallError: (name, input) => tab.callProcedure(name, input).catch(({ message }) => message),
    /** Resolves to the next server message of `type`. */
    async waitForMessage(type) {
      const startIndex = tab.received.length
      const findMessage = () => tab.received.slice(startIndex).find((message) => message.type === type)
      await expect.poll(findMessage, { interval: 5 }).toBeDefined()
      return findMessage()
    },
    /** Resolves once the server has dispatched all messages that this tab sent. */
    waitUntilHandled: () => tab.getCallError('tab/unknown'),
    /** Resolves to the text of the turn's last result. */
    async runTurn(text) {
      const turns = tab.listEvents('turn-end').length
      tab.callProcedure('tab/send-message', { text })
      await expect.poll(() => tab.listEvents('turn-end').length, { interval: 5 }).toBeGreaterThan(turns)
      return tab.listEvents('result').at(-1)?.result.content[0].text
    },
  }
  socket.on('message', (data) => {
    const message = JSON.parse(data.toString())
    tab.received.push(message)
    if (message.type === 'response' && message.error)
      pendingCalls[message.id]?.reject(new Error(message.error))
    else if (message.type === 'response') pendingCalls[message.id]?.resolve()
    if (message.type === 'hello')
      Object.assign(tab, { hello: message, events: [], transcript: new Transcript() })
    for (const event of message.events ?? []) {
      tab.events.push(event)
      tab.transcript.add(event)
    }
  })
  await once(socket, 'message')
  return tab
}
