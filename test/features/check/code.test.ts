import { expect, test } from 'vitest'
import { createProjectFiles } from '../../support/project.ts'
import { checkFiles, createApiFiles, createCardFiles, createHandlerCode, testRule } from './rule-fixtures.ts'

const createInterfaceRunning = (body: string, files = {}) =>
  createApiFiles(`async () => { ${body} }`, {}, { files })
const createCardRunning = (body: string, fields = {}) =>
  createCardFiles({ js: `Component({ methods: { go() { ${body} } } })`, ...fields })
const createSkillWithIndex = (index: string, files = {}) =>
  createApiFiles('', {}, { files: { 'skills/demo/index.js': index, ...files } })
const formatRegistration = (rest: string) => `wx.modelContext.registerAPI(${rest});`
const SHARED_FILES = {
  'skills/lib.js': `function pay() { wx.requestPayment() }\nconst sum = () => 1\nmodule.exports = { pay, sum }`,
}

testRule('api-not-in-context', {
  reports: {
    'wx.showModal does not exist inside atomic interfaces': createInterfaceRunning('wx.showModal()'),
    'wx.requestPayment': createInterfaceRunning(`require('../lib').pay()`, SHARED_FILES),
    'app.js does not run': createInterfaceRunning('getApp().globalData'),
    'knows no such API': createInterfaceRunning('wx.madeUp()'),
    'wx.request does not exist inside static cards': createCardRunning('wx.request({})'),
    setTimeout: createCardRunning('setTimeout(() => {})'),
    'wx.cloud does not': createCardRunning('wx.cloud.callFunction({})', {
      permissions: { 'scope.dynamic': {} },
    }),
    'getContext(this).sendFollowUpMessage': createCardRunning('wx.modelContext.sendFollowUpMessage({})'),
  },
  accepts: {
    'what exists': createInterfaceRunning(
      'wx.request({}); wx.cloud.database().collection(); setTimeout(f); wx.env.a.slice()',
    ),
    'a dynamic card': createCardRunning('wx.request({}); setTimeout(f)', {
      permissions: { 'scope.dynamic': {} },
    }),
    'comments and strings': createInterfaceRunning(`/* wx.showModal() */ return 'getApp()'`),
    'shadowed names': createInterfaceRunning('const wx = {}, getApp = f; wx.showModal(); getApp()'),
    'feature tests': createInterfaceRunning(
      `if (typeof getApp === 'function') getApp(); wx.showToast?.(); if (!wx.scanCode) return; wx.scanCode()`,
    ),
    'a tested namespace': createCardRunning('if (wx.cloud) wx.cloud.init()'),
    'a module that nothing requires': createInterfaceRunning('', SHARED_FILES),
    'a function that nothing uses': createInterfaceRunning(`require('../lib').sum()`, SHARED_FILES),
  },
})

testRule('api-always-caught', {
  reports: { 'wx.scanCode': createInterfaceRunning('try { wx.scanCode() } catch { return 1 }') },
  accepts: { 'an empty catch': createInterfaceRunning('try { getApp() } catch {}') },
})

test('the profile decides which APIs exist', async () => {
  expect(await checkFiles(createInterfaceRunning('wx.requestPayment()'), { profile: '2026-06' })).toEqual([])
})

test('a diagnostic in TypeScript has the line of its source', async () => {
  const files = createSkillWithIndex(`import { act } from './act'\n${formatRegistration("'act', act")}`, {
    'skills/demo/act.ts': `interface A {\n  a: 1\n}\nexport const unused = () => wx.scanCode()\nexport async function act(_: A, context: any) {\n  wx.showModal(context.query)\n}`,
  })
  expect(await checkFiles(files)).toMatchObject([
    { code: 'query-undeclared', file: 'skills/demo/act.ts', line: 6 },
    { code: 'api-not-in-context', severity: 'error', file: 'skills/demo/act.ts', line: 6 },
  ])
})

test('recursive and deeply nested code produces no diagnostics', async () => {
  const code = `function again(n) { return n ? again(n - 1) : { ...again(n), ...again(n) } }`
  const deep = { 'skills/demo/deep.js': `module.exports = a${'.b'.repeat(2000)}` }
  const files = createApiFiles(
    'again',
    { outputSchema: { required: ['a'] } },
    { index: `${code}\nrequire('./deep')`, files: deep },
  )
  expect(await checkFiles(files)).toEqual([])
})

testRule('method-not-real', {
  reports: {
    'setRelatedPage({ query })': createCardRunning(`this.view.setRelatedPageQuery('a=1')`),
    'NotificationType.Expire': createCardRunning('this.view.onExpire(f)'),
    'Pass { url': createCardRunning(`this.view.openDetailPage({ path: '/a', query: '' })`),
  },
  accepts: {
    'the real form': createCardRunning(`this.view.openDetailPage({ url: '/a' })`),
    'a method of its own': createCardFiles({
      js: 'Component({ methods: { onExpire() {}, go() { this.onExpire() } } })',
    }),
  },
})

