import { isObject, type JsonObject } from '../../../protocol/json.ts'
import { HALF_SCREEN_BLOCKLIST } from '../../../protocol/platform/pages.ts'
import { PROFILE_NAMES, PROFILES } from '../../../protocol/platform/profiles.ts'
import type { RealmAction } from '../../../protocol/realm/effects.ts'
import { CLOSE_BUTTON_RECT } from '../../../protocol/view/chrome.ts'
import { emitEffect, parse, stringify } from '../bridge.ts'
import { CardApiError, parseFollowUp } from '../cards/call-validation.ts'
import { realm } from '../realm.ts'
import { scheduleMicrotask } from '../view/scheduler.ts'
import {
  createListenerApis,
  createLocalApi,
  createStubObject,
  LISTENER_API_PATTERN,
  ListenerSet,
} from '../wx/convention.ts'
import type { PageInstance } from './page.ts'
import { createPageApi, createPageApis } from './page-api.ts'
import { handoffListeners, pageStack } from './page-stack.ts'

const CLOSE_BUTTON_API = 'getDetailPageCloseButtonBoundingClientRect'

function throwHalfScreenError(): never {
  throw new CardApiError(
    'not supported in an agent detail page',
    'A half-screen page cannot route, leave or show ads. Return to the chat with sendFollowUpMessage.',
  )
}

/** Full and half-screen pages share one `wx`, so each API in `names` checks the form at call time. */
export function blockInHalfScreen(wx: JsonObject, names = HALF_SCREEN_BLOCKLIST.apis): void {
  for (const name of names) {
    const originalApi = wx[name]
    if (typeof originalApi !== 'function' || LISTENER_API_PATTERN.test(name)) continue
    const blockedApi = createPageApi(name, throwHalfScreenError, 'half-screen-blocked')
    wx[name] = (...args: unknown[]) => {
      if (pageStack.visit?.form !== 'half-screen') return originalApi(...args)
      const result = blockedApi(...args)
      return name.startsWith('create') ? createStubObject(`wx.${name}()`) : result
    }
  }
}

export const halfScreenApis = {
  /** Real projects use both its callbacks and its return value. */
  [CLOSE_BUTTON_API](options?: unknown) {
    createLocalApi(CLOSE_BUTTON_API, () => CLOSE_BUTTON_RECT)(options)
    return { ...CLOSE_BUTTON_RECT }
  },
}

const openListeners = new ListenerSet()

function returnToChat(act?: RealmAction): void {
  const { visit } = pageStack
  if (act) emitEffect({ type: 'act', act })
  scheduleMicrotask(() => pageStack.visit === visit && pageStack.close())
}

function requireHalfScreenPage(): PageInstance {
  const advice = 'It works only in a half-screen page, which a card opens with openDetailPage.'
  if (!pageStack.top) throw new CardApiError('page info not found', advice)
  if (pageStack.top.form !== 'half-screen') throw new CardApiError('not an agent detail page', advice)
  return pageStack.top
}

/** The result of `wx.modelContext.getContext()` in a page. The web-view bridge calls the same methods. */
const halfScreenContext = createPageApis({
  sendFollowUpMessage(message) {
    requireHalfScreenPage()
    returnToChat({ name: 'follow-up', ...parseFollowUp(message.valueOf()) })
  },
  reapplyApiCall({ arguments: newArguments }) {
    requireHalfScreenPage().gestures.requireRecentTap('no tap mark')
    if (newArguments !== undefined && !isObject(newArguments)) {
      throw new CardApiError('invalid arguments', 'Pass { arguments } as an object, or leave it out.')
    }
    returnToChat({ name: 'reapply', arguments: newArguments && parse(stringify(newArguments)) })
  },
})

export const pageModelContext = { getContext: () => ({ ...halfScreenContext }) }

function openAgentChat({ followUpMessage, context }: JsonObject): void {
  if (!PROFILES[realm.setup.profile].agentFromPages) {
    const supportedProfiles = PROFILE_NAMES.filter((name) => PROFILES[name].agentFromPages).join(' or ')
    throw new CardApiError(
      'not supported',
      `It fails in the profile ${realm.setup.profile}, and works with --profile ${supportedProfiles}.`,
    )
  }
  if (!pageStack.visit) throw new CardApiError('page info not found', 'Call it while a page shows.')
  if (!followUpMessage) return returnToChat()
  returnToChat({
    name: 'follow-up',
    ...parseFollowUp(followUpMessage),
    ...(typeof context === 'string' && context && { context }),
  })
}

/** Opens the chat from the capsule menu, with the options that an `onAgentOpen` listener returns. */
export function handleAgentMenuTap(): void {
  const agentOptions = openListeners.emit({}).findLast(isObject)
  if (PROFILES[realm.setup.profile].agentFromPages) createPageApi('onAgentOpen', openAgentChat)(agentOptions)
  returnToChat()
}

export const agentApis = {
  ...createListenerApis({ AgentHandoff: handoffListeners, AgentOpen: openListeners }),
  ...createPageApis({
    openAgent: openAgentChat,
    navigateBackAgent: openAgentChat,
    checkIsSupportAgent: () => ({ isSupport: PROFILES[realm.setup.profile].agentFromPages }),
  }),
}
