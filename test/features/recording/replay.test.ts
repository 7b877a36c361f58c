import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import * as fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { truncateSnapshot } from '../../../server/conversation/log/conversation-archive.ts'
import { getVisibleText, tapText } from '../../../server/driver/headless-driver.ts'
import { parseRecording } from '../../../server/features/recording/read.ts'
import { createRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import { loadProject } from '../../../server/project/load.ts'
import { Store } from '../../../server/store/store.ts'
import { runCli, runCliJson } from '../../cli/run.ts'
import {
  attachScriptedModel,
  createResultSource,
  getResultText,
  listCalls,
  startConversation,
} from '../../support/conversation.ts'
import { listenOnLoopback } from '../../support/loopback.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'
import { createRecordingCafeFiles } from './cafe.ts'

async function saveAndReplay(chat) {
  const recording = parseRecording(JSON.stringify(createRecording(chat)), 'a.json')
  const { uncompared, ...verdict } = await replayRecording(chat.project, recording)
  return verdict
}

test('any sequence of messages, taps, stops and restarts replays identically', async () => {
  const project = await loadProject(writeProject(createRecordingCafeFiles()))
  const store = new Store(writeProject({}))
  onTestFinished(() => store.close())
  const options = { project, store, network: 'off' }
  const scripted = {}
  await attachScriptedModel(scripted)
  const calls = fc.array(fc.constantFrom('order {}', 'slow {}', 'fail {}'), { minLength: 1, maxLength: 3 })
  const step = fc.record({
    calls,
    stopAfter: fc.option(fc.nat(40), { freq: 2 }),
    taps: fc.nat(2),
    restart: fc.boolean(),
  })
  const property = fc.asyncProperty(fc.array(step, { minLength: 2, maxLength: 4 }), async (steps) => {
    let chat = Conversation.start(options)
    for (const { calls, stopAfter, taps, restart } of steps) {
      const turn = Object.assign(chat, scripted).sendMessage(`call ${calls.join(' && ')}`)
      if (stopAfter !== null) await sleep(stopAfter).then(() => chat.stopTurns())
      await turn
      if (restart) await chat.close()
      if (restart) chat = Conversation.open(chat.id, options)
      for (let tap = 0; tap < taps && getVisibleText(chat).includes('Cups'); tap++)
        await tapText(chat, 'Cups')
    }
    await chat.close()
    expect(await saveAndReplay(chat)).toEqual({ turns: steps.length, calls: listCalls(chat).length })
  })
  await fc.assert(property, { seed: 4, numRuns: 6, endOnFailure: true })
}, 90_000)

test('calls that timed out replay, including the storage writes of an infinite loop', async () => {
  const chat = await startConversation(createRecordingCafeFiles(), { timeoutMs: 1000 })
  for (const name of ['spin', 'hang', 'order']) await chat.callInterface(name)
  expect(listCalls(chat).map(({ result }) => Boolean(result.failed))).toEqual([true, true, false])
  expect(await saveAndReplay(chat)).toEqual({ turns: 0, calls: 3 })
})

test('mpsim chat --record saves a recording, and mpsim replay exits with 0, 1 or 2', async () => {
  const root = writeProject(createRecordingCafeFiles())
  const file = join(writeProject({}), '录 制.json')
  const chat = await runCli(['chat', root, '-m', 'order', '--tap', 'Cups', '--record', file])
  expect(chat.stderr).toContain('Masked 1 value: token (storage)')
  expect(chat.stderr).toContain('Left out as unread: 1 storage key')
  const { assets } = JSON.parse(readFileSync(file, 'utf8'))
  expect(assets.map(({ src }) => src).sort()).toEqual(['/cup.svg', '/ground.svg', 'icon.svg'])

  const same = await runCli(['replay', file])
  expect(same).toMatchObject({ status: 0, stdout: expect.stringContaining('Identical: 1 turn, 1 call') })
  expect(readdirSync(same.dataDir)).toEqual([])

  const changedRoot = writeProject(createRecordingCafeFiles({ price: 25 }))
  const changed = await runCli(['replay', file], { cwd: changedRoot })
  expect(changed.status).toBe(1)
  expect(changed.stdout).toMatch(
    /turn 1, in the result of order[\s\S]*structuredContent.price\s+recorded +24\s+now +25/,
  )

  writeFileSync(file, '{"format":"mpsim-recording","version":9}')
  expect(await runCliJson(['replay', file, '--project', root])).toMatchObject({
    status: 2,
    error: { message: expect.stringContaining('newer mpsim') },
  })
}, 90_000)

test('deleting a conversation keeps the prompt and the images that another shares', async () => {
  const dataDir = writeProject({})
  const store = new Store(dataDir)
  const chats = [
    await startConversation(createRecordingCafeFiles(), { store }),
    await startConversation(createRecordingCafeFiles(), { store }),
  ]
  for (const chat of chats) {
    await chat.sendMessage('order')
    await chat.assets.loadAsset('/cup.svg')
    await chat.close()
  }
  const [deleted, remaining] = chats
  store.deleteConversation(deleted.id)
  expect(store.listSummaries(deleted.project.root)).toEqual([])
  expect(store.readEvents(remaining.id)).toEqual(remaining.events)
  expect([...store.readAssets(remaining.id).keys()]).toEqual(['/cup.svg'])

  store.deleteConversation(remaining.id)
  store.close()
  expect(readFileSync(join(dataDir, 'conversations.db'), 'latin1')).not.toMatch(
    /stored-secret|<svg|Runs order/,
  )
})

const loadProjectFiles = (files) => loadProject(writeProject(files))

const createShopFiles = ({ price = 24, label = 'Pay', key = 'order' } = {}) =>
  createProjectFiles({
    apis: {
      order: {
        code: `() => { const id = Date.now() + '-' + Math.random(); wx.setStorageSync('${key}', id); globalThis.n = (globalThis.n ?? 0) + 1
          return ${createResultSource('n', `structuredContent: { id, items: [{ price: ${price} }] }`)} }`,
        card: 'bill',
      },
    },
    components: { bill: { wxml: `<view>${label}</view>` } },
  })

async function recordShop() {
  const chat = await startConversation(createShopFiles())
  await attachScriptedModel(chat)
  await chat.sendMessage('hello')
  await chat.sendMessage('call order')
  return chat
}

test.each([
  [
    { price: 25 },
    {
      subject: 'the result of order (call-1)',
      path: 'structuredContent.items[0].price',
      recorded: 24,
      now: 25,
    },
  ],
  [{ label: 'Buy' }, { subject: 'what card-1 shows', path: 'text[0]', recorded: 'Pay', now: 'Buy' }],
  [{ key: 'other' }, { subject: 'what order (call-1) stored', path: 'order' }],
])('changed code %j gives its first difference', async (change, difference) => {
  const recording = createRecording(await recordShop())
  expect(
    (await replayRecording(await loadProjectFiles(createShopFiles()), recording)).difference,
  ).toBeUndefined()
  expect(
    (await replayRecording(await loadProjectFiles(createShopFiles(change)), recording)).difference,
  ).toMatchObject({
    turn: 2,
    ...difference,
  })
})

test('every copy of a key or token is masked, and the recording still replays', async () => {
  const server = createServer((_, response) => {
    response.setHeader('set-cookie', 'sid=cookie-secret-1; Path=/')
    response.end(
      JSON.stringify({ data: { accessToken: 'served/secret+2', token_type: 'Bearer', key: 'latte' } }),
    )
  })
  const { url: origin } = await listenOnLoopback(server)
  const code = `async () => {
    const ask = (options) => new Promise((success) => wx.request({ ...options, success }))
    const url = '${origin}/'
    const { data } = (await ask({ url: url + '?apiKey=source-secret-3', method: 'POST', data: { password: 'pw4!' } })).data
    wx.setStorageSync('login', { token: data.accessToken })
    console.log('got', data.accessToken)
    await ask({ url: url + '?t=' + encodeURIComponent(data.accessToken), header: { Authorization: 'Bearer ' + wx.getStorageSync('token') } })
    return ${createResultSource('data.key + data.token_type', '_meta: { echo: data.accessToken }')}
  }`
  const files = {
    ...createProjectFiles({ apis: { run: { code } } }),
    'mpsim.config.json': { storage: { token: 'stored-secret-5' } },
  }
  const chat = await startConversation(files, { network: 'live' })
  expect(getResultText(await chat.callInterface('run'))).toBe('latteBearer')

  const recording = createRecording(chat)
  expect(JSON.stringify(recording)).not.toMatch(/secret|pw4!/)
  expect(JSON.stringify(recording)).toContain('latteBearer')
  expect(await replayRecording(chat.project, recording)).toEqual({ turns: 0, calls: 1 })
})

test('a conversation created from a snapshot has its module state, also after a description is edited', async () => {
  const chat = await recordShop()
  await chat.sendMessage('call order')
  const step = chat.events.findLast(({ type }) => type === 'user').seq + 1
  const project = await loadProjectFiles({ ...createShopFiles(), 'skills/demo/SKILL.md': 'Edited' })
  const fork = Conversation.from(truncateSnapshot(chat.snapshot, step), {
    project,
    network: 'off',
    midTurn: true,
  })
  onTestFinished(() => fork.close())
  await attachScriptedModel(fork)
  await fork.developer.resumeTurn()
  expect(listCalls(fork).map(getResultText)).toEqual(['1', '2'])
  expect([...fork.surfaces.keys()]).toEqual(['card-1', 'card-2'])
})
