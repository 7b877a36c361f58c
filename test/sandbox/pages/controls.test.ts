import { expect, test } from 'vitest'
import { findTapEvent, findTextField } from '../../../protocol/view/surface-text.ts'
import { showCard } from '../cards/fixture.ts'
import { openForm } from './form-page.ts'

const openPicker = async (attributes, options) => {
  const page = await openForm(
    `<picker ${attributes} bindchange="log" bindcancel="log">Choose</picker><view bindtap="log">茶</view>`,
    options,
  )
  await page.tap('Choose')
  return page
}

test('a selector shows its range, and closes on an option or on cancel', async () => {
  const page = await openPicker('range="{{drinks}}" range-key="name"', {
    data: { drinks: [{ name: '咖啡' }, { name: '茶' }] },
  })
  expect(page.getText()).toBe('取消\n确定\n咖啡\n茶\nChoose\n茶')
  await page.tap('茶', 'Choose', '取消')
  expect(page.getEvents()).toEqual([
    ['change', { value: '1' }],
    ['cancel', {}],
  ])
  expect(page.getText()).toBe('Choose\n茶')
})

test('a disabled picker does not open', async () => {
  expect((await openPicker('disabled')).getText()).toBe('Choose\n茶')
})

test('columnchange can replace a later column while the sheet is open', async () => {
  const page = await openPicker(
    'mode="multiSelector" range="{{range}}" value="{{[0, 0]}}" bindcolumnchange="link"',
    {
      data: { range: [['Hot', 'Cold'], ['Soup']] },
      methods: `link(event) { this.log(event); if (event.detail.column === 0) this.setData({ 'range[1]': ['Ice', 'Juice'] }) }`,
    },
  )
  await page.tap('Cold', 'Juice', '确定')
  expect(page.getEvents()).toEqual([
    ['columnchange', { column: 0, value: 1 }],
    ['columnchange', { column: 1, value: 1 }],
    ['change', { value: [1, 1] }],
  ])
})

test.each([
  ['mode="time" value="08:05"', ['21时'], '21:05'],
  ['mode="time" value="12:00" start="09:30" end="18:00"', ['09时'], '09:30'],
  ['mode="date" value="2024-01-31"', ['2月'], '2024-02-29'],
  ['mode="date" value="2030-12-31" start="2020-01-01" end="2026-06-15"', [], '2026-06-15'],
  ['mode="date" value="2024-03" fields="month"', ['1999年'], '1999-03'],
  ['mode="region"', ['上海市'], ['上海市', '上海市', '']],
  [`mode="region" value="{{['广东省', '广州市', '海珠区']}}"`, [], ['广东省', '广州市', '海珠区']],
  ['mode="region" custom-item="全部" level="city"', [], ['全部', '全部']],
])('%s, then %j, gives %j', async (attributes, taps, value) => {
  const page = await openPicker(attributes)
  await page.tap(...taps, '确定')
  expect(page.getEvents()).toMatchObject([['change', { value }]])
})

test("a region's city and district are typed", async () => {
  const page = await openPicker('mode="region"')
  await page.tap('浙江省')
  await page.type('城市', '杭州市')
  await page.type('区县', '西湖区')
  await page.tap('确定')
  expect(page.getEvents()).toEqual([
    ['change', { value: ['浙江省', '杭州市', '西湖区'], code: ['330000', '', ''], postcode: '' }],
  ])
})

const createComponentFiles = (name, js, wxml) => ({
  [`parts/${name}.js`]: js,
  [`parts/${name}.wxml`]: wxml,
  [`parts/${name}.json`]: { component: true },
})
const createPageConfig = (...names) => ({
  'pages/index/index.json': {
    usingComponents: Object.fromEntries(names.map((name) => [name, `/parts/${name}`])),
  },
})
const formatDiagnosticCodes = ({ conversation }) =>
  JSON.stringify(conversation.transcript.app.diagnostics.map(({ code }) => code))

test('typing fires focus, input and blur, within maxlength', async () => {
  const page = await openForm(
    '<input id="a" placeholder="姓名" maxlength="3" bindfocus="log" bindinput="log" bindblur="log" bindconfirm="log" />',
  )
  expect(page.getText()).toBe('姓名')
  await page.type('姓名', '欧阳小明')
  await page.dispatchEvent('a', 'confirm')
  expect(page.getEvents()).toEqual([
    ['focus', { value: '', height: 0 }],
    ['input', { value: '欧阳小', cursor: 3 }],
    ['blur', { value: '欧阳小', cursor: 3 }],
    ['confirm', { value: '欧阳小' }],
  ])
  expect(page.getText()).toBe('欧阳小')
})

