import { describe, expect, test } from 'vitest'
import { rebuildStepRequest } from '../../../server/features/inspector/request.ts'
import { selectImages } from '../../../server/models/images.ts'
import { attachScriptedModel, getLastTurnEnd, startConversation } from '../../support/conversation.ts'
import { createPhotoStudioFiles, createPng } from '../../support/photo-studio.ts'
import { PROTOCOL_PROVIDERS, startScriptedModel } from './scripted-model.ts'

const BASE64 = createPng().toString('base64')
const DATA_URL = `data:image/png;base64,${BASE64}`
const createFile = (path, fields) => ({
  path,
  name: 'a.png',
  type: 'image/png',
  size: 99,
  hash: '',
  ...fields,
})
const createMessage = (...attachments) => ({ role: 'user', text: 'say seen', attachments })
const listImageUse = ({ requests }) => requests.map(({ body }) => JSON.stringify(body).includes(BASE64))

const IMAGE_FIELDS = {
  openai: { type: 'image_url', image_url: { url: DATA_URL } },
  'openai-responses': { type: 'input_image', image_url: DATA_URL, detail: 'auto' },
  anthropic: { type: 'image', source: { type: 'base64', media_type: 'image/png', data: BASE64 } },
  ollama: [BASE64],
}

describe.each(PROTOCOL_PROVIDERS)('%s', (provider) => {
  test('gets an upload, or its path once it rejects it, and the inspector rebuilds each request', async () => {
    const conversation = await startConversation(createPhotoStudioFiles())
    const server = await attachScriptedModel(conversation, { protocol: provider })
    const { path } = await conversation.files.add('猫.png', createPng())
    const countDiagnostics = () =>
      conversation.events.filter((event) => event.diagnostic?.code === 'image-not-sent').length
    await conversation.sendMessage('say seen', [path])
    expect(JSON.stringify(server.requests[0].body)).toContain(JSON.stringify(IMAGE_FIELDS[provider]))
    expect(countDiagnostics()).toBe(0)

    server.faults.push({ status: 400, message: 'unknown variant `image_url`, expected `text`' })
    await conversation.sendMessage(`call editPhoto {"imagePath":"${path}","query":"q"}`, [path])
    expect(getLastTurnEnd(conversation).outcome).toBe('done')
    expect(listImageUse(server)).toEqual([true, true, false, false])
    expect(countDiagnostics()).toBe(1)

    const { events } = conversation
    const rebuilt = events
      .filter(({ type }) => type === 'model')
      .map(({ seq }) => JSON.stringify(rebuildStepRequest(events, seq).body))
    const accepted = server.requests.toSpliced(1, 1).map(({ body }) => JSON.stringify(body))
    expect(rebuilt).toEqual(accepted.map((body) => body.replace(BASE64, `(base64 of ${path})`)))
    expect(JSON.stringify(events)).not.toContain(BASE64)
  })
})

test.each([
  [
    { status: 500, message: 'image input is not supported - hint: you may need to provide the mmproj' },
    [true, false, false],
  ],
  [{ status: 404, message: 'No endpoints found that support image input' }, [true, false, false]],
  [{ status: 400, message: 'messages.content.type 参数非法' }, [true, false, false]],
  [{ events: [{ error: { code: 'image_parse_error', message: 'Unsupported' } }] }, [true, false, false]],
  [{ status: 413 }, [true, false, true]],
  [{ status: 503 }, [true, true, true]],
])('after %j, two steps send the image in these requests: %j', async (fault, expected) => {
  const { requestReply, server } = await startScriptedModel('openai', {
    faults: [fault],
    request: { readAttachment: () => createPng() },
  })
  const messages = [createMessage(createFile('a'))]
  expect([(await requestReply(messages)).text, (await requestReply(messages)).text]).toEqual(['seen', 'seen'])
  expect(listImageUse(server)).toEqual(expected)
})

test.each([
  { status: 401 },
  {
    status: 400,
    body: { error: { code: 'data_inspection_failed', message: 'Input image may be inappropriate.' } },
  },
])('%j fails the step, and is not retried without the image', async (fault) => {
  const { requestReply } = await startScriptedModel('qwen', {
    faults: [fault],
    request: { readAttachment: () => createPng() },
  })
  await expect(requestReply([createMessage(createFile('a'))])).rejects.toThrow(`HTTP ${fault.status}`)
})

test('only supported formats and sizes are selected, newest first', async () => {
  const contents = {
    wide: createPng(8001, 1),
    missing: undefined,
    large: Buffer.concat([createPng(), Buffer.alloc(5e6)]),
  }
  const readAttachment = ({ path }) =>
    path in contents ? contents[path] : path.startsWith('large') ? contents.large : createPng()
  async function selectPaths(protocol, files) {
    const messages = files.map((file) => createMessage(file))
    return [...(await selectImages({ messages, readAttachment }, protocol, new Set())).keys()]
  }
  const files = [
    ...['small', 'wide', 'missing'].map((path) => createFile(path)),
    ...['image/heic', 'application/pdf'].map((type) => createFile(type, { type })),
    ...['large1', 'large2', 'large3'].map((path) => createFile(path, { size: 5e6 })),
    createFile('huge', { size: 8e6 }),
  ]
  expect(await selectPaths('openai', files)).toEqual(['large3', 'large2', 'small'])
  expect(await selectPaths('anthropic', files)).toEqual(['small'])
  expect(
    await selectPaths(
      'openai',
      Array.from({ length: 25 }, (_, index) => createFile(`p${index}`)),
    ),
  ).toHaveLength(20)
})
