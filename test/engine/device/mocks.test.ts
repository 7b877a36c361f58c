import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { MockRegistry, matchesMockUrl } from '../../../server/device/mocks.ts'
import { evaluateInInterface, getDiagnosticCodes, startConversation } from '../../support/conversation.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const sendRequest = (url, mocks, files = {}) =>
  evaluateInInterface(
    `return new Promise((complete) => wx.request({ url: '${url}', data: { page: 2 }, complete }))`,
    {},
    { 'mpsim.config.json': { mocks }, ...files },
  )

test.each([
  ['https://a.test/x', 'https://a.test/x?page=2#top', true],
  ['https://a.test/x', 'https://a.test/xy', false],
  ['https://a.test', 'https://a.test/', true],
  ['https://a.test/x?page=1', 'https://a.test/x?page=2', false],
  ['https://*.test/*.png', 'https://a.test/b/c.png?w=1', true],
  ['https://a.test/菜单', 'https://a.test/菜单', true],
  ['https://a.test/ab*ba', 'https://a.test/aba', false],
])('%s against %s: %s', (pattern, url, expected) => {
  expect(matchesMockUrl({ url: pattern }, url)).toBe(expected)
})

test('a * wildcard matches like the regular expression .*', async () => {
  const createWordArbitrary = (letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 })
  const property = fc.property(createWordArbitrary('ab*'), createWordArbitrary('ab'), (pattern, path) => {
    const expected = new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(path)
    return matchesMockUrl({ url: `https://a.test/${pattern}` }, `https://a.test/${path}`) === expected
  })
  await fc.assert(property, { seed: 1, numRuns: 500 })
})

test('wx.request gets the first mock that matches, with the network off', async () => {
  const { value } = await sendRequest('https://a.test/menu', [
    { url: 'https://a.test/menu', body: { tea: '茶' }, status: 201, headers: { 'X-Left': '3' } },
    { url: '*', body: 'other' },
  ])
  expect(value).toMatchObject({ statusCode: 201, data: { tea: '茶' }, header: { 'x-left': '3' } })
})

test('an image gets its mock', async () => {
  const mocks = [{ url: 'https://a.test/*', file: '假 图/a.svg' }]
  const files = { 'mpsim.config.json': { mocks }, '假 图/a.svg': '<svg/>' }
  const asset = await (await startConversation(createProjectFiles({ files }))).assets.loadAsset(
    'https://a.test/1.png',
  )
  expect([asset.type, String(asset.bytes)]).toEqual(['image/svg+xml', '<svg/>'])
})

test('a missing file fails the request, and is named', async () => {
  const call = await sendRequest('https://a.test/', [{ url: '*', file: 'gone.json' }])
  expect(call.value.errMsg).toBe('request:fail mock file is unreadable')
  expect(getDiagnosticCodes(call)).toContain('mock-unreadable')
})

test.each(['../outside.txt', '.env', 'link.txt', 'folder'])('%s is not read', async (file) => {
  const directory = writeProject({ 'outside.txt': 'secret', 'app/.env': 'secret', 'app/folder/a': '' })
  symlinkSync(join(directory, 'outside.txt'), join(directory, 'app/link.txt'))
  const mocks = new MockRegistry(() => [], join(directory, 'app'))
  await expect(mocks.respond({ file }, { url: 'https://a.test/' })).rejects.toThrow('mock file is unreadable')
})

test.each([{ url: '*' }, { url: '*', file: 'a', body: 'b' }, { url: 'a.test', body: '' }])(
  'the mock %j stops the load',
  (mock) =>
    expect(
      startConversation(createProjectFiles({ files: { 'mpsim.config.json': { mocks: [mock] } } })),
    ).rejects.toThrow(/mocks/),
)