testRule('module-not-found', {
  reports: {
    './gone': createInterfaceRunning(`require('./gone')`),
    '@/lib': createInterfaceRunning(`require('@/lib')`),
  },
  accepts: { 'an optional module': createInterfaceRunning(`try { require('./gone') } catch {}`) },
})

testRule('module-outside-subpackage', {
  reports: { 'lib.js': createInterfaceRunning(`require('../../lib')`, { 'lib.js': '' }) },
  accepts: { 'a shared folder': createInterfaceRunning(`require('../lib')`, SHARED_FILES) },
})

testRule('syntax-error', {
  reports: {
    'skills/lib.js': createInterfaceRunning(`require('../lib')`, { 'skills/lib.js': '(' }),
    'c/index.js': createCardFiles({ js: '(' }),
  },
  accepts: { 'a file that is not uploaded': createInterfaceRunning('', { 'tools/lib.js': '(' }) },
})

const createTwoSkills = (index: string) =>
  createProjectFiles({ index, files: SHARED_FILES }, { name: 'other', files: { 'skills/other/a.js': '' } })
testRule('import-from-skill', {
  reports: { 'the skill other': createTwoSkills(`require('../other/a')`) },
  accepts: { 'a shared folder': createTwoSkills(`require('../lib')`) },
})

testRule('api-not-registered', {
  reports: { 'never registers act': createSkillWithIndex(`// ${formatRegistration("'act', f")}`) },
  accepts: {
    'a constant': createSkillWithIndex(`const NAME = 'act'; ${formatRegistration('NAME, f')}`),
    'a loop': createSkillWithIndex(`for (const name of ['act']) ${formatRegistration('name, f')}`),
    'an alias': createSkillWithIndex(`const add = wx.modelContext.registerAPI; add('act', f)`),
    'a renamed import': createSkillWithIndex(`const { registerAPI: add } = wx.modelContext; add('act', f)`),
    'a computed require': createSkillWithIndex(`require('./' + name)`),
  },
})

testRule('api-not-declared', {
  reports: { 'extra is not': createSkillWithIndex(formatRegistration("'extra', f")) },
  accepts: { 'a declared name': createInterfaceRunning('') },
})

testRule('api-registered-twice', {
  reports: { again: createSkillWithIndex(formatRegistration("'act', f").repeat(2)) },
  accepts: {
    branches: createSkillWithIndex(
      `if (a) { ${formatRegistration("'act', f")} } else { ${formatRegistration("'act', g")} }`,
    ),
    'bare branches': createSkillWithIndex(
      `if (a) ${formatRegistration("'act', f")} else ${formatRegistration("'act', g")}`,
    ),
  },
})

testRule('skill-path-mismatch', {
  reports: { "Pass 'skills/demo'": createSkillWithIndex(`wx.modelContext.createSkill('demo')`) },
  accepts: { 'a leading slash': createSkillWithIndex(`wx.modelContext.createSkill('/skills/demo')`) },
})

const createSkillWithModule = (index: string, exported: string) =>
  createSkillWithIndex(index, { 'skills/demo/a.js': `async function act() {}\n${exported}` })
testRule('handler-invalid', {
  reports: {
    'an object': createSkillWithModule(
      formatRegistration("'act', require('./a')"),
      'module.exports = { act }',
    ),
    undefined: createSkillWithModule(
      `const { akt } = require('./a'); ${formatRegistration("'act', akt")}`,
      'module.exports = { act }',
    ),
  },
  accepts: {
    'a function': createSkillWithModule(formatRegistration("'act', require('./a')"), 'module.exports = act'),
    'a later export': createSkillWithModule(
      formatRegistration("'act', require('./a').act"),
      'module.exports = {}; module.exports.act = act',
    ),
  },
})

const QUERY = { _meta: { context: { query: { desc: 'For search' } } } }
testRule('query-undeclared', {
  reports: {
    'act reads': createApiFiles('(_, context = {}) => context.query'),
    'context.query': createApiFiles('(_, { query }) => query'),
  },
  accepts: {
    'an argument': createApiFiles('({ query }) => query'),
    'a declared one': createApiFiles('(_, c) => c.query', QUERY),
  },
})

testRule('query-unused', {
  reports: { 'never reads': createApiFiles(createHandlerCode(''), QUERY) },
  accepts: {
    'a read': createApiFiles('(_, c) => c?.query', QUERY),
    'a context passed on': createApiFiles('(_, c) => f(c)', QUERY),
    'a wrapper': createApiFiles('wrap(f)', QUERY),
  },
})

testRule('query-undescribed', {
  reports: { desc: createApiFiles('f', { _meta: { context: { query: {} } } }) },
  accepts: { 'a desc': createApiFiles('f', QUERY) },
})
