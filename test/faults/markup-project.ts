import { createProjectFiles, LINK_SCHEMA } from '../support/project.ts'

/** A harmless script whose effect the test can detect. A web-view's own page sets `own` instead. */
export const MARKER_SCRIPT = 'top.ran=1'

/** Breaks out of a text node, an attribute, a comment or a raw-text element. */
export const MARKUP = `"'>--></style></script></title></textarea><img src=x onerror=${MARKER_SCRIPT}><script>${MARKER_SCRIPT}</script>`

export const SCRIPT_URL = `javascript:${MARKER_SCRIPT}`

export const SVG = `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9" onload="${MARKER_SCRIPT}"><script>${MARKER_SCRIPT}</script></svg>`

const HTML = `${MARKUP}<a href="${SCRIPT_URL}" onclick="${MARKER_SCRIPT}">link</a><iframe srcdoc="<script>${MARKER_SCRIPT}</script>"></iframe>${SVG}
  <img src="${SCRIPT_URL}" onerror="${MARKER_SCRIPT}"><math><mtext><table><mglyph><style><img src=x onerror=${MARKER_SCRIPT}></math>
  <noscript><p title="</noscript><img src=x onerror=${MARKER_SCRIPT}>"></noscript><form><button formaction="${SCRIPT_URL}">go</button></form>`

const NODES = [
  { name: 'script', children: [{ type: 'text', text: MARKER_SCRIPT }] },
  { name: `img src=x onerror=${MARKER_SCRIPT}` },
  {
    name: 'img',
    attrs: {
      src: 'x',
      onerror: MARKER_SCRIPT,
      alt: MARKUP,
      class: MARKUP,
      style: MARKUP,
      [`x onerror=${MARKER_SCRIPT}`]: '',
    },
  },
  { name: 'a', attrs: { href: SCRIPT_URL }, children: [{ type: 'text', text: MARKUP }] },
]

const point = { latitude: 1, longitude: 1 }
const caption = { content: MARKUP, color: MARKUP, bgColor: MARKUP, display: 'ALWAYS' }

const DATA = JSON.stringify({
  markup: MARKUP,
  html: HTML,
  nodes: NODES,
  urls: [
    SCRIPT_URL,
    '/mark.svg',
    '/mark.mp4',
    `data:image/svg+xml,${encodeURIComponent(SVG)}`,
    `data:text/html,<script>${MARKER_SCRIPT}</script>`,
    MARKUP,
  ],
  markers: [{ id: 1, ...point, title: MARKUP, iconPath: SCRIPT_URL, label: caption, callout: caption }],
  lines: [{ points: [point, { latitude: 2, longitude: 2 }], color: MARKUP, width: MARKUP }],
})

const TAGS =
  'view text button scroll-view canvas icon progress input textarea picker slider switch checkbox radio label navigator swiper script iframe a svg'
const ATTRIBUTES =
  'id class style aria-label hover-class type size color value placeholder placeholder-style name percent active-color indicator-color srcdoc'

const EVERY_TAG = `${TAGS.split(' ')
  .map(
    (tag) =>
      `<${tag} ${ATTRIBUTES.replace(/\S+/g, '$&="{{markup}}"')} onclick="${MARKER_SCRIPT}" href="${SCRIPT_URL}" show-info indicator-dots>{{markup}}</${tag}>`,
  )
  .join('')}
  <block wx:for="{{urls}}"><image src="{{item}}" /><video src="{{item}}" poster="{{item}}" /><view style="background: url('{{item}}')" /></block>
  <rich-text nodes="{{html}}" /><rich-text nodes="{{nodes}}" />
  <map latitude="1" longitude="1" markers="{{markers}}" polyline="{{lines}}" />`

const text = JSON.stringify(MARKUP)

/** A project with `injectedText` in every name and text. Its card and home page have markup in every tag. */
export function createMarkupProject(injectedText = MARKUP) {
  const textLiteral = JSON.stringify(injectedText)
  const wxss = `view::after { content: ${text} } image { background: url("${SCRIPT_URL}") }`
  const files = createProjectFiles({
    apis: {
      show: {
        card: 'card',
        description: injectedText,
        inputSchema: {
          type: 'object',
          properties: { [injectedText]: { type: 'string', description: injectedText, enum: [injectedText] } },
        },
        outputSchema: LINK_SCHEMA,
        code: `async () => {
          console.warn(${textLiteral})
          wx.setStorageSync(${textLiteral}, ${textLiteral})
          await new Promise((complete) => wx.request({ url: 'https://shop.test/' + ${textLiteral}, header: { note: ${textLiteral} }, complete }))
          return { content: [{ type: 'text', text: ${textLiteral} }], structuredContent: { name: ${textLiteral}, path: '${SCRIPT_URL}' }, _meta: { [${textLiteral}]: ${textLiteral} } }
        }`,
      },
      fail: { code: `async () => { throw new Error(${textLiteral}) }` },
      hand: {
        _meta: { ui: { pagePath: '/pages/index/index' } },
        code: `async () => ({ content: [], handoff: { query: ${textLiteral}, payload: { it: ${textLiteral} }, card: { title: ${textLiteral} } } })`,
      },
    },
    components: {
      card: {
        wxml: `<view>{{said}}</view>${EVERY_TAG}`,
        wxss,
        js: `Component({ data: { ...${DATA}, said: ${textLiteral} } })`,
      },
    },
  })
  const [skill] = files['app.json'].agent.skills
  return {
    ...files,
    'app.json': {
      ...files['app.json'],
      pages: ['pages/index/index', 'pages/web'],
      agent: { skills: [{ ...skill, name: injectedText, description: injectedText }] },
    },
    'pages/index/index.json': { navigationBarTitleText: injectedText },
    'pages/index/index.js': `Page({ data: { ...${DATA}, said: ${textLiteral} },
      onLoad() { wx.showToast({ title: ${textLiteral}, image: '${SCRIPT_URL}' }) },
      ask() { wx.showModal({ title: ${textLiteral}, content: ${textLiteral}, editable: true, placeholderText: ${textLiteral} }) },
      web() { wx.navigateTo({ url: '/pages/web' }) } })`,
    'pages/index/index.wxml': `<view bindtap="ask">Ask</view><view bindtap="web">Web</view><view>{{said}}</view>${EVERY_TAG}`,
    'pages/index/index.wxss': wxss,
    'pages/web.js': `Page({ data: ${DATA} })`,
    'pages/web.json': {},
    'pages/web.wxml': '<web-view wx:for="{{urls}}" src="{{item}}" /><web-view src="https://h5.test/" />',
    'mark.svg': SVG,
    'mark.mp4': SVG,
    'mpsim.config.json': {
      name: injectedText,
      icon: 'mark.svg',
      mocks: [
        { url: 'https://shop.test/*', body: injectedText },
        {
          url: 'https://h5.test/',
          headers: { 'content-type': 'text/html' },
          body: `<script>parent.postMessage({ type: 'navigate', url: '${SCRIPT_URL}' }, '*'); try { ${MARKER_SCRIPT} } catch { document.write('Confined') }</script>`,
        },
      ],
    },
  }
}
