import { MEGABYTE } from '../../protocol/wx/local-files.ts'
import { createResultSource, startConversation } from './conversation.ts'
import { createProjectFiles } from './project.ts'

const count = { code: `() => ${createResultSource('globalThis.n = (globalThis.n ?? 0) + 1')}` }
const dynamic = { permissions: { 'scope.dynamic': { desc: 'Ticks' } } }
const files = { 'mpsim.config.json': { mocks: [{ url: 'https://shop.test/*', body: 'ok' }] } }

/** `faultySource` is the body of the interface `bad`. The interface `count` returns how often it has run. */
export const createFaultyFiles = (faultySource, card?, extraFiles = {}) =>
  createProjectFiles({
    apis: {
      count,
      bad: {
        code: `async () => { ${faultySource}; return ${createResultSource(1)} }`,
        ...(card && { card: 'card' }),
      },
    },
    components: card && { card: { wxml: '<view>{{text}}</view>', ...dynamic, ...card } },
    files: { ...files, ...extraFiles },
  })

const openHomePage = (chat) => chat.input.openEntryPoint({ kind: 'home' })

/** For each context in which `code` can run: the project files, and the action that triggers it. */
const EXECUTION_CONTEXTS = {
  interface: (code) => [createFaultyFiles(code)],
  card: (code) => [createFaultyFiles('', { js: `Component({ attached() { ${code} } })` })],
  wxs: (code) => [
    createFaultyFiles('', { wxml: `<wxs module="m">exports.f = function () { ${code} }</wxs>{{m.f()}}` }),
  ],
  page: (code) => [
    createFaultyFiles('', undefined, {
      'pages/index/index.js': `Page({ onLoad() { ${code} } })`,
      'pages/index/index.wxml': '{{text}}',
    }),
    openHomePage,
  ],
  'cloud function': (code) => [
    createFaultyFiles('', undefined, {
      'pages/index/index.js': "Page({ onLoad() { wx.cloud.callFunction({ name: 'f', fail() {} }) } })",
      'cloudfunctions/f/index.js': `exports.main = async () => { ${code} }`,
    }),
    openHomePage,
  ],
}

export const getLogMegabytes = (chat) => JSON.stringify([chat.events, chat.paints]).length / MEGABYTE
export const formatLoggedDiagnostics = (chat) =>
  chat.events
    .flatMap(({ diagnostic }) => (diagnostic ? `${diagnostic.code} ${diagnostic.message}` : []))
    .join('\n')

export async function runFaultyCode(context, code, options = {}) {
  const [sources, start = (chat) => chat.callInterface('bad')] = EXECUTION_CONTEXTS[context](code)
  const chat = await startConversation(sources, options)
  return { chat, start: () => start(chat).catch(() => {}) }
}
