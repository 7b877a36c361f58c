import { createResultSource } from '../../support/conversation.ts'
import { createProjectFiles } from '../../support/project.ts'

const createSquareSvg = (color) =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40"><rect width="40" height="40" fill="${color}"/></svg>`

/** A project with a token in storage, random IDs, images, a dynamic card, and calls that throw or time out. */
export const createRecordingCafeFiles = ({ price = 24 } = {}) => ({
  ...createProjectFiles({
    name: 'cafe',
    apis: {
      order: {
        card: 'cups',
        code: `() => { const id = Date.now() + '-' + Math.random(); wx.setStorageSync('order', id)
          return ${createResultSource("'Ordered'", `structuredContent: { id, price: ${price} }, _meta: { token: wx.getStorageSync('token') }`)} }`,
      },
      slow: {
        card: 'clock',
        code: `async () => { await new Promise((go) => setTimeout(go, 15)); return ${createResultSource('Math.random()')} }`,
      },
      fail: { code: `() => { throw new Error('no beans ' + Math.random()) }` },
      spin: { code: `() => { wx.setStorageSync('spun', true); for (;;); }` },
      hang: { code: `() => new Promise((go) => setTimeout(go, 60000))` },
    },
    components: {
      cups: {
        wxml: '<image src="/cup.svg" /><view bindtap="add">Cups: {{cups}}</view>',
        wxss: 'image { width: 40px; height: 40px } view { background: url("/ground.svg") }',
        js: `Component({ data: { cups: 0 }, methods: { add() { this.setData({ cups: this.data.cups + 1 }) } } })`,
      },
      clock: {
        permissions: { 'scope.dynamic': { desc: 'It ticks' } },
        wxml: '<view>{{now}}</view>',
        js: `Component({ lifetimes: { attached() { setInterval(() => this.setData({ now: Date.now() }), 10) } } })`,
      },
    },
  }),
  'cup.svg': createSquareSvg('brown'),
  'ground.svg': createSquareSvg('wheat'),
  'icon.svg': createSquareSvg('teal'),
  'mpsim.config.json': {
    name: 'Cafe',
    icon: 'icon.svg',
    storage: { token: 'stored-secret-5', address: 'Unread Road' },
  },
})
