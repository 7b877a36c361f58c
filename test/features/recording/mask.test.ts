import { expect, onTestFinished, test } from 'vitest'
import { FILE_CHUNK_BYTES, readUserFile, USER_DATA_PATH } from '../../../protocol/wx/local-files.ts'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { computeStorage } from '../../../server/conversation/log/event-log.ts'
import { parseRecording } from '../../../server/features/recording/read.ts'
import { convertRecordingToSnapshot, createRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import { replaceSecrets } from '../../../server/features/recording/secrets.ts'
import { loadProject } from '../../../server/library/index.ts'
import { createModel } from '../../../server/models/index.ts'
import { attachScriptedModel, createResultSource, startConversation } from '../../support/conversation.ts'
import { callForJson, expectToReplay, startDeviceConversation } from '../../support/device.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const SECRET = 'zq7hunterzq7hunterzq7'
const MASKED = 'MASKED1x'.padEnd(SECRET.length, 'x')
const padToChunkEnd = (remainingBytes) => ' '.repeat(FILE_CHUNK_BYTES - remainingBytes)

function readRecordedFile({ events }, name) {
  const storage = computeStorage(events)
  return Buffer.from(
    readUserFile(`${USER_DATA_PATH}/${name}`, (key) => storage[key]),
    'latin1',
  ).toString()
}

/** Each case lists the parts to append to a file, one for each call. */
test.each([
  ['JSON', 'a.json', [JSON.stringify({ token: SECRET })]],
  ['JSON with its own layout', 'a.json', [`{\n  "id": 12345678901234567890,\n  "token": "${SECRET}"\n}\n`]],
  ['long JSON', 'a.json', [JSON.stringify({ notes: '拿铁'.repeat(9000), token: { value: SECRET } })]],
  ['a file that is named for it', 'token.txt', [`${SECRET}\n`]],
  ['a Chinese label', 'a.txt', [`密码：${SECRET}，请保管`]],
  ['a label in the piece before', 'a.log', [`${padToChunkEnd(6)}token=${SECRET}`]],
  ['two pieces', 'a.log', [`${padToChunkEnd(16)}token=${SECRET}\n`]],
  [
    'two pieces that are appended to',
    'a.log',
    [padToChunkEnd(16), `token=${SECRET}\n`, '拿铁'.repeat(6000), '完', `密码：${SECRET}`],
  ],
])('a secret in a user file is masked, and replays: %s', async (_, name, parts) => {
  const run = `const [fs, path] = [wx.getFileSystemManager(), USR + '/${name}']
    kept.parts ??= (fs.writeFileSync(path, ''), ${JSON.stringify(parts)})
    fs.appendFileSync(path, kept.parts.shift(), 'utf8')`
  const chat = await startDeviceConversation({ run })
  for (const _ of parts) await callForJson(chat)
  const nextChat = await startConversation(createProjectFiles(), { storage: chat.storage })

  for (const recording of [createRecording(chat), createRecording(nextChat, { includeUnreadData: true })]) {
    expect(JSON.stringify(recording)).not.toMatch(/zq7|hunter/)
    expect(readRecordedFile(recording, name)).toBe(parts.join('').replaceAll(SECRET, MASKED))
  }
  await expectToReplay(chat)
})

test.each(['abc123', 'pässwörd-zq7', SECRET])(
  'the password %s, copied from storage to a file, is masked there and replays',
  async (password) => {
    const run = `wx.getFileSystemManager().writeFileSync(USR + '/a', 'I know ' + wx.getStorageSync('password'), 'utf8')`
    const chat = await startDeviceConversation({ run }, { values: { password } })
    await callForJson(chat)
    expect(readRecordedFile(createRecording(chat), 'a')).toMatch(/^I know MASKED1x+$/)
    await expectToReplay(chat)
  },
)

test.each(['a234', 'abc123', 'abc1234'])(
  'the password %s, whose placeholder has another length, leaves the rest of a long file unchanged',
  async (password) => {
    const createNumberText = (length) =>
      Array.from({ length }, (_, index) => index)
        .join(' ')
        .slice(0, length)
    const line = ` password=${password} `
    const parts = [
      line + createNumberText(FILE_CHUNK_BYTES - line.length),
      createNumberText(20_000) + line,
      createNumberText(20_000),
      line,
      '完',
    ]
    const run = `const [fs, path] = [wx.getFileSystemManager(), USR + '/a.log']
      kept.parts ??= (fs.writeFileSync(path, ''), ${JSON.stringify(parts)})
      fs.appendFileSync(path, kept.parts.shift(), 'utf8')`
    const chat = await startDeviceConversation({ run })
    for (const _ of parts) await callForJson(chat)
    const recording = createRecording(chat)
    const [{ placeholder }] = recording.masked
    expect(readRecordedFile(recording, 'a.log')).toBe(
      parts.join('').replaceAll(line, ` password=${placeholder} `),
    )
    await expectToReplay(chat)
  },
)

test('a binary file is recorded unchanged', async () => {
  const run = `wx.getFileSystemManager().writeFileSync(USR + '/a', Uint8Array.from({ length: 40000 }, (_, at) => 131 + at * 7).buffer)`
  const chat = await startDeviceConversation({ run })
  await callForJson(chat)
  expect(computeStorage(createRecording(chat).events)).toEqual(chat.storage)
})

test("the library's storage excludes user files", async () => {
  const code = `() => {
    const [fs, path] = [wx.getFileSystemManager(), wx.env.USER_DATA_PATH + '/a']
    fs.writeFileSync(path, 'kept')
    wx.setStorageSync('k', 1)
    return ${createResultSource("fs.readFileSync(path, 'utf8')")}
  }`
  const phone = (await loadProject(writeProject(createProjectFiles({ apis: { run: { code } } })))).start()
  onTestFinished(() => phone.close())
  expect((await phone.call('run')).result.text).toBe('kept')
  expect(phone.storage).toEqual({ k: 1 })
})

const maskWithAsterisks = (value) => replaceSecrets(value, () => '*')

test.each([
  ['url: https://a.example/x?q=1&access_token=abc123def', 'url: https://a.example/x?q=1&access_token=*'],
  ['https://a.example/?key=3f9a1c7e5b2d4f6a8c0e&city=1', 'https://a.example/?key=*&city=1'],
  ['next=%2Fa%3Ftoken%3Dabc123def%26b%3D1', 'next=%2Fa%3Ftoken%3D*%26b%3D1'],
  ["login { token: 'abcdefgh', user: 'li' }", "login { token: '*', user: 'li' }"],
  ['密码：hunter22，请保管', '密码：*，请保管'],
  ['https://li:hunter22@a.example/', 'https://li:*@a.example/'],
  ['eyJhbGciOi.eyJzdWIiOi.c2lnbmF0dXJl', 'eyJhbGciOi.eyJzdWIiOi.*'],
  ['{"a":{"appSecret":"abcdef12"}}', '{"a":{"appSecret":"*"}}'],
  [{ Authorization: 'Bearer abc123def456' }, { Authorization: 'Bearer *' }],
  [{ cookies: ['a=abc123def; Path=/account'] }, { cookies: ['a=*; Path=/account'] }],
  [
    { token: { value: 'abcdefg' }, password: '12' },
    { token: { value: '*' }, password: '*' },
  ],
])('%j is masked', (value, masked) => {
  expect(maskWithAsterisks(value)).toEqual(masked)
})

test.each([
  { key: 'iphone15-pro-max-256gb', searchKey: '拿铁', keyword: 'a1b2c3d4e5f6a7b8c9' },
  { ticket: 'E20270102000123456', ticketNo: 'A1B2C3D4E5F6G7H8' },
  {
    token: '咖啡代币',
    text: '商品 token：拿铁券，共 3 张',
    token_type: 'Bearer',
    tokenExpiresAt: '2027-01-02',
  },
  { text: 'Basic information. Invalid token: renewal needed', password: '请输入密码' },
])('%j is not masked', (value) => {
  expect(maskWithAsterisks(value)).toEqual(value)
})

test('a typed password and its prefixes are masked, and the form still replays', async () => {
  const files = createProjectFiles({
    files: {
      'pages/index/index.wxml':
        '<input password placeholder="PIN" value="{{pin}}" bindinput="on" /><view>{{pin.length}}</view>',
      'pages/index/index.js': `Page({ on({ detail }) { this.setData({ pin: detail.value }) } })`,
    },
  })
  const chat = await startConversation(files)
  await chat.input.openEntryPoint({ kind: 'home' })
  for (const typed of ['zq7', 'zq7-hunter']) await chat.type(typed, 'PIN')
  const recording = createRecording(chat)
  expect(JSON.stringify(recording)).not.toContain('zq7')
  expect((await replayRecording(chat.project, recording)).difference).toBeUndefined()
})

test('a password equal to a log identifier leaves the recording valid, also when saved again', async () => {
  const code = `() => ${createResultSource("wx.getStorageSync('password')")}`
  const chat = await startConversation(createProjectFiles({ apis: { run: { code } } }), {
    values: { password: 'interfaces' },
  })
  await chat.callInterface('run')
  const recording = parseRecording(JSON.stringify(createRecording(chat)), 'a.json')
  expect((await replayRecording(chat.project, recording)).difference).toBeUndefined()
  const opened = Conversation.from(convertRecordingToSnapshot(recording), {
    project: chat.project,
    network: 'off',
  })
  expect(createRecording(opened)).toEqual(recording)
  await opened.close()
})

test("a model's API key is not recorded, even if the provider's error quotes it", async () => {
  const chat = await startConversation(createProjectFiles())
  const server = await attachScriptedModel(chat, { faults: [{ status: 401, message: 'Bad: my.own.words' }] })
  chat.model = createModel({ model: 'openai/scripted', baseUrl: `${server.url}/v1`, key: 'my.own.words' })
  await chat.sendMessage('hello')
  await chat.sendMessage('hello')
  const saved = JSON.stringify(createRecording(chat))
  expect(saved).toContain('HTTP 401')
  expect(saved).not.toContain('my.own.words')
})

test('a secret in the source that is part of a storage key is masked, and replays', async () => {
  const code = `() => { const openid = 'o6a1b2c3d4e5f6g7h8'
    wx.setStorageSync('address_' + openid, 'home'); wx.setStorageSync('user', { openid }); return ${createResultSource(1)} }`
  const chat = await startConversation(createProjectFiles({ apis: { run: { code } } }))
  await chat.callInterface('run')
  const recording = createRecording(chat)
  expect(JSON.stringify(recording)).not.toContain('o6a1b2')
  expect(await replayRecording(chat.project, recording)).toEqual({ turns: 0, calls: 1 })
})
