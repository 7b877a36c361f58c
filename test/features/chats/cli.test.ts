import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runCli, runCliJson } from '../../cli/run.ts'
import { createText, openStore, storeChat } from '../../engine/store/fixture.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'
import { serveProject } from '../../support/server.ts'

test('chats are listed with their sizes, and deleted by id, by project or all', async () => {
  const server = await serveProject(writeProject(createProjectFiles()))
  const store = openStore(server.dataDir)
  const removed = join(writeProject({}), 'removed')
  storeChat(store, 'large', {
    project: join(removed, 'app'),
    text: '来杯\u001b[2J拿铁',
    storage: { a: createText(1, 500_000) },
  })
  storeChat(store, 'sibling', { project: `${removed}-2` })
  const { id } = server.sessions().startConversation().conversation
  const options = { env: { MPSIM_DATA_DIR: server.dataDir } }
  const runChats = (...args) => runCliJson(['chats', ...args], options)

  const { stdout } = await runCli(['chats'], options)
  expect(stdout).toMatch(
    /app \(removed\)\n {2}large .* 1 turn +488\.\d KB .*来杯\\u001b\[2J拿铁\n\n3 chats\./,
  )
  expect(await runChats('list', '--project', removed)).toMatchObject({
    status: 0,
    chats: [{ id: 'large', turns: 1 }],
  })

  for (const args of [[], ['--all'], ['large', 'typo'], ['large', '--all', '--yes']])
    expect((await runChats('delete', ...args)).status, args.join(' ')).toBe(2)
  expect(store.listConversations()).toHaveLength(3)

  expect(await runChats('delete', id)).toMatchObject({ status: 0, deleted: [id] })
  expect(server.sessions().all).toEqual([])
  const { deleted, freedBytes } = await runChats('delete', '--all', '--yes', '--project', removed)
  expect(deleted).toEqual(['large'])
  expect(freedBytes).toBeGreaterThan(450_000)
  expect(store.listConversations()).toMatchObject([{ id: 'sibling' }])
})

test('listing creates no store', async () => {
  const { status, stdout, dataDir } = await runCli(['chats', '--json'])
  expect([status, JSON.parse(stdout).chats, readdirSync(dataDir)]).toEqual([0, [], []])
})
