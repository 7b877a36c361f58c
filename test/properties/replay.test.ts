import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { readRecording } from '../../server/features/recording/read.ts'
import { createRecording } from '../../server/features/recording/record.ts'
import { replayRecording } from '../../server/features/recording/replay.ts'
import { attachScriptedModel } from '../support/conversation.ts'
import { writeProject } from '../support/project.ts'
import { getPropertyOptions } from './property-options.ts'
import { createActionRunner, createActionsArbitrary } from './user-actions.ts'

test('the saved recording of any sequence of actions replays identically', { timeout: 600_000 }, async () => {
  const { play, project } = await createActionRunner()
  const scripted = {}
  await attachScriptedModel(scripted)
  const file = join(writeProject({}), 'recording.json')
  const seen = new Set()
  const property = fc.asyncProperty(createActionsArbitrary(24), async (actions) => {
    const chat = await play(actions, scripted.model)
    writeFileSync(file, JSON.stringify(createRecording(chat)))
    expect((await replayRecording(project, readRecording(file))).difference).toBeUndefined()
    for (const { type, realm, outcome, delivery } of chat.events)
      for (const each of [type, realm, outcome, delivery?.type]) seen.add(each)
  })
  await fc.assert(property, getPropertyOptions(1, 15))
  const expected = 'interfaces cards dynamic-cards app timer storage response prompt-closed stopped'.split(
    ' ',
  )
  expect([...seen]).toEqual(expect.arrayContaining(expected))
})
