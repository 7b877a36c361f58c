import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { examplesPath } from '../../server/install.ts'
import config from '../../skills-examples/mpsim.config.json' with { type: 'json' }
import { createPaidOrders, startExampleChat } from './chat.ts'

test.each(config.starters)('the offline model answers "%s" with one successful call', async (starter) => {
  const { conversation } = await startExampleChat()
  await conversation.sendMessage(starter)
  const results = conversation.events.filter(({ type }) => type === 'result')
  expect(results).toMatchObject([{ result: { isError: false } }])
})

test('a drink is ordered and paid for by tapping cards', async () => {
  const { conversation, listCalls, listCards, getCardText } = await startExampleChat()
  const listExpiredTexts = () => listCards().map(({ expiredText }) => expiredText)

  await conversation.sendMessage('来杯拿铁')
  expect(getCardText()).toContain('桂花拿铁')

  await conversation.tap('拿铁')
  expect(listExpiredTexts()).toEqual(['已选好饮品', undefined])
  expect(listCards()[1].relatedPage).toContain('pages/drink/index?drinkId=latte')
  expect(getCardText()).toContain('¥24')

  await conversation.tap('大杯')
  await conversation.tap('冰')
  expect(getCardText()).toContain('¥28')

  await conversation.tap('下单')
  expect(getCardText()).toContain('大杯 · 冰')

  await conversation.tap('确认支付')
  const [{ orderId, pickupCode }] = JSON.parse(conversation.storage['coffee.orders'])
  expect(getCardText()).toContain(pickupCode)
  expect(listExpiredTexts()).toEqual(['已选好饮品', '本次选择已结束', '订单已更新', undefined])
  expect(listCalls()).toEqual([
    ['searchDrinks', { keyword: '拿铁' }],
    ['selectDrink', { drinkId: 'latte' }],
    ['createOrder', { drinkId: 'latte', size: 'large', temperature: 'iced' }],
    ['payOrder', { orderId }],
    ['getOrderStatus', { orderId }],
  ])

  const logins = conversation.events.filter((event) => event.type === 'wx' && event.api === 'login')
  expect(logins).toHaveLength(1)
})

test('a typed order takes the size that was tapped on the card', async () => {
  const { conversation, listCalls } = await startExampleChat()
  await conversation.sendMessage('我想喝美式')
  await conversation.tap('美式')
  await conversation.tap('大杯')
  await conversation.sendMessage('下单')
  expect(listCalls().at(-1)).toMatchObject(['createOrder', { drinkId: 'americano', size: 'large' }])
})

test('a follow-up with no api/call is routed by the model', async () => {
  const { conversation, callInterface, listCalls, getCardText } = await startExampleChat()
  await callInterface('createOrder', { drinkId: 'latte' })
  await conversation.tap('换一杯')
  expect(listCalls().at(-1)[0]).toBe('searchDrinks')
  expect(getCardText()).toContain('卡布奇诺')
})

test('the status card counts down by itself', async () => {
  const { callInterface, getCardText } = await startExampleChat(createPaidOrders(16))
  await callInterface('getOrderStatus')
  await expect.poll(getCardText, { timeout: 15_000 }).toContain('做好了，请取餐')
})

test('orders are listed as links, with no card', async () => {
  const { conversation, listCards } = await startExampleChat(createPaidOrders(60))
  await conversation.sendMessage('我的订单')
  expect([...conversation.transcript.links.values()]).toEqual(['可可（可取餐）'])
  expect(listCards()).toEqual([])
})

test.each([
  ['Latte', ['拿铁', '桂花拿铁', '燕麦拿铁', '抹茶拿铁']],
  ['大杯燕麦拿铁', ['燕麦拿铁']],
  ['不含咖啡的', ['抹茶拿铁', '可可']],
  ['hot chocolate', ['可可']],
])('searching for %s', async (keyword, names) => {
  const { callInterface } = await startExampleChat()
  const { structuredContent } = await callInterface('searchDrinks', { keyword })
  expect(structuredContent.drinks.map(({ name }) => name)).toEqual(names)
})

test.each([
  ['searchDrinks', { keyword: '披萨' }, '没有「披萨」'],
  ['selectDrink', { drinkId: 'pizza' }, 'searchDrinks'],
  ['createOrder', { drinkId: 'cocoa', temperature: 'iced' }, '只能做「热」的'],
  ['payOrder', { orderId: 'RS1' }, '已经付过了'],
  ['getOrderStatus', { orderId: 'RS2' }, '没有找到订单'],
])('%s refuses %j, and shows no card', async (api, args, reason) => {
  const { callInterface, listCards } = await startExampleChat(createPaidOrders(60))
  const { isError, content } = await callInterface(api, args)
  expect(isError).toBe(true)
  expect(JSON.stringify(content)).toContain(reason)
  expect(listCards()).toEqual([])
})

