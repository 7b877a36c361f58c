import { once } from 'node:events'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { DEFAULT_DEVICE } from '../../protocol/wx/device.ts'
import { debuggerState } from '../../sandbox/host/debugging.ts'
import { HEARTBEAT_TIMEOUT_MS, SandboxProcess } from '../../sandbox/host/process.ts'
import { DELIVERY_MARGIN_MS } from '../../sandbox/host/sandbox.ts'
import { startCli } from '../cli/run.ts'
import { openTab, sendGetRequest, serveShop } from '../http/client.ts'
import {
  attachScriptedModel,
  createResultSource,
  getDiagnosticCodes,
  getLastTurnEnd,
  getResultText,
  startConversation,
  waitForNextEvent,
} from '../support/conversation.ts'
import { listenOnLoopback } from '../support/loopback.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'
import {
  findChildPid,
  getSandboxChild,
  interceptMessage,
  isProcessRunning,
  startChatWithReceipt,
  suspendProcess,
} from './sandbox-process.ts'

const hasSignals = process.platform !== 'win32'

/** Deadlines that start from here on advance only with `vi.advanceTimersByTime`. */
const useFakeDeadlines = () => vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })

afterEach(() => {
  // A process that started under fake timers would have no heartbeat deadline.
  if (vi.isFakeTimers()) SandboxProcess.getOrStart(DEFAULT_DEVICE).kill()
  vi.useRealTimers()
})

describe.runIf(hasSignals)('after SIGSTOP', () => {
  test('the process is killed and replaced, Stop does not wait for that, and no order is repeated', async () => {
    const { chat, orders } = await startChatWithReceipt()
    await attachScriptedModel(chat)
    const child = await getSandboxChild(chat)
    const exited = once(child, 'exit')
    suspendProcess(child.pid)
    useFakeDeadlines()
    const called = waitForNextEvent(chat, ({ type }) => type === 'call')
    const stoppedTurn = chat.sendMessage('call order {"id":"stopped"}')
    await called
    chat.stopTurns()
    await stoppedTurn
    expect([getLastTurnEnd(chat).outcome, child.killed]).toEqual(['stopped', false])
    vi.useRealTimers()

    await chat.tap('Receipt a')
    expect(await exited).toEqual([null, 'SIGKILL'])
    expect(chat.visibleText()).toContain('Receipt a, 2 taps')
    await chat.sendMessage('call order {"id":"b"}')
    expect(getLastTurnEnd(chat).outcome).toBe('done')
    expect(getResultText(await chat.callInterface('list'))).toBe('["a","b"]')
    expect(orders).toEqual(['a', 'b'])
  })

  test('a call that has sent its request fails, and is not run again', async () => {
    const { chat, orders } = await startChatWithReceipt()
    const child = await getSandboxChild(chat)
    const requested = waitForNextEvent(chat, ({ type }) => type === 'wx')
    const calling = chat.callInterface('order', { id: 'b' })
    await requested
    suspendProcess(child.pid)
    expect(getDiagnosticCodes(await calling)).toContain('sandbox-died')
    expect(getResultText(await chat.callInterface('list'))).toBe('["a","b"]')
    expect(orders).toEqual(['a', 'b'])
  })

  test('Stop does not wait for a card, which is drawn when the process responds', async () => {
    const { chat } = await startChatWithReceipt()
    await attachScriptedModel(chat)
    const mounting = Promise.withResolvers()
    const isMount = ({ delivery }) => delivery?.type === 'mount'
    const child = await interceptMessage(chat, isMount, (_, send) => mounting.resolve(send))
    const turn = chat.sendMessage('call order {"id":"b"}')
    const sendMount = await mounting.promise
    chat.stopTurns()
    await turn
    expect([chat.transcript.busy, chat.surfaces.has('card-2'), child.killed]).toEqual([false, false, false])
    sendMount()
    await chat.waitUntilIdle()
    expect(chat.visibleText()).toContain('Receipt b')
  })

  test('/health is 503 until the process responds again', async () => {
    const server = await serveShop()
    const tab = await openTab(server.url)
    await tab.runTurn('call addOne')
    const { pid } = await getSandboxChild(server.sessions().all[0].conversation)
    suspendProcess(pid)
    expect(await sendGetRequest(server.url, '/health')).toMatchObject({
      status: 503,
      body: 'sandbox unresponsive',
    })
    await expect.poll(async () => (await sendGetRequest(server.url, '/health')).body).toBe('ok')
    expect(isProcessRunning(pid)).toBe(false)
    expect(await tab.runTurn('call addOne')).toBe('n=2')
  })

  test.for([
    ['serve', (root) => [root, '--port', '0'], 0],
    ['chat', (root) => ['chat', root, '-m', 'Runs order'], 2],
    ['eval', (root) => ['eval', root, join(root, 'cases.yaml')], 2],
    ['call', (root) => ['call', root, 'order'], 'SIGINT'],
    ['check', (root) => ['check', root, '--run', '--no-browser'], 'SIGINT'],
  ])('Ctrl-C ends %s, and leaves no child process', async ([command, getArgs, expectedExit]) => {
    const backend = createServer()
    const { url } = await listenOnLoopback(backend)
    const code = `() => new Promise((complete) => wx.request({ url: '${url}', complete }))`
    const cases = [{ name: 'order', turns: [{ user: 'Runs order', expect: { calls: ['order'] } }] }]
    const config = { appid: 'wx0123456789abcdef', setting: { urlCheck: false } }
    const root = writeProject(
      createProjectFiles({
        apis: { order: { code } },
        files: { 'project.config.json': config, 'cases.yaml': { cases } },
      }),
    )
    const { child, output, ended } = startCli([...getArgs(root), '--network', 'live'])
    if (command === 'serve') await expect.poll(() => output.stdout, { timeout: 45_000 }).toContain('token=')
    else await once(backend, 'request')
    const pid = findChildPid(child.pid, 'sandbox.js')
    suspendProcess(pid)
    child.kill('SIGINT')
    await ended
    expect(child.signalCode ?? child.exitCode).toBe(expectedExit)
    await expect.poll(() => isProcessRunning(pid)).toBe(false)
  })
})

