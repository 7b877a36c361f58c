import { createCipheriv, createHash, createHmac } from 'node:crypto'
import { expect, test } from 'vitest'
import { getDiagnosticCodes, startConversation } from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'
import {
  createCloudFiles,
  createCloudFunctionSource,
  createSeedConfig,
  runInCloudFunction,
  runWithCloudClient,
} from './fixture.ts'

const PIXEL =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='

test('a function receives its event and context, requires its files, calls another, and logs to the call', async () => {
  const functions = {
    outer: createCloudFunctionSource(
      `console.log('got', event.n); const { result } = await cloud.callFunction({ name: 'inner', data: { n: twice(event.n) } })
      return { result, context: cloud.getWXContext(), userInfo: event.userInfo, wx: typeof wx, env: process.env }`,
      `const twice = require('./lib/twice')`,
    ),
    inner: createCloudFunctionSource(
      'await new Promise((resolve) => setTimeout(resolve, 5)); return event.n + 1',
    ),
  }
  const conversation = await startConversation(
    createCloudFiles(functions, { 'functions/outer/lib/twice.js': 'module.exports = (n) => 2 * n' }),
  )
  const item = await runWithCloudClient(
    conversation,
    `return wx.cloud.callFunction({ name: 'outer', data: { n: 4 } })`,
  )
  const { context, userInfo } = item.value.result
  expect(item.value).toMatchObject({
    errMsg: 'cloud.callFunction:ok',
    result: { result: 9, wx: 'undefined', env: {} },
  })
  expect(context).toMatchObject({ OPENID: userInfo.openId, APPID: 'wx0123456789abcdef', SOURCE: 'wx_client' })
  expect(item.console).toMatchObject([{ text: 'got 4', file: '../functions/outer/index.js', line: 3 }])
})

test('a function inside a skill is found', async () => {
  const code = `async () => ({ content: [{ type: 'text', text: (await wx.cloud.callFunction({ name: 'near' })).result }] })`
  const files = { 'skills/demo/cloudfunctions/near/index.js': createCloudFunctionSource(`return 'here'`) }
  const { result } = await (
    await startConversation(createProjectFiles({ apis: { run: { code } }, files }))
  ).callInterface('run')
  expect(result.result.content[0].text).toBe('here')
})

test('a missing function reports the searched paths, and one that throws reports its location', async () => {
  const conversation = await startConversation(
    createCloudFiles({ f: createCloudFunctionSource(`throw new Error('no stock')`) }),
  )
  const missing = await runWithCloudClient(conversation, `return call('gone')`)
  expect(missing.value.errCode).toBe(-501000)
  expect(missing.diagnostics[0].message).toMatch(
    /gone\/index\.js in \.\.\/functions\/.*"api":"cloud.callFunction"/,
  )
  const threw = await runWithCloudClient(conversation, `return call('f')`)
  expect(threw.value).toEqual({ errCode: -504002, failed: expect.stringContaining('no stock') })
  expect(threw.diagnostics).toMatchObject([
    { code: 'cloud-function-failed', file: '../functions/f/index.js', line: 3 },
    { code: 'hidden-request-failure' },
  ])
})

test('a mock replaces a function, and the device’s user is the caller', async () => {
  const mocks = [{ api: 'cloud.callFunction', args: { name: 'gone' }, result: { result: 'mocked' } }]
  const conversation = await startConversation(
    createCloudFiles({ me: createCloudFunctionSource('return cloud.getWXContext().OPENID') }),
    { mocks },
  )
  conversation.input.setDevice({ user: { openid: 'oOther' } })
  expect(
    (await runWithCloudClient(conversation, `return [await call('gone'), await call('me')]`)).value,
  ).toEqual(['mocked', 'oOther'])
})

test('a failure result is reported with its message and the names of the event fields', async () => {
  const f = createCloudFunctionSource(
    `return event.openid ? { code: 0 } : { code: -1, message: 'no openid' }`,
  )
  const conversation = await startConversation(createCloudFiles({ f }))
  expect(
    getDiagnosticCodes(await runWithCloudClient(conversation, `return call('f', { openid: 'o' })`)),
  ).toEqual([])
  const { diagnostics } = await runWithCloudClient(conversation, `return call('f', { title: 'x' })`)
  expect(diagnostics).toMatchObject([
    { code: 'cloud-function-declined', message: expect.stringMatching(/no openid.*title/) },
  ])
})

test('require cannot load files outside the functions directory', async () => {
  const { value } = await runInCloudFunction(`return require('../../private.json')`, {
    'private.json': { key: 1 },
  })
  expect(value.failed).toContain('is not defined')
})

test('an unsupported module fails on use, and the diagnostic names it and a mock', async () => {
  const f = createCloudFunctionSource(
    `return event.uses ? get('/') : 'fine'`,
    `const { get } = require('axios'); require('node:fs');`,
  )
  const conversation = await startConversation(createCloudFiles({ f }))
  expect(await runWithCloudClient(conversation, `return call('f')`)).toMatchObject({
    value: 'fine',
    diagnostics: [],
  })
  const used = await runWithCloudClient(conversation, `return call('f', { uses: true })`)
  expect(getDiagnosticCodes(used)).toEqual([
    'cloud-module-missing',
    'cloud-function-failed',
    'hidden-request-failure',
  ])
  expect(used.diagnostics[0].message).toMatch(/axios\.get.*"args":\{"name":"f"\}/)
})

