import { once } from 'node:events'
import { get } from 'node:http'
import { FlattenMap, generatedPositionFor } from '@jridgewell/trace-mapping'
import { expect, onTestFinished, test, vi } from 'vitest'
import { WebSocket } from 'ws'
import { debuggerState } from '../../sandbox/host/debugging.ts'
import { DebugServer } from '../../server/cli/debugger/server.ts'
import { Network } from '../../server/device/network.ts'
import { createResultSource } from '../support/conversation.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'
import { startCli } from './run.ts'

const PRICE_SOURCE = `interface Drink {
  price: number
}

export function total(drink: Drink, cups: number): number {
  const sum = drink.price * cups
  return sum
}
`
const files = createProjectFiles({
  apis: {
    order: {
      code: `() => ${createResultSource("require('./price').total({ price: 28 }, 2)")}`,
      card: 'bill',
    },
  },
  components: { bill: { wxml: '<view>Bill</view>', js: 'debugger\nComponent({})' } },
  files: { 'skills/demo/price.ts': PRICE_SOURCE },
})

const waitUntilFound = (find) => vi.waitUntil(find, { timeout: 20_000 })

async function startWithInspector(args) {
  const cli = startCli([...args, '--inspect', '0'])
  const [url] = await waitUntilFound(() => cli.output.stderr.match(/ws:\/\/\S+/))
  return { ...cli, url, origin: `http://${new URL(url).host}` }
}

async function attachDevTools(url) {
  const socket = new WebSocket(url, { origin: 'devtools://devtools' })
  onTestFinished(() => socket.terminate())
  const messages = []
  socket.on('message', (data) => messages.push(JSON.parse(String(data))))
  await once(socket, 'open')
  const takeMessage = async (predicate) =>
    messages.splice(messages.indexOf(await waitUntilFound(() => messages.find(predicate))), 1)[0]
  let lastId = 0
  async function sendCommand(method, params) {
    const id = ++lastId
    socket.send(JSON.stringify({ id, method, params }))
    const { result, error } = await takeMessage((message) => message.id === id)
    expect(error).toBeUndefined()
    return result
  }
  const waitForEvent = async (method, predicate = () => true) =>
    (await takeMessage((it) => it.method === method && predicate(it.params))).params
  for (const method of ['Runtime.enable', 'Debugger.enable', 'Runtime.runIfWaitingForDebugger'])
    await sendCommand(method)
  return { sendCommand, waitForEvent, socket }
}

test('a breakpoint in TypeScript pauses a call past its timeout, and the call then succeeds', async () => {
  const { url, origin, ended } = await startWithInspector([
    'call',
    writeProject(files),
    'order',
    '--timeout',
    // Shorter than any one exchange with the debugger.
    '1',
    '--json',
  ])
  expect((await fetch(`${origin}/json/list`)).status).toBe(404)
  const { sendCommand, waitForEvent } = await attachDevTools(url)
  await waitForEvent('Debugger.paused')

  const source = 'project:///skills/demo/price.ts'
  const { sourceMapURL } = await waitForEvent('Debugger.scriptParsed', (script) => script.url === source)
  const map = new FlattenMap(await (await fetch(sourceMapURL)).json())
  expect(map.sourcesContent).toEqual([PRICE_SOURCE])
  const { line, column } = generatedPositionFor(map, { source, line: 7, column: 2 })
  const location = { url: source, lineNumber: line - 1, columnNumber: column }
  const { breakpointId } = await sendCommand('Debugger.setBreakpointByUrl', location)
  await sendCommand('Debugger.resume')

  const { hitBreakpoints, callFrames } = await waitForEvent('Debugger.paused')
  expect(hitBreakpoints).toEqual([breakpointId])
  const { callFrameId } = callFrames[0]
  expect(await sendCommand('Debugger.evaluateOnCallFrame', { callFrameId, expression: 'sum' })).toMatchObject(
    {
      result: { value: 56 },
    },
  )
  await sendCommand('Debugger.resume')

  const { scriptId } = (await waitForEvent('Debugger.paused')).callFrames[0].location
  expect((await sendCommand('Debugger.getScriptSource', { scriptId })).scriptSource).toContain(
    'debugger\nComponent',
  )
  await sendCommand('Debugger.resume')
  const { status, stdout } = await ended
  expect(JSON.parse(stdout)).toMatchObject({ result: { content: [{ text: '56' }] }, card: { text: 'Bill' } })
  expect(status).toBe(0)
})

test('the port rejects web pages, and the chat resumes when DevTools disconnects', async () => {
  const { url, origin, child, ended } = await startWithInspector(['chat', writeProject(files)])
  const getConnectionError = async (...args) => (await once(new WebSocket(...args), 'error'))[0].message
  expect(await getConnectionError(url, { origin: 'https://a.test' })).toContain('403')
  expect(await getConnectionError(`${url}0`)).toContain('404')
  const [response] = await once(get(`${origin}/json/list`, { headers: { host: 'a.test' } }), 'response')
  expect(response.resume().statusCode).toBe(403)

  const { waitForEvent, socket } = await attachDevTools(url)
  await waitForEvent('Debugger.paused')
  socket.close()
  child.stdin.end('Runs order\n')
  expect(await ended).toMatchObject({ status: 0, stdout: expect.stringContaining('Bill') })
})

test('project code cannot reach the port', async () => {
  const server = new DebugServer()
  const network = new Network('live')
  await server.listen(0)
  onTestFinished(async () => {
    debuggerState.current = undefined
    await Promise.all([server.close(), network.close()])
  })
  const url = new URL('/json/list', `http://${server.address}`).href
  await expect(network.fetch({ url })).rejects.toMatchObject({
    advice: { message: expect.stringContaining("mpsim's own") },
  })
})
