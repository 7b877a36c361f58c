import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { WebSocket } from 'ws'
import { getSocketUrl, type ServerMessage, type TabCall } from '../protocol/wire.ts'
import { packageRoot } from '../server/install.ts'
import { measureDuration, sampleMedian } from './measure.ts'
import { createTemporaryDirectory } from './project.ts'

/** Connects a WebSocket client without a browser. `url` is the URL that mpsim prints. */
export async function connectClient(url: string) {
  const [cookie = ''] = (await fetch(url, { redirect: 'manual' })).headers.getSetCookie()
  const socket = new WebSocket(new URL(getSocketUrl(), url), { headers: { cookie: cookie.split(';')[0] } })
  const waitForMessage = (isExpected: (message: ServerMessage) => boolean) =>
    new Promise<ServerMessage>((resolve, reject) => {
      socket.on('message', function onMessage(data) {
        const message: ServerMessage = JSON.parse(String(data))
        if (message.type === 'error') reject(new Error(message.message))
        if (message.type === 'response' && message.error) reject(new Error(message.error))
        if (!isExpected(message)) return
        socket.off('message', onMessage)
        resolve(message)
      })
    })
  const sendCall = (call: TabCall) => socket.send(JSON.stringify({ id: 0, ...call }))
  await waitForMessage(({ type }) => type === 'hello')

  return {
    async startNewChat() {
      sendCall({ name: 'tab/start-conversation', input: {} })
      await waitForMessage(({ type }) => type === 'hello')
    },
    /** Each turn shows one card. */
    async runTurns(turnCount: number) {
      for (let turn = 0; turn < turnCount; turn++) {
        sendCall({ name: 'tab/send-message', input: { text: 'List the bestsellers' } })
        await waitForMessage(
          (it) => it.type === 'events' && it.events.some(({ type }) => type === 'turn-end'),
        )
      }
    },
    async close() {
      socket.close()
      await once(socket, 'close')
    },
  }
}

export const BIN_PATH = join(packageRoot, 'bin/mpsim.js')

export const runNodeProcess = (...args: string[]) =>
  promisify(execFile)(process.execPath, args, { maxBuffer: 2 ** 28 })

export const runMpsimProcess = (...args: string[]) => runNodeProcess(BIN_PATH, ...args)

export const measureNodeStartup = async () => ({
  name: 'starting Node',
  ms: await sampleMedian(5, () => measureDuration(() => runNodeProcess('-e', ''))),
})

/** Starts `mpsim PROJECT` in a child process, and returns the URL that it prints. */
export async function startServerProcess(project: string, dataDir = createTemporaryDirectory()) {
  const options = ['--port', '0', '--no-open', '--network', 'off', '--data-dir', dataDir]
  const child = spawn(process.execPath, [BIN_PATH, project, ...options], {
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  process.once('exit', () => child.kill()).setMaxListeners(0)
  const url = await new Promise<string>((resolve, reject) => {
    child.once('exit', () => reject(new Error('mpsim exited before it printed its URL')))
    child.stdout.on('data', (chunk) => {
      const [printedUrl] = String(chunk).match(/http:\S+/) ?? []
      if (printedUrl) resolve(printedUrl)
    })
  })
  async function stop(): Promise<void> {
    child.kill()
    await once(child, 'exit')
  }
  return { url, stop, pid: Number(child.pid) }
}
