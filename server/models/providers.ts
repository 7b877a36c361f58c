import type { ModelProtocol } from '../../protocol/events/reply.ts'
import type { JsonObject } from '../../protocol/json.ts'

/** A provider's restrictions on tool schemas, in addition to those common to all providers. */
export interface SchemaQuirks {
  /** Keywords that it rejects or hides from the model. They move into the description. */
  unsupported?: string[]
  /** The only supported string formats. */
  formats?: string[]
  /** Property keys that do not match are sent under an alias. */
  propertyKey?: RegExp
  /** Each schema has one `type`, or an `anyOf` and no `type`. */
  singleType?: boolean
  stringEnums?: boolean
  /** Matches the supported `pattern` values. */
  pattern?: RegExp
}

export interface ProviderQuirks {
  schema?: SchemaQuirks
  /** Added to every request. */
  body?: JsonObject
  /** Accepts `prompt_cache_key`, which other hosts may reject as unknown. */
  cacheKey?: boolean
  /** Every assistant message needs `reasoning_content`, if only an empty one. */
  alwaysReasoning?: boolean
}

export interface Provider {
  label: string
  protocol: ModelProtocol
  baseUrl: string
  /** Absent where no key is needed. */
  keyVariable?: string
  /** Appended to the instructions for supplying a key. */
  keyHint?: string
  /** Suggestions, shown until the provider's own list has loaded. */
  models: string[]
  quirks: ProviderQuirks
}

const BOUND_KEYWORDS = ['minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems']

export const PROVIDERS: Record<string, Provider> = {
  anthropic: {
    label: 'Anthropic',
    protocol: 'anthropic',
    baseUrl: 'https://api.anthropic.com',
    keyVariable: 'ANTHROPIC_API_KEY',
    models: ['claude-sonnet-5-6', 'claude-haiku-5-5', 'claude-opus-5-6'],
    quirks: { schema: { propertyKey: /^[\w.-]{1,64}$/ } },
  },
  openai: {
    label: 'OpenAI',
    protocol: 'openai',
    baseUrl: 'https://api.openai.com/v1',
    keyVariable: 'OPENAI_API_KEY',
    models: ['gpt-6-luna', 'gpt-6.2-sol', 'gpt-5.4-mini'],
    quirks: { cacheKey: true },
  },
  'openai-responses': {
    label: 'Responses API',
    protocol: 'responses',
    baseUrl: 'https://api.openai.com/v1',
    keyVariable: 'OPENAI_API_KEY',
    models: [],
    quirks: { cacheKey: true },
  },
  deepseek: {
    label: 'DeepSeek',
    protocol: 'openai',
    baseUrl: 'https://api.deepseek.com',
    keyVariable: 'DEEPSEEK_API_KEY',
    models: ['deepseek-flash', 'deepseek-v4-pro'],
    quirks: { alwaysReasoning: true },
  },
  qwen: {
    label: 'Qwen',
    protocol: 'openai',
    baseUrl: 'https://dashscope.aliyuncs.com/compatible-mode/v1',
    keyVariable: 'DASHSCOPE_API_KEY',
    models: ['qwen-plus', 'qwen-flash', 'qwen3.8-max'],
    quirks: {},
  },
  hunyuan: {
    label: 'Hunyuan',
    protocol: 'openai',
    baseUrl: 'https://tokenhub.tencentmaas.com/v1',
    // Not HUNYUAN_API_KEY: that variable holds a key for the retired host.
    keyVariable: 'TOKENHUB_API_KEY',
    keyHint: 'Hunyuan has moved to Tencent Cloud TokenHub, which needs a new key and a model such as hy3.',
    models: ['hy3'],
    quirks: {},
  },
  doubao: {
    label: 'Doubao',
    protocol: 'openai',
    baseUrl: 'https://ark.cn-beijing.volces.com/api/v3',
    keyVariable: 'ARK_API_KEY',
    models: ['doubao-seed-2-1-turbo-260628', 'doubao-seed-2-1-pro-260628'],
    quirks: {},
  },
  kimi: {
    label: 'Kimi',
    protocol: 'openai',
    baseUrl: 'https://api.moonshot.cn/v1',
    keyVariable: 'MOONSHOT_API_KEY',
    models: ['kimi-k3', 'kimi-k2.6'],
    quirks: { alwaysReasoning: true, schema: { singleType: true } },
  },
  glm: {
    label: 'GLM',
    protocol: 'openai',
    baseUrl: 'https://open.bigmodel.cn/api/paas/v4',
    keyVariable: 'ZHIPUAI_API_KEY',
    models: ['glm-5.3', 'glm-5.3-flash'],
    // Without `tool_stream` GLM sends nothing until the arguments are complete, which can trigger the idle
    // timeout.
    quirks: { body: { tool_stream: true } },
  },
  gemini: {
    label: 'Gemini',
    protocol: 'openai',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
    keyVariable: 'GEMINI_API_KEY',
    models: ['gemini-flash-latest', 'gemini-pro-latest'],
    quirks: {
      schema: {
        unsupported: ['additionalProperties', 'const', 'exclusiveMinimum', 'exclusiveMaximum'],
        formats: ['enum', 'date-time'],
        singleType: true,
        stringEnums: true,
      },
    },
  },
  cloudbase: {
    label: 'CloudBase',
    protocol: 'openai',
    baseUrl: 'https://ENV_ID.api.tcloudbasegateway.com/v1/ai/cloudbase',
    keyVariable: 'CLOUDBASE_API_KEY',
    models: ['deepseek-v4-flash'],
    quirks: {},
  },
  ollama: {
    label: 'Ollama',
    protocol: 'ollama',
    baseUrl: 'http://localhost:11434/v1',
    models: ['qwen3'],
    quirks: {
      schema: { unsupported: ['format', 'default', 'const', 'pattern', 'examples', ...BOUND_KEYWORDS] },
    },
  },
  llamacpp: {
    label: 'llama.cpp',
    protocol: 'openai',
    baseUrl: 'http://localhost:8080/v1',
    models: ['default'],
    // Its grammar compiler requires both anchors, and does not support \d, \w or \s.
    quirks: { schema: { pattern: /^\^(?!.*\\[dws]).*\$$/i } },
  },
}
