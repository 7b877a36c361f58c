import { expect, it } from 'vitest'
import { createResultSource, getResultText, startConversation } from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

it('traces each layer of middleware at the line that registered it', async () => {
  const index = [
    `skill.use(async (_, next) => { try { await next() } catch { return ${createResultSource('"caught"')} } })`,
    "skill.use(async () => { await new Promise((go) => setTimeout(go, 30)); throw new Error('no') })",
  ].join('\n')
  const conversation = await startConversation(
    createProjectFiles({ apis: { run: { code: '() => {}' } }, index }),
    {
      frozenAt: 0,
    },
  )
  expect(getResultText(await conversation.callInterface('run'))).toBe('caught')
  const traces = conversation.events.filter(({ type }) => type === 'middleware')
  expect(
    traces.map(({ owner, layer, file, line, end }) => [
      owner,
      layer,
      `${file}:${line}`,
      end?.how,
      end?.calledNext,
    ]),
  ).toEqual([
    ['call-1', 0, 'skills/demo/index.js:3', undefined, undefined],
    ['call-1', 1, 'skills/demo/index.js:4', undefined, undefined],
    ['call-1', 1, 'skills/demo/index.js:4', 'threw', false],
    ['call-1', 0, 'skills/demo/index.js:3', 'returned', true],
  ])
  expect(traces.at(-1).end.ms).toBeGreaterThan(0)
})
