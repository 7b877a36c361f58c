import { type ChildProcess, fork } from 'node:child_process'
import { getDistPath } from '../../bin/setup/paths.js'
import { findSandboxRuntime } from '../../bin/setup/runtime.js'
import type { JsonObject } from '../../protocol/json.ts'
import { PendingRequests } from '../../protocol/pending-requests.ts'
import type { RealmKind } from '../../protocol/realm/realm.ts'
import { DEFAULT_DEVICE, type Device } from '../../protocol/wx/device.ts'
import { killOnExit } from './child-processes.ts'
import { awaitWithDeadline, type Deadline, startDeadline } from './deadline.ts'
import { debuggerState } from './debugging.ts'
import {
  createBatchedSender,
  type LoadedResource,
  type MessageFromSandbox,
  type MessageToSandbox,
  type SandboxCommand,
  type SandboxRequests,
} from './messages.ts'

/**
 * Starts the process and prepares an isolate, so that a realm's first delivery waits for neither. This module must
 * not import sandbox.ts, so that the process can start before zod has loaded.
 */
export function prewarmSandbox(locale: Locale, realm: RealmKind = 'interfaces'): void {
  SandboxProcess.getOrStart(locale).sendCommand({ op: 'warm', realm })
}

/** Resolves once the process has been forked, so that it boots while the caller loads its modules. */
export function startSandbox(): Promise<void> {
  prewarmSandbox(DEFAULT_DEVICE)
  return new Promise((resolve) => setImmediate(resolve))
}

export type Locale = Pick<Device, 'timeZone' | 'language'>

export interface SandboxClient {
  /** Loads a resource for a realm, as JSON. */
  load(kind: string, query: JsonObject): Promise<LoadedResource>
  onProcessExit(): void
}

export const HEARTBEAT_TIMEOUT_MS = 4000
/** For the first heartbeat. Antivirus software can delay a process's start by many seconds. */
const STARTUP_TIMEOUT_MS = 60_000

const processesByTimeZone = new Map<string, SandboxProcess>()

async function spawnSandboxProcess({ timeZone }: Locale): Promise<ChildProcess> {
  const { node, isolatedVm } = await findSandboxRuntime()
  return fork(
    getDistPath('sandbox.js'),
    [isolatedVm, getDistPath('guest'), debuggerState.current ? 'inspected' : ''],
    {
      execPath: node,
      execArgv: ['--no-node-snapshot'],
      // No environment variable is inherited. Node applies TZ on every system, and on Windows libuv adds
      // SystemRoot.
      env: { TZ: timeZone },
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    },
  )
}

/**
 * The server's end of the child process that owns the isolates. It kills a process whose heartbeat stops, and keeps
 * Node alive only while a caller waits for a response.
 */
