import http from 'node:http'
import https from 'node:https'
import { connect } from 'node:net'
import { pipeline } from 'node:stream'
import tls from 'node:tls'
import { constants, createGzip } from 'node:zlib'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { resolveEndpoint } from '../../../server/models/endpoint.ts'
import { createRemoteModel } from '../../../server/models/remote.ts'
import { createSelfSignedCertificate } from '../../support/certificate.ts'
import { listenOnLoopback, startTestModelServer } from '../../support/loopback.ts'
import { createUserMessage } from './scripted-model.ts'

const identity = createSelfSignedCertificate()
tls.setDefaultCACertificates([identity.cert])
afterEach(() => vi.unstubAllEnvs())

/** The scripted model behind TLS. */
async function startGateway({ gzip, credentials = identity, ...options } = {}) {
  const model = await startTestModelServer(options)
  const server = https.createServer(credentials, (request, response) => {
    const upstream = http.request(model.url + request.url, { method: 'POST' }, (reply) => {
      response.writeHead(reply.statusCode, {
        'content-type': reply.headers['content-type'],
        ...(gzip && { 'content-encoding': 'gzip' }),
      })
      pipeline(reply, ...(gzip ? [createGzip({ flush: constants.Z_SYNC_FLUSH })] : []), response, () => {})
    })
    request.pipe(upstream)
  })
  return `https://${(await listenOnLoopback(server)).host}`
}

async function requestReply(url, { provider = 'openai', loopback = true } = {}) {
  const baseUrl = provider === 'openai' ? `${url}/v1` : url
  const endpoint = { ...resolveEndpoint({ model: `${provider}/m`, baseUrl }), loopback }
  const received = { deltas: 0, retries: 0 }
  const result = await createRemoteModel(endpoint, { backoffMs: 1 })
    .respond(
      {
        system: '',
        skills: [],
        tools: [],
        messages: [createUserMessage('say 一杯拿铁, and a slice of cake')],
      },
      {
        signal: new AbortController().signal,
        onText: () => received.deltas++,
        onRetry: () => received.retries++,
      },
    )
    .catch(({ message }) => ({ message }))
  return { ...received, ...result }
}
const EXPECTED_REPLY = { text: '一杯拿铁, and a slice of cake' }

describe.each(['openai', 'anthropic'])('%s over HTTPS', (provider) => {
  test.each([false, true])('streams, and recovers from a lost connection (gzip: %s)', async (gzip) => {
    const reply = await requestReply(await startGateway({ gzip, delay: 1, faults: ['reset'] }), { provider })
    expect(reply).toMatchObject({ ...EXPECTED_REPLY, retries: 1 })
    expect(reply.deltas).toBeGreaterThan(1)
  })

  test('reads a compressed error response', async () => {
    const url = await startGateway({ gzip: true, faults: [{ status: 400, message: 'bad schema' }] })
    expect((await requestReply(url, { provider })).message).toContain('HTTP 400: bad schema.')
  })

  test('reports an untrusted certificate without retrying', async () => {
    const { message, retries } = await requestReply(
      await startGateway({ credentials: createSelfSignedCertificate() }),
      {
        provider,
      },
    )
    expect(message).toMatch(/certificate was refused: .+NODE_EXTRA_CA_CERTS/)
    expect(retries).toBe(0)
  })
})

test('says when the host serves plain HTTP', async () => {
  const { message } = await requestReply(`https://${(await listenOnLoopback(http.createServer())).host}`)
  expect(message).toContain('start the URL with http://')
})

describe('HTTPS_PROXY', () => {
  async function startProxy(statusLine) {
    const tunnels = []
    const server = http.createServer().on('connect', ({ url }, socket) => {
      tunnels.push(url)
      if (statusLine) return socket.end(`HTTP/1.1 ${statusLine}\r\n\r\n`)
      socket.write('HTTP/1.1 200 OK\r\n\r\n')
      pipeline(socket, connect(url.split(':')[1], '127.0.0.1'), socket, () => {})
    })
    const url = `http://me:secret@${(await listenOnLoopback(server)).host}`
    for (const name of ['https_proxy', 'HTTPS_PROXY']) vi.stubEnv(name, url)
    for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, '')
    return tunnels
  }

  test.each([false, true])('is used only for a remote host (loopback: %s)', async (loopback) => {
    const tunnels = await startProxy()
    expect(await requestReply(await startGateway(), { loopback })).toMatchObject(EXPECTED_REPLY)
    expect(tunnels).toHaveLength(loopback ? 0 : 1)
  })

  test('is not quoted with its password', async () => {
    await startProxy('407 Proxy Authentication Required')
    const { message } = await requestReply(await startGateway(), { loopback: false })
    expect(message).toContain('407')
    expect(message).not.toContain('secret')
  })
})
