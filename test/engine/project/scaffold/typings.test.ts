import { spawnSync } from 'node:child_process'
import { mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { packageRoot } from '../../../../server/install.ts'
import { readDocPage } from '../../../docs/pages.ts'
import { writeProject } from '../../../support/project.ts'

const VALID_CODE = `
const skill = wx.modelContext.createSkill('skills/tea')
skill.use(async (context, next) => { console.log(context.name); await next() })
skill.registerAPI('order', async ({ id }: { id: string }, context) => {
  const { authorized } = await wx.requestAgentPrivacyAuthorization({ privacyAgreements: [] })
  return {
    isError: !authorized,
    content: [{ type: 'text', text: context?.query ?? '' }],
    structuredContent: { id },
    handoff: ({ result }) => ({ query: result.structuredContent.id }),
  }
})
wx.onAgentHandoff(({ pageId }) => wx.setStorageSync(pageId, 1))
Component({
  methods: {
    tap() {
      const { Overflow } = wx.modelContext.NotificationType
      wx.modelContext.getViewContext(this).on(Overflow, ({ maxHeight }) => maxHeight.toFixed())
      wx.modelContext.getContext(this).sendFollowUpMessage({
        content: [{ type: 'text', text: 'Order' }, { type: 'api/call', data: { name: 'order', arguments: {} } }],
      })
    },
  },
})
`
const INVALID_LINES = [
  "wx.modelContext.registerAPI('order', () => ({ content: 'text' }))",
  'wx.modelContext.getContext({}).reapplyApiCall()',
  'wx.modelContext.getViewContext({}).setRelatedPage({ query: { id: 1 } })',
]

test('mpsim/typings, configured as documented, compiles with the official typings and reports type errors', () => {
  const { compilerOptions } = JSON.parse(readDocPage('docs/projects.md').match(/^\{ "compilerOptions".*/m)[0])
  const { types } = compilerOptions
  const root = writeProject({
    'tsconfig.json': { compilerOptions: { ...compilerOptions, strict: true, noEmit: true } },
    'right.ts': VALID_CODE,
    'wrong.ts': INVALID_LINES.join('\n'),
  })
  const modules = join(root, 'node_modules')
  mkdirSync(modules)
  symlinkSync(packageRoot, join(modules, 'mpsim'), 'junction')
  symlinkSync(join(packageRoot, 'node_modules', types[0]), join(modules, types[0]), 'junction')
  const tsc = join(packageRoot, 'node_modules/typescript/bin/tsc')
  const { stdout } = spawnSync(process.execPath, [tsc, '--pretty', 'false'], { cwd: root, encoding: 'utf8' })
  const locations = stdout.match(/^\S+?\(\d+/gm).filter((location) => !location.includes(types[0]))
  expect(locations, stdout).toEqual(INVALID_LINES.map((_, index) => `wrong.ts(${index + 1}`))
})
