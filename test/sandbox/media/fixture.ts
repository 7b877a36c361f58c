import { createProjectFiles } from '../../support/project.ts'

export const SHOP_LOCATION = { latitude: 23.1, longitude: 113.32 }
export const HOME_LOCATION = { latitude: 23.106, longitude: 113.335 }

export const MAP_DATA = {
  ...SHOP_LOCATION,
  points: [SHOP_LOCATION, HOME_LOCATION],
  markers: [
    {
      id: 1,
      ...SHOP_LOCATION,
      title: '总店',
      label: { content: 'Open now', textAlign: 'center', anchorY: 2 },
    },
    { id: 2, ...HOME_LOCATION, callout: { content: '12 min away', display: 'ALWAYS' } },
  ],
  polyline: [
    {
      points: [
        SHOP_LOCATION,
        { ...SHOP_LOCATION, longitude: 113.329 },
        { ...HOME_LOCATION, longitude: 113.329 },
        HOME_LOCATION,
      ],
      width: 5,
      borderWidth: 1,
    },
  ],
  circles: [{ ...SHOP_LOCATION, radius: 250, color: '#576b95', fillColor: '#576b9522' }],
}

const createResultHandlerScript = (code: string, methods = '') => `Component({
  data: ${JSON.stringify(MAP_DATA)},
  created() { wx.modelContext.getContext(this).on('result', () => { ${code} }) },
  methods: { log(event) { console.log(event.type, event.detail.markerId) }, ${methods} },
})`

/** Creates a card that runs `code` with `canvas` and `ctx` in scope. */
export const createCanvasCard = (code: string) => ({
  wxml: '<canvas id="c" type="2d" style="width: 100%; height: 180px" />',
  js: createResultHandlerScript(`this.createSelectorQuery().select('#c').fields({ node: true, size: true }).exec(([{ node: canvas, width, height }]) => {
    const ctx = canvas.getContext('2d')
    ${code}
  })`),
})

/** Creates a card that runs `code` with `map`, its MapContext, in scope. */
export const createMapCard = (code = '') => ({
  wxml: `<map id="m" style="width: 100%; height: 220px" latitude="{{latitude}}" longitude="{{longitude}}" include-points="{{points}}"
    markers="{{markers}}" polyline="{{polyline}}" circles="{{circles}}" bindmarkertap="log" bindcallouttap="log" />`,
  js: createResultHandlerScript(
    `this.createSelectorQuery().select('#m').context(async ({ context: map }) => { ${code} }).exec()`,
  ),
})

/** Creates a project whose interface `open` shows a card. Tapping "Open" opens `wxml` as a half-screen page. */
export const createHalfScreenFiles = (wxml: string, js = 'Page({})', files = {}) =>
  createProjectFiles({
    apis: { open: { card: 'door', code: `async () => ({ content: [{ type: 'text', text: 'ok' }] })` } },
    components: {
      door: {
        wxml: '<view bindtap="open">Open</view>',
        js: `Component({ methods: { open() {
          wx.modelContext.getViewContext(this).openDetailPage({ url: '/pages/index/index' })
        } } })`,
      },
    },
    files: { 'pages/index/index.wxml': wxml, 'pages/index/index.js': js, ...files },
  })
