import { createInterface, type Interface } from 'node:readline'
import type { Readable, Writable } from 'node:stream'
import type { ConsentRequest } from '../../protocol/wire.ts'
import type { NetworkConsent } from '../device/consent.ts'
import { escapeTerminalText } from './format.ts'
import { printError } from './output.ts'

const AFFIRMATIVE_PATTERN = /^(y|yes|是|允许)$/i

let chatReadline: Interface | undefined

/** While an interactive chat reads stdin through `readline`, consent requests must use the same instance. */
export function shareReadline(readline: Interface): void {
  chatReadline = readline
  readline.once('close', () => {
    chatReadline = undefined
  })
}

interface Terminal {
  input: Readable
  output: Writable
}

/** Resolves with the typed line, or with `''` at the end of input or when `signal` aborts. */
function readResponse(question: string, terminal: Terminal, signal: AbortSignal): Promise<string> {
  if (terminal.input.readableEnded) return Promise.resolve('')
  const readline = chatReadline ?? createInterface({ ...terminal, terminal: false })
  const isOwnReadline = readline !== chatReadline
  return new Promise((resolve) => {
    function finish(response = ''): void {
      readline.off('close', cancel)
      signal.removeEventListener('abort', cancel)
      if (isOwnReadline) readline.close()
      resolve(response)
    }
    const cancel = () => finish()
    readline.question(question, { signal }, finish)
    readline.once('close', cancel)
    signal.addEventListener('abort', cancel)
  })
}

/** Requests consent on `terminal` for each pending private host, one at a time. */
export function attachTerminalConsent(consent: NetworkConsent, terminal: Terminal): void {
  let current: { host: string; controller: AbortController } | undefined

  async function requestDecision({ host, address = '' }: ConsentRequest, signal: AbortSignal): Promise<void> {
    const target = host.includes(address) ? host : `${host} (${address})`
    const question = `mpsim: the project is connecting to ${target}, on this machine or a private network.\nAllow it for this project from now on? [y/N] `
    const response = await readResponse(escapeTerminalText(question), terminal, signal)
    if (!signal.aborted)
      await consent.decideHost(host, AFFIRMATIVE_PATTERN.test(response.normalize('NFKC').trim()))
  }

  consent.subscribe(([request]) => {
    if (request?.host === current?.host) return
    current?.controller.abort()
    current = request && { host: request.host, controller: new AbortController() }
    if (request && current)
      requestDecision(request, current.controller.signal).catch((error) =>
        printError(escapeTerminalText(error.message)),
      )
  })
}
