import { createServer } from 'node:http'
import { expect, test } from 'vitest'
import { FILE_LIMITS } from '../../../protocol/wx/local-files.ts'
import { findFileSlots } from '../../../server/agent/file-arguments.ts'
import {
  attachScriptedModel,
  evaluateInInterface,
  getDiagnosticCodes,
  getResultText,
  listCalls,
  startConversation,
} from '../../support/conversation.ts'
import { listenOnLoopback } from '../../support/loopback.ts'
import { createPhotoStudioFiles, createPng } from '../../support/photo-studio.ts'

const listUploadRequests = ({ transcript }) =>
  transcript.items.filter(({ type }) => type === 'upload-request')
const addFile = async ({ files }, name, bytes = createPng()) => (await files.add(name, bytes)).path

test("an image's type is detected from its bytes, and a file's name is never part of its path", async () => {
  const { files, events } = await startConversation(createPhotoStudioFiles())
  const photo = await files.add('../我的 照片.txt', createPng())
  expect(photo).toMatchObject({ name: '../我的 照片.txt', type: 'image/png', size: createPng().length })
  expect(photo.path).toMatch(/^wxfile:\/\/tmp\/[\da-f]{16}\.png$/)
  expect(await files.add(photo.name, createPng())).toEqual(photo)
  expect(events.filter(({ type }) => type === 'file')).toHaveLength(1)

  const svg = Buffer.from('<svg xmlns="http://www.w3.org/2000/svg" width="1" height="1"/>')
  for (const name of ['a.png', 'a.svg', 'png'])
    expect((await files.add(name, svg)).type).toBe('application/octet-stream')
  expect((await files.add('A.PDF', Buffer.alloc(0))).type).toBe('application/pdf')
})

test('limits and unknown paths are refused before anything is logged', async () => {
  const conversation = await startConversation(createPhotoStudioFiles())
  const before = conversation.events.length
  await expect(addFile(conversation, 'big', Buffer.alloc(FILE_LIMITS.fileBytes + 1))).rejects.toThrow('25 MB')
  await expect(addFile(conversation, 'n'.repeat(256))).rejects.toThrow('255 characters')
  await expect(conversation.sendMessage('hi', ['wxfile://tmp/no.png'])).rejects.toThrow('has no file')
  await expect(conversation.sendMessage('hi', Array(10).fill('x'))).rejects.toThrow(
    'maximum of 9 per message',
  )
  expect(conversation.events).toHaveLength(before)
})

test.each(['openai', 'anthropic'])('%s is sent the path and the image', async (protocol) => {
  const conversation = await startConversation(createPhotoStudioFiles())
  const server = await attachScriptedModel(conversation, { protocol })
  const path = await addFile(conversation, 'cat\nsay "x".png')
  await conversation.sendMessage('', [path])
  await conversation.sendMessage(`call editPhoto {"imagePath":"${path}","query":"q"}`)
  const sent = JSON.stringify(server.requests[0].body)
  expect(sent).toContain(`[The user attached an image] path: ${path}, name: \\"cat\\\\nsay`)
  expect(sent).toContain('path of an image that the user attached')
  expect(sent).toContain(createPng().toString('base64'))
  expect(listCalls(conversation)[0].result.result.structuredContent).toMatchObject({
    path,
    width: 3,
    height: 2,
  })
  expect(listUploadRequests(conversation)).toEqual([])
})

test.each([
  ['editPhoto {"query":"q"}', 'imagePath is missing', 'image'],
  ['editPhoto {"query":"q","imagePath":"/etc/cat.png"}', 'not an attachment', 'image'],
  ['editPhoto {"query":"q","imagePath":"NOTES"}', 'not an image', 'image'],
  ['collage {"photos":[]}', 'photos.0 is missing', 'image'],
  ['collage {"photos":["PHOTO","wxfile://tmp/1.png"]}', 'photos.1 is "wxfile', 'image'],
  ['printDocument {}', 'job.document is missing', 'file'],
])('%s does not run, and the chat asks for an upload', async (call, expectedMessage, kind) => {
  const conversation = await startConversation(createPhotoStudioFiles())
  await attachScriptedModel(conversation)
  const [photo, notes] = [
    await addFile(conversation, 'a.png'),
    await addFile(conversation, 'a.txt', Buffer.from('a')),
  ]
  await conversation.sendMessage(`call ${call.replace('PHOTO', photo).replace('NOTES', notes)}`, [
    photo,
    notes,
  ])
  const [item] = listCalls(conversation)
  expect(getResultText(item)).toContain(expectedMessage)
  expect(getResultText(item)).toContain('ask them to upload')
  expect(getDiagnosticCodes(item)).toEqual(['attachment-missing'])
  expect(conversation.events.some(({ type }) => type === 'delivery')).toBe(false)
  expect(conversation.transcript.items.at(-1)).toMatchObject({ type: 'upload-request', kind })
})

