import { describe, expect, test } from 'vitest'
import { parseClockOffset } from '../../../protocol/wx/device.ts'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { parseRecording } from '../../../server/features/recording/read.ts'
import { createRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import {
  attachScriptedModel,
  createResultSource,
  getResultText,
  startConversation,
} from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const DAY_MS = 86_400_000

const createFiles = (config = {}) =>
  createProjectFiles({
    index: 'let calls = 0, seen = []',
    apis: {
      read: { code: `async () => (seen.push(wx.getStorageSync('drink')), ${createResultSource('seen')})` },
      state: { code: `async () => ${createResultSource(`[++calls, wx.modelContext.getSessionId()]`)}` },
      now: { code: `async () => ${createResultSource('new Date().toISOString()')}` },
      nap: {
        code: `async () => {
          const from = Date.now()
          await new Promise((resolve) => setTimeout(resolve, 20))
          return ${createResultSource('Date.now() - from')}
        }`,
      },
      counter: { card: 'counter', code: `async () => ${createResultSource('1')}` },
    },
    components: {
      counter: {
        wxml: '<view bindtap="add">Taps {{taps}}</view>',
        js: 'Component({ data: { taps: 0 }, methods: { add() { this.setData({ taps: this.data.taps + 1 }) } } })',
      },
    },
    files: { 'mpsim.config.json': config },
  })

const callForText = async (conversation, name) => getResultText(await conversation.callInterface(name))

async function expectReplay(conversation) {
  const recording = parseRecording(JSON.stringify(createRecording(conversation)), 'recording.json')
  expect((await replayRecording(conversation.project, recording)).difference).toBeUndefined()
}

async function callAfterRebuild(conversation, name) {
  const copy = Conversation.from(conversation.snapshot, { project: conversation.project, network: 'off' })
  return callForText(copy, name).finally(() => copy.close())
}

describe('a storage edit', () => {
  test('reaches a running realm, a rebuilt one and a replay', async () => {
    const conversation = await startConversation(createFiles())
    await conversation.developer.editStorage([['drink', ' "tea" ']])
    expect(conversation.storage.drink).toBe('"tea"')
    await conversation.callInterface('read')
    await conversation.developer.editStorage([['drink', '"拿铁"']])
    await conversation.callInterface('read')
    await conversation.developer.editStorage([['drink', null]])
    expect(await callForText(conversation, 'read')).toBe('tea,拿铁,')
    expect(await callAfterRebuild(conversation, 'read')).toBe('tea,拿铁,,')
    await expectReplay(conversation)
  })

  test('directly after a delivery is not attributed to that delivery', async () => {
    const conversation = await startConversation(createFiles())
    await conversation.callInterface('counter')
    await conversation.developer.editStorage([['drink', '1']])
    await expectReplay(conversation)
  })

  test.each([
    ['no JSON', 'tea', '"b" is not valid JSON'],
    ['too large', JSON.stringify('x'.repeat(2 ** 20)), '"b" exceeds a storage quota'],
  ])('that is %s changes nothing', async (_, json, message) => {
    const conversation = await startConversation(createFiles())
    await expect(
      conversation.developer.editStorage([
        ['drink', '1'],
        ['b', json],
      ]),
    ).rejects.toThrow(message)
    expect(await callForText(conversation, 'read')).toBe('')
  })
})

test('reclaiming changes the session ID, resets each realm, and keeps storage', async () => {
  const conversation = await startConversation(createFiles({ storage: { drink: 'tea' } }))
  await conversation.callInterface('counter')
  await conversation.tap('Taps 0')
  await conversation.callInterface('state')
  const [count, before] = (await callForText(conversation, 'state')).split(',')
  expect(count).toBe('2')

  await conversation.developer.resetRuntime()
  expect(conversation.transcript.items.at(-1).diagnostic.code).toBe('runtime-reclaimed')
  const [resetCount, after] = (await callForText(conversation, 'state')).split(',')
  expect(resetCount).toBe('1')
  expect(after).not.toBe(before)
  expect(await callForText(conversation, 'read')).toBe('tea')
  await conversation.tap('Taps 1')
  expect(conversation.visibleText()).toContain('Taps 1')
  expect(await callAfterRebuild(conversation, 'state')).toBe(`2,${after}`)
  await expectReplay(conversation)
})

test('reclaiming closes the open page', async () => {
  const conversation = await startConversation(createFiles())
  await conversation.input.openEntryPoint({ kind: 'home' })
  expect(conversation.transcript.screen).toBeDefined()
  await conversation.developer.resetRuntime()
  expect(conversation.transcript.screen).toBeUndefined()
  await conversation.input.openEntryPoint({ kind: 'home' })
  expect(conversation.visibleText()).toContain('Home')
  await expectReplay(conversation)
})

describe('the clock', () => {
  test.each([
    ['', 0],
    ['+3d', 3 * DAY_MS],
    ['-2h30m', -9_000_000],
    ['2027-02-14', Date.parse('2027-02-14T05:00Z')],
    ['2027-07-14 09:00', Date.parse('2027-07-14T13:00Z')],
    ['2027-03-14 03:30', Date.parse('2027-03-14T07:30Z')],
    ['2027-02-14T09:00:05+08:00', Date.parse('2027-02-14T01:00:05Z')],
    ...['+', '+3', '3d', 'tomorrow', '2027-02-30', '2027-02-14 25:00'].map((text) => [text, Number.NaN]),
  ])('parses %j', (setting, offset) => {
    expect(parseClockOffset(setting, 0, 'America/New_York')).toBe(offset)
  })

  test("starts at the config's date, for code and for the model", async () => {
    const conversation = await startConversation(createFiles({ device: { clock: '2031-02-14 09:00' } }))
    const model = await attachScriptedModel(conversation)
    expect(await callForText(conversation, 'now')).toContain('2031-02-14T01:00')
    await conversation.sendMessage('say Hi')
    expect(JSON.stringify(model.requests)).toContain('2031-02-14 09:00 Friday')
  })

  test('can be set back in a running realm, whose timers continue', async () => {
    const conversation = await startConversation(createFiles(), { frozenAt: Date.parse('2030-01-10T12:00Z') })
    for (const [clock, day] of [
      ['+3d', '2030-01-13'],
      ['2020-05-01 12:00', '2020-05-01'],
      ['', '2030-01-10'],
    ]) {
      conversation.input.setDevice({ clock })
      expect(await callForText(conversation, 'now')).toContain(day)
      const elapsedMs = Number(await callForText(conversation, 'nap'))
      expect(elapsedMs).toBeGreaterThanOrEqual(20)
      expect(elapsedMs).toBeLessThan(100)
    }
    await expectReplay(conversation)
  })

  test('with an invalid value fails the load, and names the expected format', async () => {
    await expect(startConversation(createFiles({ device: { clock: 'soon' } }))).rejects.toThrow(
      'an offset such as +3d',
    )
  })
})
