import { expect, onTestFinished, test } from 'vitest'
import { Conversation } from '../../server/conversation/conversation.ts'
import { checkProject } from '../../server/features/check/index.ts'
import { createRecording } from '../../server/features/recording/record.ts'
import { loadProject } from '../../server/project/load.ts'
import { expectNoCanary, listTraversalPaths, writeProjectWithSecrets } from '../support/canary.ts'
import { createResultSource, getDiagnosticCodes, getResultText } from '../support/conversation.ts'
import { createProjectFiles } from '../support/project.ts'

const CARD = 'skills/demo/components/card/index'

async function startProjectConversation({ root }) {
  const chat = Conversation.start({ project: await loadProject(root), network: 'off' })
  onTestFinished(() => chat.close())
  return chat
}

const expectNoLeak = (chat, ...more) =>
  expectNoCanary(chat.snapshot, createRecording(chat), chat.project, ...more)

const READERS = {
  require: ['js', 'require(path)'],
  'require of JSON': ['json', 'require(path)'],
  'require.async': ['js', 'require.async(path)'],
  readFile: ['json', "wx.getFileSystemManager().readFileSync(path, 'utf8')"],
  copyFile: ['json', "wx.getFileSystemManager().copyFileSync(path, wx.env.USER_DATA_PATH + '/copy')"],
  readdir: ['txt', "wx.getFileSystemManager().readdirSync(path.replace(/secret.txt|.txt/, ''))"],
  getImageInfo: ['svg', "ask('getImageInfo', { src: path })"],
  uploadFile: ['json', "ask('uploadFile', { url: 'https://shop.test/up', name: 'f', filePath: path })"],
  'cloud.uploadFile': ['json', "wx.cloud.uploadFile({ cloudPath: 'a', filePath: path })"],
  downloadFile: ['txt', "ask('downloadFile', { url: path })"],
  request: ['txt', "ask('request', { url: path })"],
}

test.each(Object.entries(READERS))(
  '%s rejects every path out of the project',
  async (_name, [type, read]) => {
    const code = `async ({ path }) => {
    const ask = (api, options) => new Promise((success, fail) => wx[api]({ ...options, success, fail }))
    try { return ${createResultSource(`'read ' + JSON.stringify(await ${read})`)} }
    catch (error) { return ${createResultSource("'refused ' + (error.errMsg ?? error.message)")} } }`
    const files = { 'mpsim.config.json': { mocks: [{ url: 'https://shop.test/*', body: 'ok' }] } }
    const fixture = writeProjectWithSecrets(() => createProjectFiles({ apis: { run: { code } }, files }))
    const chat = await startProjectConversation(fixture)
    for (const path of [0, 2].flatMap((depth) => listTraversalPaths(fixture.outside, type, depth)))
      expect(getResultText(await chat.callInterface('run', { path })), path).toMatch(
        /^refused (?!.*is not a function)/,
      )
    expectNoLeak(chat)
  },
)

/** By mechanism: the secret's extension, the extension of the file that refers to it, and that file's content. */
const SOURCES = {
  'wxml include': ['wxml', 'wxml', (path) => `<include src="${path}"/>`],
  'wxml import': ['wxml', 'wxml', (path) => `<import src="${path}"/><template is="t"/>`],
  'wxs src': ['wxs', 'wxml', (path) => `<wxs module="m" src="${path}"/>{{m}}`],
  'wxs require': ['wxs', 'wxml', (path) => `<wxs module="m">module.exports = require('${path}')</wxs>{{m}}`],
  usingComponents: ['wxml', 'json', (path) => ({ usingComponents: { x: path.replace('.wxml', '') } })],
  'wxss @import': ['wxss', 'wxss', (path) => `@import "${path}"; /*# sourceMappingURL=${path} */`],
  'scss @import': ['scss', 'scss', (path) => `@import "${path}";`],
  'scss @use': ['scss', 'scss', (path) => `@use "${path}";`],
  'scss @forward': ['css', 'scss', (path) => `@forward "${path}";`],
  'scss load-css': ['scss', 'scss', (path) => `@use "sass:meta"; @include meta.load-css("${path}");`],
  'less @import': ['less', 'less', (path) => `@import "${path}";`],
  'less @import (less)': ['css', 'less', (path) => `@import (less) "${path}";`],
  'less @import (inline)': ['txt', 'less', (path) => `@import /**/ (inline) "${path}";`],
  'less data-uri': ['svg', 'less', (path) => `.a { background: data-uri("${path}") }`],
  'less image-size': ['svg', 'less', (path) => `.a when (image-width("${path}") = 7px) { --sized: 1 }`],
}