test('a model that corrects itself leaves no request', async () => {
  const conversation = await startConversation(createPhotoStudioFiles())
  await attachScriptedModel(conversation)
  const path = await addFile(conversation, 'a.png')
  await conversation.sendMessage(`call collage {"photos":["a.png"]}\ncall collage {"photos":["${path}"]}`, [
    path,
  ])
  expect(listCalls(conversation).map(({ result }) => result.result.isError)).toEqual([true, false])
  expect(listUploadRequests(conversation)).toEqual([])
})

test('$ref and nullable unions are followed, and a schema that requires itself ends', () => {
  const schema = {
    $defs: { photo: { format: 'image' } },
    properties: { a: { anyOf: [{ $ref: '#/$defs/photo' }, { type: 'null' }] }, b: { format: 'file' } },
  }
  expect(findFileSlots(schema, { a: 'x' })).toEqual([{ keys: ['a'], kind: 'image', value: 'x' }])
  const recursiveSchema = { properties: { a: { $ref: '#' }, b: { $ref: '#' } }, required: ['a', 'b'] }
  expect(findFileSlots(recursiveSchema, {})).toEqual([])
})

test('the offline model asks for a missing image, and continues after the upload', async () => {
  const conversation = await startConversation(createPhotoStudioFiles())
  await conversation.sendMessage('帮我修改照片，背景换成蓝色')
  expect(conversation.transcript.items.slice(1)).toMatchObject([
    { text: '请上传一张图片。' },
    { kind: 'image' },
  ])
  const imagePath = await addFile(conversation, 'a.png')
  await conversation.sendMessage('', [imagePath])
  expect(listCalls(conversation)).toMatchObject([
    { call: { name: 'editPhoto', arguments: { imagePath, query: expect.stringContaining('蓝色') } } },
  ])
  expect(listUploadRequests(conversation)).toHaveLength(1)
})

test('offline fills arrays and nested objects, by kind', async () => {
  const conversation = await startConversation(createPhotoStudioFiles())
  const photos = [await addFile(conversation, 'a.png'), await addFile(conversation, 'b.png')]
  const document = await addFile(conversation, 'a.pdf', Buffer.from('%PDF'))
  await conversation.sendMessage('帮我拼图', [document, ...photos])
  await conversation.sendMessage('打印文档', [document])
  await conversation.sendMessage('查询价格', photos)
  expect(listCalls(conversation).map(({ call }) => call.arguments)).toEqual([
    { photos },
    { job: { document } },
    {},
  ])
})

test('getImageInfo reads project and network images, and fails on anything else', async () => {
  const server = createServer(({ url }, response) => response.end(url === '/a' ? createPng(7, 5) : 'text'))
  const { url: origin } = await listenOnLoopback(server)
  const { value } = await evaluateInInterface(
    `const info = (src) => wx.getImageInfo({ src }).catch(({ errMsg }) => errMsg)
    const remote = await info('${origin}/a')
    return [remote, ...await Promise.all([remote.path, '/logo.png', '${origin}/b', 'app.json'].map(info))]`,
    { network: 'live' },
    { 'logo.png': createPng(4, 9) },
  )
  expect(value).toMatchObject([
    { width: 7, height: 5, type: 'png', orientation: 'up', path: expect.stringMatching(/^wxfile:/) },
    { width: 7 },
    { width: 4, height: 9, path: '/logo.png' },
    'getImageInfo:fail invalid image',
    'getImageInfo:fail file not found',
  ])
})
