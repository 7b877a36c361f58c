import { createResultSource } from './conversation.ts'
import { createProjectFiles, type Files } from './project.ts'

const REQUEST_CONSENT = `await wx.requestAgentPrivacyAuthorization({ privacyAgreements: [{ name: '隐私协议', path: 'pages/index/index' }] })`

const START_COUNTDOWN = 'setInterval(() => this.setData({ remaining: this.data.remaining - 1 }), 200)'

/** A Mini Program with an ordering card, a privacy dialog, and a countdown on a dynamic card and on its page. */
export const createOrderingFiles = (): Files =>
  createProjectFiles({
    apis: {
      menu: { card: 'menu', code: `async () => ${createResultSource("'菜单'")}` },
      countdown: { card: 'countdown', code: `async () => ${createResultSource("'倒计时'")}` },
      order: { code: `async () => ${createResultSource("'已下单'")}` },
      login: { code: `async () => { ${REQUEST_CONSENT}; return ${createResultSource("'登录'")} }` },
      loginAndExpire: {
        code: `async () => { ${REQUEST_CONSENT}; await wx.modelContext.expireAllCards(); return ${createResultSource("'登录'")} }`,
      },
    },
    components: {
      menu: {
        expirable: true,
        wxml: `<view bindtap="order">下单</view><view bindtap="orderAndExpire">下单并关闭</view>
          <view bindtap="increment">加</view><view bindtap="decrement">减</view>
          <view bindtap="countTap">空白</view><view>点击 {{tapCount}} 次</view>`,
        js: `Component({
          data: { quantity: 1, tapCount: 0 },
          methods: {
            order() {
              const { quantity } = this.data
              const call = { type: 'api/call', data: { name: 'order', arguments: { quantity } } }
              const content = [{ type: 'text', text: '下单 ' + quantity + ' 杯' }, call]
              wx.modelContext.getContext(this).sendFollowUpMessage({ content })
            },
            orderAndExpire() { this.order(); wx.modelContext.expireAllCards() },
            increment() { this.data.quantity++; this.order() },
            decrement() { this.data.quantity--; this.order() },
            countTap() { this.setData({ tapCount: this.data.tapCount + 1 }) },
          },
        })`,
      },
      countdown: {
        permissions: { 'scope.dynamic': { desc: '倒计时' } },
        wxml: '<view>剩余 {{remaining}}</view>',
        js: `Component({
          data: { remaining: 9000 },
          lifetimes: { attached() { wx.request({ url: 'https://shop.example/hold', fail() {} }); ${START_COUNTDOWN} } },
        })`,
      },
    },
    files: {
      'pages/index/index.js': `Page({ data: { remaining: 9000 }, onLoad() { ${START_COUNTDOWN} } })`,
      'pages/index/index.wxml': '<view>页面剩余 {{remaining}}</view>',
    },
  })
