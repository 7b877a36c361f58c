import { copyFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { getSurfaceText } from '../../../protocol/view/surface-text.ts'
import { Conversation } from '../../../server/conversation/conversation.ts'
import { parseRecording } from '../../../server/features/recording/read.ts'
import { convertRecordingToSnapshot, createRecording } from '../../../server/features/recording/record.ts'
import { createHelloMessage } from '../../../server/http/sessions/client-view.ts'
import { loadProject } from '../../../server/project/load.ts'
import { Store } from '../../../server/store/store.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const getFixturePath = (name) => join(import.meta.dirname, '../../released/version-1', name)
const json = readFileSync(getFixturePath('recording.json'), 'utf8')
const loadOtherProject = () => loadProject(writeProject(createProjectFiles()))
const findFirstEvent = (recording, type) => recording.events.find((event) => event.type === type)

function editRecording(edit) {
  const recording = JSON.parse(json)
  edit(recording)
  return JSON.stringify(recording)
}

async function expectCompleteConversation(conversation) {
  onTestFinished(() => conversation.close())
  const { events } = JSON.parse(json)
  expect(conversation.events.slice(0, events.length).map(({ type }) => type)).toEqual(
    events.map(({ type }) => type),
  )
  expect(conversation.transcript.items[0].text).toBe('call order')
  expect(findFirstEvent(conversation, 'offer').offer.tools[0].name).toBe('order')
  expect(getSurfaceText(conversation.surfaces.get('card-1'))).toBe('Cups: 1')
  expect(Buffer.from((await conversation.assets.loadAsset('/cup.svg')).bytes).toString()).toContain('<svg')
}

test('a recording of version 1 opens without data loss', async () => {
  const snapshot = convertRecordingToSnapshot(parseRecording(json, 'a.json'))
  await expectCompleteConversation(
    Conversation.from(snapshot, { project: await loadOtherProject(), network: 'off' }),
  )
})

test('a store of version 1 opens without data loss', async () => {
  const directory = writeProject({})
  copyFileSync(getFixturePath('conversations.db'), join(directory, 'conversations.db'))
  const store = new Store(directory)
  onTestFinished(() => store.close())
  const summaries = store.listSummaries('/cafe')
  expect(summaries).toMatchObject([{ title: 'call order', turns: 1, model: 'openai/scripted' }])
  await expectCompleteConversation(
    Conversation.open(summaries[0].id, { project: await loadOtherProject(), network: 'off', store }),
  )
})

test('a file that was edited by hand stays valid', () => {
  const recording = { note: 'see the report', ...JSON.parse(json) }
  findFirstEvent(recording, 'user').text = '来一杯'
  const saved = `\uFEFF${JSON.stringify(recording, null, '\t').replaceAll('\n', '\r\n')}`
  expect(parseRecording(saved, 'a.json')).toEqual(recording)
})

test.each([
  [json.slice(0, 500), 'it is not JSON'],
  ['[]', 'is not a recording'],
  [editRecording((it) => Object.assign(it, { version: 2 })), 'version 2, which requires a newer mpsim'],
  [editRecording((it) => Object.assign(it, { version: '1' })), 'damaged at version'],
  [editRecording((it) => Object.assign(it, { events: [] })), 'expected a "start" event'],
  [editRecording((it) => it.events.splice(3, 1)), 'events[3].seq: expected 3'],
  [editRecording((it) => Object.assign(it.events[1], { type: 'constructor' })), 'events[1].type'],
  [
    editRecording((it) => Object.assign(it.events[0].device, { timeZone: 'Mars' })),
    'events[0].device.timeZone',
  ],
  [editRecording((it) => Object.assign(it.events[0].storage, { a: '{' })), 'storage.a: expected JSON text'],
  [
    editRecording((it) => Object.assign(findFirstEvent(it, 'result').result, { content: 'x' })),
    'result.content: expected array',
  ],
  [
    editRecording((it) => Object.assign(findFirstEvent(it, 'card'), { call: 'call-9' })),
    'no earlier event defines result of call-9',
  ],
  [editRecording((it) => Object.assign(findFirstEvent(it, 'call'), { id: 'call-2' })), 'expected "call-1"'],
  [editRecording((it) => Object.assign(it.paints[0], { seq: 999 })), 'paints[0].seq'],
  [
    editRecording((it) =>
      Object.assign(
        it.paints[0].nodes.find(({ tag }) => tag),
        { text: [] },
      ),
    ),
    'text: expected string',
  ],
  ...[{ toString: 1 }, [{ name: 'p', children: [{ toString: 1 }] }]].map((value) => [
    editRecording((it) => Object.assign(it.paints[0].nodes[0], { attrs: { value } })),
    'paints[0].nodes[0].attrs.value: an attribute cannot have the key "toString"',
  ]),
  [editRecording((it) => Object.assign(it.assets[0], { base64: '<>' })), 'assets[0].base64'],
  [
    json.replace('"arguments": {}', `"arguments":{"a":${'['.repeat(1e5)}${']'.repeat(1e5)}}`),
    'maximum depth',
  ],
])('an invalid file is rejected with its cause: %#', (text, message) => {
  expect(() => parseRecording(text, 'a.json')).toThrow(message)
})

const listPaths = (value, path = []) =>
  Object.entries(value).flatMap(([key, child]) => [
    [...path, key],
    ...(child && typeof child === 'object' ? listPaths(child, [...path, key]) : []),
  ])

test('a file with any one value changed is rejected, or else opens and saves again', async () => {
  const project = await loadOtherProject()
  const paths = fc.constantFrom(...listPaths(JSON.parse(json)))
  const values = fc.constantFrom(undefined, null, -1, 1e300, '', 'call-7', true, [], [null], {})
  const property = fc.asyncProperty(paths, values, async (path, value) => {
    const text = editRecording((it) => {
      path.slice(0, -1).reduce((parent, key) => parent[key], it)[path.at(-1)] = value
    })
    const recording = await Promise.try(parseRecording, text, 'a.json').catch((error) => {
      expect(error).toBeInstanceOf(MpsimError)
    })
    if (!recording) return
    const conversation = Conversation.from(convertRecordingToSnapshot(recording), { project, network: 'off' })
    expect(createHelloMessage(conversation).events[0].type).toBe('start')
    expect(parseRecording(JSON.stringify(createRecording(conversation)), 'b.json').paints).toHaveLength(
      recording.paints.length,
    )
    await conversation.close()
  })
  await fc.assert(property, { seed: 4, numRuns: 600 })
})
