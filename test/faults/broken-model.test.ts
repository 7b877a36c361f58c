import { createServer } from 'node:http'
import { createServer as createTcpServer } from 'node:net'
import { Readable } from 'node:stream'
import { describe, expect, test } from 'vitest'
import { parseRecording } from '../../server/features/recording/read.ts'
import { createRecording } from '../../server/features/recording/record.ts'
import { resolveEndpoint } from '../../server/models/endpoint.ts'
import { createRemoteModel } from '../../server/models/remote.ts'
import {
  attachScriptedModel,
  createResultSource,
  getLastTurnEnd,
  listCalls,
  startConversation,
} from '../support/conversation.ts'
import { listenOnLoopback } from '../support/loopback.ts'
import { anthropic, openai, responses } from '../support/model-protocols.ts'
import { createProjectFiles } from '../support/project.ts'

const files = createProjectFiles({ apis: { run: { code: `() => ${createResultSource(1)}` } } })
const createToolCall = (id, name = 'run') => ({ id, name, json: '{}' })
const createNestedJson = (depth) => `${'['.repeat(depth)}${']'.repeat(depth)}`

function* repeatForever(chunk) {
  for (;;) yield chunk
}

/** Starts a conversation whose model server responds with each turn's `reply` function. */
async function startFaultyModelServer(protocol) {
  const chat = await startConversation(files)
  const strictServer = await attachScriptedModel(chat, { protocol })
  const healthyModel = chat.model
  const host = { chat, reply() {}, requests: 0 }
  const server = createServer((_, response) => {
    response.setHeader('content-type', 'text/event-stream')
    host.reply(response, host.requests++)
  })
  const { url: origin } = await listenOnLoopback(server)
  const endpoint = resolveEndpoint({ model: healthyModel.id, baseUrl: origin })

  host.turn = async (reply, idleMs) => {
    Object.assign(host, { reply, requests: 0 })
    chat.model = createRemoteModel(endpoint, { backoffMs: 1, idleMs })
    await chat.sendMessage('hello')
    return getLastTurnEnd(chat)
  }
  /** Expects that the log can still be recorded, and that a strict model server accepts it. */
  host.expectSound = async () => {
    chat.model = healthyModel
    await chat.sendMessage('call run')
    // Only the host can detect corrupt encrypted reasoning, and the request is then repeated without it.
    const rejections = strictServer.requests.flatMap(({ rejected }) => rejected ?? [])
    expect(rejections.filter((message) => !message.includes('Items are not persisted'))).toEqual([])
    expect(getLastTurnEnd(chat).outcome).toBe('done')
    expect(parseRecording(JSON.stringify(createRecording(chat)), 'It').events).toHaveLength(
      chat.events.length,
    )
  }
  return host
}

