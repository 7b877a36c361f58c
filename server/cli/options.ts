import { type Command, InvalidArgumentError, Option } from 'commander'
import { formatErrorMessage } from '../../protocol/errors/index.ts'
import { PLATFORM_LIMITS } from '../../protocol/platform/limits.ts'
import { PROFILE_NAMES, type ProfileName } from '../../protocol/platform/profiles.ts'
import { PRESET_RESPONSE_PATTERN, type PresetResponses } from '../../protocol/wx/dialog.ts'
import type { AllowRule } from '../device/consent.ts'

export type ModelCliOptions = Pick<SharedOptions, 'model' | 'baseUrl'>

export const getProviderName = (choice?: ModelCliOptions) => choice?.model?.split('/')[0]

/**
 * Collects repeated `--model` options. A `--base-url` applies to the preceding model and to earlier models of the
 * same provider that have none. It never applies to another provider, whose key would be sent to it.
 */
export function collectModelOptions(command: Command): () => ModelCliOptions[] {
  const modelOptions: ModelCliOptions[] = []
  let leadingBaseUrl: string | undefined
  command.on('option:model', (model: string) => modelOptions.push({ model }))
  command.on('option:base-url', (baseUrl: string) => {
    if (!modelOptions.length) leadingBaseUrl = baseUrl
    for (const option of modelOptions)
      if (getProviderName(option) === getProviderName(modelOptions.at(-1))) option.baseUrl ??= baseUrl
  })
  return () =>
    modelOptions.map((option) =>
      getProviderName(option) === getProviderName(modelOptions[0])
        ? { baseUrl: leadingBaseUrl, ...option }
        : option,
    )
}

export interface SharedOptions {
  model?: string
  baseUrl?: string
  profile?: ProfileName
  skill?: string[]
  timeout?: number
  network?: 'live' | 'off'
  allow?: AllowRule[]
  answer?: PresetResponses
  env?: string
  loginCode?: string
  config?: string
  knowledge?: string
  dataDir?: string
  json?: boolean
  inspect?: number
}

export const PROJECT_ARGUMENT_HELP = "a Mini Program's directory"

/** Node's timers fire immediately for a larger delay. */
const MAX_TIMER_DELAY_MS = 2 ** 31 - 1

export const createIntegerParser = (min: number, max: number) => (text: string) => {
  if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text)
  throw new InvalidArgumentError(formatErrorMessage('option-integer-invalid', { min, max }))
}

export function parseNonEmpty(text: string): string {
  if (text.trim()) return text
  throw new InvalidArgumentError(formatErrorMessage('option-empty'))
}

export function parseConversationName(text: string): string {
  if (/^[\p{L}\p{N}][\p{L}\p{N}_.-]{0,59}$/u.test(text)) return text
  throw new InvalidArgumentError(formatErrorMessage('conversation-name-invalid'))
}

export const createRecordedProjectOption = () =>
  new Option(
    '--project <dir>',
    `${PROJECT_ARGUMENT_HELP} (default: the working directory if it is one, else the recorded one)`,
  ).argParser(parseNonEmpty)

const collectValues = (value: string, previous: string[] = []) => [...previous, value]

function parsePresetResponse(text: string, previous?: PresetResponses): PresetResponses {
  const [, api, value = ''] = /^(?:wx\.)?([\w.]+|\*)=(.*)$/.exec(text) ?? []
  if (api && PRESET_RESPONSE_PATTERN.test(value)) return { ...previous, [api]: value }
  throw new InvalidArgumentError(formatErrorMessage('option-answer-invalid'))
}

const HTTP_METHOD_PATTERN = /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|TRACE|CONNECT)$/i

function parseAllowRule(text: string, previous: AllowRule[] = []): AllowRule[] {
  const [host = '', method, ...rest] = text.trim().split(/\s+/).reverse()
  const url = /^[^/?#@*]+$/.test(host) && !HTTP_METHOD_PATTERN.test(host) && URL.parse(`none://${host}`)
  const hostname = url && URL.parse(`http://${host}`)?.hostname
  if (!url || !hostname || rest.length || (method && !HTTP_METHOD_PATTERN.test(method)))
    throw new InvalidArgumentError(formatErrorMessage('option-allow-invalid'))
  return [...previous, { host: hostname + (url.port && `:${url.port}`), method: method?.toUpperCase() }]
}

/** `--allow GET example.com` means `--allow "GET example.com"`. */
export const joinAllowArguments = (argv: string[]): string[] =>
  argv.flatMap((value, index) => {
    const isMethodArgument = (other: number) =>
      argv[other - 1] === '--allow' && HTTP_METHOD_PATTERN.test(argv[other] ?? '')
    if (isMethodArgument(index - 1)) return []
    return isMethodArgument(index) ? `${value} ${argv[index + 1] ?? ''}` : value
  })

export function addSharedOptions(command: Command): Command {
  return command
    .optionsGroup('Shared options:')
    .option('--model <name>', '"offline", or PROVIDER/MODEL such as deepseek/deepseek-flash', parseNonEmpty)
    .option('--base-url <url>', "the base URL of --model (default: its provider's)", parseNonEmpty)
    .addOption(new Option('--profile <name>', 'the platform release to simulate').choices(PROFILE_NAMES))
    .option('--skill <name>', 'load only this skill (repeatable)', collectValues)
    .option(
      '--timeout <ms>',
      `timeout for one call (default: ${PLATFORM_LIMITS.callMs})`,
      createIntegerParser(1, MAX_TIMER_DELAY_MS),
    )
    .addOption(
      new Option('--network <mode>', 'live: allow any host, including private ones; off: allow none').choices(
        ['live', 'off'],
      ),
    )
    .option(
      '--allow <[METHOD] HOST>',
      'allow these requests, to a private host or with the network off (repeatable)',
      parseAllowRule,
    )
    .option(
      '--answer <api=answer>',
      "preset response to this API's dialogs: confirm, cancel or fail (repeatable)",
      parsePresetResponse,
    )
    .option(
      '--env <name>',
      'apply the URL rewrites and headers of this environment in the config',
      parseNonEmpty,
    )
    .option('--login-code <code>', 'a real code from DevTools, for the first wx.login', parseNonEmpty)
    .option('--config <file>', "use this file instead of the project's mpsim.config.json", parseNonEmpty)
    .option('--knowledge <dir>', "use this directory's files as the knowledge base", parseNonEmpty)
    .option(
      '--data-dir <dir>',
      'where chats, settings and keys are stored (or MPSIM_DATA_DIR)',
      parseNonEmpty,
    )
    .option('--json', 'print only JSON on standard output')
}
