import { createProjectFiles } from './project.ts'

const createReplySource = (text: string, extraFields = '') =>
  `({ content: [{ type: 'text', text: ${text} }], ${extraFields} })`

/** A project with a card to tap, a counter in storage, and one interface for each way to fail. */
export const createBasicShopFiles = (files = {}) =>
  createProjectFiles({
    name: 'shop',
    files,
    apis: {
      showMenu: {
        code: `async () => ${createReplySource("'One drink'", "structuredContent: { drink: '拿铁', page: 'pages/index/index?id=1' }, _meta: { price: 28 }")}`,
        card: 'menu',
        outputSchema: {
          type: 'object',
          properties: {
            drink: { type: 'string' },
            page: { type: 'string', format: 'page-link', 'x-link-text-field': 'drink' },
          },
        },
      },
      addOne: {
        code: `async () => {
          const n = (wx.getStorageSync('n') || 0) + 1
          wx.setStorageSync('n', n)
          return ${createReplySource("'n=' + n")}
        }`,
      },
      repeat: {
        code: `async ({ text, times = 1 }) => ${createReplySource('text.repeat(times)')}`,
        inputSchema: {
          type: 'object',
          properties: { text: { type: 'string' }, times: { type: 'number' } },
          required: ['text'],
        },
      },
      fetchText: {
        code: `({ url }) => new Promise((resolve) => wx.request({ url,
          success: ({ data }) => resolve(${createReplySource('String(data)')}),
          fail: ({ errMsg }) => resolve(${createReplySource('errMsg', 'isError: true')}) }))`,
        inputSchema: { type: 'object', properties: { url: { type: 'string' } } },
      },
      decline: { code: `async () => ${createReplySource("'Sold out'", 'isError: true')}` },
      crash: { code: "async () => { throw new Error('boom') }" },
      hang: { code: '() => new Promise(() => {})' },
    },
    components: {
      menu: {
        wxml: '<view style="height: 120px; background: #07c160" bind:tap="order">{{drink}}</view><image src="/dot.svg" style="height: 10px" bind:load="loaded" />',
        js: `Component({
          lifetimes: {
            created() {
              this.context = wx.modelContext.getContext(this)
              this.context.on(wx.modelContext.NotificationType.Result, ({ result }) =>
                this.setData({ drink: result.structuredContent.drink }))
            },
          },
          methods: {
            loaded(event) { console.log('loaded', event.detail.width) },
            order() {
              this.context.sendFollowUpMessage({ content: [
                { type: 'text', text: '来一杯' },
                { type: 'api/call', data: { name: 'addOne', arguments: {} } },
              ] })
            },
          },
        })`,
      },
    },
  })