describe.each(Object.entries({ openai, anthropic, 'openai-responses': responses }))(
  '%s',
  (protocol, { streamReply }) => {
    const createFrames = (text, calls = [], quirks = false) => [...streamReply({ text, calls }, quirks)]
    const createStream = (...answer) => createFrames(...answer).join('')
    const opening = createFrames('Hello').slice(0, protocol === 'openai' ? 2 : 3)
    const streamForever = (first, chunk) => (response) => {
      response.write(first)
      Readable.from(repeatForever(chunk)).pipe(response)
    }
    const respondWithType = (type, body) => (response) => response.setHeader('content-type', type).end(body)

    test.each([
      ['stalls before its headers', () => {}, /sent nothing for/, 50],
      ['stalls in its stream', (response) => response.write(opening.join('')), /sent nothing for/, 50],
      ['disconnects immediately', (response) => response.destroy(), /failed 5 times/],
      [
        'cuts its stream inside a call',
        (it) => it.end(createStream('', [createToolCall('a')]).split('"run"')[0]),
        /failed 5 times/,
      ],
      ['sends nothing', (response) => response.end(), /cut off/],
      ['sends a web page', respondWithType('text/html', '<html><script>alert(1)</script>'), /a web page/],
      ['sends broken JSON', respondWithType('application/json', '{"choices":'), /not a streamed reply/],
      ['sends bytes', respondWithType('application/octet-stream', Buffer.alloc(9999, 0xfe)), /cut off/],
      [
        'streams endlessly',
        streamForever(opening.join(''), opening.at(-1).replace('Hello', 'a'.repeat(9999))),
        /grew past/,
      ],
      ['never ends a line', streamForever('data: ', 'a'.repeat(2 ** 20)), /grew past/],
      [
        'names a tool at huge length',
        (it) => it.end(createStream('', [createToolCall('a', 'a'.repeat(2e6))])),
        /grew past/,
      ],
      [
        'makes thousands of calls at once',
        (it) =>
          it.end(
            createStream(
              '',
              Array.from({ length: 3000 }, (_, index) => createToolCall(`c${index}`)),
            ),
          ),
        /grew past/,
      ],
    ])(
      'a model that %s ends the turn with the reason, and runs nothing',
      async (_, reply, reason, idleMs) => {
        const { chat, turn, expectSound } = await startFaultyModelServer(protocol)
        const { outcome, message } = await turn(reply, idleMs)
        expect([outcome, message]).toEqual(['model-error', expect.stringMatching(reason)])
        expect(listCalls(chat)).toHaveLength(0)
        await expectSound()
      },
    )

    test('Stop aborts a request that is waiting for headers, and closes the connection', async () => {
      const { chat, turn, expectSound } = await startFaultyModelServer(protocol)
      const closed = Promise.withResolvers()
      const ending = await turn((response) => {
        response.on('close', closed.resolve)
        chat.stopTurns()
      })
      expect(ending.outcome).toBe('stopped')
      await closed.promise
      await expectSound()
    })

    test('a model that calls tools endlessly, always with one id, reaches the step limit', async () => {
      const { chat, turn, expectSound } = await startFaultyModelServer(protocol)
      expect((await turn((it) => it.end(createStream('', [createToolCall('same')])))).outcome).toBe(
        'step-limit',
      )
      expect(listCalls(chat)).toHaveLength(chat.project.config.maxSteps)
      await expectSound()
    })

    test('any field of a reply may hold the wrong type, or be nested very deeply', async () => {
      const good = createFrames('Hi', [createToolCall('a')], true)
      const extra = '"extra_content":{"signature":"s"},"function"'
      const stream = good.join('').replace('"function":', `${extra}:`)
      const fields = [...stream.matchAll(/"(\w+)":("[^"]*"|\d+|null|\{[^{}]*\})/g)]
      const scalars = [...stream.matchAll(/"(\w+)":("[^"]*"|\d+|null)/g)]
      const fieldMatches = new Map(
        [...fields, ...scalars].filter((it) => !/object|model/.test(it[1])).map((it) => [it.index, it]),
      )
      expect(fieldMatches.size).toBeGreaterThan(25)
      const host = await startFaultyModelServer(protocol)
      for (const { 0: found, 1: key, index } of fieldMatches.values()) {
        for (const invalidValue of ['null', '7', '"7"', '{"length":1}', createNestedJson(9000)]) {
          const bad = `${stream.slice(0, index)}"${key}":${invalidValue}${stream.slice(index + found.length)}`
          const { outcome } = await host.turn((response, requestIndex) =>
            response.end(requestIndex ? createStream('Done') : bad),
          )
          expect(outcome, `${found} as ${invalidValue.slice(0, 20)}`).toMatch(/done|model-error/)
        }
      }
      await host.expectSound()
    })
  },
)

test('a server that rejects a long request without reading it, and disconnects, causes no uncaught error', async () => {
  const server = createTcpServer({ pauseOnConnect: true }, (socket) =>
    socket.write('HTTP/1.1 401 No\r\ncontent-length: 2\r\n\r\nno', () =>
      setTimeout(() => socket.destroy(), 1),
    ),
  )
  const { url: origin } = await listenOnLoopback(server)
  const endpoint = resolveEndpoint({
    model: 'openai/m',
    baseUrl: origin,
  })
  const request = { system: '', skills: [], tools: [], messages: [{ role: 'user', text: 'a'.repeat(1e7) }] }
  const listeners = { signal: new AbortController().signal, onText() {}, onRetry() {} }
  for (let attempt = 0; attempt < 3; attempt++)
    await expect(createRemoteModel(endpoint, { backoffMs: 1 }).respond(request, listeners)).rejects.toThrow(
      /HTTP 401|failed 5 times/,
    )
})
