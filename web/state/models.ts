import type { ProviderInfo } from '../../protocol/wire.ts'

/** As `PROVIDER/MODEL`, the known models of each provider that has a key or needs none. */
export const listUsableModels = (providers: ProviderInfo[] = []): string[] =>
  providers
    .filter(({ key }) => key !== 'missing')
    .flatMap(({ id, models }) => models.map((name) => `${id}/${name}`))
