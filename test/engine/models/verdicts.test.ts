import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, test } from 'vitest'
import { findModelStep, sampleModelStep } from '../../../server/features/sampling/sample.ts'
import { createModel } from '../../../server/models/index.ts'
import { runCliJson } from '../../cli/run.ts'
import {
  attachScriptedModel,
  getLastTurnEnd,
  listCalls,
  startConversation,
} from '../../support/conversation.ts'
import { startTestModelServer } from '../../support/loopback.ts'
import { createPhotoStudioFiles } from '../../support/photo-studio.ts'
import { writeProject } from '../../support/project.ts'

const CALL_DELTA = { tool_calls: [{ id: 'a', function: { name: 'collage', arguments: '{"photos":[]}' } }] }
const createFault = (delta, finishReason) => ({
  events: [{ choices: [{ delta, finish_reason: finishReason }] }],
})
const getFixturePath = (name) =>
  fileURLToPath(new URL(`../../released/model-replies/${name}`, import.meta.url))

test('a truncated reply runs nothing in a chat, and is an error in a sample', async () => {
  const conversation = await startConversation(createPhotoStudioFiles())
  const server = await attachScriptedModel(conversation, { faults: [createFault(CALL_DELTA, 'length')] })
  await conversation.sendMessage('hello')
  expect([getLastTurnEnd(conversation).outcome, listCalls(conversation)]).toEqual(['model-error', []])
  expect(conversation.events.map((event) => event.diagnostic?.code)).toContain('reply-truncated')

  await conversation.sendMessage('call collage')
  server.faults.push(createFault({ content: 'Let me' }, 'length'), createFault({ refusal: 'No.' }, 'stop'))
  const { events, project } = conversation
  const models = [createModel({ model: 'openai/scripted', baseUrl: server.baseUrl })]
  const [counts] = await sampleModelStep(
    { events, paints: [], assets: new Map() },
    findModelStep(events).step.seq,
    {
      project,
      models,
      n: 3,
    },
  )
  expect(counts).toMatchObject({ n: 1, errors: 2, choices: [{ name: 'collage', count: 1 }] })
})

test('a truncated or filtered reply is an error in eval, and is not recorded', async () => {
  const faults = ['none', createFault({ content: 'Let me' }, 'length'), createFault({}, 'sensitive')]
  const { baseUrl } = await startTestModelServer({ faults })
  const repliesPath = join(writeProject({}), 'replies.json')
  const result = await runCliJson([
    ...['eval', writeProject(createPhotoStudioFiles()), getFixturePath('cases.yaml'), '--concurrency', '1'],
    ...['--model', 'openai/scripted', '--base-url', baseUrl, '--record-replies', repliesPath],
  ])
  expect(result).toMatchObject({ status: 2, passed: 1, errors: 2 })
  expect(existsSync(repliesPath)).toBe(false)
})

test('of the replies that 0.1.0 recorded, one to an image still matches, and a truncated or empty one is an error', async () => {
  const args = ['eval', writeProject(createPhotoStudioFiles()), getFixturePath('cases.yaml')]
  const result = await runCliJson([...args, '--replies', getFixturePath('replies.json')])
  expect(result).toMatchObject({ status: 2, passed: 1, errors: 2 })
  expect(JSON.stringify(result)).toMatch(/output limit.*no text and no tool call/)
})
