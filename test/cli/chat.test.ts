import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { ReplyFormatter } from '../../server/cli/chat/conversation-printer.ts'
import { startTestModelServer } from '../support/loopback.ts'
import { writeProject } from '../support/project.ts'
import { createBasicShopFiles } from '../support/shop.ts'
import { runCli, runCliJson, startCli } from './run.ts'

async function createChatArguments({ files, ...options } = {}) {
  const { baseUrl } = await startTestModelServer(options)
  return ['chat', writeProject(createBasicShopFiles(files)), '--model', 'openai/test', '--base-url', baseUrl]
}

test('messages and taps run in the order given, and can be recorded', async () => {
  const file = join(writeProject({}), 'chat.json')
  const steps = ['-m', 'call showMenu\nsay Here', '--tap', '拿铁', '-m', 'call addOne', '--record', file]
  const { status, turns } = await runCliJson([...(await createChatArguments()), ...steps])
  expect(status).toBe(0)
  expect(turns).toMatchObject([
    { outcome: 'done', text: 'Here', calls: [{ name: 'showMenu', by: 'model' }], cards: [{ text: '拿铁' }] },
    { tap: '拿铁', calls: [{ name: 'addOne', by: 'card' }] },
    { user: 'call addOne', calls: [{ result: { content: [{ text: 'n=2' }] } }] },
  ])
  expect(JSON.stringify(JSON.parse(readFileSync(file, 'utf8')))).toContain('来一杯')
})

test('the terminal shows the call, the reply with its page link, then the card', async () => {
  const message = 'call showMenu\nsay See [this](pages/index/index?id=1), not [that](pages/made/up).'
  const { stdout } = await runCli([...(await createChatArguments({ delay: 1 })), '-m', message])
  expect(stdout.replace(/\d+ ms/, '1 ms')).toBe(
    `> ${message}\n✓ showMenu {}  1 ms\nSee #小程序：Demo/拿铁, not that.\n╭─ Demo · card-1\n│ 拿铁\n╰─\n\n`,
  )
})

test('without -m, lines and taps come from standard input', async () => {
  const { turns } = await runCliJson(await createChatArguments(), {
    input: 'call showMenu\r\n\r\n/tap 拿铁\r\n/quit\r\nunread\r\n',
  })
  expect(turns).toMatchObject([{ user: 'call showMenu' }, { tap: '拿铁', outcome: 'done' }])
})

test('the model is offline without --model, regardless of saved settings', async () => {
  const dataDir = writeProject({ 'settings.json': { version: 1, model: 'ollama/qwen3' } })
  const { status, model } = await runCliJson([
    'chat',
    writeProject(createBasicShopFiles()),
    '-m',
    'hello',
    '--data-dir',
    dataDir,
  ])
  expect([status, model]).toEqual([0, 'offline'])
})

test.each([
  ['an isError result', 0, ['-m', 'call decline']],
  ["a model's invalid calls", 0, ['-m', 'call nothing\ncall repeat {}\ncall repeat {"text":"a"}']],
  ['a throw', 1, ['-m', 'call crash', '-m', 'say fine']],
  ['a timeout', 1, ['-m', 'call hang', '--timeout', '100']],
  ['text that no card shows', 2, ['--tap', 'absent']],
  ['an empty message', 2, ['-m', ' ']],
])('after %s chat exits with %i', async (_name, status, args) => {
  expect((await runCliJson([...(await createChatArguments()), ...args])).status).toBe(status)
})

test('the step limit exits with 1', async () => {
  const args = await createChatArguments({ files: { 'mpsim.config.json': { maxSteps: 2 } } })
  const { status, turns } = await runCliJson([...args, '-m', 'call addOne\n'.repeat(5)])
  expect([status, turns[0].outcome]).toEqual([1, 'step-limit'])
})

test('a model error ends the script with status 2', async () => {
  const args = await createChatArguments({ faults: [{ status: 401 }] })
  const { status, turns, error } = await runCliJson([...args, '-m', 'say one', '-m', 'say two'])
  expect([status, turns.length, error.message]).toEqual([2, 1, turns[0].message])
})

test('a recording that cannot be written is refused before any step', async () => {
  const { status, stdout, stderr } = await runCli([
    ...(await createChatArguments()),
    '-m',
    'say one',
    '--record',
    writeProject({}),
  ])
  expect([status, stdout, stderr]).toEqual([2, '', expect.stringContaining('it is a directory')])
})

test.runIf(process.platform !== 'win32')('Ctrl-C stops the turn and still saves the recording', async () => {
  const file = join(writeProject({}), 'chat.json')
  const { child, output, ended } = startCli([
    ...(await createChatArguments()),
    '-m',
    'call addOne\ncall hang',
    '--record',
    file,
  ])
  await expect.poll(() => output.stdout).toContain('addOne {}')
  child.kill('SIGINT')
  expect((await ended).status).toBe(2)
  expect(readFileSync(file, 'utf8')).toContain('"stopped"')
})

test('a reply is formatted identically for any chunking of the stream', async () => {
  const renderChunks = (chunks) => {
    const reply = new ReplyFormatter('Demo', new Map([['p?a=(1)', 'page']]))
    return chunks.map((chunk) => reply.push(chunk)).join('') + reply.end()
  }
  expect(renderChunks(['a [b](/p?a=(1)) [c] d'])).toBe('a #小程序：Demo/page [c] d')
  const chunk = fc.constantFrom('[x](p?a=(1))', '[y](q)', '[', ']', '(', ')', 'a', '\r\n', '😀', '\x1b')
  await fc.assert(
    fc.property(
      fc.array(chunk),
      (chunks) => renderChunks(chunks.join('').split('')) === renderChunks([chunks.join('')]),
    ),
    { seed: 1, numRuns: 2000 },
  )
})
