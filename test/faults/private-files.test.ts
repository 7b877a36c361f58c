import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { attachFile } from '../../server/driver/user-actions.ts'
import { loadSuite } from '../../server/features/evaluation/cases/suite.ts'
import { readRecording } from '../../server/features/recording/read.ts'
import { loadProject } from '../../server/project/load.ts'
import { CANARY, expectNoCanary } from '../support/canary.ts'
import { createResultSource, getResultText, startConversation } from '../support/conversation.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'

const CREDENTIALS = ['private.wx0123456789abcdef.key', 'cert/apiclient_key.pem', 'AccessKey.csv', 'id_rsa']
const TOOL_CONFIGS = [
  'project.private.config.json',
  'skills/demo/project.private.config.json',
  'skills/demo/mpsim.staging.json',
]
const UNPACKAGED = ['notes.txt', 'deploy.yaml', 'dump.sql', 'server/pay/config.json', 'ignored/users.json']
const PACKAGED = 'skills/demo/menu.json'

test('project code reads no credential, tool config or other file that is not in the package', async () => {
  const code = `async ({ path }) => {
    const callApi = (api, options) => new Promise((success, fail) => wx[api]({ ...options, success, fail }))
    const readers = {
      readFile: () => wx.getFileSystemManager().readFileSync(path, 'utf8'),
      require: () => require('../../' + path),
      uploadFile: () => callApi('uploadFile', { url: 'https://shop.test/upload', name: 'f', filePath: path }),
      mock: () => callApi('request', { url: 'https://shop.test/' + path }),
    }
    const results = await Promise.allSettled(Object.values(readers).map(async (read) => read()))
    return ${createResultSource("Object.keys(readers).filter((_, index) => results[index].status === 'fulfilled')")} }`
  const paths = [...CREDENTIALS, ...TOOL_CONFIGS, ...UNPACKAGED]
  const mockedPaths = [...CREDENTIALS, ...TOOL_CONFIGS, PACKAGED]
  const mocks = mockedPaths.map((file) => ({ url: `https://shop.test/${file}`, file }))
  const conversation = await startConversation(
    createProjectFiles({
      apis: {
        read: { code },
        list: { code: `async () => ${createResultSource("wx.getFileSystemManager().readdirSync('/')")}` },
      },
      files: {
        ...Object.fromEntries(paths.map((path) => [path, { secret: CANARY }])),
        [PACKAGED]: {},
        'project.config.json': {
          cloudfunctionRoot: 'server',
          packOptions: { ignore: [{ type: 'folder', value: 'ignored' }] },
        },
        'mpsim.config.json': { mocks: [...mocks, { url: 'https://shop.test/upload', body: '' }] },
      },
    }),
  )
  expect(getResultText(await conversation.callInterface('read', { path: PACKAGED }))).toBe(
    'readFile,require,uploadFile,mock',
  )
  for (const path of paths)
    expect(getResultText(await conversation.callInterface('read', { path })), path).toBe('')
  const listedNames = getResultText(await conversation.callInterface('list')).split(',')
  expect(listedNames).toContain('app.json')
  expect(listedNames.filter((name) => paths.includes(name))).toEqual([])
  expectNoCanary(conversation.snapshot)
})

test('a named case file, recording, config or attachment that links elsewhere is rejected and not quoted', async () => {
  const conversation = await startConversation(createProjectFiles())
  const { project } = conversation
  const link = join(project.root, 'linked.json')
  symlinkSync(join(writeProject({ secret: `${CANARY}: [` }), 'secret'), link)
  const readers = [
    () => loadSuite([link], project),
    () => readRecording(link),
    () => loadProject(project.root, { config: link }),
    () => attachFile(conversation, link),
  ]
  for (const read of readers)
    await expect((async () => read())()).rejects.toThrow(/is a symlink to .*specify it directly/)
})
