import { expect, test } from 'vitest'
import { checkFiles, createCardFiles, testRule } from './rule-fixtures.ts'

const createCardWithTemplate = (wxml: string, js = 'Component({})') => createCardFiles({ wxml, js })
const PART_FILES = {
  'skills/demo/part.js': 'Component({ options: { virtualHost: true } })',
  'skills/demo/part.wxml': '<view />',
}
const createCardUsingPart = (wxml: string, files = {}) =>
  createCardFiles({ wxml, json: { usingComponents: { part: '/skills/demo/part' } } }, undefined, {
    ...PART_FILES,
    ...files,
  })

testRule('card-unsupported-tag', {
  reports: {
    '<input>': createCardWithTemplate('<input /><input />'),
    '<swiper>': createCardUsingPart('<part />', { 'skills/demo/part.wxml': '<swiper />' }),
    '<icon>': createCardFiles({ wxml: '<include src="../../a.wxml" />' }, undefined, {
      'skills/demo/a.wxml': '<icon />',
    }),
  },
  accepts: {
    'comments, bindings and wxs': createCardWithTemplate(
      '<!-- <input /> --><block>{{a<b}}</block><wxs module="m">var a = 1<b; var c = 2>1</wxs>',
    ),
    'a component': createCardUsingPart('<part bind:change="f" />'),
  },
})

testRule('card-unsupported-event', {
  reports: { longpress: createCardWithTemplate('<view catch:longpress="f" />') },
  accepts: { 'tap and load': createCardWithTemplate('<image bindtap="f" bind:load="f" />') },
})

testRule('card-unsupported-attribute', {
  reports: {
    vertically: createCardWithTemplate('<scroll-view scroll-y />'),
    'open-type': createCardWithTemplate('<button open-type="share" />'),
  },
  accepts: { 'one that is off': createCardWithTemplate('<scroll-view scroll-x scroll-y="{{false}}" />') },
})

testRule('card-unsupported-image', {
  reports: { 'neither PNG': createCardWithTemplate('<image src="https://example.com/a.gif" />') },
  accepts: { 'a binding': createCardWithTemplate('<image src="{{a}}" />') },
})

testRule('style-removed', {
  reports: { transition: createCardFiles({ wxss: '.a { transition: all 1s }' }) },
  accepts: { 'plain styles': createCardFiles({ wxss: '.a { color: red }' }) },
})

testRule('card-virtual-host', {
  reports: { virtualHost: createCardFiles({ js: PART_FILES['skills/demo/part.js'] }) },
  accepts: {
    "a card's part": createCardUsingPart('<part />'),
    false: createCardFiles({ js: 'Component({ options: { virtualHost: false } })' }),
  },
})

const { 'skills/demo/components/c/index.wxss': _, ...unstyled } = createCardFiles({})
testRule('card-file-missing', {
  reports: { 'index.wxss': unstyled },
  accepts: { 'four files': createCardFiles({}) },
})

const SCRIPT_WITH_DATA = `Component({ data: { a: 1 }, properties: { b: String }, methods: { f() { this.setData({ 'c.d': 1 }) } } })`
testRule('binding-without-data', {
  reports: {
    'Nothing sets titel,': createCardWithTemplate(
      '<view class="{{a}}">{{titel.text}}</view>',
      SCRIPT_WITH_DATA,
    ),
  },
  accepts: {
    'data, loops and wxs': createCardWithTemplate(
      `<wxs module="m">module.exports = {}</wxs><view wx:for="{{a}}" wx:for-item="row">{{m.f(row.x, index, b, c.d, 'e', true)}}</view>`,
      SCRIPT_WITH_DATA,
    ),
    'a template': createCardWithTemplate(
      '<template name="t">{{x}}</template><template is="t" data="{{x: a}}" />',
      SCRIPT_WITH_DATA,
    ),
    'unknown data': createCardWithTemplate(
      '{{x}}',
      'Component({ methods: { f(data) { this.setData({ ...data }) } } })',
    ),
    'a definition in a variable': createCardWithTemplate(
      '{{x}}',
      'const c = { created() { this.setData({ x: 1 }) } }; Component(c)',
    ),
    behaviors: createCardWithTemplate('{{x}}', 'Component({ behaviors: [b] })'),
  },
})

const createCardReadingResult = (body: string, code?: string) =>
  createCardFiles({ js: `Component({ methods: { f({ result }) { ${body} } } })` }, code)
testRule('card-field-unreturned', {
  reports: {
    'reads title': createCardReadingResult(
      'const data = result.structuredContent || {}; f(data.name, data.title)',
    ),
    'reads price': createCardReadingResult('const { structuredContent: { price } } = result'),
  },
  accepts: {
    'a returned field': createCardReadingResult('result.structuredContent.name'),
    'an unknown result': createCardReadingResult(
      'result.structuredContent.title',
      '() => ({ structuredContent: load() })',
    ),
  },
})

test('an unsupported tag is an error at its line, unless the profile shows no cards', async () => {
  const files = createCardWithTemplate('<view>\n  {{1 < 2}}\n  <input />\n</view>')
  expect(await checkFiles(files)).toContainEqual(
    expect.objectContaining({ code: 'card-unsupported-tag', severity: 'error', line: 3 }),
  )
  expect((await checkFiles(files, { profile: 'xiaowei' })).map(({ code }) => code)).toEqual([
    'card-without-handoff',
  ])
})
