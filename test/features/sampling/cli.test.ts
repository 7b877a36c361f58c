import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createRecording } from '../../../server/features/recording/record.ts'
import { runCli, runCliJson } from '../../cli/run.ts'
import { attachScriptedModel, createResultSource, startConversation } from '../../support/conversation.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const code = `async () => ${createResultSource('"fine"')}`

async function recordConversation() {
  const conversation = await startConversation(createProjectFiles({ apis: { a: { code }, b: { code } } }))
  const server = await attachScriptedModel(conversation)
  await conversation.sendMessage('pick a b b b {"size":"big"}\nsay Done')
  const file = join(writeProject({ 'bug.json': createRecording(conversation) }), 'bug.json')
  return { server, file, root: conversation.project.root, url: ['--base-url', `${server.url}/v1`] }
}

test('samples the recorded model with the current files of the recorded project', async () => {
  const { server, file, root, url } = await recordConversation()
  const mcp = join(root, 'skills/demo/mcp.json')
  writeFileSync(mcp, readFileSync(mcp, 'utf8').replace('Runs a', 'Edited since'))
  const report = await runCliJson(['sample', file, '-n', '8', ...url])
  expect(report).toMatchObject({ status: 0, model: 'openai/scripted', n: 8, step: 1 })
  expect(report.choices).toEqual({ a: 2, b: 6 })
  expect(JSON.stringify(server.requests.at(-1).body.tools)).toContain('Edited since')
  expect((await runCliJson(['sample', file, '-n', '2', '--step', '2', ...url])).choices).toEqual({ text: 2 })
})

test('draws bars for several models', async () => {
  const { file, url } = await recordConversation()
  const models = ['--model', 'openai/scripted', ...url, '--model', 'offline']
  const { stdout, status } = await runCli(['sample', file, '-n', '8', ...models])
  expect(status).toBe(0)
  expect(stdout).toContain(`b  ${'█'.repeat(18)}${'░'.repeat(6)}  6   75%  41–93%\n    6× {"size":"big"}`)
  expect(stdout).toContain('offline  8 answers, not an LLM, so no intervals')
})

test('exits with 2 on an outage, a model with no key, or a nonexistent step', async () => {
  const { server, file, url } = await recordConversation()
  server.faults.push({ status: 400 })
  const outage = await runCliJson(['sample', file, '-n', '3', ...url])
  expect(outage).toMatchObject({ status: 2, n: 2, errors: 1 })
  expect(outage.error.message).toContain('gave 2 of 3 answers')
  expect(await runCli(['sample', file])).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/recorded with openai\/scripted.*needs a key.*--model/),
  })
  expect((await runCli(['sample', file, '--step', '9'])).stderr).toContain('no model step 9')
})
