import { once } from 'node:events'
import { request as post } from 'node:http'
import { expect, test } from 'vitest'
import { getAssetUrl } from '../../../protocol/wire.ts'
import { FILE_LIMITS, getUploadUrl } from '../../../protocol/wx/local-files.ts'
import { openTab, signIn } from '../../http/client.ts'
import { createPhotoStudioFiles, createPng } from '../../support/photo-studio.ts'
import { writeProject } from '../../support/project.ts'
import { serveProject } from '../../support/server.ts'

async function startUploadServer() {
  const server = await serveProject(writeProject(createPhotoStudioFiles()))
  const cookie = await signIn(server.url)
  const id = (await openTab(server.url)).hello.conversation
  const request = (path, { headers, ...init } = {}) =>
    fetch(new URL(path, server.url), { ...init, headers: { cookie, connection: 'close', ...headers } })
  const upload = (name, body, headers = {}, conversation = id) =>
    request(getUploadUrl(conversation, name), {
      method: 'POST',
      body,
      headers: { 'content-type': 'application/octet-stream', ...headers },
    })
  return { server, id, request, upload }
}

test('an uploaded image is served, also after a restart, and no other file is', async () => {
  const { server, id, request, upload } = await startUploadServer()
  const photo = await (await upload('猫 & 狗+.png', createPng())).json()
  expect(photo.name).toBe('猫 & 狗+.png')
  for (const name of ['a.html', 'a.svg', 'a.png', 'a.woff']) {
    const { path } = await (await upload(name, '<svg width="1" height="1"><script/></svg>')).json()
    expect((await request(getAssetUrl(id, path))).status).toBe(404)
  }
  await server.restart()
  await openTab(server.url, { conversation: id })
  const response = await request(getAssetUrl(id, photo.path))
  expect(response.headers.get('content-type')).toBe('image/png')
  expect(Buffer.from(await response.arrayBuffer())).toEqual(createPng())
})

test('an upload needs the cookie, the origin, an open conversation and a size within the limit', async () => {
  const { server, id, upload } = await startUploadServer()
  expect((await upload('a', createPng(), { cookie: '' })).status).toBe(401)
  expect((await upload('a', createPng(), { origin: 'http://other.test' })).status).toBe(403)
  expect((await upload('a', createPng(), {}, 'unknown')).status).toBe(404)
  expect((await upload('', createPng())).status).toBe(400)
  expect((await upload('a', 'x', { 'content-type': 'text/plain' })).status).toBe(415)
  expect(
    server
      .sessions()
      .find(id)
      .conversation.events.some(({ type }) => type === 'file'),
  ).toBe(false)
  const headers = {
    cookie: await signIn(server.url),
    'content-type': 'application/octet-stream',
    'content-length': FILE_LIMITS.fileBytes + 1,
  }
  const large = post(new URL(getUploadUrl(id, 'large'), server.url), {
    method: 'POST',
    headers,
    agent: false,
  })
  large.flushHeaders()
  expect((await once(large, 'response'))[0].statusCode).toBe(413)
  large.destroy()
  expect((await upload('empty', '')).status).toBe(200)
  expect((await upload('full', Buffer.alloc(FILE_LIMITS.fileBytes))).status).toBe(200)
})