test.each([
  ['', 140],
  ['maxlength="-1"', 200],
])('a textarea with "%s" takes %i of 200 characters', async (attribute, length) => {
  const page = await openForm(`<textarea ${attribute} />`)
  await page.type(undefined, '字'.repeat(200))
  expect(page.getText()).toHaveLength(length)
})

test("a handler's string replaces the text, a password is masked, and setData clears", async () => {
  const page = await openForm(
    '<input name="code" bindinput="upper" value="{{code}}" /><input name="pin" password /><view bindtap="clear">Clear</view>',
    {
      data: { code: '' },
      methods: `upper: (event) => event.detail.value.toUpperCase(), clear() { this.setData({ code: '' }) }`,
    },
  )
  await page.type('code', 'ab')
  await page.type('pin', '1234')
  expect(page.getText()).toBe('AB\n••••\nClear')
  await page.tap('Clear')
  expect(page.getText()).toBe('••••\nClear')
})

test('a field is found by its caption, label or placeholder, unless it is disabled or hidden', async () => {
  const page = await openForm(`
    <view><text>手机号</text><text>*</text><input id="phone" value="1" /></view>
    <input id="city" placeholder="Your City" /><label for="city">所在地</label>
    <input placeholder="Off" disabled /><view hidden><input placeholder="Gone" /></view>`)
  const findFieldId = (label) => page.getTree().nodes.get(findTextField(page.getTree(), label))?.attrs.id
  expect(['手机', '所在地', 'your city', undefined].map(findFieldId)).toEqual([
    'phone',
    'city',
    'city',
    'city',
  ])
  expect(['Off', 'Gone'].map((label) => findTextField(page.getTree(), label))).toEqual([undefined, undefined])
})

test('model: binds built-ins and components both ways', async () => {
  const page = await openForm(
    '<name-field model:text="{{name}}" /><switch id="s" model:checked="{{on}}" /><view>{{name}} {{on}}</view>',
    {
      data: { name: 'a', on: false },
      files: {
        ...createPageConfig('name-field'),
        ...createComponentFiles(
          'name-field',
          'Component({ properties: { text: String } })',
          '<input model:value="{{text}}" />',
        ),
      },
    },
  )
  await page.type(undefined, '小明')
  await page.dispatchEvent('s')
  expect(page.getText()).toBe('小明\n[x]\n小明 true')
})

test('groups report their values; a label forwards a tap once, and not to a disabled control', async () => {
  const page = await openForm(`
    <checkbox-group bindchange="log">
      <label><checkbox id="milk" value="milk" />Milk</label>
      <checkbox id="ice" value="ice" checked /><label for="ice">Ice</label>
      <label><checkbox value="gold" disabled />Gold</label>
      <label><checkbox value="tea" /><text catchtap="none">Terms</text></label>
    </checkbox-group>
    <radio-group bindchange="log"><radio id="s" value="s" checked>Small</radio><radio value="l">Large</radio></radio-group>`)
  await page.tap('Milk', 'Ice', 'Gold', 'Terms')
  await page.dispatchEvent('milk')
  await page.tap('Large', 'Large')
  expect(page.getEvents().map(([, { value }]) => value)).toEqual([['milk', 'ice'], ['milk'], [], 'l'])
  expect(page.getText()).toContain('[ ]\nSmall\n[x]\nLarge')
})

test('a radio checked by setData unchecks the one that the user checked', async () => {
  const page = await openForm(
    '<radio-group><radio id="a">A</radio><radio id="b" checked="{{b}}" /></radio-group><view bindtap="pick">Pick</view>',
    { methods: 'pick() { this.setData({ b: true }) }' },
  )
  await page.tap('A', 'Pick')
  expect([page.getAttributes('a').checked, page.getAttributes('b').checked]).toEqual([false, true])
})

