import { describe, expect, test } from 'vitest'
import {
  attachScriptedModel,
  createResultSource,
  getDiagnosticCodes,
  getLastTurnEnd,
  getResultText,
  listCalls,
  startConversation,
  waitForNextEvent,
} from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const numberSchema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }
const apis = {
  count: { code: `() => ${createResultSource('globalThis.n = (globalThis.n ?? 0) + 1')}` },
  echo: {
    code: `({ n }) => ${createResultSource('n', "structuredContent: { shown: 'SEEN' }, _meta: { a: 'SECRET' }")}`,
    inputSchema: numberSchema,
  },
  refuse: {
    code: `() => ${createResultSource("'no'", "isError: true, structuredContent: { a: 'SECRET' }")}`,
  },
  waits: {
    code: `() => new Promise((done) => { globalThis.release = () => done(${createResultSource("'released'")}) })`,
  },
  releases: {
    code: `async () => { await new Promise((r) => setTimeout(r, 20)); release(); return ${createResultSource(1)} }`,
  },
  chains: {
    code: `() => ${createResultSource(1, "apiCalls: [{ name: 'echo', arguments: { n: 'x' }, extra: 1 }, { name: 'count' }]")}`,
  },
  forever: { code: `() => ${createResultSource(1, "apiCalls: [{ name: 'forever' }]")}` },
}