export class SandboxProcess {
  /** By session id. */
  readonly clients = new Map<number, SandboxClient>()
  readonly child: Promise<ChildProcess>
  readonly #locale: Locale
  readonly #requests = new PendingRequests<unknown>()
  readonly #send = createBatchedSender<MessageToSandbox>((messages) => {
    this.child.then((child) => child.send(messages)).catch(() => this.kill())
  })
  #heartbeatDeadline?: Deadline
  #hasStarted = false
  #waiterCount = 0
  #pendingLoadCount = 0

  /** V8 has one time zone for a whole process, so each zone gets its own. */
  static getOrStart(locale: Locale): SandboxProcess {
    const key = locale.timeZone
    const existing = processesByTimeZone.get(key)
    const sandbox = existing?.alive ? existing : new SandboxProcess(locale)
    processesByTimeZone.set(key, sandbox)
    return sandbox
  }

  /** Whether every process responds to a ping within `timeoutMs`. One that has exited is replaced first. */
  static async checkHealth(timeoutMs: number): Promise<boolean> {
    const pings = [...processesByTimeZone.values()].map((it) =>
      SandboxProcess.getOrStart(it.#locale).#ping(timeoutMs),
    )
    return (await Promise.all(pings)).every(Boolean)
  }

  /** For shutdown, which should not wait for the heartbeat timeout. */
  static killUnresponsive(timeoutMs: number): void {
    for (const sandbox of processesByTimeZone.values())
      void sandbox.#ping(timeoutMs).then((responded) => responded || sandbox.kill())
  }

  private constructor(locale: Locale) {
    this.#locale = locale
    this.child = spawnSandboxProcess(locale).then((child) => {
      killOnExit(child)
      this.#heartbeatDeadline = startDeadline(STARTUP_TIMEOUT_MS, () => this.restart())
      child.on('message', (messages: MessageFromSandbox[]) => {
        for (const message of messages) void this.#handleMessage(message)
      })
      child.on('error', () => this.kill()).on('exit', () => this.kill())
      child.unref()
      child.channel?.unref()
      return child
    })
    this.child.catch(() => this.kill())
  }

  get alive(): boolean {
    return !this.#requests.isClosed
  }

  sendCommand(message: SandboxCommand): void {
    this.#send(message)
  }

  /** Resolves to `undefined` if the process ends first. It does not keep Node alive. */
  sendRequest<Op extends keyof SandboxRequests>(op: Op, parameters: SandboxRequests[Op]['request']) {
    return new Promise<unknown>((resolve) =>
      this.#send({ op, id: this.#requests.add(resolve), ...parameters } as MessageToSandbox),
    ) as Promise<SandboxRequests[Op]['response'] | undefined>
  }

  /** Keeps Node alive until `response` settles. Rejects if the process could not be started. */
  async waitForResponse<Value>(response: Promise<Value>): Promise<Value> {
    const child = await this.child
    if (this.#waiterCount++ === 0) child.ref()
    return response.finally(() => {
      if (--this.#waiterCount === 0) child.unref()
    })
  }

  /** A request with no deadline, for the debugger. */
  sendDebuggerRequest<Op extends 'preload' | 'hold'>(op: Op, parameters: SandboxRequests[Op]['request']) {
    return this.waitForResponse(this.sendRequest(op, parameters))
  }

  /**
   * Restarts the process unless `response` resolves within `timeoutMs`. The deadline is paused during startup,
   * under a debugger, and while the server loads a resource for any session, since sessions share loads.
   */
  enforceDeadline(response: Promise<unknown>, timeoutMs: number): Deadline {
    const isPaused = () =>
      !this.#hasStarted || this.#pendingLoadCount > 0 || debuggerState.current !== undefined
    const deadline = startDeadline(timeoutMs, () => this.restart(), isPaused)
    void response.then(deadline.cancel)
    return deadline
  }

  /** A process that never started is replaced on the next request only, to avoid a restart loop. */
  restart(): void {
    this.kill()
    if (this.#hasStarted) SandboxProcess.getOrStart(this.#locale)
  }

  /** Resolves every pending request to `undefined`, and notifies each session. */
  kill(): void {
    this.#requests.close(undefined)
    this.#heartbeatDeadline?.cancel()
    debuggerState.current?.handleProcessExit(this)
    this.child.then((child) => child.kill('SIGKILL')).catch(() => {})
    for (const client of this.clients.values()) client.onProcessExit()
    this.clients.clear()
  }

  #ping(timeoutMs: number): Promise<boolean> {
    return awaitWithDeadline(this.sendRequest('ping', {}), timeoutMs, 'The ping').then(Boolean, () => false)
  }

  async #handleMessage(message: MessageFromSandbox): Promise<void> {
    switch (message.op) {
      case 'heartbeat':
        this.#hasStarted = true
        if (this.#heartbeatDeadline)
          this.#heartbeatDeadline.remainingMs = HEARTBEAT_TIMEOUT_MS + message.blockingMs
        return
      case 'debug':
        return debuggerState.current?.handleDebugEvent(this, message)
      case 'response':
        return this.#requests.resolve(message.id, message.response)
      case 'load': {
        this.#pendingLoadCount++
        const loaded = await this.clients.get(message.session)?.load(message.kind, message.query)
        this.#pendingLoadCount--
        this.sendCommand({ op: 'resource', id: message.id, json: '{}', cacheable: false, ...loaded })
      }
    }
  }
}
