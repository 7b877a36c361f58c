import { Buffer } from 'buffer/'
import type { JsonObject } from '../../../protocol/json.ts'
import { CLOUD_ENV } from '../../../protocol/wx/cloud.ts'
import { requestCompletion, toAsyncStream } from '../wx/cloud/ai.ts'
import { runCloudOperation, sendCloudRequest } from '../wx/cloud/convention.ts'
import { createDatabaseClient } from '../wx/cloud/database.ts'
import { executeDatabaseRequest } from './database/engine.ts'
import { getCurrentInvocation } from './invocation.ts'
import { createUnsupportedStub, stubMissingMembers } from './node/unsupported.ts'

const SERVER_PAGE_SIZE = { defaultLimit: 100, maxLimit: 1000 }

const createServiceMethod =
  (name: string, prepare = (options: JsonObject) => options) =>
  (options: JsonObject) =>
    runCloudOperation(name, () => sendCloudRequest(`cloud.${name}`, prepare(options)))

/** Methods shared by `wx-server-sdk` and `@cloudbase/node-sdk`. */
const services = {
  callFunction: createServiceMethod('callFunction'),
  getTempFileURL: createServiceMethod('getTempFileURL'),
  deleteFile: createServiceMethod('deleteFile'),
  uploadFile: createServiceMethod('uploadFile', ({ cloudPath, fileContent }) => ({
    cloudPath,
    base64: Buffer.from(fileContent as Uint8Array).toString('base64'),
  })),
  async downloadFile({ fileID }: JsonObject) {
    const { base64, ...result } = await createServiceMethod('downloadFile')({ fileID, encoding: 'base64' })
    return { ...result, fileContent: Buffer.from(String(base64), 'base64') }
  },
}

/** Any method under `cloud.openapi` sends a request, so that a mock can respond to it. */
function createOpenApiProxy(name: string): object {
  const omitMedia = (options: JsonObject) => ({ ...options, media: undefined })
  return new Proxy(createServiceMethod(name, omitMedia), {
    get: (_, key) =>
      typeof key === 'string' && key !== 'then' ? createOpenApiProxy(`${name}.${key}`) : undefined,
  })
}

/** Creates `wx-server-sdk`. As in the cloud, each function has its own instance. */
export function createServerSdk() {
  let config: JsonObject = {}
  return stubMissingMembers('wx-server-sdk', {
    ...services,
    DYNAMIC_CURRENT_ENV: Symbol.for('DYNAMIC_CURRENT_ENV'),
    init(options?: JsonObject) {
      config = options ?? {}
    },
    updateConfig(options?: JsonObject) {
      config = { ...config, ...options }
    },
    getWXContext() {
      const { openId, appId, source } = getCurrentInvocation().caller
      return { OPENID: openId, APPID: appId, ENV: CLOUD_ENV, SOURCE: source, CLIENTIP: '127.0.0.1' }
    },
    database: (options?: JsonObject) =>
      createDatabaseClient({
        send: executeDatabaseRequest,
        pageSize: SERVER_PAGE_SIZE,
        throwOnNotFound: { ...config, ...options }.throwOnNotFound !== false,
      }),
    logger: () => Reflect.get(globalThis, 'console'),
    openapi: createOpenApiProxy('openapi'),
  })
}

async function generateCompletion(input: JsonObject) {
  const completion = await requestCompletion(input)
  return { ...completion, messages: [...(input.messages as unknown[]), completion.message] }
}

const model = {
  async generateText(input: JsonObject) {
    const { text, usage, messages, response } = await generateCompletion(input)
    return { text, usage, messages, rawResponses: [response] }
  },
  async streamText(input: JsonObject) {
    const { pieces, chunks, usage, messages } = await generateCompletion(input)
    const promised = { usage: Promise.resolve(usage), messages: Promise.resolve(messages) }
    return { textStream: toAsyncStream(pieces), dataStream: toAsyncStream(chunks), ...promised }
  },
}

const NODE_SDK = '@cloudbase/node-sdk'

/** Omits the database, whose signatures differ from those of `wx-server-sdk`. */
export const nodeSdk = stubMissingMembers(NODE_SDK, {
  SYMBOL_CURRENT_ENV: Symbol.for('SYMBOL_CURRENT_ENV'),
  init: () =>
    stubMissingMembers(`${NODE_SDK}'s app`, {
      ...services,
      ai: () => ({
        createModel: () => model,
        createImageModel: createUnsupportedStub(`${NODE_SDK}'s image models`),
      }),
    }),
})
