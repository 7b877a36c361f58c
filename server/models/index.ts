import { type ModelOptions, resolveEndpoint } from './endpoint.ts'
import type { Model } from './model.ts'

function createLazyModel(id: string, load: () => Promise<Model>): Model {
  let loading: Promise<Model> | undefined
  return {
    id,
    async respond(request, listeners) {
      loading ??= load()
      return (await loading).respond(request, listeners)
    },
  }
}

/** Validates `options`. The model's code is imported on the first request. */
export function createModel(options: ModelOptions): Model {
  if (options.model === 'offline')
    return createLazyModel('offline', async () => (await import('./offline/index.ts')).offlineModel)
  const endpoint = resolveEndpoint(options)
  const model = createLazyModel(endpoint.id, async () =>
    (await import('./remote.ts')).createRemoteModel(endpoint),
  )
  return { ...model, cacheKey: endpoint.quirks.cacheKey || undefined }
}
