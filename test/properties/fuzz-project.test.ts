import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { Conversation } from '../../server/conversation/conversation.ts'
import { checkProject } from '../../server/features/check/index.ts'
import { parseRecording } from '../../server/features/recording/read.ts'
import { createRecording } from '../../server/features/recording/record.ts'
import { createHelloMessage } from '../../server/http/sessions/client-view.ts'
import { loadProject } from '../../server/project/load.ts'
import { ProjectError } from '../../server/project/project.ts'
import { findPromptTexts } from '../../server/project/prompt-text.ts'
import { createFullProjectFiles } from '../support/full-project.ts'
import { writeProject } from '../support/project.ts'
import {
  combineMutants,
  createJsonMutants,
  createTextMutants,
  expectNoInternalError,
  FUZZ_TIMEOUT,
  ignoreRejection,
  runFuzzTest,
} from './fuzz.ts'

const FILES = createFullProjectFiles()
const CARD = 'skills/demo/components/cup/index'
const JSON_FILES = [
  'app.json',
  'project.config.json',
  'mpsim.config.json',
  'page-meta.json',
  'skills/demo/mcp.json',
  `${CARD}.json`,
  'pages/index/index.json',
]
const MARKDOWN = ['#', '`', '[', '](', '"', '“', '---\n', '- ', '|', 'a']
const TOKENS = {
  'skills/demo/SKILL.md': MARKDOWN,
  'AGENTS.md': MARKDOWN,
  'skills/demo/index.js': ['(', '[', '{', '`${', '/*', 'a.', '1+', '!', "'"],
  [`${CARD}.js`]: ['(', '[', '{a:', 'a.', '1+'],
  [`${CARD}.wxml`]: [
    '<view>',
    '</view>',
    '{{',
    '(',
    '[',
    '<!--',
    '"',
    '<',
    '&#',
    'a.',
    '<include src="index.wxml"/>',
  ],
  [`${CARD}.wxss`]: [
    '{',
    '}',
    '(',
    ':not(',
    '@media a{',
    '/*',
    '"',
    'url(',
    '.a ',
    ',',
    '@import "index.wxss";',
  ],
}

async function exerciseProject(root) {
  const project = await loadProject(root).catch((error) => {
    if (!(error instanceof ProjectError)) throw error
    expectNoInternalError(error.message)
  })
  if (!project) return
  for (const { message } of await checkProject(project)) expectNoInternalError(message)
  findPromptTexts(project)
  const conversation = Conversation.start({ project, network: 'off' })
  try {
    await conversation.sendMessage('order')
    await ignoreRejection(() => conversation.input.openEntryPoint({ kind: 'home' }))
    JSON.stringify(createHelloMessage(conversation))
    for (const event of conversation.events) {
      // An error in project code is reported with the JavaScript engine's message, so only these events are
      // checked.
      if (event.type === 'turn-end' || event.type === 'model-failed') expectNoInternalError(event.message)
      if (event.type === 'diagnostic' && event.diagnostic.code === 'compile-failed')
        expectNoInternalError(event.diagnostic.message)
    }
    parseRecording(JSON.stringify(createRecording(conversation)), 'a.json')
    return conversation
  } finally {
    await conversation.close()
  }
}

test.each([
  ['JSON', 50, JSON_FILES.map((file) => [file, createJsonMutants(FILES[file])])],
  [
    'text',
    20,
    Object.entries(TOKENS).map(([file, tokens]) => [file, createTextMutants(FILES[file], tokens)]),
  ],
])(
  'a project with one %s file mutated is rejected, or can be checked, chatted with and recorded',
  FUZZ_TIMEOUT,
  async (_, runCount, subjects) => {
    const root = writeProject(FILES)
    expect((await exerciseProject(root)).transcript.getCard('card-1').failure).toBeUndefined()
    await runFuzzTest(combineMutants(subjects), runCount, async ({ name, text }) => {
      writeFileSync(join(root, name), text)
      await exerciseProject(root).finally(() =>
        writeFileSync(
          join(root, name),
          typeof FILES[name] === 'string' ? FILES[name] : JSON.stringify(FILES[name]),
        ),
      )
    })
  },
)
