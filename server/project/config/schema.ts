import * as z from 'zod/mini'
import { CARD_POLICIES } from '../../../protocol/events/result.ts'
import { listAvailableApis } from '../../../protocol/platform/apis.ts'
import { PLATFORM_LIMITS } from '../../../protocol/platform/limits.ts'
import { PROFILE_NAMES } from '../../../protocol/platform/profiles.ts'
import { COLLECTION_NAME_PATTERN } from '../../../protocol/wx/cloud.ts'
import { createRangeChecks, deviceSchema, nonEmptyString } from '../../../protocol/wx/device-schema.ts'
import { PRESET_RESPONSE_FORMS, PRESET_RESPONSE_PATTERN } from '../../../protocol/wx/dialog.ts'
import type { Mock } from '../../../protocol/wx/mock.ts'
import { validateShape } from '../json/shape.ts'

function isUrlPrefix(text: string): boolean {
  if (!/^(http|ws)s?:\/\/[^?#*@]+$/i.test(text)) return false
  return URL.canParse(text)
}

const URL_PREFIX_MESSAGE =
  'expected the start of a URL, such as https://api.example.com/v1, with no query, star or password'
const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/
/** Headers that control the connection, which mpsim sets itself. */
const CONNECTION_HEADER = /^(connection|content-length|transfer-encoding|upgrade|keep-alive|expect)$/i

const refineKeys = (test: (key: string) => boolean, message: string) =>
  z.refine<object>((record) => Object.keys(record).every(test), message)

export const environmentSchema = z.strictObject({
  rewrite: z
    .record(z.string(), z.string().check(z.refine(isUrlPrefix, URL_PREFIX_MESSAGE)))
    .check(refineKeys(isUrlPrefix, URL_PREFIX_MESSAGE)),
  headers: z.optional(
    z
      .record(z.string(), z.string().check(z.regex(/^[\t -~]*$/, 'expected one line of ASCII')))
      .check(
        refineKeys(
          (name) => HEADER_NAME.test(name) && !CONNECTION_HEADER.test(name),
          'expected names such as X-Debug-User, and none that describes the connection',
        ),
      ),
  ),
})

export type Environment = z.infer<typeof environmentSchema>

const mockString = z.string().check(z.minLength(1))
const jsonObject = z.record(z.string(), z.unknown())

/** APIs that a realm implements without consulting mocks, each with advice. */
const UNMOCKABLE_APIS: [RegExp, advice: string][] = [
  [/Storage/, 'Put the values under "storage"'],
  [
    /^(env$|get(Device|AppBase|Window|System|Account|Skyline)Info|getSystemSetting|getAppAuthorizeSetting)/,
    'Set "device"',
  ],
  [/^cloud\.(init|database|extend)/, 'Mock cloud.callFunction, or fill the local database'],
  [
    /Sync$|^(on|off)[A-Z]|^create(?!BLE)|Manager$|Rect$|^getPerformance$|^canIUse$|rrayBuffer/,
    'It is synchronous',
  ],
  [
    /Toast$|Loading$|NavigationBar|TabBar|^setBackground(Color|TextStyle)|PullDownRefresh$|^(navigate(To|Back)|redirectTo|reLaunch|switchTab|pageScrollTo|nextTick|canvas\w+)$|Agent$/,
    'It acts on the simulated screen',
  ],
  [/^sendSocketMessage$/, 'Mock the socket by its url'],
  [
    /^(report|preload|exitMiniProgram|hide(Keyboard|HomeButton)|getExtConfig|loadFontFace)|ClipboardData|ShareMenu$|BeforeUnload|^set(EnableDebug|KeepScreenOn|VisualEffect|InnerAudio)/,
    'It always succeeds',
  ],
]

function getUnmockableError(api: string): string | undefined {
  const advice = UNMOCKABLE_APIS.find(([pattern]) => pattern.test(api))?.[1]
  if (advice) return `wx.${api} cannot be mocked, since it never leaves the sandbox. ${advice}`
  if (api.startsWith('cloud.') || listAvailableApis('page', 'latest').includes(api)) return
  return `mpsim knows no wx.${api}. Name a member of wx without "wx.", such as login or cloud.callFunction`
}

function getMockError(mock: Mock): string | undefined {
  const filterPresentKeys = (...keys: (keyof Mock)[]) => keys.filter((key) => mock[key] !== undefined)
  if (filterPresentKeys('url', 'api').length !== 1) return 'expected either url or api'
  if (mock.api === 'connectSocket' && !mock.fail) return 'a WebSocket that opens is mocked by url and socket'
  if (mock.api !== undefined) {
    const [invalidKey] = filterPresentKeys('method', 'file', 'body', 'status', 'headers', 'socket')
    return invalidKey
      ? `${invalidKey} goes with url. An api is answered by result or fail`
      : getUnmockableError(mock.api)
  }
  if (mock.result) return 'result goes with api. A url is answered by body, file or fail'
  if (mock.socket)
    return filterPresentKeys('file', 'body', 'fail').length ? 'socket takes no file, body or fail' : undefined
  if (filterPresentKeys('file', 'body', 'fail').length !== 1) return 'expected one of file, body and fail'
}

export const mockSchema = z
  .strictObject({
    url: z.optional(
      mockString.check(
        z.regex(/^((http|ws)s?:\/\/|\*)/, 'expected a URL that starts with https://, http:// or *'),
      ),
    ),
    api: z.optional(mockString),
    args: z.optional(jsonObject),
    once: z.optional(z.boolean()),
    delay: z.optional(z.number().check(z.gte(0), z.lte(PLATFORM_LIMITS.callMs))),
    fail: z.optional(mockString),
    result: z.optional(jsonObject),
    method: z.optional(mockString),
    file: z.optional(mockString),
    body: z.optional(z.unknown()),
    status: z.optional(z.int().check(z.gte(200), z.lte(599))),
    headers: z.optional(z.record(mockString, z.string())),
    socket: z.optional(
      z.strictObject({
        greeting: z.optional(z.array(z.unknown())),
        replies: z.optional(
          z.array(z.strictObject({ when: z.union([z.string(), jsonObject]), send: z.array(z.unknown()) })),
        ),
        echo: z.optional(z.boolean()),
      }),
    ),
  })
  .check(z.refine((mock) => !getMockError(mock), { error: ({ input }) => getMockError(input as Mock) }))

export const CONFIG_VERSION = 1

export const presetResponsesSchema = z.record(
  nonEmptyString,
  z.string().check(z.regex(PRESET_RESPONSE_PATTERN, `expected ${PRESET_RESPONSE_FORMS}`)),
)

export const configSchema = z.partial(
  z.object({
    $schema: z.string(),
    version: z.literal(CONFIG_VERSION),
    name: nonEmptyString,
    icon: nonEmptyString,
    knowledge: nonEmptyString,
    starters: z.array(nonEmptyString).check(z.maxLength(20)),
    /** Overrides the `agent` block of app.json. */
    agent: z.object({
      skills: z.array(z.object({ name: nonEmptyString, description: nonEmptyString, path: nonEmptyString })),
      instruction: z.optional(nonEmptyString),
      pageMetadata: z.optional(nonEmptyString),
    }),
    profile: z.enum(PROFILE_NAMES),
    storage: z.record(z.string(), z.unknown()),
    cloud: z.strictObject({
      collections: z.record(
        nonEmptyString.check(z.regex(COLLECTION_NAME_PATTERN)),
        z.union([nonEmptyString, z.array(z.unknown())]),
      ),
    }),
    device: deviceSchema,
    network: z.enum(['off', 'live']),
    mocks: z.array(mockSchema).check(z.maxLength(1000)),
    answers: presetResponsesSchema,
    environments: z.record(nonEmptyString, environmentSchema),
    skillLoading: z.enum(['auto', 'all', 'on-demand']),
    badArguments: z.enum(['reject', 'pass']),
    cards: z.enum(CARD_POLICIES),
    maxSteps: z.int().check(...createRangeChecks(1, 50)),
  }),
)

export type RawConfig = z.infer<typeof configSchema>

export const validateConfig = (value: unknown) => validateShape(configSchema, value, true)
