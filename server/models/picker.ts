import type { ModelChoice, ProviderInfo } from '../../protocol/wire.ts'
import { readSettings, type Settings, writeSettings } from '../store/settings.ts'
import { type ModelOptions as ConnectionOptions, getEnvironmentKey, isLoopback } from './endpoint.ts'
import { createModel } from './index.ts'
import { type Model, ModelError } from './model.ts'
import { PROVIDERS, type Provider } from './providers.ts'

export interface ModelPickerOptions {
  dataDir?: string
  /** --model and --base-url, which override the saved choice. */
  model?: string
  baseUrl?: string
}

interface ProviderConnection {
  baseUrl: string
  key?: string
  source: ProviderInfo['key']
}

const getProviderId = (model: string): string => model.split('/', 1)[0] ?? ''

const findProvider = (id: string): Provider | undefined =>
  Object.hasOwn(PROVIDERS, id) ? PROVIDERS[id] : undefined

const normalizeBaseUrl = (text: string): string => text.replace(/\/$/, '')

/** Resolves the selected model, its base URL and its API key. */
export class ModelPicker {
  model: Model
  /** Why the saved model was not restored. */
  readonly warning?: string
  readonly #dataDir?: string
  readonly #cliOverride?: { provider: string; baseUrl: string }
  #isCliOverrideActive = true
  #settings: Settings

  constructor({ dataDir, model, baseUrl }: ModelPickerOptions) {
    this.#dataDir = dataDir
    this.#settings = readSettings(dataDir)
    if (model && baseUrl)
      this.#cliOverride = { provider: getProviderId(model), baseUrl: normalizeBaseUrl(baseUrl) }
    try {
      this.model = this.#createModel(model ?? this.#settings.model, this.#settings)
    } catch (error) {
      if (model || !(error instanceof ModelError)) throw error
      this.warning = `${this.#settings.model} cannot be used. ${error.message}`
      this.model = createModel({ model: 'offline' })
    }
  }

  get choice(): ModelChoice {
    const providers = Object.entries(PROVIDERS).map(([id, provider]) => {
      const { baseUrl, source } = this.#getConnection(id, provider, this.#settings)
      return { id, label: provider.label, baseUrl, models: provider.models, key: source }
    })
    return { selected: this.model.id, providers }
  }

  /**
   * Throws without changing anything if the choice is unusable. Deleting a key that the model needs selects
   * `offline`.
   */
  choose({ model, key, baseUrl }: { model: string; key?: string; baseUrl?: string }): void {
    // Another mpsim may have saved a key since this one started.
    const settings = this.#dataDir ? readSettings(this.#dataDir) : structuredClone(this.#settings)
    const id = getProviderId(model)
    const provider = findProvider(id)
    let url: string | undefined
    settings.model = model
    if (provider) {
      url = normalizeBaseUrl((baseUrl ?? this.#getBaseUrl(id, provider, this.#settings)) || provider.baseUrl)
      const keys = { ...settings.providers[id]?.keys }
      if (key) keys[url] = key
      if (key === '') delete keys[url]
      settings.providers[id] = { baseUrl: url === provider.baseUrl ? undefined : url, keys }
      if (key === '' && this.#getConnection(id, provider, settings, url).source === 'missing')
        settings.model = 'offline'
    }
    const selected = this.#createModel(settings.model, settings, url)
    if (this.#dataDir) writeSettings(this.#dataDir, settings)
    this.#settings = settings
    this.model = selected
    if (id === this.#cliOverride?.provider) this.#isCliOverrideActive = false
  }

  /** Creates `model` with its saved URL and key, without changing the selection. */
  getModel(model: string): Model {
    return this.#createModel(model, this.#settings)
  }

  /** The URL and key for a choice that is not saved. Without `key`, only one that belongs to that URL is used. */
  resolveConnection({ model, key, baseUrl }: ConnectionOptions): ConnectionOptions {
    const id = getProviderId(model)
    const provider = findProvider(id)
    if (!provider) return { model }
    const stored = this.#getConnection(
      id,
      provider,
      this.#settings,
      baseUrl ? normalizeBaseUrl(baseUrl) : undefined,
    )
    return { model, baseUrl: stored.baseUrl, key: key || stored.key }
  }

  #createModel(model: string, settings: Settings, url?: string): Model {
    const id = getProviderId(model)
    const provider = findProvider(id)
    if (!provider) return createModel({ model })
    const { baseUrl, key } = this.#getConnection(id, provider, settings, url)
    return createModel({ model, baseUrl, key })
  }

  #getBaseUrl(id: string, provider: Provider, settings: Settings): string {
    if (this.#isCliOverrideActive && id === this.#cliOverride?.provider) return this.#cliOverride.baseUrl
    return settings.providers[id]?.baseUrl ?? provider.baseUrl
  }

  #getConnection(
    id: string,
    provider: Provider,
    settings: Settings,
    baseUrl = this.#getBaseUrl(id, provider, settings),
  ): ProviderConnection {
    const saved = settings.providers[id]?.keys[baseUrl]
    if (saved) return { baseUrl, key: saved, source: 'saved' }
    const fromFlag = id === this.#cliOverride?.provider && baseUrl === this.#cliOverride.baseUrl
    const inherited = getEnvironmentKey(provider, baseUrl, { fromFlag })
    if (inherited) return { baseUrl, key: inherited, source: 'environment' }
    const url = URL.parse(baseUrl)
    return { baseUrl, source: !provider.keyVariable || (url && isLoopback(url)) ? 'not-needed' : 'missing' }
  }
}
