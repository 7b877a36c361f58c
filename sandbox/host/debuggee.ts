import type IsolatedVm from 'isolated-vm'
import { type DebugEventMessage, REALM_MEMORY_MB } from './messages.ts'
import { ivm } from './pool.ts'
import { sendToServer } from './send.ts'

const PAUSE_SCRIPT = `// Nothing has run yet. Open your files (Ctrl+P or ⌘P), set breakpoints, and resume.
debugger
//# sourceURL=mpsim:///start.js`

const debuggees = new Map<number, Debuggee>()
let lastId = 0

/** An isolate's inspector session, whose other end is in the server. */
export class Debuggee {
  readonly id = ++lastId
  /** Resolves when DevTools' breakpoints have been forwarded, so that no code runs before they are set. */
  readonly attached = Promise.withResolvers<void>()
  readonly #session: IsolatedVm.InspectorSession

  static findById = (id: number) => debuggees.get(id)

  constructor(isolate: IsolatedVm.Isolate, name: string) {
    this.#session = isolate.createInspectorSession()
    this.#session.onNotification = (json) => this.#sendEvent({ type: 'message', json })
    this.#session.onResponse = (_, json) => this.#sendEvent({ type: 'message', json })
    debuggees.set(this.id, this)
    this.#sendEvent({ type: 'started', name })
  }

  dispatchMessage(json: string): void {
    this.#session.dispatchProtocolMessage(json)
  }

  dispose(): void {
    if (!debuggees.delete(this.id)) return
    this.attached.resolve()
    this.#session.dispose()
    this.#sendEvent({ type: 'ended' })
  }

  #sendEvent(event: DebugEventMessage['event']): void {
    sendToServer({ op: 'debug', isolate: this.id, event })
  }
}

let preloadIsolate: { context: IsolatedVm.Context; kept: IsolatedVm.Reference[]; close(): void } | undefined

/**
 * A realm loads a module only when it runs it, which is too late to set a breakpoint. So an isolate without host
 * access preloads each module as a function that is never called. Returns that isolate's id.
 */
export async function createPreloadIsolate(functions: string[]): Promise<number> {
  preloadIsolate?.close()
  const isolate = new ivm.Isolate({ memoryLimit: REALM_MEMORY_MB, inspector: true })
  const context = await isolate.createContext({ inspector: true })
  const kept = await Promise.all(functions.map((code) => context.eval(code, { reference: true })))
  const debuggee = new Debuggee(isolate, 'project')
  const close = () => {
    debuggee.dispose()
    isolate.dispose()
  }
  preloadIsolate = { context, kept, close }
  return debuggee.id
}

/** Pauses in the preload isolate. Returns true when DevTools resumes it, and false if it was replaced. */
export const pausePreloadIsolate = async (): Promise<boolean> =>
  Boolean(
    await preloadIsolate?.context.eval(PAUSE_SCRIPT).then(
      () => true,
      () => false,
    ),
  )
