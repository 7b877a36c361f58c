import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import {
  createAssistantMessage,
  createTool,
  createToolResult,
  createUserMessage,
  PROTOCOL_PROVIDERS,
  startScriptedModel,
} from './scripted-model.ts'

const LONG_REPLY = 'a reply that is long enough to come in several pieces, 拿铁 ☕'

/** The first letter of each message's role. Consecutive output items of the Responses API are one message. */
const formatRoles = ({ messages, input }) =>
  messages?.map(({ role }) => role[0]).join('') ??
  input
    .map(({ role = 'assistant', type }) => (type === 'function_call_output' ? 't' : role[0]))
    .join('')
    .replace(/a+/g, 'a')

describe.each(PROTOCOL_PROVIDERS.flatMap((provider) => [false, true].map((quirks) => [provider, quirks])))(
  '%s, quirks %s',
  (provider, quirks) => {
    const startModel = (options) => startScriptedModel(provider, { quirks, ...options })

    test('streams text, with usage, and sends neither temperature nor tool_choice', async () => {
      const { requestReply, received, getLastRequestBody } = await startModel()
      const reply = await requestReply(`say ${LONG_REPLY}`)
      expect(reply).toMatchObject({ text: LONG_REPLY, calls: [], usage: { input: 100, output: 10 } })
      expect(reply.reasoning).toBe(quirks ? 'thinking it over' : undefined)
      expect(received.text).toBe(LONG_REPLY)
      expect(getLastRequestBody()).not.toHaveProperty('temperature')
      expect(getLastRequestBody()).not.toHaveProperty('tool_choice')
    })

    test('makes parallel calls and continues from their stored results', async () => {
      const { id, requestReply, getLastRequestBody } = await startModel()
      const first = createUserMessage('call search {"keyword":"a long 拿铁 keyword"} && menu\nsay found')
      const reply = JSON.parse(JSON.stringify(await requestReply([first])))
      expect(reply.calls).toEqual([
        { id: 'call_1', name: 'search', arguments: '{"keyword":"a long 拿铁 keyword"}' },
        { id: 'call_2', name: 'menu', arguments: '{}' },
      ])
      const outcomes = [
        createToolResult({
          structuredContent: { price: 28 },
          links: [{ path: '/pages/drink?id=1', text: 'Latte' }],
        }),
        createToolResult({ isError: true, text: 'closed', structuredContent: { hidden: true } }),
      ]
      expect((await requestReply([first, createAssistantMessage(id, reply, outcomes)])).text).toBe('found')
      const body = JSON.stringify(getLastRequestBody())
      for (const part of ['price', '[Latte](/pages/drink?id=1)', 'Error: closed'])
        expect(body).toContain(part)
      expect(body).not.toContain('hidden')
    })

    // Ollama's arguments are an object, so they cannot be malformed.
    if (provider !== 'ollama')
      test('recovers from malformed arguments and an invalid tool name', async () => {
        const { id, requestReply } = await startModel()
        const first = createUserMessage('call 查询.天气 {city: 1}\nsay sorry')
        const reply = await requestReply([first])
        expect(reply.calls).toMatchObject([{ name: '查询.天气', arguments: '{city: 1}' }])
        expect((await requestReply([first, createAssistantMessage(id, reply)])).text).toBe('sorry')
      })

    test("takes another model's calls, and calls that no model made, as text", async () => {
      const { requestReply, getLastRequestBody } = await startModel()
      const foreign = { text: '', calls: [{ id: '', name: 'search', arguments: '{}' }], echo: { secret: 1 } }
      const reply = await requestReply([
        createUserMessage('latte'),
        createAssistantMessage('offline', foreign, [createToolResult({ text: 'three lattes' })]),
        createAssistantMessage('offline', { text: 'Here.', calls: [] }),
        { role: 'context', source: 'card', text: 'picked oat milk' },
        createUserMessage('say ordered'),
        { role: 'direct-call', outcome: createToolResult({ text: 'order 7' }) },
      ])
      expect(reply.text).toBe('ordered')
      const body = JSON.stringify(getLastRequestBody())
      for (const part of ['three lattes', 'picked oat milk', 'order 7']) expect(body).toContain(part)
      expect(body).not.toContain('secret')
    })

    test('does not merge an unanswered message with the next', async () => {
      const { requestReply } = await startModel()
      expect(
        (await requestReply([createUserMessage('call search'), createUserMessage('say hello')])).text,
      ).toBe('hello')
    })

    test('any history is accepted, alternates, and has unique ids', async () => {
      const { id, requestReply, getLastRequestBody } = await startModel()
      const { echo } = await requestReply('call search')
      const text = fc.constantFrom('', ' \n', 'words')
      const call = fc.record({
        id: fc.constantFrom('', 'same', 'a b', 'mpsim_1'),
        name: fc.string(),
        arguments: fc.oneof(fc.json(), fc.string()),
      })
      const message = fc.oneof(
        text.map(createUserMessage),
        text.map((text) => ({ role: 'context', source: 'date', text })),
        text.map((text) => ({ role: 'direct-call', outcome: createToolResult({ text }) })),
        fc
          .tuple(fc.constantFrom(id, 'other/m'), text, fc.array(call, { maxLength: 3 }))
          .map(([model, text, calls]) => createAssistantMessage(model, { text, calls, echo })),
      )
      const property = fc.asyncProperty(fc.array(message), async (messages) => {
        await requestReply(messages)
        expect(formatRoles(getLastRequestBody())).toMatch(/^s?u(a(u|t+))*$/)
        const ids =
          JSON.stringify(getLastRequestBody()).match(
            /(?<="(tool_(use|call)_id|function_call_output","call_id)":")[^"]*/g,
          ) ?? []
        expect([...new Set(ids)]).toEqual(ids)
      })
      await fc.assert(property, { seed: 1, numRuns: 60 })
    })

    test("offers WeChat's schemas, and returns the project's own keys", async () => {
      const properties = { 照片: { type: 'string', format: 'image' }, tags: { type: 'array' } }
      const { id, requestReply, getLastRequestBody } = await startModel({
        tools: [createTool('scan', { properties })],
      })
      const key = provider === 'anthropic' ? 'field_1' : '照片'
      const first = createUserMessage(`call scan {"${key}":"a.png"}`)
      const reply = await requestReply([first])
      expect(reply.calls[0].arguments).toBe('{"照片":"a.png"}')
      await requestReply([first, createAssistantMessage(id, reply)])
      expect(JSON.stringify((getLastRequestBody().messages ?? getLastRequestBody().input).at(-2))).toContain(
        key,
      )
    })

    test.each([{ status: 429 }, { status: 500 }, { status: 529 }, 'cut', 'reset', 'garbage', 'stall'])(
      'retries after %j',
      async (fault) => {
        const { requestReply, received } = await startModel({
          faults: [fault],
          idleMs: fault === 'stall' ? 1000 : undefined,
        })
        expect((await requestReply(`say ${LONG_REPLY}`)).text).toBe(LONG_REPLY)
        expect(received).toMatchObject({ text: LONG_REPLY, retries: [{ reason: expect.any(String) }] })
      },
    )

    test('returns no call from a truncated stream', async () => {
      const { requestReply } = await startModel({ faults: ['cut'] })
      expect((await requestReply('call menu && search {"a":"bbbbbbbbbbbbbbbbbbbbbbbb"}')).calls).toHaveLength(
        2,
      )
    })

    test
      .skipIf(provider === 'ollama')
      .each(['{"keyword":"拿', '{"keyword":', '{"a":[1,2', '{"a":{"b":1}', '{"a":tru'])(
      'fails if a reply ends normally with the truncated arguments %s',
      async (json) => {
        await expect((await startModel()).requestReply(`call search ${json}`)).rejects.toThrow(
          'a tool call was cut off',
        )
      },
    )

    test('an empty reply fails after a message, and is valid after a result or where the prompt permits it', async () => {
      const { id, requestReply } = await startModel()
      await expect(requestReply('say ')).rejects.toThrow(/no text and no tool call.*failed 5 times/)
      const first = createUserMessage('call menu\nsay ')
      expect(
        await requestReply([first, createAssistantMessage(id, await requestReply([first]))]),
      ).toMatchObject({
        text: '',
        calls: [],
      })
      const permissive = await startModel({ request: { allowsEmptyReply: true } })
      expect(await permissive.requestReply('say ')).toMatchObject({ text: '', calls: [] })
    })

    test('fails after five attempts', async () => {
      const { requestReply, server } = await startModel({ faults: Array(9).fill({ status: 503 }) })
      await expect(requestReply('say hi')).rejects.toMatchObject({
        kind: 'unavailable',
        message: expect.stringMatching(/503.*Try again later/),
      })
      expect(server.requests).toHaveLength(5)
    })

    test('reports a context that is too long, at once', async () => {
      const { requestReply, server } = await startModel({ contextLimit: 1000 })
      await expect(requestReply('x'.repeat(1000))).rejects.toMatchObject({ kind: 'too-long' })
      expect(server.requests).toHaveLength(1)
    })

    test('aborts during a stream', async () => {
      const { requestReply, received } = await startModel({ faults: ['stall'] })
      const controller = new AbortController()
      const onText = () => controller.abort('stopped')
      await expect(
        requestReply(`say ${LONG_REPLY.repeat(3)}`, { signal: controller.signal, onText }),
      ).rejects.toBe('stopped')
      expect(received.retries).toEqual([])
    })

    test('waits for Retry-After, and aborts during the wait', async () => {
      const { requestReply } = await startModel({ faults: [{ status: 429, retryAfter: 50 }] })
      const controller = new AbortController()
      const onRetry = (_, ms) => controller.abort(ms)
      await expect(requestReply('say hi', { signal: controller.signal, onRetry })).rejects.toBe(50_000)
    })
  },
)
