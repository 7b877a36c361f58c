import { expect, test } from 'vitest'
import { openPage } from '../../support/browser.ts'
import { writeProject } from '../../support/project.ts'
import { serveProject } from '../../support/server.ts'
import { createFormFiles } from './form-page.ts'

async function openFormInBrowser(wxml, options) {
  const { url } = await serveProject(writeProject(createFormFiles(wxml, options)))
  const page = await openPage(url)
  await page.getByRole('button', { name: 'Open the Mini Program' }).first().click()
  const frame = page.frameLocator('iframe[title="Mini Program page"]')
  const getEvents = async () => JSON.parse(await frame.locator('#heard').getAttribute('aria-label'))
  return { page, frame, getEvents }
}

test('an IME composition survives a delayed setData echo, and a reload shows the text', async () => {
  const { page, frame, getEvents } = await openFormInBrowser(
    '<input value="{{text}}" bindinput="echo" /><view id="echo">{{text}}</view>',
    {
      methods: `echo(event) { this.log(event); setTimeout(() => this.setData({ text: event.detail.value }), 300) }`,
    },
  )
  const field = frame.getByRole('textbox')
  await field.click()
  const ime = await page.context().newCDPSession(page)
  const setComposition = (text) =>
    ime.send('Input.imeSetComposition', { text, selectionStart: text.length, selectionEnd: text.length })
  await setComposition('bei')
  await ime.send('Input.insertText', { text: '北' })
  await setComposition('jing')
  await frame.locator('#echo', { hasText: '北' }).waitFor()
  expect(await field.inputValue()).toBe('北jing')
  await ime.send('Input.insertText', { text: '京' })
  await page.keyboard.type(' 0123456789', { delay: 70 })
  await frame.locator('#echo', { hasText: '北京 0123456789' }).waitFor()
  expect(await field.inputValue()).toBe('北京 0123456789')
  expect((await getEvents()).slice(0, 3).map(([, { value }]) => value)).toEqual(['北', '北京', '北京 '])
  await page.reload()
  await expect.poll(() => field.inputValue()).toBe('北京 0123456789')
})

test('every control is operable by keyboard', async () => {
  const { page, frame, getEvents } = await openFormInBrowser(
    `<input focus type="number" bindconfirm="log" confirm-hold bindinput="short" />
    <checkbox-group bindchange="log"><label><checkbox value="a" />A</label></checkbox-group>
    <slider step="5" bindchange="log" /><picker range="{{['S', 'M', 'L']}}" bindchange="log">Size</picker>`,
    { methods: `short: ({ detail }) => detail.value.slice(0, 2)` },
  )
  await frame.locator('input:focus').waitFor()
  await page.keyboard.type('1x23')
  await expect.poll(() => frame.getByRole('textbox').inputValue()).toBe('12')
  for (const key of ['Enter', 'Tab', 'Space', 'Tab', 'ArrowRight', 'Tab', 'Enter'])
    await page.keyboard.press(key)
  await frame.locator('[role=listbox]:focus').waitFor()
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key)
  await expect
    .poll(async () => (await getEvents()).map(([, { value }]) => value))
    .toEqual(['12', ['a'], 5, '2'])
  expect(await frame.getByRole('checkbox').isChecked()).toBe(true)
  await frame.locator('wx-picker:focus').waitFor()
})

test('the mouse wheel scrolls a picker column, and a textarea grows with its text', async () => {
  const { page, frame, getEvents } = await openFormInBrowser(
    '<textarea auto-height /><picker mode="time" value="08:00" bindchange="log">When</picker>',
  )
  const getHeight = async () => (await frame.locator('wx-textarea').boundingBox()).height
  const oneLine = await getHeight()
  await frame.getByRole('textbox').fill('a\nb\nc')
  expect(await getHeight()).toBeCloseTo(3 * oneLine, 0)
  await frame.getByText('When').click()
  await frame.getByText('08时').hover()
  expect(await frame.getByRole('dialog').evaluate((sheet) => sheet.offsetHeight - innerHeight)).toBe(0)
  await page.mouse.wheel(0, 88)
  await frame.getByRole('option', { name: '10时', selected: true }).waitFor()
  await frame.getByText('确定').click()
  await expect.poll(getEvents).toEqual([['change', { value: '10:00' }]])
})

test('a long press bubbles between touchstart and touchend, and triggers no tap', async () => {
  const { frame, getEvents } = await openFormInBrowser(
    '<view bindtouchstart="count" bindlongpress="count" bindtouchend="count" bindtap="count"><text>Hold</text></view>',
    { methods: 'count({ type, touches }) { this.log({ type, detail: touches.length }) }' },
  )
  await frame.getByText('Hold').click({ delay: 600 })
  await frame.getByText('Hold').click()
  await expect
    .poll(async () => (await getEvents()).map((event) => event.join(' ')))
    .toEqual(['touchstart 1', 'longpress 1', 'touchend 0', 'touchstart 1', 'touchend 0', 'tap 1'])
})
