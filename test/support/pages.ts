import { createResultSource, startConversation } from './conversation.ts'
import { createProjectFiles } from './project.ts'

const HOOKS = ['onLoad', 'onShow', 'onReady', 'onHide', 'onUnload']

/** Returns a page script that logs each lifecycle hook, with additional `members`. */
export const createLoggingPageSource = (name: string, members = '') =>
  `Page({ ${HOOKS.map((hook) => `${hook}() { console.log('${name}.${hook}') },`).join(' ')} ${members} })`

/**
 * A conversation on a project with these pages, each at `pages/NAME`. The first is the home page.
 * The skill's card opens `sheet`, and its interface `hand` hands off to the home page.
 */
export async function startWithPages(pages, { app = {}, files = {}, sheet = '', ...options } = {}) {
  const paths = Object.keys(pages).map((name) => `pages/${name}`)
  const project = createProjectFiles({
    apis: {
      show: { code: `(args) => ${createResultSource("'ok'", 'structuredContent: args')}`, card: 'opener' },
      hand: {
        code: `() => ${createResultSource("'ok'", "handoff: { query: 'q=%E8%8C%B6&n=1', payload: { price: 7 } }")}`,
        _meta: { ui: { pagePath: `/${paths[0]}` } },
      },
    },
    components: {
      opener: {
        relatedPage: `/${paths[0]}`,
        wxml: '<view bindtap="open">Details {{size}}</view>',
        js: `Component({
          created() { wx.modelContext.getContext(this).on('result', ({ result }) => this.setData(result.structuredContent)) },
          methods: { open() { wx.modelContext.getViewContext(this).openDetailPage({ url: '${sheet}' }) } } })`,
      },
    },
  })
  project['app.json'] = { ...project['app.json'], pages: paths, ...app }
  for (const [name, page] of Object.entries(pages)) {
    for (const [type, content] of Object.entries({ js: createLoggingPageSource(name), wxml: name, ...page }))
      project[`pages/${name}.${type}`] = content
  }
  const chat = await startConversation({ ...project, ...files }, options)

  let readCount = 0
  return {
    chat,
    home: () => chat.input.openEntryPoint({ kind: 'home' }),
    /** Returns the console lines logged since the previous call. */
    logged() {
      const newEvents = chat.events.slice(readCount)
      readCount = chat.events.length
      return newEvents.filter(({ type }) => type === 'console').map(({ text }) => text)
    },
    diagnostics: () => chat.events.flatMap((event) => (event.type === 'diagnostic' ? event.diagnostic : [])),
    urls: () => chat.transcript.screen?.pages.map(({ url }) => url),
    picture: () => chat.surfaces.get(chat.transcript.screen.pages.at(-1).surface),
  }
}

/** A page with a button for each entry of `actions`, whose code can use `log` as a callback. */
export const createActionPage = (name: string, actions: Record<string, string>, members = '') => ({
  wxml: Object.keys(actions)
    .map((label) => `<view bindtap="${label}">${label}</view>`)
    .join(''),
  js: `const log = (outcome) => console.log(outcome.errMsg); ${createLoggingPageSource(
    name,
    Object.entries(actions)
      .map(([label, code]) => `${label}() { ${code} },`)
      .join('\n') + members,
  )}`,
})
