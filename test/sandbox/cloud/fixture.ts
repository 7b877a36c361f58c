import { createResultSource, getResultText, startConversation } from '../../support/conversation.ts'
import { createProjectFiles, type Files } from '../../support/project.ts'

/** Creates the index.js of a cloud function whose `main` runs `body`. */
export const createCloudFunctionSource = (body: string, prelude = '') =>
  `const cloud = require('wx-server-sdk'); cloud.init({ env: cloud.DYNAMIC_CURRENT_ENV }); ${prelude}
const db = cloud.database(), _ = db.command, $ = _.aggregate
exports.main = async (event) => { ${body} }`

const RUN_INTERFACE_SOURCE = `async ({ code }) => {
  const db = wx.cloud.database(), _ = db.command
  const call = async (name, data) => (await wx.cloud.callFunction({ name, data })).result
  const value = await eval('(async () => {' + code + '})()').catch((error) => ({ failed: error.errMsg ?? error.message, errCode: error.errCode }))
  return ${createResultSource('JSON.stringify(value ?? null)')}
}`

/** Creates a project in the DevTools layout: the functions directory is a sibling of the Mini Program root. */
export function createCloudFiles(
  functions: Record<string, string> = {},
  extraFiles: Files = {},
  apis = {},
): Files {
  const { 'project.config.json': _, ...app } = createProjectFiles({
    apis: { run: { code: RUN_INTERFACE_SOURCE }, ...apis },
  })
  return {
    'project.config.json': {
      appid: 'wx0123456789abcdef',
      miniprogramRoot: 'app/',
      cloudfunctionRoot: 'functions/',
    },
    ...Object.fromEntries(Object.entries(app).map(([path, content]) => [`app/${path}`, content])),
    ...Object.fromEntries(
      Object.entries(functions).map(([name, code]) => [`functions/${name}/index.js`, code]),
    ),
    ...extraFiles,
  }
}

/** Runs the body of an async function in an interface, with `db`, `_` and `call(name, data)` in scope. */
export async function runWithCloudClient(conversation, code: string) {
  const item = await conversation.callInterface('run', { code })
  return { ...item, value: JSON.parse(getResultText(item)) }
}

export async function runInCloudFunction(body: string, extraFiles: Files = {}, options = {}) {
  return runWithCloudClient(
    await startConversation(createCloudFiles({ f: createCloudFunctionSource(body) }, extraFiles), options),
    `return call('f')`,
  )
}

export const createSeedConfig = (collections: object): Files => ({
  'mpsim.config.json': { cloud: { collections } },
})
