import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { EVENT_SCHEMAS } from '../../../protocol/events/schema.ts'
import { Transcript } from '../../../protocol/events/transcript.ts'
import { toPublicEvent } from '../../../protocol/events/visibility.ts'
import { createStoryboard } from '../../../server/features/demo/storyboard/index.ts'

const recording = JSON.parse(
  readFileSync(join(import.meta.dirname, '../../released/recording/recording.json'), 'utf8'),
)

const listPublicEvents = (events) => events.flatMap((event) => toPublicEvent(event) ?? [])

function createTranscript(events) {
  const transcript = new Transcript()
  for (const event of events) transcript.add(event)
  return transcript
}

test('only the listed event types are public', () => {
  const types = Object.keys(EVENT_SCHEMAS).filter((type) => toPublicEvent({ type, device: {}, reply: {} }))
  expect(types.join(' ')).toBe(
    'start device user model call result turn-end card card-measured card-expired card-failed related-page ' +
      'card-redrawn entry entered screen page-failed toast prompt prompt-closed',
  )
  expect(toPublicEvent({ type: 'added-later', seq: 1 })).toBeUndefined()
})

test.for([
  ['a guest', (events) => listPublicEvents(events)],
  ['a demo', (events) => createStoryboard({ ...recording, events }).frames.flatMap((frame) => frame.events)],
])('%s receives no private or unknown field, not even a blank one', ([, filterEvents]) => {
  const events = filterEvents(recording.events.map((event) => ({ ...event, addedLater: 1 })))
  expect(events.map(({ type }) => type)).toEqual(expect.arrayContaining(['start', 'model', 'card', 'screen']))
  expect(JSON.stringify(events)).not.toMatch(
    /"(addedLater|seed|storage|appId|ms|calls|arguments|result|skill|component|realm|owner|time)":|"url":""/,
  )
})

test('public events produce the same chat as the log, without its calls', () => {
  const listItems = (events) => createTranscript(events).items.map(({ type, seq }) => ({ type, seq }))
  const expected = listItems(recording.events).filter(({ type }) => type !== 'call' && type !== 'diagnostic')
  expect(expected.map(({ type }) => type)).toContain('card')
  expect(listItems(listPublicEvents(recording.events))).toEqual(expected)
})

test.for([
  [['upload'], 'upload-request'],
  [['upload', 'other'], 'upload-request'],
  [['upload', 'upload'], undefined],
])('public calls of %j, of which the first lacks an image, end in %s', ([tools, expected]) => {
  const events = tools.flatMap((tool, index) => [
    { type: 'call', id: `call-${index}`, tool, arguments: {} },
    { type: 'result', call: `call-${index}`, wants: index ? undefined : 'image' },
  ])
  const { items } = createTranscript(listPublicEvents([...events, { type: 'turn-end', outcome: 'done' }]))
  expect(items.at(-1)?.type).toBe(expected)
})
