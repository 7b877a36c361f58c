import { readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import procedures from '../../../server/features/knowledge/procedures.ts'
import { dispatchProcedure } from '../../../server/features/procedure.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import { startServer } from '../../../server/http/server.ts'
import { loadProject } from '../../../server/project/load.ts'
import { getDiagnosticCodes, listCalls, startConversation } from '../../support/conversation.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'
import { FAQ, writeKnowledgeProject } from './fixtures.ts'

const FILES = { ...createProjectFiles(), 'knowledge/faq.md': FAQ }
const getPromptPrefix = ({ events }) => events.findLast(({ type }) => type === 'offer').offer
const listItems = ({ transcript }, type) => transcript.items.filter((item) => item.type === type)

test('the tool and its rule are offered only with files', async () => {
  for (const [files, offered] of [
    [FILES, true],
    [createProjectFiles(), false],
  ]) {
    const conversation = await startConversation(files)
    await conversation.sendMessage('你好')
    const { tools, system } = getPromptPrefix(conversation)
    expect(tools.some(({ name }) => name === 'search_knowledge')).toBe(offered)
    expect(system.includes('search_knowledge')).toBe(offered)
    expect(listCalls(conversation)).toEqual([])
  }
})

test('offline answers with the best passage, and the log replays without the files', async () => {
  const conversation = await startConversation({ ...FILES, 'knowledge/bad.pdf': 'no' })
  await conversation.sendMessage('怎么开发票')
  expect(conversation.transcript.items.slice(-2)).toMatchObject([
    { type: 'text', text: '下单后七天内可以开电子发票。' },
    { type: 'sources', passages: [{ file: 'faq.md', heading: '发票' }] },
  ])
  expect(getDiagnosticCodes(listCalls(conversation)[0])).toEqual(['knowledge-damaged'])

  await conversation.sendMessage('讲个笑话')
  expect(listItems(conversation, 'text').at(-1).text).toContain('我没能理解')
  expect(listItems(conversation, 'sources')).toHaveLength(1)

  const { root } = conversation.project
  rmSync(join(root, 'knowledge'), { recursive: true })
  const { difference } = await replayRecording(await loadProject(root), {
    ...conversation.snapshot,
    masked: [],
  })
  expect(difference).toBeUndefined()
})

test('a search that waits for its files can be stopped', async () => {
  const conversation = await startConversation({ ...FILES, 'knowledge/big.txt': '咖啡豆。'.repeat(200_000) })
  conversation.subscribe(
    ({ events = [] }) =>
      events.some(({ type }) => type === 'call') && setImmediate(() => conversation.stopTurns()),
  )
  await conversation.sendMessage('怎么开发票')
  expect(listCalls(conversation)[0].result.result.content[0].text).toBe('The search was stopped.')
})

async function serveKnowledgeProcedures(root, options = {}) {
  const dataDir = writeProject({})
  const reload = () => loadProject(root, { dataDir, ...options })
  const server = await startServer({
    project: await reload(),
    reload,
    dataDir,
    port: 0,
    network: 'off',
    watch: [],
  })
  onTestFinished(() => server.close())
  await server.watching
  return async (verb, input) =>
    dispatchProcedure(procedures, `knowledge/${verb}`, input, {
      sessions: server.sessions,
      signal: new AbortController().signal,
    })
}

test('uploads are kept outside the project, and can be removed', async () => {
  const root = writeKnowledgeProject({ 'faq.md': FAQ })
  const callProcedure = await serveKnowledgeProcedures(root)
  const uploadFile = (name) =>
    callProcedure('upload', { name, base64: Buffer.from('雨伞可以借用').toString('base64') })
  await uploadFile('雨 伞.txt')
  expect(await callProcedure('search', { query: '雨伞' })).toMatchObject([{ file: '雨 伞.txt' }])
  expect(readdirSync(join(root, 'knowledge')).sort()).toEqual(['.keep', 'faq.md'])

  for (const name of ['../a.txt', 'a\\b.txt', '.a.txt', 'nul.txt'])
    await expect(uploadFile(name)).rejects.toThrow('Rename')
  await expect(uploadFile('FAQ.md')).rejects.toThrow('already contains faq.md')
  await expect(callProcedure('remove', { name: 'faq.md' })).rejects.toThrow('not an upload')
  await callProcedure('remove', { name: '雨 伞.txt' })
  expect(await callProcedure('search', { query: '雨伞' })).toEqual([])

  for (const name of 'abcdefghi') await uploadFile(`${name}.txt`)
  await expect(uploadFile('j.txt')).rejects.toThrow('10 files')
})

test('an edited file is reindexed, also outside the project', async () => {
  const knowledge = writeProject({ 'faq.md': FAQ })
  const callProcedure = await serveKnowledgeProcedures(writeKnowledgeProject({}), { knowledge })
  writeFileSync(join(knowledge, 'faq.md'), '插座在窗边')
  await vi.waitFor(
    async () => expect(await callProcedure('search', { query: '插座' })).toHaveLength(1),
    10_000,
  )
  expect(await callProcedure('search', { query: '发票' })).toEqual([])
})
