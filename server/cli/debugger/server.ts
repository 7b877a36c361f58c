import { randomUUID } from 'node:crypto'
import type { AddressInfo } from 'node:net'
import websocket from '@fastify/websocket'
import Fastify from 'fastify'
import type { WebSocket } from 'ws'
import * as z from 'zod'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { appendSourceUrl, wrapModuleFunction } from '../../../protocol/realm/resources.ts'
import { DEFAULT_DEVICE } from '../../../protocol/wx/device.ts'
import { debuggerState } from '../../../sandbox/host/debugging.ts'
import { SandboxProcess } from '../../../sandbox/host/process.ts'
import type { Project } from '../../project/project.ts'
import { DebugTarget } from './target.ts'

const HOST = '127.0.0.1'
const LOOPBACK_HOST_PATTERN = /^(127\.0\.0\.1|localhost)(:\d+)?$/i
const DEVTOOLS_ORIGIN = 'devtools://devtools'

const commandSchema = z.object({ id: z.int(), method: z.string(), params: z.unknown().optional() })

async function listModuleSources(project: Project): Promise<string[]> {
  const scripts = await Promise.all(
    project
      .listScripts()
      .map((specifier) => project.loadResource('script', { from: '', specifier: `/${specifier}` })),
  )
  return scripts.flatMap(({ value }) =>
    value ? appendSourceUrl(wrapModuleFunction(value.code), value.path, value.map) : [],
  )
}

/** Serves the isolates to Chrome DevTools, as Node's own `--inspect` serves a process. */
export class DebugServer {
  /** The WebSocket URL without its scheme. */
  address = ''
  readonly #app = Fastify({ forceCloseConnections: true })
  readonly #id = randomUUID()
  readonly #target = new DebugTarget()
  readonly #projectLoader = Promise.withResolvers<() => Promise<Project>>()
  #client?: WebSocket
  #resolveWait?: () => void

  get url(): string {
    return `devtools://devtools/bundled/js_app.html?experiments=true&v8only=true&ws=${this.address}`
  }

  async listen(requestedPort: number): Promise<void> {
    const app = this.#app
    await app.register(websocket)
    // A client can run arbitrary code. The Origin check rejects web pages, and the Host check rejects DNS
    // rebinding.
    app.addHook('onRequest', async ({ headers: { host = '', origin = DEVTOOLS_ORIGIN } }, reply) => {
      if (!LOOPBACK_HOST_PATTERN.test(host) || origin !== DEVTOOLS_ORIGIN) await reply.code(403).send()
    })
    // There is no /json/list, from which any local program could learn the path.
    app.get(`/${this.#id}`, { websocket: true }, (socket) => this.#acceptClient(socket))
    await app.listen({ host: HOST, port: requestedPort }).catch(({ code }) => {
      throw new MpsimError('inspect-listen-failed', { port: requestedPort, systemCode: code })
    })
    const { port } = app.server.address() as AddressInfo
    const target = this.#target
    this.address = `${HOST}:${port}/${this.#id}`
    debuggerState.current = {
      port,
      handleDebugEvent: target.handleDebugEvent.bind(target),
      handleProcessExit: target.handleProcessExit.bind(target),
    }
  }

  /** `load` is called for each DevTools connection, so that it shows the current files. */
  setProjectLoader(load: () => Promise<Project>): void {
    this.#projectLoader.resolve(load)
  }

  /** Resolves when DevTools has connected, been paused for the user to set breakpoints, and resumed. */
  waitForDebugger(): Promise<void> {
    return new Promise((resolve) => {
      this.#resolveWait = resolve
    })
  }

  async close(): Promise<void> {
    this.#client?.terminate()
    await this.#app.close()
  }

  #acceptClient(socket: WebSocket): void {
    this.#disconnectClient(this.#client)
    this.#client = socket
    const connected = this.#connectTarget(socket)
    const handleCommand = async (text: string) => {
      const sandbox = await connected
      if (this.#client !== socket) return
      const command = commandSchema.parse(JSON.parse(text))
      this.#target.dispatchCommand(command)
      if (command.method !== 'Runtime.runIfWaitingForDebugger' || !this.#resolveWait) return
      if (!(await sandbox.sendDebuggerRequest('hold', {}))) return
      this.#resolveWait?.()
      this.#resolveWait = undefined
    }
    connected.catch(() => this.#disconnectClient(socket))
    socket.on('message', (data) => handleCommand(String(data)).catch(() => this.#disconnectClient(socket)))
    socket.on('close', () => this.#disconnectClient(socket))
  }

  async #connectTarget(socket: WebSocket): Promise<SandboxProcess> {
    const load = await this.#projectLoader.promise
    const sandbox = SandboxProcess.getOrStart(DEFAULT_DEVICE)
    const preloadIsolateId = await sandbox.sendDebuggerRequest('preload', {
      functions: await listModuleSources(await load()),
    })
    if (this.#client === socket)
      this.#target.connect((message) => socket.send(JSON.stringify(message)), sandbox, preloadIsolateId)
    return sandbox
  }

  #disconnectClient(socket?: WebSocket): void {
    if (!socket || socket !== this.#client) return
    this.#client = undefined
    this.#target.disconnect()
    socket.close()
  }
}
