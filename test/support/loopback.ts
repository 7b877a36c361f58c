import { once } from 'node:events'
import type { AddressInfo, Server } from 'node:net'
import { onTestFinished } from 'vitest'
import { type ModelServerOptions, startModelServer } from './model-server.ts'

/** Listens on a free loopback port. When the test ends, closes `server` and its connections. */
export async function listenOnLoopback(server: Server & { closeAllConnections?(): void }) {
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const close = () => void server.close().closeAllConnections?.()
  onTestFinished(close)
  const { port } = server.address() as AddressInfo
  return { port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}`, close }
}

/** Runs a scripted model until the test ends. `baseUrl` is for OpenAI's protocol, and `url` for Anthropic's. */
export async function startTestModelServer(options: ModelServerOptions = {}) {
  const server = await startModelServer(options)
  onTestFinished(server.close)
  return { ...server, baseUrl: `${server.url}/v1` }
}
