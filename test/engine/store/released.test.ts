import { hash } from 'node:crypto'
import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { DatabaseSync } from 'node:sqlite'
import { expect, onTestFinished, test } from 'vitest'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { getVisibleText, tapText } from '../../../server/driver/headless-driver.ts'
import { createRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import { loadProject } from '../../../server/project/load.ts'
import { readSettings } from '../../../server/store/settings.ts'
import { Store } from '../../../server/store/store.ts'
import { getResultText } from '../../support/conversation.ts'
import { writeProject } from '../../support/project.ts'
import { openStore } from './fixture.ts'

/** Written by mpsim 0.1.0 for the project in project-files.json. */
const FIXTURE = join(import.meta.dirname, '../../released/store')
const ID = 'released'
/** The hash of the events' JSON as mpsim 0.1.0 read them. */
const EVENTS_HASH = '679bba9fea21f74c9f098366277b023ee3eeb8e6c94ade3a9e0d3b9a0cedd172'

function copyFixture() {
  const dataDir = writeProject({})
  cpSync(FIXTURE, dataDir, { recursive: true })
  return dataDir
}

const hashEvents = (store) => hash('sha256', JSON.stringify(store.readEvents(ID)))

test('a store of 0.1.0 with a card, cloud data and an upload opens intact, replays and continues', async () => {
  const store = openStore(copyFixture())
  expect(hashEvents(store)).toBe(EVENTS_HASH)
  expect(store.listSummaries('/cafe')).toMatchObject([{ id: ID, title: 'show the menu', turns: 2 }])

  const files = JSON.parse(readFileSync(join(FIXTURE, 'project-files.json'), 'utf8'))
  const project = await loadProject(writeProject(files))
  const conversation = Conversation.open(ID, { project, store, network: 'off' })
  onTestFinished(() => conversation.close())
  const { file } = conversation.events.find(({ type }) => type === 'file')
  expect(Buffer.from(conversation.files.read(file.path).bytes).toString()).toBe('Uploaded receipt')
  expect(conversation.cloud.collections.get('visits').size).toBe(2)
  expect(await replayRecording(project, createRecording(conversation))).toSatisfy(
    (it) => it.calls === 1 && !it.difference,
  )

  await tapText(conversation, 'Cups: 1')
  expect(getVisibleText(conversation)).toContain('Cups: 2')
  expect(getResultText(await conversation.callInterface('menu'))).toMatch(/^Visit 3 by member-7/)
  expect(store.readEvents(ID)).toEqual(conversation.events)
  expect((await replayRecording(project, createRecording(conversation))).difference).toBeUndefined()
})

test('a migration that fails at its last rows changes nothing, and runs again at the next start', () => {
  const dataDir = copyFixture()
  const database = new DatabaseSync(join(dataDir, 'conversations.db'))
  onTestFinished(() => database.close())
  const readTables = () =>
    ['events', 'blobs', 'paints', 'assets', 'pragma_user_version'].map((table) =>
      database.prepare(`SELECT * FROM ${table}`).all(),
    )
  const original = readTables()
  database.exec(`CREATE TRIGGER interrupt BEFORE INSERT ON events WHEN new.json ->> 'type' = 'documents'
    BEGIN SELECT raise(FAIL, 'disk is full'); END`)
  expect(() => new Store(dataDir)).toThrow('disk is full')
  expect(readTables()).toEqual(original)

  database.exec('DROP TRIGGER interrupt')
  expect(hashEvents(openStore(dataDir))).toBe(EVENTS_HASH)
  expect(database.prepare('SELECT max(octet_length(json)) AS bytes FROM events').get().bytes).toBeLessThan(
    16_384,
  )
})

test('settings of 0.1.0 open intact', () => {
  expect(readSettings(FIXTURE)).toMatchObject(
    JSON.parse(readFileSync(join(FIXTURE, 'settings.json'), 'utf8')),
  )
})
