import * as z from 'zod'
import { CARD_POLICIES } from '../../../protocol/events/result.ts'
import { PROFILE_NAMES } from '../../../protocol/platform/profiles.ts'
import { PHONE_PRESETS } from '../../../protocol/view/phones.ts'
import type { Conversation } from '../../conversation/conversation.ts'
import { requireProject } from '../../conversation/runtime/project-versions.ts'
import type { NetworkConsent } from '../../device/consent.ts'
import { defineProcedure, type ProcedureDefinition } from '../../features/procedure.ts'
import type { ModelSelection } from '../../features/sessions.ts'
import type { Session, Tab } from './session.ts'
import type { SessionManager } from './session-manager.ts'

/** The calling tab's state, as `connectTab` holds it when the call arrives. */
export interface TabContext {
  tab: Tab
  session: Session
  conversation: Conversation
  /** Aborted when the tab leaves `session`. */
  signal: AbortSignal
  unchangedSurfaces: Set<string>
  switchSession(next: Session): void
  sessions: SessionManager
  models: ModelSelection
  consent?: NetworkConsent
}

/** Events that every tab fires during layout, without a user action. */
const LAYOUT_EVENTS = new Set(['load', 'error'])

const nameSchema = z.string().min(1).max(200)
const objectSchema = z.record(z.string(), z.unknown()).optional()
const dialogResponseSchema = z.object({
  choice: z.int().optional(),
  text: z.string().optional(),
  values: z.record(z.string(), z.string()).optional(),
  failure: z.string().optional(),
})
const entryPointSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('home') }),
  z.object({ kind: z.literal('related'), card: nameSchema }),
  z.object({ kind: z.literal('entry'), entry: nameSchema }),
  z.object({ kind: z.enum(['link', 'agreement']), path: z.string() }),
])
const navigationSchema = z.discriminatedUnion('action', [
  z.object({ action: z.enum(['back', 'close', 'agent']) }),
  z.object({ action: z.literal('tab'), index: z.int().nonnegative() }),
])
const deviceChoiceSchema = z.object({
  profile: z.enum(PROFILE_NAMES).optional(),
  cards: z.enum(CARD_POLICIES).optional(),
  phone: z.enum(PHONE_PRESETS.map(({ model }) => model)).optional(),
})
const eventSchema = z.object({
  surface: nameSchema,
  node: z.int().nonnegative(),
  name: nameSchema,
  detail: objectSchema,
  unprompted: z.boolean().optional(),
})
const modelSchema = z.object({
  model: z.string().trim().pipe(nameSchema),
  key: z
    .string()
    .trim()
    .regex(/^[!-~]{0,4096}$/, 'An API key has only ASCII characters, and no spaces.')
    .optional(),
  baseUrl: z.string().trim().max(2048).optional(),
})

/** Makes the tab the session's owner, and returns the conversation. */
function claimSession({ tab, session }: TabContext): Conversation {
  session.setOwnerTab(tab)
  return session.conversation
}

/** Like `claimSession`, for a user action that runs project code. */
function beginUserAction(context: TabContext): Conversation {
  requireProject(context.conversation.project)
  context.session.resumeTimers('action')
  return claimSession(context)
}

/** A guest can call only those in `GUEST_PROCEDURE_KINDS`. */
export const TAB_PROCEDURES: ProcedureDefinition<TabContext>[] = [
  defineProcedure(
    'tab/send-message',
    z.object({ text: z.string(), attachments: z.array(nameSchema).optional() }),
    async ({ text, attachments }, context) => {
      await beginUserAction(context).sendMessage(text, attachments, { queueSignal: context.signal })
    },
  ),
  defineProcedure('tab/request-suggestions', z.object({}), (_, { session }) =>
    session.suggestions.requestSuggestions(),
  ),
  defineProcedure('tab/stop-turn', z.object({}), (_, { conversation }) => conversation.stopTurns()),
  defineProcedure(
    'tab/set-pause-condition',
    z.object({ condition: z.union([z.boolean(), z.string()]) }),
    ({ condition }, { conversation }) => {
      conversation.developer.breakpoints.condition = condition
    },
  ),
  defineProcedure(
    'tab/resume-call',
    z.object({ call: nameSchema, mode: z.enum(['step', 'continue']), arguments: objectSchema }),
    (input, context) =>
      claimSession(context).developer.breakpoints.resumeCall(input.call, input.mode, input.arguments),
  ),
  defineProcedure('tab/open-conversation', z.object({ conversation: nameSchema }), (input, context) =>
    context.switchSession(context.sessions.get(input.conversation)),
  ),
  defineProcedure(
    'tab/start-conversation',
    z.object({ resetDevice: z.boolean().optional(), choice: deviceChoiceSchema.optional() }),
    ({ resetDevice, choice }, { session, sessions, switchSession }) => {
      if (session.tabs.length === 1) session.conversation.stopTurns()
      switchSession(sessions.startConversation(resetDevice, choice))
    },
  ),
  defineProcedure(
    'tab/respond-to-dialog',
    z.object({ dialog: nameSchema, response: dialogResponseSchema }),
    ({ dialog, response }, context) => claimSession(context).input.respondToDialog(dialog, response),
  ),
  defineProcedure(
    'tab/decide-host',
    z.object({ host: z.string().min(1).max(300), allowed: z.boolean() }),
    ({ host, allowed }, { consent }) => consent?.decideHost(host, allowed),
  ),
  defineProcedure('tab/enter-mini-program', z.object({ entryPoint: entryPointSchema }), (input, context) =>
    beginUserAction(context).input.openEntryPoint(input.entryPoint),
  ),
  defineProcedure('tab/navigate', z.object({ navigation: navigationSchema }), (input, context) =>
    claimSession(context).input.performNavigation(input.navigation),
  ),
  defineProcedure(
    'tab/dispatch-event',
    eventSchema,
    ({ surface, node, name, detail, unprompted }, context) => {
      const { tab, session, conversation, unchangedSurfaces } = context
      if (!unprompted && !LAYOUT_EVENTS.has(name)) {
        beginUserAction(context)
        unchangedSurfaces.delete(surface)
      }
      if (!session.isOwner(tab) || unchangedSurfaces.has(surface) || (unprompted && session.isUnattended))
        return
      return conversation.input.dispatchEvent(surface, { node, name, detail })
    },
  ),
  defineProcedure('tab/resolve-layout', z.object({ id: z.int(), value: objectSchema }), (input, context) =>
    context.conversation.input.layout.resolveRequest(input.id, input.value),
  ),
  defineProcedure(
    'tab/measure-card',
    z.object({ surface: nameSchema, contentHeight: z.number().nonnegative() }),
    ({ surface, contentHeight }, { session, tab }) => session.measureCard(tab, surface, contentHeight),
  ),
  defineProcedure('tab/set-theme', z.object({ theme: z.enum(['light', 'dark']) }), ({ theme }, context) => {
    context.tab.theme = theme
    claimSession(context)
  }),
  defineProcedure('tab/select-model', modelSchema, (input, { sessions, models }) => {
    models.choose(input)
    for (const session of sessions.all) {
      session.conversation.switchModel(models.model)
      session.broadcast({ type: 'models', models: models.choice })
    }
  }),
]
