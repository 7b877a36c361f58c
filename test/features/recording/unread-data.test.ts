import { expect, onTestFinished, test } from 'vitest'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { truncateSnapshot } from '../../../server/conversation/log/conversation-archive.ts'
import { parseRecording } from '../../../server/features/recording/read.ts'
import { createPortableRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import { createResultSource, getResultText, startConversation } from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const SEED = `
  for (const key of ['cart', 'user', 'draft']) wx.setStorageSync(key, { note: 'data_' + key })
  for (const name of ['a', 'b']) fs.writeFileSync(USR + '/' + name, 'data_file_' + name, 'utf8')
  for (const [index, city] of ['sz', 'sz', 'bj'].entries())
    await people.add({ data: { _id: 'p' + index, city, age: 30 - index, note: 'data_p' + index, ...(index && { hidden: true }) } })
  await db.collection('cities').add({ data: { _id: 'sz', note: 'data_city' } })
  await wx.cloud.uploadFile({ cloudPath: 'scan.txt', filePath: USR + '/b' })`

/** Each is the body of an interface, and the markers of the inherited data that its recording keeps. */
const CASES = [
  ['return 1', []],
  ["return wx.getStorageSync('cart')", ['cart']],
  ["wx.setStorageSync('user', 1); wx.removeStorageSync('draft'); return wx.getStorageSync('user')", []],
  ["wx.setStorageSync('cart', { note: 'data_' + 'cart' })", ['cart']],
  ['return wx.getStorageInfoSync()', []],
  ['wx.clearStorageSync()', []],
  [
    "return [fs.readdirSync(USR), fs.statSync(USR + '/b').size, fs.readFileSync(USR + '/a', 'utf8')]",
    ['file_a'],
  ],
  ["fs.writeFileSync(USR + '/a', 'new'); fs.unlinkSync(USR + '/b')", []],
  ["return people.doc('p1').get()", ['p1']],
  ["return people.where({ city: 'sz' }).count()", []],
  ["return people.orderBy('age', 'asc').skip(1).limit(1).get()", ['p1']],
  ['return people.field({ city: true }).get()', []],
  ['return [await people.count(), await people.where({ hidden: db.command.neq(true) }).get()]', ['p0']],
  ["return people.doc('p2').remove()", []],
  ["return people.aggregate().group({ _id: '$city', age: db.command.aggregate.sum('$age') }).end()", []],
  ['return people.aggregate().sort({ age: 1 }).limit(1).end()', ['p2']],
  ["return people.aggregate().match({ city: 'bj' }).project({ _id: 0 }).end()", ['p2']],
  [
    "const { tempFilePath } = await wx.cloud.downloadFile({ fileID: 'cloud://e/scan.txt' }); return fs.readFileSync(tempFilePath).byteLength",
    ['file_b'],
  ],
]

const toInterface = (body) => ({
  code: `async () => {
    const [fs, USR, db] = [wx.getFileSystemManager(), wx.env.USER_DATA_PATH, wx.cloud.database()]
    const people = db.collection('people')
    return ${createResultSource(`JSON.stringify(await (async () => { ${body} })())`)}
  }`,
})

async function startEarlierChat() {
  const apis = Object.fromEntries(CASES.map(([body], index) => [`case${index}`, toInterface(body)]))
  const chat = await startConversation(
    createProjectFiles({ apis: { ...apis, seed: toInterface(SEED) }, index: 'wx.cloud.init()' }),
  )
  expect(getResultText(await chat.callInterface('seed'))).toBe('undefined')
  return chat
}

function startNextChat({ project, storage, cloud }) {
  const device = { user: { nickname: 'data_nickname' } }
  const chat = Conversation.start({ project, network: 'off', storage, cloud, device })
  onTestFinished(() => chat.close())
  return chat
}

/** Saves and replays `chat`, and lists the markers in its recording. */
async function listRetainedData(chat, options) {
  const recording = parseRecording(JSON.stringify(await createPortableRecording(chat, options)), 'a.json')
  expect.soft((await replayRecording(chat.project, recording)).difference).toBeUndefined()
  const text = JSON.stringify(recording) + recording.assets.map(({ base64 }) => atob(base64)).join()
  return [...new Set(text.match(/(?<=data_)\w+/g))].sort()
}

test('a recording has only the inherited data that was read, and replays', { timeout: 60_000 }, async () => {
  const earlier = await startEarlierChat()
  for (const [index, [body, expected]] of CASES.entries()) {
    const chat = startNextChat(earlier)
    const call = await chat.callInterface(`case${index}`)
    expect.soft(call.result.result.isError, getResultText(call)).toBe(false)
    expect.soft(await listRetainedData(chat), body).toEqual(expected)
  }
})

test('unread data is counted in omitted, and is retained with includeUnreadData', async () => {
  const chat = startNextChat(await startEarlierChat())
  await chat.callInterface('case1')
  expect((await createPortableRecording(chat)).omitted).toEqual({ storageKeys: 2, files: 3, documents: 4 })
  expect(await listRetainedData(chat, { includeUnreadData: true })).toHaveLength(10)
})

test('unread data that the developer entered is omitted, as is data added after a fork point', async () => {
  const chat = startNextChat(await startEarlierChat())
  await chat.developer.editStorage([
    ['pasted', '"data_pasted"'],
    ['cart', '"data_edited"'],
  ])
  const documents = [
    { _id: 'p1', note: 'data_import1' },
    { _id: 'p9', note: 'data_import9' },
  ]
  const requester = { owner: 'developer', signal: new AbortController().signal }
  await chat.cloud.queryDatabase({ collection: 'people', action: 'import', documents }, requester)
  for (const name of ['case1', 'case8']) await chat.callInterface(name)
  expect(await listRetainedData(chat)).toEqual(['edited', 'import1'])

  const seq = chat.events.length
  await chat.files.add('later.txt', Buffer.from('data_later'))
  await chat.callInterface('case6')
  const fork = Conversation.from(truncateSnapshot(chat.snapshot, seq), {
    project: chat.project,
    network: 'off',
  })
  onTestFinished(() => fork.close())
  expect(await listRetainedData(fork)).toEqual(['edited', 'import1'])
})

test('unread data is also omitted from a conversation of mpsim 0.1.0, which lists no reads', async () => {
  const chat = startNextChat(await startEarlierChat())
  for (const name of ['case1', 'case8']) await chat.callInterface(name)
  const events = chat.events.map(({ timers, trace, ...event }) => event)
  const resumed = Conversation.from({ ...chat.snapshot, events }, { project: chat.project, network: 'off' })
  onTestFinished(() => resumed.close())
  await resumed.callInterface('case6')
  expect(await listRetainedData(resumed)).toEqual(['cart', 'file_a', 'p1'])
})
