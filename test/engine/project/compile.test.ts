import { runInNewContext } from 'node:vm'
import { expect, test } from 'vitest'
import { STYLE_SCOPE_PLACEHOLDER } from '../../../protocol/realm/resources.ts'
import { loadProject } from '../../../server/project/load.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const from = 'skills/demo/index.js'
const path = 'skills/demo/components/card/index'
const loadWithFiles = (files, card = {}) =>
  loadProject(writeProject(createProjectFiles({ components: { card: { wxml: '', ...card } }, files })))
const compileCard = async (card, files = {}) =>
  (await loadWithFiles(files, card)).loadResource('component', { path })

test.each([
  ['./a', 'skills/demo/a.js'],
  ['a', 'skills/demo/a.js'],
  ['./a.js', 'skills/demo/a.ts'],
  ['../data', 'skills/data.json'],
  ['/skills/lib', 'skills/lib/index.js'],
  ['dayjs', 'skills/miniprogram_npm/dayjs/index.js'],
])('require(%j) resolves to %s', async (specifier, file) => {
  const project = await loadWithFiles({ [file]: '{}' })
  expect((await project.loadResource('script', { from, specifier })).value.path).toBe(file)
})

test.each([
  ['./b', 'module-not-found', "module 'skills/demo/b.js' is not defined, require args is './b'"],
  ['./A', 'module-not-found', 'case must match'],
  ['../../app', 'module-outside-subpackage', 'independent subpackage skills'],
])('require(%j) is rejected', async (specifier, code, expectedText) => {
  const project = await loadWithFiles({ 'skills/demo/a.js': '' })
  expect(await project.loadResource('script', { from, specifier })).toMatchObject({
    diagnostics: [{ code, message: expect.stringContaining(expectedText) }],
  })
})

test('TypeScript becomes CommonJS, and positions map back', async () => {
  const project = await loadWithFiles({ 'skills/demo/a.ts': 'type A = number\n\nexport const a: A = 42' })
  const { value } = await project.loadResource('script', { from, specifier: './a' })
  const module = { exports: {} }
  runInNewContext(value.code, { module })
  expect(module.exports.a).toBe(42)
  const line = value.code.split('\n').findIndex((text) => text.includes('42')) + 1
  expect(project.mapToSource({ file: value.path, line, column: 7 }).line).toBe(3)
})

test('bindings call wxs functions, and report method calls instead of throwing', async () => {
  const wxml =
    '<wxs module="m">module.exports = require("/skills/m.wxs") // end</wxs>{{m.kind(a)}}:{{a.slice(1)}}'
  const { value } = await compileCard(
    { wxml },
    { 'skills/m.wxs': 'exports.kind = function (x) { return x.constructor }' },
  )
  const outputs = []
  const [groups, data] = runInNewContext(`[${value.template}, { a: [1] }]`, {
    reportBindingCall: () => outputs.push('reported'),
  })
  groups[path]('')({ setFnFilter() {} }, true, data).C(true, (text) => outputs.push(text))
  expect(outputs).toEqual(['reported', 'Array:'])
})

test('a template error has a line number, and an unknown component is skipped', async () => {
  const broken = await compileCard({ wxml: '<view>\n{{a +}}</view>' })
  expect(broken.value).toBeUndefined()
  expect(broken.diagnostics[0]).toMatchObject({ code: 'template-error', file: `${path}.wxml`, line: 2 })
  const { value, diagnostics } = await compileCard({
    json: { usingComponents: { me: '../card', chart: 'plugin://a/b' } },
  })
  expect(value.config.usingComponents).toEqual({ me: `/${path}` })
  expect(diagnostics).toMatchObject([{ code: 'component-skipped' }])
})

test.each([
  ['view.a,page,:host{top:0}', 'wx-view.§a,wx-root,wx-root{top:0}'],
  ['.a:nth-child(odd):not(.b) text{top:0}', '.§a:nth-child(odd):not(.§b) wx-text{top:0}'],
  ['@import "/skills/base.wxss";', '.§b{background:url("/skills/b.png")}'],
  ['// note\n.a{background:url(https://a.test/b.png)}', '.§a{background:url(https://a.test/b.png)}'],
  ['.a{top:0;oops;left:0}.b{top:0', '.§a{top:0;left:0}.§b{top:0}'],
  ['.a{transition:all 1s;overflow-y:auto}@keyframes k{to{top:0}}', '.§a{overflow-y:hidden}'],
])('the stylesheet %s compiles', async (wxss, css) => {
  const { value } = await compileCard(
    { wxss },
    { 'skills/base.wxss': '@import "base";.b{background:url(b.png)}' },
  )
  expect(value.css.replaceAll(STYLE_SCOPE_PLACEHOLDER, '§').replace(/;+/g, ';').trim()).toBe(css)
})

test('unsupported CSS is kept, with one warning', async () => {
  const { value, diagnostics } = await compileCard({ wxss: '.a{gap:1px}\n.b{gap:2px;height:5vh}' })
  expect(value.css).toContain('gap:2px')
  expect(diagnostics).toMatchObject([{ message: expect.stringContaining('gap (line 1), unit vh (line 2)') }])
})