test('a form submits its named fields and resets them', async () => {
  const field = `Component({ behaviors: ['wx://form-field'], attached() { this.setData({ value: 5 }) } })`
  const page = await openForm(
    `<form bindsubmit="log" bindreset="log">
      <input name="who" value="Li" /><input value="nameless" /><switch name="on" checked />
      <slider id="level" name="level" min="0.1" max="1" step="0.1" /><picker name="size" range="{{['S']}}" />
      <checkbox-group name="extras"><checkbox value="ice" checked /></checkbox-group>
      <radio-group name="cup"><radio value="paper" checked /></radio-group>
      <stars name="stars" /><closed /><opened />
      <button id="go" form-type="submit">Send</button><button form-type="reset">Reset</button>
      <button form-type="submit" disabled>Off</button>
    </form>`,
    {
      files: {
        ...createPageConfig('stars', 'closed', 'opened'),
        ...createComponentFiles('stars', field, ''),
        ...createComponentFiles(
          'closed',
          'Component({})',
          '<input name="unseen" /><button form-type="submit">Inner</button>',
        ),
        ...createComponentFiles(
          'opened',
          `Component({ behaviors: ['wx://form-field-group'] })`,
          '<input name="seen" value="x" />',
        ),
      },
    },
  )
  await page.dispatchEvent('level', 'change', { value: 0.32 })
  await page.tap('Off', 'Inner', 'Send', 'Reset', 'Send')
  const [first, reset, second, ...others] = page.getEvents()
  const value = {
    who: 'Li',
    on: true,
    level: 0.3,
    size: 0,
    extras: ['ice'],
    cup: 'paper',
    stars: 5,
    seen: 'x',
  }
  expect(first).toEqual(['submit', { value, target: { id: 'go', dataset: {} } }])
  expect([reset[0], others]).toEqual(['reset', []])
  expect(second[1].value).toEqual({ ...value, who: '', on: false, level: 0.1, extras: [], cup: '', seen: '' })
})

test('a navigator routes', async () => {
  const page = await openForm('<navigator url="../next/index?id=7">Next</navigator>', {
    files: {
      'app.json': {
        pages: ['pages/index/index', 'pages/next/index'],
        subPackages: [{ root: 'skills', pages: [], independent: true }],
        agent: { skills: [{ name: 'demo', description: 'Demo', path: 'skills/demo' }] },
      },
      'pages/next/index.js': 'Page({ onLoad(query) { this.setData(query) } })',
      'pages/next/index.json': {},
      'pages/next/index.wxml':
        '{{id}}<navigator open-type="navigateBack">Back</navigator><navigator open-type="fly">Fly</navigator>',
    },
  })
  await page.tap('Next', 'Fly')
  expect(page.getText()).toBe('7\nBack\nFly')
  expect(formatDiagnosticCodes(page)).toContain('open-type-unavailable')
  await page.tap('Back')
  expect(page.getText()).toBe('Next')
})

test('open-type buttons return fake data or an error, and report a diagnostic', async () => {
  const page = await openForm(`
    <button open-type="getPhoneNumber|agreePrivacyAuthorization" bindgetphonenumber="log" bindagreeprivacyauthorization="log">Phone</button>
    <button open-type="launchApp" binderror="log">App</button>`)
  for (const text of ['Phone', '允许', 'App']) await page.conversation.tap(text)
  expect(page.getEvents()).toMatchObject([
    ['agreeprivacyauthorization', { errMsg: 'agreePrivacyAuthorization:ok' }],
    ['getphonenumber', { errMsg: 'getPhoneNumber:ok', code: expect.stringMatching(/^mpsimphone/) }],
    ['error', { errMsg: expect.stringContaining('launchApp:fail') }],
  ])
  expect(formatDiagnosticCodes(page)).toMatch(/open-type-simulated.*open-type-unavailable/)
})

test('a navigator is blocked in a half-screen page', async () => {
  const open = `wx.modelContext.getViewContext(this).openDetailPage({ url: '/pages/index/index' })`
  const card = await showCard(
    { wxml: '<view id="open" bindtap="open" />', js: `Component({ methods: { open() { ${open} } } })` },
    {},
    { 'pages/index/index.wxml': '<navigator url="/pages/index/index">Again</navigator>' },
  )
  await card.dispatchEvent('open')
  const { conversation } = card
  const [{ surface }] = conversation.transcript.screen.pages
  await conversation.input.dispatchEvent(surface, {
    node: findTapEvent(conversation.surfaces.get(surface), 'Again').node,
    name: 'tap',
  })
  await conversation.waitUntilIdle()
  expect(conversation.transcript.screen).toMatchObject({ form: 'half-screen', pages: [{ surface }] })
  expect(formatDiagnosticCodes(card)).toContain('half-screen-blocked')
})