describe('with one isolate thread blocked', () => {
  /** The thread waits in `require` for a response that never arrives, while the process sends heartbeats. */
  async function startBlockedCall() {
    const apis = {
      load: { code: `() => ${createResultSource("require('./late')")}` },
      ok: { code: `() => ${createResultSource("'ok'")}` },
    }
    // The process caches modules by the project's hash.
    const late = `module.exports = ${JSON.stringify(expect.getState().currentTestName)}`
    const chat = await startConversation({ ...createProjectFiles({ apis }), 'skills/demo/late.js': late })
    await chat.callInterface('ok')
    const blocked = Promise.withResolvers()
    const child = await interceptMessage(chat, ({ op }) => op === 'resource', blocked.resolve)
    useFakeDeadlines()
    const calling = chat.callInterface('load')
    await blocked.promise
    return { chat, child, calling }
  }

  test('the process is replaced at the deadline of the delivery, and not before', async () => {
    const { chat, child, calling } = await startBlockedCall()
    vi.advanceTimersByTime(2 * 10_000 + DELIVERY_MARGIN_MS - 1000)
    await new Promise(setImmediate)
    expect(child.killed).toBe(false)
    vi.advanceTimersByTime(1000)
    expect(getDiagnosticCodes(await calling)).toContain('sandbox-died')
    expect(child.killed).toBe(true)
    expect(getResultText(await chat.callInterface('ok'))).toBe('ok')
  })

  test('Stop and close do not wait for the deadline, which still ends the process', async () => {
    const { chat, child, calling } = await startBlockedCall()
    chat.stopTurns()
    expect(getResultText(await calling)).toContain('the user stopped it')
    await chat.close()
    expect(child.killed).toBe(false)
    vi.advanceTimersByTime(DELIVERY_MARGIN_MS)
    await once(child, 'exit')
  })
})

describe('a healthy process is not killed', () => {
  const code = `() => ${createResultSource("require('./late') + (globalThis.count = (globalThis.count ?? 0) + 1)")}`
  const createFiles = (prefix) => ({
    ...createProjectFiles({ apis: { count: { code }, ok: { code: `() => ${createResultSource(1)}` } } }),
    'skills/demo/late.js': `module.exports = '${prefix}'`,
  })

  test("after the server's event loop was blocked for longer than the heartbeat timeout", async () => {
    const chat = await startConversation(createFiles('blocked '))
    await chat.callInterface('count')
    const child = await interceptMessage(
      chat,
      ({ op }) => op === 'deliver',
      (_, send) => {
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, HEARTBEAT_TIMEOUT_MS + 500)
        send()
      },
    )
    expect([getResultText(await chat.callInterface('count')), child.killed]).toEqual(['blocked 2', false])
  })

  test('while the server compiles a module for longer than the deadline', async () => {
    const chat = await startConversation(createFiles('compiled '))
    await chat.callInterface('ok')
    const child = await getSandboxChild(chat)
    useFakeDeadlines()
    const loadResource = chat.project.loadResource
    const spy = vi.spyOn(chat.project, 'loadResource').mockImplementation((...query) => {
      vi.advanceTimersByTime(120_000)
      return loadResource(...query)
    })
    onTestFinished(() => spy.mockRestore())
    expect([getResultText(await chat.callInterface('count')), child.killed]).toEqual(['compiled 1', false])
    expect(spy).toHaveBeenCalled()
  })

  test('under a debugger, however long a request takes', async () => {
    const chat = await startConversation(createFiles('paused '))
    await chat.callInterface('ok')
    const sandbox = SandboxProcess.getOrStart(chat.device)
    useFakeDeadlines()
    sandbox.enforceDeadline(new Promise(() => {}), 1000)
    debuggerState.current = { handleProcessExit() {} }
    vi.advanceTimersByTime(120_000)
    debuggerState.current = undefined
    expect(sandbox.alive).toBe(true)
    vi.advanceTimersByTime(1000)
    expect(sandbox.alive).toBe(false)
  })

  test('during a start that takes longer than the heartbeat timeout and the deadline', async () => {
    SandboxProcess.getOrStart(DEFAULT_DEVICE).kill()
    useFakeDeadlines()
    const sandbox = SandboxProcess.getOrStart(DEFAULT_DEVICE)
    const response = sandbox.sendRequest('ping', {})
    sandbox.enforceDeadline(response, 1000)
    await sandbox.child
    vi.advanceTimersByTime(50_000)
    expect(await sandbox.waitForResponse(response)).toBe(true)
  })
})
