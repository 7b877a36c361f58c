import type { Browser } from 'playwright-core'
import {
  createDiagnostic,
  type Diagnostic,
  type DiagnosticCode,
} from '../../../../protocol/diagnostics/index.ts'
import { joinTextContent } from '../../../../protocol/events/result.ts'
import type { CallItem } from '../../../../protocol/events/transcript.ts'
import { awaitWithDeadline } from '../../../../sandbox/host/deadline.ts'
import { BROWSER_TASK_TIMEOUT_MS } from '../../../browser.ts'
import { Conversation } from '../../../conversation/conversation.ts'
import type { ConversationOptions } from '../../../conversation/setup.ts'
import type { AtomicInterface, Skill } from '../../../project/project.ts'
import { callAllInterfaces } from './calls.ts'
import { type MountedCard, mountAllCards, renderContactSheet } from './cards.ts'
import {
  type CheckRunCounts,
  countOutcomes,
  getCallOutcome,
  getCardOutcome,
  isException,
} from './outcomes.ts'
import { findPageTargets, type OpenedPage, openPageTarget } from './pages.ts'

/** The default timeout of an interface call. */
const CALL_TIMEOUT_MS = 10_000

/** Diagnostics caused by the run itself: by its generated arguments, or by the lack of a browser. */
const SUPPRESSED_CODES: DiagnosticCode[] = [
  'bad-arguments',
  'not-measured',
  'repeated-failure',
  'invented-id',
  'card-not-in-profile',
]

export interface CheckRunResult {
  run: CheckRunCounts
  diagnostics: Diagnostic[]
}

export interface CheckRunOptions extends Omit<ConversationOptions, 'store'> {
  /** With a browser, the cards are also laid out, and saved to this file as a contact sheet. */
  sheet?: { browser: Promise<Browser | undefined>; file: string }
}

const downgradeToWarning = (found: Diagnostic): Diagnostic =>
  found.severity === 'error' ? { ...found, severity: 'warning' } : found

/** Starts a conversation that confirms every dialog that an interface opens. */
function startAutoConfirmingConversation(options: CheckRunOptions): Conversation {
  const conversation = Conversation.start({ ...options, timeoutMs: options.timeoutMs ?? CALL_TIMEOUT_MS })
  conversation.subscribe((notification) => {
    for (const event of notification.type === 'events' ? notification.events : []) {
      if (event.type !== 'prompt' || !conversation.transcript.getCall(event.owner)) continue
      const { choices, input } = event.question
      const isDialogOpen = () => conversation.transcript.prompts.some(({ id }) => id === event.id)
      setImmediate(
        () =>
          isDialogOpen() &&
          conversation.input.respondToDialog(
            event.id,
            choices.length ? { choice: 0, text: input?.value } : {},
          ),
      )
    }
  })
  return conversation
}

/** Code that throws on a blocked request may be correct when its server is reachable. */
const hasRefusedRequest = (diagnostics: Diagnostic[]) =>
  diagnostics.some(({ code }) => code === 'request-refused')

function listCallDiagnostics([api, item]: [AtomicInterface, CallItem]): Diagnostic[] {
  const { call, result, diagnostics: callDiagnostics } = item
  const diagnostics = callDiagnostics.map((found) => ({
    ...(!found.file && api.location),
    ...(hasRefusedRequest(callDiagnostics) && found.code === 'api-threw' ? downgradeToWarning(found) : found),
  }))
  if (!result?.result.isError || result.failed) return diagnostics
  const resultText = joinTextContent(result.result.content).slice(0, 200)
  const message = `${api.name} returned isError for every call. The last had the arguments ${JSON.stringify(call.arguments).slice(0, 200)}: ${resultText}`
  return [...diagnostics, createDiagnostic('api-only-refused', message, api.location)]
}

/** An exception with sample data may be caused by that data, so it is a warning. */
function listCardDiagnostics(card: MountedCard): Diagnostic[] {
  const { conversation, item, hasRealData } = card
  const { diagnostics = [] } = conversation.transcript.getCard(item.card.id) ?? {}
  const file = `${item.card.component}.wxml`
  const located = diagnostics.map((found) => ({
    file,
    ...(hasRealData || !isException(found)
      ? found
      : { ...downgradeToWarning(found), message: `With sample data: ${found.message}` }),
  }))
  if (!hasRealData || getCardOutcome(card) !== 'empty') return located
  const message =
    'The card shows no text and no image for its result. Check that it reads the fields that the interface returns.'
  return [...located, createDiagnostic('card-blank', message, { file })]
}

/** An exception is a warning if it may be caused by a generated query or by the network being off. */
function listPageDiagnostics({ target, diagnostics, outcome }: OpenedPage): Diagnostic[] {
  const isUncertain = !target.hasRealQuery || hasRefusedRequest(diagnostics)
  const file = `${target.path}.wxml`
  const located = diagnostics.map((found) => ({
    ...(found.code === 'no-such-page' ? target.location : { file }),
    ...(found.code === 'api-not-in-context' || (isUncertain && found.code === 'uncaught-error')
      ? downgradeToWarning(found)
      : found),
  }))
  if (outcome !== 'empty') return located
  return [
    ...located,
    createDiagnostic('page-blank', `The page ${target.path} shows no text and no image.`, { file }),
  ]
}

/** Calls every interface, mounts every card and opens every page that they lead to. Each skill has its own device. */
export async function runProject(options: CheckRunOptions): Promise<CheckRunResult> {
  const { project, sheet } = options
  const conversations = project.skills.map(() => startAutoConfirmingConversation(options))
  try {
    const skills = await Promise.all(
      conversations.map(async (conversation, index) => {
        const skill = project.skills[index] as Skill
        const calls = [...(await callAllInterfaces(conversation, skill))]
        return { calls, cards: await mountAllCards(conversation, skill) }
      }),
    )
    const calls = skills.flatMap((it) => it.calls)
    const cards = skills.flatMap((it) => it.cards)
    const browser = cards.length ? await sheet?.browser : undefined
    if (browser && sheet) {
      const layout = renderContactSheet(browser, cards, project.config.device, sheet.file)
      await awaitWithDeadline(layout, BROWSER_TASK_TIMEOUT_MS, "The browser's layout of the cards")
    }
    // Read before findPageTargets, which taps the cards.
    const cardOutcomes = cards.map(getCardOutcome)
    const found = [...calls.flatMap(listCallDiagnostics), ...cards.flatMap(listCardDiagnostics)]

    const pages: OpenedPage[] = []
    const targets = project.pages.length ? await findPageTargets(project, conversations, cards) : []
    for (const target of targets) pages.push(await openPageTarget(target))
    found.push(...pages.flatMap(listPageDiagnostics))
    const callOutcomes = calls.map(([, call]) => getCallOutcome(call))
    return {
      run: {
        apis: countOutcomes('apis', callOutcomes, callOutcomes.filter((it) => it !== 'failed').length),
        cards: countOutcomes('cards', cardOutcomes, cards.filter(({ item }) => !item.failure).length),
        pages: countOutcomes(
          'pages',
          pages.map(({ outcome }) => outcome),
          pages.filter(({ isDrawn }) => isDrawn).length,
        ),
      },
      diagnostics: found.filter(({ code }) => !SUPPRESSED_CODES.includes(code)),
    }
  } finally {
    await Promise.all(conversations.map((conversation) => conversation.close()))
  }
}
