import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { getFileEntryKey, QUOTA_EXCEEDED, USER_FILE_LIMITS } from '../../../protocol/wx/local-files.ts'
import { DeviceStorage } from '../../../sandbox/host/storage.ts'
import { Conversation } from '../../../server/conversation/conversation.ts'
import {
  callForJson,
  expectToReplay,
  listItemDiagnostics,
  startDeviceConversation,
} from '../../support/device.ts'
import { writeProject } from '../../support/project.ts'

const FS = `const fs = wx.getFileSystemManager()
  const failure = (work) => { try { work() } catch (error) { return error.errno } }\n`
const startWithFileSystem = (bodies, files) =>
  startDeviceConversation(
    Object.fromEntries(Object.entries(bodies).map(([name, body]) => [name, FS + body])),
    {},
    files,
  )

test('each encoding gives the bytes and the text that Node gives', async () => {
  const text = 'aé拿铁😀\n'
  const encodings = ['utf8', 'utf-8', 'ascii', 'latin1', 'binary', 'ucs2', 'utf-16le', 'base64', 'hex']
  const bytes = Buffer.from(text.repeat(2).concat('b'))
  const cases = encodings.map((encoding) => [encoding, bytes.toString(encoding)])
  const run = `return ${JSON.stringify(cases)}.map(([encoding, text]) => {
    fs.writeFileSync(USR + '/a', new Uint8Array([${[...bytes]}]).buffer)
    const read = fs.readFileSync(USR + '/a', encoding)
    fs.writeFileSync(USR + '/a', text, encoding)
    return [read, [...new Uint8Array(fs.readFileSync(USR + '/a'))]]
  })`
  expect(await callForJson(await startWithFileSystem({ run }))).toEqual(
    cases.map(([encoding, written]) => [written, [...Buffer.from(written, encoding)]]),
  )
})

test('files and directories are created, moved, listed and removed, separately from storage', async () => {
  const run = `
    fs.mkdirSync(USR + '/订单/old', true)
    fs.writeFileSync(USR + '/订单/a.txt', 'x'.repeat(40000))
    fs.appendFileSync(USR + '/订单//a.txt', '尾')
    fs.copyFileSync(USR + '/订单/a.txt', USR + '/订单/old/b.txt')
    fs.writeFileSync(USR + '/订单/old/b.txt', 'short')
    fs.renameSync(USR + '/订单', USR + '/orders')
    wx.clearStorageSync()
    const seen = [fs.readdirSync(USR), fs.statSync(USR + '/orders', true).map(({ path, stats }) => [path, stats.size]),
      await outcome(fs.readFile, { filePath: USR + '/orders/a.txt', encoding: 'utf8', position: 39999 }),
      await outcome(fs.rmdir, { dirPath: USR + '/orders' }), wx.getStorageInfoSync()]
    fs.unlinkSync(USR + '/orders/a.txt')
    fs.rmdirSync(USR + '/orders', true)
    return seen`
  const chat = await startWithFileSystem({ run })
  expect(await callForJson(chat)).toEqual([
    ['orders'],
    [
      ['/', 0],
      ['/a.txt', 40003],
      ['/old', 0],
      ['/old/b.txt', 5],
    ],
    { errMsg: 'readFile:ok', data: 'x尾' },
    { errMsg: 'rmdir:fail directory not empty, wxfile://usr/orders', errno: 1300066 },
    { keys: [], currentSize: 0, limitSize: 10240 },
  ])
  expect(chat.storage).toEqual({})
  expect(listItemDiagnostics(chat)).toMatchObject([{ code: 'api-unlisted' }])
})

test('project files are read-only, and private or external files are not visible', async () => {
  const run = `return [
    fs.readFileSync('data/菜单.json', 'utf8'), fs.readdirSync('/data/'),
    [() => fs.writeFileSync('/data/a', ''), () => fs.unlinkSync('app.json'), () => fs.mkdirSync(USR + '/../a'),
      () => fs.readFileSync('../a')].map(failure),
    ['.env', 'mpsim.config.json', 'linked/secret'].map((path) => failure(() => fs.readFileSync(path))),
  ]`
  const chat = await startWithFileSystem(
    { run },
    { 'data/菜单.json': '茶\r\n', 'data/.key': '1', '.env': '1', 'mpsim.config.json': {} },
  )
  symlinkSync(writeProject({ secret: '1' }), join(chat.project.root, 'linked'), 'junction')
  expect(await callForJson(chat)).toEqual([
    '茶\r\n',
    ['菜单.json'],
    Array(4).fill(1300013),
    Array(3).fill(1300002),
  ])
})

test('files replay, and are there in a fork and in a new chat on the same device', async () => {
  const chat = await startWithFileSystem({
    save: `fs.writeFileSync(USR + '/log', 'a'); fs.saveFileSync('app.json')
      fs.writeFileSync(USR + '/token', 'abcdefgh12345678'); return fs.readFileSync(USR + '/token', 'utf8')`,
    add: `fs.appendFileSync(USR + '/log', 'b')
      return [fs.readFileSync(USR + '/log', 'utf8'), (await outcome(fs.getSavedFileList)).fileList.length]`,
  })
  await callForJson(chat, 'save')
  expect(await callForJson(chat, 'add')).toEqual(['ab', 1])
  await expectToReplay(chat)
  const options = { project: chat.project, network: 'off' }
  for (const next of [
    Conversation.from(chat.snapshot, options),
    Conversation.start({ ...options, storage: chat.storage }),
  ]) {
    onTestFinished(() => next.close())
    expect(await callForJson(next, 'add')).toEqual(['abb', 1])
  }
})

test('appending to a large file logs only the appended part, and a write over the limit keeps the old content', async () => {
  const chat = await startWithFileSystem({
    save: `fs.writeFileSync(USR + '/log', 'x'.repeat(2 ** 21))`,
    add: `fs.appendFileSync(USR + '/log', 'y')
      return [failure(() => fs.writeFileSync(USR + '/log', new ArrayBuffer(26 * 2 ** 20))), fs.statSync(USR + '/log').size]`,
  })
  await callForJson(chat, 'save')
  expect(await callForJson(chat, 'add')).toEqual([1300202, 2 ** 21 + 1])
  expect(JSON.stringify(chat.events.findLast(({ type }) => type === 'storage')).length).toBeLessThan(500)
})

test('files have a quota of their own', () => {
  const storage = new DeviceStorage({})
  const chunk = '1'.repeat(1_000_000)
  const maxChunkCount = Math.floor(USER_FILE_LIMITS.totalBytes / chunk.length)
  const errors = Array.from({ length: maxChunkCount + 1 }, (_, n) =>
    storage.write(getFileEntryKey(`${n}`), chunk),
  )
  expect(errors.indexOf(QUOTA_EXCEEDED)).toBe(maxChunkCount)
  expect(storage.write('key', chunk)).toBeUndefined()
})

test('reading a file that the upload leaves out fails, with a diagnostic that names it', async () => {
  const run = `return ['menu.csv', 'missing.csv', 'menu.json'].map((path) => Boolean(failure(() => fs.readFileSync(path))))`
  const conversation = await startWithFileSystem({ run }, { 'menu.csv': 'a,b', 'menu.json': '[]' })
  expect(await callForJson(conversation)).toEqual([true, true, false])
  const messages = conversation.events.flatMap(({ diagnostic }) =>
    diagnostic?.code === 'file-not-packaged' ? [diagnostic.message] : [],
  )
  expect(messages).toEqual([expect.stringContaining('/menu.csv is not in the uploaded package')])
})