describe.each([
  { protocol: 'openai', quirks: false },
  { protocol: 'openai', quirks: true },
  { protocol: 'anthropic', quirks: false },
  { protocol: 'anthropic', quirks: true },
])('$protocol, quirks $quirks', (variant) => {
  async function startScriptedChat(config = {}, options = {}, files = createProjectFiles({ apis })) {
    const chat = await startConversation({ ...files, 'mpsim.config.json': config })
    return { chat, server: await attachScriptedModel(chat, { ...variant, ...options }) }
  }
  const getLastText = (chat) => chat.transcript.items.findLast(({ type }) => type === 'text')?.text

  test('the model sees content and structuredContent, and never _meta or the data of an error', async () => {
    const { chat, server } = await startScriptedChat()
    await chat.sendMessage('call echo {"n": 41} && refuse\nsay 好了')
    expect(getLastText(chat)).toBe('好了')
    const sent = JSON.stringify(server.requests)
    expect(sent).toContain('SEEN')
    expect(sent).not.toContain('SECRET')
  })

  test('the calls of one step run concurrently', async () => {
    const { chat } = await startScriptedChat()
    await chat.sendMessage('call waits {} && releases')
    expect(listCalls(chat).map(getResultText)).toEqual(['released', '1'])
    expect(getLastTurnEnd(chat).outcome).toBe('done')
  })

  test('invalid arguments and unknown tools return errors to the model, and run nothing', async () => {
    const { chat, server } = await startScriptedChat()
    await chat.sendMessage('call echo {"n": "x"} && nothing\ncall echo {"n": 2}')
    expect(listCalls(chat).map(getDiagnosticCodes)).toEqual([['bad-arguments'], ['unknown-tool'], []])
    expect(JSON.stringify(server.requests[1].body)).toContain('n must be number')
    expect(chat.events.filter(({ delivery }) => delivery?.type === 'call')).toHaveLength(1)
  })

  test('badArguments: pass runs a call with invalid arguments', async () => {
    const { chat } = await startScriptedChat({ badArguments: 'pass' })
    await chat.sendMessage('call echo {"n": "x"}')
    expect([getResultText(listCalls(chat)[0]), getDiagnosticCodes(listCalls(chat)[0])]).toEqual([
      'x',
      ['bad-arguments'],
    ])
  })

  test('apiCalls run in order with no model step, and an endless chain is truncated', async () => {
    const { chat, server } = await startScriptedChat()
    await chat.sendMessage('call chains')
    expect(listCalls(chat).map(({ call }) => `${call.by} ${call.name}`)).toEqual([
      'model chains',
      'chain echo',
      'chain count',
    ])
    expect(server.requests).toHaveLength(2)
    await chat.sendMessage('call forever')
    expect(listCalls(chat)).toHaveLength(3 + 17)
    expect([getDiagnosticCodes(listCalls(chat).at(-1)), getLastTurnEnd(chat).outcome]).toEqual([
      ['too-many-calls'],
      'done',
    ])
  })

  test('the step limit ends a turn, and the next one works', async () => {
    const { chat } = await startScriptedChat({ maxSteps: 2 })
    await chat.sendMessage('call count\ncall count\ncall count')
    expect([getLastTurnEnd(chat).outcome, listCalls(chat).length]).toEqual(['step-limit', 2])
    await chat.sendMessage('say again')
    expect(getLastText(chat)).toBe('again')
  })

  test('after Stop during a call, the history is still accepted', async () => {
    const { chat } = await startScriptedChat()
    waitForNextEvent(chat, ({ delivery }) => delivery?.type === 'call').then(() => chat.stopTurns())
    await chat.sendMessage('call waits')
    expect(getLastTurnEnd(chat).outcome).toBe('stopped')
    await chat.sendMessage('say again')
    expect(getLastText(chat)).toBe('again')
  })

  test('Stop during a stream keeps the text so far', async () => {
    const { chat } = await startScriptedChat({}, { delay: 10 })
    chat.subscribe(({ type }) => type === 'text' && chat.stopTurns())
    await chat.sendMessage(`say ${'word '.repeat(100)}`)
    expect(getLastTurnEnd(chat)).toMatchObject({
      outcome: 'stopped',
      text: expect.stringMatching(/^word.{0,50}$/),
    })
  })

  test('a retry after 429, 500 or a truncated stream runs no interface twice', async () => {
    const faults = ['cut', 'none', { status: 429, retryAfter: 0 }, { status: 500, retryAfter: 0 }]
    const { chat } = await startScriptedChat({}, { faults })
    await chat.sendMessage('call count\nsay once')
    expect([listCalls(chat).map(getResultText), getLastText(chat)]).toEqual([['1'], 'once'])
  })

  test('a model that fails ends the turn with its reason', async () => {
    const { chat } = await startScriptedChat({}, { faults: [{ status: 400, message: 'no such model' }] })
    await chat.sendMessage('hello')
    expect(getLastTurnEnd(chat)).toMatchObject({
      outcome: 'model-error',
      message: expect.stringContaining('no such model'),
    })
  })

  test('old turns are omitted when the context limit is exceeded', async () => {
    const { chat, server } = await startScriptedChat({}, { contextLimit: 12_000 })
    for (let turn = 0; turn < 12; turn++) {
      await chat.sendMessage(`turn ${turn}. ${'x'.repeat(1500)}\ncall count`)
      expect(getLastTurnEnd(chat).outcome).toBe('done')
    }
    expect(JSON.stringify(server.requests.at(-1).body)).not.toContain('turn 0.')
    expect(chat.transcript.items.some(({ diagnostic }) => diagnostic?.code === 'context-trimmed')).toBe(true)
  })

  test('thirty full-size skills work through load_skill', async () => {
    const skills = Array.from({ length: 30 }, (_, s) => ({
      name: `s${s}`,
      apis: Object.fromEntries(
        Array.from({ length: 10 }, (_, a) => [
          `api${s}x${a}`,
          { code: `() => ${createResultSource(s)}`, description: 'd'.repeat(2200) },
        ]),
      ),
      files: { [`skills/s${s}/SKILL.md`]: `GUIDE${s}.`.padEnd(16_000, 'm') },
    }))
    const { chat, server } = await startScriptedChat(
      {},
      { contextLimit: 200_000 },
      createProjectFiles(...skills),
    )
    await chat.sendMessage('call api7x1')
    expect(getResultText(listCalls(chat)[0])).toContain('First call load_skill')
    for (const s of [29, 3, 11, 12, 13, 14]) {
      await chat.sendMessage(`call load_skill {"name": "s${s}"}\ncall api${s}x9`)
      expect([getResultText(listCalls(chat).at(-1)), getLastTurnEnd(chat).outcome]).toEqual([`${s}`, 'done'])
      expect(JSON.stringify(server.requests.at(-1).body)).toContain(`GUIDE${s}.`)
    }
    expect(JSON.stringify(server.requests[0].body)).not.toContain('GUIDE')
  })
})
