import { createResultSource } from './conversation.ts'
import { createProjectFiles, type Files } from './project.ts'

const AGREEMENTS = `[{ name: ' Terms ', path: ' pages/terms/index?v=2 ' }, null, { name: '', path: 'x' }]`

const REQUEST_CONSENT = `wx.requestAgentPrivacyAuthorization({ privacyAgreements: ${AGREEMENTS} })`

/** A Mini Program that requests consent in `login`, and whose home page has a button for each entry of `buttons`. */
export function createDialogProjectFiles(
  buttons: Record<string, string> = {},
  extraFiles: Files = {},
): Files {
  const methods = Object.values(buttons).map(
    (code, index) => `async run${index}() {
      let outcome
      try { outcome = await (${code}) } catch (error) { outcome = error }
      this.setData({ outcome: JSON.stringify(outcome) || '' })
    }`,
  )
  const files = createProjectFiles({
    apis: {
      login: {
        code: `async () => {
          const { authorized } = await ${REQUEST_CONSENT}.catch((error) => wx.setStorageSync('failure', error.errMsg) || {})
          return ${createResultSource('authorized')}
        }`,
      },
      needs: {
        code: `async () => ${createResultSource('(await wx.getPrivacySetting()).needAuthorization')}`,
      },
      nag: { code: `async () => { while (!(await ${REQUEST_CONSENT}).authorized); }` },
      go: {
        _meta: { ui: { pagePath: '/pages/terms/index' } },
        code: `async () => ${createResultSource("'Go'", "handoff: { query: 'v=3', payload: { n: 1 }, card: { title: 'Read on' } }")}`,
      },
    },
  })
  const wxml = Object.keys(buttons).map((label, index) => `<button bindtap="run${index}">${label}</button>`)
  return {
    ...files,
    'app.json': { ...files['app.json'], pages: ['pages/index/index', 'pages/terms/index'] },
    'pages/index/index.js': `Page({ data: { name: '' }, ${methods.join(',')} })`,
    'pages/index/index.wxml': `${wxml.join('')}<view>{{outcome}}</view>`,
    'pages/terms/index.js': `Page({ data: { name: '' }, onLoad({ v = '' }) { this.setData({ v }) } })`,
    'pages/terms/index.json': {},
    'pages/terms/index.wxml': `<view>Terms v{{v}}</view>
      <input placeholder="City" /><input placeholder="Name" model:value="{{name}}" /><view>Signed {{name}}</view>`,
    ...extraFiles,
  }
}
