import { expect, test } from 'vitest'
import { createPaidOrders, startExampleChat } from './chat.ts'

test("a card's title bar opens its related page, with the card's query", async () => {
  const { callInterface, enter, listCards, getPageText } = await startExampleChat()
  await callInterface('getWeather', { city: '三亚' })
  await enter({ kind: 'related', card: listCards()[0].card.id })
  expect(getPageText().split('\n')[0]).toBe('三亚')
})

test.each(['外送两杯拿铁', 'Deliver two lattes'])(
  '"%s" hands off an object, with query and payload',
  async (message) => {
    const { conversation, enter, getPage, getPageText } = await startExampleChat()
    await conversation.sendMessage(message)
    await enter()
    expect(getPageText()).toContain('¥48.00')

    await conversation.tap('提交订单')
    expect(getPage().title).toBe('确认订单')
    await conversation.type('人民路 1 号', '街道和门牌号')
    await conversation.tap('提交订单')
    await conversation.tap('确认支付')
    expect(getPageText()).toMatch(/送到\s*人民路 1 号/)
  },
)

test.each([
  ['再来一单', createPaidOrders(60), '确认订单'],
  ['Same as last time', [], '菜单'],
])('"%s" hands off by a function, which may choose the path', async (message, orders, title) => {
  const { conversation, enter, getPage, getPageText } = await startExampleChat(orders)
  await conversation.sendMessage(message)
  await enter()
  expect(getPage().title).toBe(title)
  expect(getPageText()).toContain('可可')
})

test.each([
  ['你们的营业时间', '8:00–20:00'],
  ['What is your privacy policy?', '不会上传'],
])('"%s" is answered with an account card', async (message, text) => {
  const { conversation, enter, getPageText } = await startExampleChat()
  await conversation.sendMessage(message)
  await enter()
  expect(getPageText()).toContain(text)
})

test('the half-screen options page orders with a follow-up', async () => {
  const { conversation, callInterface, listCalls, getPage, getCardText } = await startExampleChat()
  await callInterface('selectDrink', { drinkId: 'latte' })
  for (const text of ['大杯', '甜度和数量', '少糖', '+']) await conversation.tap(text)
  expect(conversation.transcript.screen.form).toBe('half-screen')
  await conversation.tap('选好了')
  expect(getPage()).toBeUndefined()
  expect(listCalls().at(-1)).toEqual([
    'createOrder',
    { drinkId: 'latte', size: 'large', temperature: 'hot', sweetness: 'less', quantity: 2 },
  ])
  expect(getCardText()).toContain('¥56')
})

test('the half-screen city picker redraws the forecast in place', async () => {
  const { conversation, listCards, getCardText } = await startExampleChat()
  await conversation.sendMessage('上海天气怎么样')
  await conversation.tap('换城市')
  await conversation.tap('哈尔滨')
  expect(listCards()).toHaveLength(1)
  expect(getCardText().split('\n')[0]).toBe('哈尔滨')
})

const HOME = { kind: 'home' }

async function openTabPage(index, orders) {
  const session = await startExampleChat(orders)
  await session.enter(HOME)
  await session.conversation.input.performNavigation({ action: 'tab', index })
  await session.conversation.waitUntilIdle()
  return session
}

test('the home page has a tab bar, a swiper, and links to the other pages', async () => {
  const { conversation, enter, getPageText } = await startExampleChat()
  await enter(HOME)
  expect(conversation.transcript.screen.tabBar.tabs.map(({ text }) => text)).toEqual(['首页', '菜单', '订单'])
  expect(getPageText()).toContain('桂花拿铁')
  await conversation.tap('附近的门店')
  expect(getPageText()).toContain('梧桐路 12 号')
  await conversation.input.performNavigation({ action: 'back' })
  await conversation.tap('一周天气')
  expect(getPageText()).toContain('上海')
})

test('the menu is searched through a model: binding, and drawn by a template', async () => {
  const { conversation, getPageText } = await openTabPage(1)
  expect(getPageText()).toContain('卡布奇诺')
  await conversation.type('抹茶')
  expect(getPageText()).toContain('石磨抹茶')
  expect(getPageText()).not.toContain('卡布奇诺')
})

test('a cup goes to checkout by an event channel, and is paid for through a form and the payment sheet', async () => {
  const { conversation, getPage, getPageText } = await openTabPage(1)
  for (const text of ['美式', '大杯', '无糖', '+']) await conversation.tap(text)
  expect(getPageText()).toContain('¥44.00')

  await conversation.tap('去结算')
  expect(getPageText()).toContain('大杯 · 冰 · 无糖')
  await conversation.type('少冰', '想对咖啡师说的话')
  await conversation.tap('提交订单')
  await conversation.tap('确认支付')
  expect(getPage().title).toBe('订单详情')
  expect(JSON.parse(conversation.storage['coffee.orders'])).toMatchObject([{ total: 44, remark: '少冰' }])

  await conversation.input.performNavigation({ action: 'back' })
  expect(getPageText()).toContain('¥22.00')
})

test('an order is deleted from an action sheet', async () => {
  const { conversation, getPageText } = await openTabPage(2, createPaidOrders(60))
  expect(getPageText()).toContain('可取餐')
  await conversation.tap('更多')
  await conversation.tap('删除记录')
  expect(getPageText()).toBe('还没有订单')
})

test('openAgent asks the chat from the home page', async () => {
  const { conversation, enter, listCalls, getPage } = await startExampleChat()
  await enter(HOME)
  await conversation.tap('问问 AI 店员')
  expect(getPage()).toBeUndefined()
  expect(listCalls()).toMatchObject([['searchDrinks', {}]])
})

test('onAgentOpen brings the drink on the page into the chat', async () => {
  const { conversation, listCalls } = await openTabPage(1)
  await conversation.tap('卡布奇诺')
  await conversation.input.performNavigation({ action: 'agent' })
  await conversation.waitUntilIdle()
  expect(listCalls()).toEqual([['searchDrinks', { keyword: '卡布奇诺' }]])
})

test('a page link opens an order, and navigateBackAgent returns with a call', async () => {
  const { conversation, enter, listCalls, getPage, getPageText } = await startExampleChat(
    createPaidOrders(60),
  )
  await conversation.sendMessage('我的订单')
  await enter({ kind: 'link', path: [...conversation.transcript.links.keys()][0] })
  expect(getPageText()).toContain('取餐码 A123')
  await conversation.tap('回到对话看进度')
  expect(getPage()).toBeUndefined()
  expect(listCalls().at(-1)).toEqual(['getOrderStatus', { orderId: 'RS1' }])
})
