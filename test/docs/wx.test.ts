import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { expect, test, vi } from 'vitest'
import { API_GROUPS, listAvailableApis } from '../../protocol/platform/apis.ts'
import { PROFILE_NAMES } from '../../protocol/platform/profiles.ts'
import { HANDSHAKE_GLOBAL } from '../../protocol/realm/realm.ts'
import { DEVICE_HANDLERS, DIALOG_API_HANDLERS } from '../../server/device/handlers.ts'
import { ABSENT_HARDWARE } from '../../server/device/hardware.ts'
import { formatMarkdownTable } from '../support/markdown.ts'
import { readDocPage } from './pages.ts'

// Sandbox guest modules read the handshake global on load. This test reads only their tables.
vi.stubGlobal(HANDSHAKE_GLOBAL, { host: {} })
const { SHARED_REALM_APIS } = await import('../../sandbox/guest/wx/index.ts')
const { APP_REALM_APIS } = await import('../../sandbox/guest/app/apis.ts')

/** docs/wx.md is written by hand above this heading, and generated below it. */
const GENERATED_SECTION_HEADING = '## Support by API\n'

const API_NAMES = API_GROUPS.flatMap(({ names }) => names)

/** These are grouped with the APIs that open dialogs, but only return state. */
const STATUS_ONLY_APIS = ['getSetting', 'getPrivacySetting', 'getUserInfo']

function getApiStatus(name) {
  if (ABSENT_HARDWARE.has(name)) return 'Absent hardware'
  if (name in DIALOG_API_HANDLERS && !STATUS_ONLY_APIS.includes(name)) return 'Opens a dialog'
  return [DEVICE_HANDLERS, SHARED_REALM_APIS, APP_REALM_APIS].some((members) => name in members)
    ? 'Simulated'
    : 'Not simulated'
}

function formatAvailability({ names: [name], unlisted }, context) {
  const profiles = PROFILE_NAMES.filter((profile) => listAvailableApis(context, profile).includes(name))
  if (profiles.length < PROFILE_NAMES.length) return profiles.map((it) => `Only \`${it}\``).join(', ')
  return unlisted ? 'With a warning' : 'Yes'
}

test('docs/wx.md has every API, with its contexts and its status', async () => {
  const rows = API_GROUPS.flatMap((group) =>
    [...Map.groupBy(group.names, getApiStatus)].map(([status, names]) => [
      group.group,
      names.map((name) => `\`${name}\``).join(', '),
      ...['interface', 'card', 'dynamic-card'].map((context) => formatAvailability(group, context)),
      status,
    ]),
  )
  const countApis = (status) => `${API_NAMES.filter((name) => getApiStatus(name) === status).length}`
  const statuses = Object.entries({
    Simulated: 'Works, or succeeds without effect if there is nothing to act on',
    'Opens a dialog': 'May open a [dialog](dialogs.md), to which a script can respond',
    'Absent hardware': 'Responds as on a phone without that [hardware](#hardware). Listeners never fire',
    'Not simulated': 'Fails with `api-not-simulated`. Listeners never fire',
  })
  const [introduction] = readDocPage('docs/wx.md').split(GENERATED_SECTION_HEADING)
  const page = `${introduction}${GENERATED_SECTION_HEADING}
This section is generated from the table that the runtime and \`mpsim check\` use. An empty cell means that the API is \`undefined\` in that
context, as on a phone. Pages have every API. Asynchronous APIs that are handled outside the sandbox can be [mocked](backends.md#mocks).

${formatMarkdownTable(
  ['Status', 'APIs', 'Meaning'],
  statuses.map(([status, meaning]) => [status, countApis(status), meaning]),
)}

${formatMarkdownTable(['Group', 'APIs', 'Interfaces', 'Static cards', 'Dynamic cards', 'Status'], rows)}
`
  await expect(page).toMatchFileSnapshot('../../docs/wx.md')
})

test('no API is listed twice', () => expect([...new Set(API_NAMES)]).toEqual(API_NAMES))

/** Named by the AI mode's specification and guides, and not yet by the typings. */
const AI_MODE_ONLY =
  `cloud.callHTTPFunction getPhoneNumber getRealtimePhoneNumber requestAgentPrivacyAuthorization
  startFacialRecognitionVerify startFacialRecognitionVerifyAndUploadVideo verifyPaymentPassword requestJointPayment
  openPublicServicePayment openBusinessView shareAppMessage onAgentHandoff offAgentHandoff onAgentOpen offAgentOpen
  openAgent navigateBackAgent checkIsSupportAgent getDetailPageCloseButtonBoundingClientRect`.split(/\s+/)

function listDeclaredMembers(file, declaration) {
  const path = createRequire(import.meta.url).resolve(`miniprogram-api-typings/types/wx/${file}`)
  const [, body] = readFileSync(path, 'utf8').match(declaration)
  return [...body.replace(/\/\*\*.*?\*\//gs, '').matchAll(/^ +(\w+)[(<:]/gm)].map(([, name]) => name)
}

test('every API is in the official typings, except those in AI_MODE_ONLY', () => {
  const official = new Set([
    ...listDeclaredMembers(
      'lib.wx.api.d.ts',
      /^ {4}interface Wx \{(.*?)^ {4}\}\s+(?:\/\*\*.*?\*\/\s+)?(?:interface|type) /ms,
    ),
    ...listDeclaredMembers('lib.wx.cloud.d.ts', /^interface WxCloud \{(.*?)^\}/ms).map(
      (name) => `cloud.${name}`,
    ),
  ])
  expect(API_NAMES.filter((name) => !official.has(name.split('.', 2).join('.')))).toEqual(AI_MODE_ONLY)
})
