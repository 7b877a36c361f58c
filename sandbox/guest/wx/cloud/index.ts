import type { JsonObject } from '../../../../protocol/json.ts'
import { CLOUD_REQUESTS } from '../../../../protocol/wx/cloud.ts'
import { createCloudAiModel } from './ai.ts'
import { createCloudApi, sendCloudRequest } from './convention.ts'
import { createDatabaseClient } from './database.ts'

const CLIENT_PAGE_SIZE = { defaultLimit: 20, maxLimit: 20 }

const createRequestApi = (api: string) => createCloudApi(api, (options) => sendCloudRequest(api, options))

/** With callbacks, a transfer returns a task. It completes too quickly to report progress or be aborted. */
const createTransferApi = (api: string) => (options: unknown) =>
  createRequestApi(api)(options) ?? { onProgressUpdate() {}, offProgressUpdate() {}, abort() {} }

export const cloudApis = {
  'cloud.callFunction': createRequestApi('cloud.callFunction'),
  'cloud.uploadFile': createTransferApi('cloud.uploadFile'),
  'cloud.downloadFile': createTransferApi('cloud.downloadFile'),
  'cloud.getTempFileURL': createRequestApi('cloud.getTempFileURL'),
  'cloud.deleteFile': createRequestApi('cloud.deleteFile'),
  'cloud.extend.AI.createModel': createCloudAiModel,
  'cloud.database': (options?: JsonObject) =>
    createDatabaseClient({
      send: (request) => sendCloudRequest(CLOUD_REQUESTS.database, request),
      pageSize: CLIENT_PAGE_SIZE,
      throwOnNotFound: options?.throwOnNotFound !== false,
    }),
}
