import { createServer } from 'node:http'
import { createResultSource } from './conversation.ts'
import { listenOnLoopback } from './loopback.ts'
import { createProjectFiles } from './project.ts'

/** A backend that records each order request, so that a test can detect an interface that ran twice. */
export async function startOrderServer() {
  const orders: string[] = []
  const server = createServer((request, response) => {
    orders.push(request.url?.slice(1) ?? '')
    response.end('ok')
  })
  const { url: origin } = await listenOnLoopback(server)
  return { orders, files: createOrderServerFiles(origin) }
}

/** `order` uses storage, the console, a timer, the network and a card. */
const createOrderServerFiles = (url: string) =>
  createProjectFiles({
    apis: {
      order: {
        card: 'receipt',
        inputSchema: { type: 'object', properties: { id: { type: 'string' } } },
        code: `async ({ id }) => {
          wx.setStorageSync('orders', [...(wx.getStorageSync('orders') || []), id])
          console.log('ordering', id)
          await new Promise((resolve) => setTimeout(resolve, 5))
          await new Promise((success, fail) => wx.request({ url: '${url}/' + id, success, fail }))
          return ${createResultSource('id', 'structuredContent: { id }')}
        }`,
      },
      list: {
        code: `async () => ${createResultSource(`JSON.stringify(wx.getStorageSync('orders') || [])`)}`,
      },
    },
    components: {
      receipt: {
        wxml: '<view bindtap="count">Receipt {{id}}, {{taps}} taps</view>',
        js: `Component({
          data: { taps: 0 },
          lifetimes: {
            created() {
              wx.modelContext.getContext(this).on(wx.modelContext.NotificationType.Result, ({ result }) =>
                this.setData(result.structuredContent))
            },
          },
          methods: { count() { this.setData({ taps: this.data.taps + 1 }) } },
        })`,
      },
    },
    files: { 'project.config.json': { appid: 'wx0123456789abcdef', setting: { urlCheck: false } } },
  })