async function requestMembership(message) {
  const session = await startExampleChat()
  const turn = session.conversation.sendMessage(message)
  await session.conversation.waitUntilInteractive()
  return { ...session, turn }
}

test.each(['附近哪里有门店', 'Where is the nearest store?'])('"%s" gives a map card', async (message) => {
  const { conversation, getCardText } = await startExampleChat()
  await conversation.sendMessage(message)
  expect(getCardText()).toContain('步行约 9 分钟')
  await conversation.tap('去公园店')
  expect(getCardText()).toContain('步行约 16 分钟')
})

test('joining shows two agreements as half-screen pages, and then the member card', async () => {
  const { conversation, turn, getPageText, getCardText } = await requestMembership('我要加入会员')
  for (const [name, clause] of [
    ['会员服务协议', '入会免费'],
    ['隐私政策', '不会上传'],
  ]) {
    await conversation.tap(name)
    expect(conversation.transcript.screen.form).toBe('half-screen')
    expect(getPageText()).toContain(clause)
    await conversation.input.performNavigation({ action: 'close' })
  }
  await conversation.tap('同意')
  await turn
  expect(getCardText()).toContain(JSON.parse(conversation.storage['store.member']))
})

test('declining the agreements makes no member', async () => {
  const { conversation, turn, listCards, getReply } = await requestMembership('Sign me up as a member')
  await conversation.tap('Decline')
  await turn
  expect(getReply()).toContain('没有入会')
  expect(listCards()).toEqual([])
})

test.each(['杯子洒了，我要投诉', 'My cup spilled'])('"%s" passes a photo and the words', async (message) => {
  const { conversation, getReply } = await startExampleChat()
  const { path } = await conversation.files.add(
    'cup.png',
    readFileSync(join(examplesPath, 'images/menu.png')),
  )
  await conversation.sendMessage(message, [path])
  expect(getReply()).toContain('81×81')
  const [note] = conversation.cloud.collections.get('inbox').values()
  expect(note.words).toBe(message)
  expect(await conversation.assets.loadAsset(note.fileID)).toEqual(await conversation.assets.loadAsset(path))
})

test.each(['我想应聘', 'Here is my resume'])('"%s" waits for a file, and then passes it', async (message) => {
  const { conversation, listCalls } = await startExampleChat()
  await conversation.sendMessage(message)
  expect(listCalls()).toEqual([])
  const { path } = await conversation.files.add('简历.txt', Buffer.from('拉花三年'))
  await conversation.sendMessage('', [path])
  expect(listCalls()).toEqual([['applyForJob', { resume: path }]])
})

test.each([
  ['上海这几天天气怎么样', '上海', '示例数据'],
  ["What's the weather in London?", 'London', 'Sample data'],
  ['London 的天气怎么样', '伦敦', '示例数据'],
  ['宜昌天气怎么样', '宜昌', '示例数据'],
])('the card for "%s" is in the language of the question', async (question, city, notice) => {
  const { conversation, listCards, getCardText } = await startExampleChat()
  await conversation.sendMessage(question)
  expect(getCardText().split('\n')[0]).toBe(city)
  expect(getCardText()).toContain(notice)
  expect(listCards()[0].relatedPage).toContain(`city=${encodeURIComponent(city)}`)
})

test('a city has the same weather under either name', async () => {
  const { callInterface } = await startExampleChat()
  const getForecast = async (city) => {
    const { structuredContent } = await callInterface('getWeather', { city, days: 15 })
    return structuredContent.days.map(({ sky, high, low }) => [sky, high, low])
  }
  const chinese = await getForecast('西安市')
  expect(chinese).toHaveLength(15)
  expect(await getForecast('xian')).toEqual(chinese)
  expect(await getForecast('三亚')).not.toEqual(chinese)
})

test('sunny cities are links in the reply, with no card', async () => {
  const { conversation, listCards, getReply } = await startExampleChat()
  await conversation.sendMessage('哪些城市是晴天')
  const paths = [...conversation.transcript.links.keys()]
  expect(paths.length).toBeGreaterThan(0)
  for (const path of paths) expect(getReply()).toContain(path)
  expect(listCards()).toEqual([])
})

test.each([
  ['北京的气温走势', '北京'],
  ['Show the temperature trend for Paris', 'Paris'],
])('"%s" gives a chart', async (message, city) => {
  const { conversation, listCalls, getCardText } = await startExampleChat()
  await conversation.sendMessage(message)
  expect(listCalls()).toEqual([['getTemperatureTrend', { city }]])
  await expect.poll(() => getCardText().match(/\d°/g)).toHaveLength(14)
})
