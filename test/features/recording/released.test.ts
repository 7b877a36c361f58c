import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readRecording } from '../../../server/features/recording/read.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import { loadProject } from '../../../server/project/load.ts'
import { writeProject } from '../../support/project.ts'

const DIRECTORY = join(import.meta.dirname, '../../released/recording')
const FILE = join(DIRECTORY, 'recording.json')

test('a recording of mpsim 0.1.0 with a card, a tap, a page, a timer and a masked request replays', async () => {
  const recording = readRecording(FILE)
  const kinds = recording.events.map(({ type, delivery }) => delivery?.type ?? type)
  expect(kinds).toEqual(expect.arrayContaining(['card', 'event', 'open', 'timer', 'request']))
  expect(recording.masked).not.toEqual([])
  const project = await loadProject(join(DIRECTORY, 'project'))
  const paints = recording.paints.map((paint) => Object.fromEntries(Object.entries(paint).reverse()))
  for (const each of [recording, { ...recording, paints }])
    expect(await replayRecording(project, each)).toEqual({ turns: 1, calls: 1, uncompared: ['timer-delays'] })
})

test('a recording is read with a byte order mark and CRLF, and rejected as GBK or UTF-16', () => {
  const json = readFileSync(FILE, 'utf8')
  const copy = join(writeProject({}), 'copy.json')
  function readCopy(content) {
    writeFileSync(copy, content)
    return readRecording(copy)
  }
  expect(readCopy(`\uFEFF${json.replaceAll('\n', '\r\n')}`)).toEqual(readRecording(FILE))
  const withCharacter = (character) => json.replace(/\P{ASCII}/gu, character)
  const gbk = Buffer.from(withCharacter('\xb2\xe8'), 'latin1')
  for (const bytes of [
    gbk,
    Buffer.from(`\uFEFF${json}`, 'utf16le'),
    Buffer.from(withCharacter('a'), 'utf16le'),
  ])
    expect(() => readCopy(bytes)).toThrow(/copy.json is not UTF-8.*GBK or UTF-16/)
})