test('a non-terminating query fails only its own call, and loses no data', async () => {
  const files = createCloudFiles({}, createSeedConfig({ texts: [{ text: `${'a'.repeat(60)}!` }] }))
  const conversation = await startConversation(files, { timeoutMs: 2500 })
  await runWithCloudClient(conversation, `await db.collection('texts').add({ data: {} })`)
  await conversation.callInterface('run', {
    code: `await db.collection('texts').where({ text: /^(a+)+\\1$/ }).get()`,
  })
  await conversation.waitUntilIdle()
  expect((await runWithCloudClient(conversation, `return db.collection('texts').count()`)).value.total).toBe(
    2,
  )
})

test('crypto, Buffer and URL results match Node’s', async () => {
  const { value } =
    await runInCloudFunction(`const crypto = require('crypto'), key = Buffer.alloc(32, 7), iv = Buffer.alloc(16, 1)
    const aes = ['aes-256-cbc', 'aes-256-gcm'].map((name) => {
      const cipher = crypto.createCipheriv(name, key, iv), decipher = crypto.createDecipheriv(name, key, iv)
      const hidden = cipher.update('你好', 'utf8', 'hex') + cipher.final('hex')
      if (name.endsWith('gcm')) decipher.setAuthTag(cipher.getAuthTag())
      return [hidden, decipher.update(hidden, 'hex', 'utf8') + decipher.final('utf8')]
    })
    return [crypto.createHash('md5').update('你').update('好').digest('hex'), crypto.createHmac('sha256', 'k').update('m').digest('base64url'),
      aes, crypto.randomUUID(), new URL('../a?q=茶', 'https://shop.test/b/c').href, require('querystring').stringify({ a: [1, 2], b: 'x y' })]`)
  const aes = ['aes-256-cbc', 'aes-256-gcm'].map((name) => {
    const cipher = createCipheriv(name, Buffer.alloc(32, 7), Buffer.alloc(16, 1))
    return [cipher.update('你好', 'utf8', 'hex') + cipher.final('hex'), '你好']
  })
  expect(value).toEqual([
    createHash('md5').update('你好').digest('hex'),
    createHmac('sha256', 'k').update('m').digest('base64url'),
    aes,
    expect.stringMatching(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/),
    'https://shop.test/a?q=%E8%8C%B6',
    'a=1&a=2&b=x%20y',
  ])
})

test('https obeys mocks and the network setting', async () => {
  const item = await runInCloudFunction(
    `const ask = (path) => new Promise((resolve) => {
      const request = require('https').request({ hostname: 'shop.test', path, method: 'POST' }, (response) => {
        let body = ''
        response.on('data', (chunk) => (body += chunk)).on('end', () => resolve([response.statusCode, body]))
      })
      request.on('error', (error) => resolve(error.message)).end('{}')
    })
    return [await ask('/menu'), await ask('/other')]`,
    {},
    { mocks: [{ url: 'https://shop.test/menu', method: 'POST', body: '拿铁', status: 201 }] },
  )
  expect(item.value).toEqual([[201, '拿铁'], 'network is off'])
  expect(getDiagnosticCodes(item)).toEqual(['request-refused'])
})

test('a file that a function uploads can be shown, downloaded and deleted', async () => {
  const f =
    createCloudFunctionSource(`const { fileID } = await cloud.uploadFile({ cloudPath: '头像/a.png', fileContent: Buffer.from('${PIXEL}', 'base64') })
    return [fileID, (await cloud.downloadFile({ fileID })).fileContent.toString('base64')]`)
  const conversation = await startConversation(createCloudFiles({ f }))
  const { value } = await runWithCloudClient(
    conversation,
    `const [fileID, bytes] = await call('f'), { tempFilePath } = await wx.cloud.downloadFile({ fileID })
    const copy = await wx.cloud.uploadFile({ cloudPath: 'b.png', filePath: tempFilePath })
    return { fileID, bytes, copy: copy.fileID, url: (await wx.cloud.getTempFileURL({ fileList: [fileID] })).fileList[0].tempFileURL }`,
  )
  expect(value.bytes).toBe(PIXEL)
  for (const src of [value.fileID, value.copy, value.url])
    expect((await conversation.assets.loadAsset(src)).type).toBe('image/png')
  await runWithCloudClient(conversation, `await wx.cloud.deleteFile({ fileList: ['${value.fileID}'] })`)
  expect(await conversation.assets.loadAsset(value.fileID)).toBeUndefined()
})

test('extend.AI uses the selected model, and the offline model identifies itself', async () => {
  const conversation = await startConversation(createCloudFiles())
  const code = `const model = wx.cloud.extend.AI.createModel('hunyuan'), data = { model: 'x', messages: [{ role: 'system', content: 'Be brief' }, { role: 'user', content: 'Hi' }] }
    const { textStream, eventStream } = await model.streamText({ data })
    let text = '', last
    for await (const piece of textStream) text += piece
    for await (const event of eventStream) last = event.data
    return [(await model.generateText(data)).choices[0].message.content, text, last]`
  expect((await runWithCloudClient(conversation, code)).value[0]).toContain('no LLM')
  const requests = []
  const text = 'A reply that is longer than one piece 🍵'
  conversation.model = {
    id: 'test/model',
    respond: async (request) => requests.push(request) && { text, calls: [] },
  }
  expect((await runWithCloudClient(conversation, code)).value).toEqual([text, text, '[DONE]'])
  expect(requests[0]).toMatchObject({
    system: 'Be brief',
    tools: [],
    messages: [{ role: 'user', text: 'Hi' }],
  })
})