test.each(Object.entries(SOURCES))(
  '%s compiles nothing from outside',
  async (name, [secret, type, write]) => {
    const createCardFiles = (outside) =>
      listTraversalPaths(outside, secret, 4).map((path, index) => ({
        [`${CARD}${index}.js`]: 'Component({})',
        [`${CARD}${index}.wxml`]: '<x/>',
        [`${CARD}${index}.${type}`]: write(path),
      }))
    const { root, outside } = writeProjectWithSecrets((directory) =>
      Object.assign(createProjectFiles(), ...createCardFiles(directory)),
    )
    const project = await loadProject(root)
    for (const index of createCardFiles(outside).keys()) {
      const compiled = await project.loadResource('component', { path: CARD + index })
      expectNoCanary(compiled)
      expect(compiled.value?.css ?? '').not.toContain('--sized')
      // These use a harmless fallback, and need no diagnostic.
      if (!/data-uri|image-size|usingComponents/.test(name))
        expect(getDiagnosticCodes(compiled), `way ${index}`).not.toEqual([])
    }
  },
)

test('an image, a font or a url() is served from inside only', async () => {
  const fixture = writeProjectWithSecrets(() => createProjectFiles({ files: { 'own.svg': '<svg/>' } }))
  const chat = await startProjectConversation(fixture)
  expect(await chat.assets.loadAsset('/own.svg')).toMatchObject({ type: 'image/svg+xml' })
  const paths = ['svg', 'png'].flatMap((type) => listTraversalPaths(fixture.outside, type))
  for (const path of paths.flatMap((it) => [it, `wxfile://usr/${it}`, `wxfile://tmp/${it}`]))
    expect(await chat.assets.loadAsset(path), path).toBeUndefined()
  for (const path of paths) expect(await chat.assets.loadWebPage(path)).toBeUndefined()
  expectNoLeak(chat)
})

test('tsconfig.json is not read, so it extends nothing', async () => {
  const { root } = writeProjectWithSecrets((outside) =>
    createProjectFiles({
      files: {
        'tsconfig.json': { extends: listTraversalPaths(outside, 'json') },
        'a.ts': 'export const a: 1 = 1',
      },
    }),
  )
  const compiled = await (await loadProject(root)).loadResource('script', { from: '', specifier: '/a.ts' })
  expect(compiled).toMatchObject({ value: { path: 'a.ts' }, diagnostics: [] })
  expectNoCanary(compiled)
})

test("a schema's $ref opens no file", async () => {
  const createApiEntries = (outside) =>
    listTraversalPaths(outside, 'json', 2).map(($ref, index) => {
      const schema = { type: 'object', properties: { a: { $ref } } }
      const code = `() => ${createResultSource(1, 'structuredContent: { a: 1 }')}`
      return [`run${index}`, { code, inputSchema: schema, outputSchema: schema }]
    })
  const fixture = writeProjectWithSecrets((outside) =>
    createProjectFiles({ apis: Object.fromEntries(createApiEntries(outside)) }),
  )
  const chat = await startProjectConversation(fixture)
  for (const [name] of createApiEntries(fixture.outside))
    expect(getDiagnosticCodes(await chat.callInterface(name, { a: 1 }))).toContain('schema-unusable')
  await chat.sendMessage('run0')
  expectNoLeak(chat, await checkProject(chat.project))
})

test.each([0, 1, 2, 3, 4, 5, 6, 7])(
  'paths in app.json and the config read nothing outside the project (path %i)',
  async (pathIndex) => {
    const code = `() => new Promise((end) => wx.request({ url: 'https://shop.test/', complete: (it) => end(${createResultSource('it.data ?? it.errMsg')}) }))`
    const fixture = writeProjectWithSecrets((outside) => {
      const getTraversalPath = (type) => listTraversalPaths(outside, type)[pathIndex]
      const directory = getTraversalPath('md').replace(/\/secret.md$/, '')
      const files = createProjectFiles({ apis: { run: { code } } })
      const app = files['app.json']
      const skills = [...app.agent.skills, { name: 'out', description: 'Out', path: directory }]
      const agent = { skills, instruction: getTraversalPath('md'), pageMetadata: getTraversalPath('json') }
      return {
        ...files,
        'app.json': { ...app, agent, darkmode: true, themeLocation: getTraversalPath('json') },
        'project.config.json': { miniprogramRoot: directory, cloudfunctionRoot: directory },
        'mpsim.config.json': {
          icon: getTraversalPath('png'),
          knowledge: directory,
          mocks: [{ url: 'https://shop.test/', file: getTraversalPath('txt') }],
          cloud: { collections: { a: getTraversalPath('json') } },
        },
      }
    })
    const chat = await startProjectConversation(fixture)
    const { project } = chat
    expect(getDiagnosticCodes(await chat.callInterface('run'))).toContain('mock-unreadable')
    expect(getDiagnosticCodes(project)).toEqual(
      expect.arrayContaining(['knowledge-folder', 'cloud-export-invalid']),
    )
    expect(project).toMatchObject({ instruction: '', knowledge: { files: [] }, cloud: { folder: undefined } })
    expectNoLeak(
      chat,
      await chat.assets.loadAsset(project.icon),
      await project.loadResource('app', {}),
      await checkProject(project),
    )
  },
)
