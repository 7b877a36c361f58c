import type { Procedures } from '../../protocol/features/index.ts'
import type { ProcedureResponseLine } from '../../protocol/features/procedure.ts'
import { PAGE_KEY, type TabCall } from '../../protocol/wire.ts'
import { getPageKey } from './access.ts'
import { CONNECTION_LOST_MESSAGE, sendSocketCall } from './socket.ts'

interface CallOptions<Progress> {
  /** Aborting also cancels the procedure on the server. */
  signal?: AbortSignal
  onProgress?(progress: Progress): void
}

/**
 * Calls the server procedure `name`, and rejects with an error whose message can be displayed to the user. A `tab/`
 * procedure takes no `options`, and the chat displays its error.
 */
export function callProcedure<Name extends keyof Procedures>(
  name: Name,
  input: Procedures[Name]['input'],
  options: CallOptions<Procedures[Name]['progress']> = {},
): Promise<Procedures[Name]['output']> {
  const output = name.startsWith('tab/')
    ? sendSocketCall({ name, input } as TabCall)
    : sendHttpCall(name, input, options)
  return output as Promise<Procedures[Name]['output']>
}

/** Unlike the WebSocket, a request can be large, and does not delay the chat's events. */
async function sendHttpCall(
  name: string,
  input: unknown,
  { signal, onProgress }: CallOptions<unknown>,
): Promise<unknown> {
  const headers = { 'content-type': 'application/json', [PAGE_KEY]: getPageKey() }
  const response = await fetch(`/api/${name}`, {
    method: 'POST',
    headers,
    body: JSON.stringify(input),
    signal,
  })
  if (!response.ok || !response.body) throw new Error(`${response.status} ${response.statusText}`)
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader()
  let partialLine = ''
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split('\n')
    lines[0] = partialLine + lines[0]
    partialLine = lines.pop() as string
    for (const line of lines.map((text): ProcedureResponseLine => JSON.parse(text))) {
      if ('error' in line) throw new Error(line.error)
      if (!('progress' in line)) return line.output
      onProgress?.(line.progress)
    }
  }
  throw new Error(CONNECTION_LOST_MESSAGE)
}
