import { readdirSync, readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { basename, dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { listenOnLoopback } from '../support/loopback.ts'
import { writeProject } from '../support/project.ts'
import { createBasicShopFiles } from '../support/shop.ts'
import { runCli, runCliJson } from './run.ts'

const writeShop = (files) => writeProject(createBasicShopFiles(files))

test('call reports the result and the card of a project given by a relative path', async () => {
  const root = writeShop()
  expect(await runCliJson(['call', basename(root), 'shop/showMenu'], { cwd: dirname(root) })).toMatchObject({
    status: 0,
    result: {
      isError: false,
      content: [{ type: 'text', text: 'One drink' }],
      structuredContent: { drink: '拿铁' },
      _meta: { price: 28 },
    },
    card: { text: '拿铁' },
    diagnostics: expect.any(Array),
  })
})

test('call prints a boxed card, with no colour in a pipe, and stores nothing', async () => {
  const { stdout, dataDir } = await runCli(['call', writeShop(), 'showMenu'])
  expect(stdout).toMatch(/^✓ showMenu \{\}.*One drink.*╭─ Demo · card-1\n│ 拿铁\n╰─\n$/s)
  expect(stdout).not.toContain('\x1b')
  expect(readdirSync(dataDir)).toEqual([])
})

test.each([['decline'], ['crash'], ['hang', '--timeout', '100']])('call %s exits with 1', async (...args) => {
  expect(await runCliJson(['call', writeShop(), ...args])).toMatchObject({
    status: 1,
    result: { isError: true },
  })
})

test("the project's other errors do not change the exit status", async () => {
  const files = createBasicShopFiles()
  files['app.json'].agent.skills.push({ name: 'gone', description: 'Has no folder', path: 'skills/gone' })
  const { status, diagnostics } = await runCliJson(['call', writeProject(files), 'addOne'])
  expect([status, diagnostics.some(({ severity }) => severity === 'error')]).toEqual([0, true])
})

test.each([
  [['showMeun'], /showMenu/],
  [['addOne', '--args', '{n:1}'], /--args is not JSON/],
  [['addOne', '--args', '[]'], /--args is not an object/],
  [['addOne', '--timeout', '1s'], /Expected an integer/],
  [['addOne', '--profile', 'next'], /latest/],
  [['addOne', '--base-url', 'http://127.0.0.1:9'], /requires --model/],
  [['addOne', '--config', 'absent.json'], /absent\.json/],
  [[], /missing required argument 'api'/],
])('call %j exits with 2 and an error in JSON', async (args, message) => {
  const { status, error } = await runCliJson(['call', writeShop(), ...args])
  expect([status, error.message]).toEqual([2, expect.stringMatching(message)])
})

test('a directory that is not a Mini Program is reported on standard error', async () => {
  const { status, stdout, stderr } = await runCli(['call', writeProject({}), 'addOne'])
  expect([status, stdout, stderr]).toEqual([2, '', expect.stringContaining('app.json')])
})

test('large output is not truncated', async () => {
  const args = JSON.stringify({ text: 'a', times: 200_000 })
  const { result } = await runCliJson(['call', writeShop(), 'repeat', '--args', args])
  expect(result.content[0].text).toHaveLength(200_000)
})

test("a project's escape sequences are printed escaped", async () => {
  const text = '\x1b[2J\x9b\rhi'
  const args = ['call', writeShop(), 'repeat', '--args', JSON.stringify({ text })]
  expect((await runCli(args)).stdout).toContain('\n\\u001b[2J\\u009b\\u000dhi\n')
  const { stdout } = await runCli([...args, '--json'])
  expect(stdout).not.toContain('\x9b')
  expect(JSON.parse(stdout).result.content[0].text).toBe(text)
})

test("a config's network: off applies unless --network overrides it", async () => {
  const server = createServer((_request, response) => response.end('pong'))
  const { url: origin } = await listenOnLoopback(server)
  const url = `${origin}/`
  const status = async (root, ...options) =>
    (await runCli(['call', root, 'fetchText', '--args', JSON.stringify({ url }), ...options])).status
  const offlineRoot = writeShop({ 'mpsim.config.json': { network: 'off' } })
  expect([
    await status(writeShop(), '--allow', '127.0.0.1'),
    await status(offlineRoot),
    await status(offlineRoot, '--network', 'live'),
  ]).toEqual([0, 1, 0])
})

test('--screenshot saves the painted card', async () => {
  const file = join(writeProject({}), 'new folder', '卡片.png')
  const { status, screenshot } = await runCliJson(['call', writeShop(), 'showMenu', '--screenshot', file])
  expect([status, screenshot]).toEqual([0, file])
  const png = readFileSync(file)
  expect(png.toString('latin1', 1, 4)).toBe('PNG')
  expect(png.readUInt32BE(16) / 3).toBeCloseTo(343, -1)
  expect(png.readUInt32BE(20) / 3).toBeGreaterThan(130)
})
