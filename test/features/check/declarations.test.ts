import { expect, test } from 'vitest'
import { createProjectFiles } from '../../support/project.ts'
import { checkFiles, createApiFiles, createCardFiles, patchJsonFile, testRule } from './rule-fixtures.ts'

const patchAppJson = (fields: object, files = createApiFiles('f')) => patchJsonFile(files, 'app.json', fields)
const createSubpackages = (...roots: string[]) => ({
  subPackages: roots.map((root) => ({ root, pages: [], independent: true })),
})

test.each([
  ['skill-packaging', patchAppJson({ lazyCodeLoading: undefined })],
  ['skill-packaging', patchAppJson({ subPackages: [{ root: 'skills', pages: [] }] })],
  ['related-page-missing', createCardFiles({ relatedPage: undefined })],
  ['page-unknown', createCardFiles({ relatedPage: '/pages/gone' })],
  [
    'api-duplicate',
    createProjectFiles({ apis: { a: { code: 'f' } } }, { name: 'other', apis: { a: { code: 'f' } } }),
  ],
])('%s is an error', async (code, files) => {
  expect((await checkFiles(files)).filter(({ severity }) => severity === 'error')).toMatchObject([{ code }])
})

testRule('skill-split', {
  reports: {
    'both hold': patchAppJson(createSubpackages('skills', 'skills/demo/apis')),
    'is outside skills': createApiFiles('f', { _meta: { ui: { componentPath: '/pages/index/index' } } }),
  },
  accepts: {
    'a skill that is its subpackage': patchAppJson(createSubpackages('skills/demo', 'skills/demo2')),
  },
})

testRule('mcp-json-nearly-full', {
  reports: { 24000: createApiFiles('f', { description: 'a'.repeat(22_000) }) },
  accepts: {
    'a long outputSchema': createApiFiles('f', { outputSchema: { description: 'a'.repeat(22_000) } }),
  },
})

const createSkillWithPagePath = (pagePath: string) => createApiFiles('f', { _meta: { ui: { pagePath } } })
testRule('page-path-form', {
  reports: {
    'pagePath must start': createSkillWithPagePath('pages/index/index'),
    'no query': createSkillWithPagePath('/pages/index/index?a=1'),
    'relatedPage must start': createCardFiles({ relatedPage: 'pages/index/index' }),
  },
  accepts: { 'a plain path': createSkillWithPagePath('/pages/index/index') },
})

testRule('key-not-real', {
  reports: {
    'scope.dynamic': createCardFiles({ realtime: true }),
    'into "agent"': patchAppJson({ pageMetadata: 'meta.json' }),
    'never calls onExpire': createCardFiles({ js: 'Component({ onExpire() {} })' }),
  },
  accepts: { 'a plain card': createCardFiles({}) },
})

const createSkillWithDescriptions = (a: string, b: string) =>
  createProjectFiles({ apis: { a: { code: 'f', description: a }, b: { code: 'f', description: b } } })
testRule('descriptions-overlap', {
  reports: { 'b and demo/a': createSkillWithDescriptions('查询用户的订单状态', '查询用户订单的状态信息') },
  accepts: {
    'other subjects': createSkillWithDescriptions('Finds a flight', 'Finds a hotel near the station'),
    'other verbs': createSkillWithDescriptions('删除一条待办事项', '添加一条待办事项'),
  },
})

const createSkillWithInput = (id: object) =>
  createApiFiles('f', { inputSchema: { type: 'object', properties: { id } } })
testRule('field-undescribed', {
  reports: { 'act.id': createSkillWithInput({ type: 'string' }) },
  accepts: {
    'a description': createSkillWithInput({ type: 'array', description: 'Ids', items: { type: 'string' } }),
  },
})

testRule('field-source-unstated', {
  reports: { 'act.id': createSkillWithInput({ description: '订单号' }) },
  accepts: { 'a source': createSkillWithInput({ description: '订单号。取值来源：listOrders' }) },
})

testRule('enum-not-english', {
  reports: { 'act.id': createSkillWithInput({ enum: ['大杯'] }) },
  accepts: { 'Chinese labels': createSkillWithInput({ enum: ['large'], description: 'large 为大杯' }) },
})

const createCancelOrderSkill = (description: string) =>
  createProjectFiles({ apis: { cancelOrder: { code: 'f', description } } })
testRule('destructive-unconfirmed', {
  reports: { cancelOrder: createCancelOrderSkill('取消订单') },
  accepts: { confirmation: createCancelOrderSkill('用户确认后取消订单') },
})

const createSkillWithMarkdown = (text: string) =>
  createProjectFiles({ files: { 'skills/demo/SKILL.md': text, 'skills/demo/flow.md': '' } })
testRule('skill-md-link', {
  reports: {
    './more.md': createSkillWithMarkdown('See [more](./more.md#a).'),
    'flow.md': createSkillWithMarkdown('详见 `flow.md`'),
  },
  accepts: { 'pages and its own name': createSkillWithMarkdown('SKILL.md: [order](/pages/order), mcp.json') },
})

testRule('skill-md-url', {
  reports: { 'https://example.com/a': createSkillWithMarkdown('打开https://example.com/a，然后') },
  accepts: { 'a scheme': createSkillWithMarkdown('Links start with https://') },
})
