import { hasErrorCode } from '../../../../protocol/errors/index.ts'
import type { LogEvent } from '../../../../protocol/events/events.ts'
import {
  formatPageLinkLabel,
  joinTextContent,
  MARKDOWN_LINK,
  parseMarkdownLink,
} from '../../../../protocol/events/result.ts'
import type { AttemptProblem } from '../../../../protocol/features/evaluation/results.ts'
import { isOverlayDialog, LOADING_TOAST_DURATION_MS } from '../../../../protocol/wx/dialog.ts'
import type { Conversation } from '../../../conversation/conversation.ts'
import { closePages, getVisibleText } from '../../../driver/headless-driver.ts'
import { cancelDialogsUntil, isDialogAction, performUserAction } from '../../../driver/user-actions.ts'
import { type Model, ModelError } from '../../../models/model.ts'
import { findAttemptError, isBlankSurface, listUiErrors, observeTurn } from '../cases/observe.ts'
import type { AttemptOutcome, EvaluationRunOptions, RunnableCase } from '../run.ts'
import { hasTag, type IntentFile } from './intent-file.ts'
import {
  createModelUser,
  createScriptedUser,
  type DialogueTurn,
  type SimulatedUser,
} from './simulated-user.ts'

function findPageError({ transcript, surfaces, events }: Conversation, fromSeq: number): string | undefined {
  const surface = transcript.screen?.pages.at(-1)?.surface
  if (!surface) return 'does not open'
  const failure = transcript.pageFailures[surface]
  if (failure) return `fails: ${failure.message}`
  if (transcript.prompts.some(({ question }) => isOverlayDialog(question))) return 'is blocked by a dialog'
  const toast = events.slice(fromSeq).findLast((event) => event.type === 'toast')
  if (toast?.mask && toast.duration === LOADING_TOAST_DURATION_MS) return 'is blocked by a loading mask'
  return isBlankSurface(surfaces.get(surface)) ? 'is blank' : undefined
}

/**
 * Opens and closes the page of an entry card, as WeChat's evaluation does. Returns an error message if it is
 * unusable.
 */
async function checkHandoffPage(
  conversation: Conversation,
  entry: LogEvent<'entry'>,
): Promise<string | undefined> {
  await closePages(conversation)
  const fromSeq = conversation.events.length
  await conversation.input.openEntryPoint({ kind: 'entry', entry: entry.id })
  await conversation.waitUntilInteractive()
  const pageError = findPageError(conversation, fromSeq)
  await cancelDialogsUntil(conversation, () => false)
  await closePages(conversation)
  return pageError && `The handoff's page ${entry.url} ${pageError}.`
}

/** The limit of WeChat's evaluation tool. */
const MAX_USER_ACTIONS = 12
export const SLOW_CALL_MS = 90_000

export type IntentCheck = 'calls' | 'replies' | 'handoffs' | 'pages'
export type IntentCheckCounts = Record<IntentCheck, { passed: number; of: number }>

const replaceLinksWithLabels = (reply: string, { project, transcript }: Conversation) =>
  reply.replace(new RegExp(MARKDOWN_LINK, 'g'), (markdown) => {
    const { words, link } = parseMarkdownLink(markdown, transcript.links)
    return link ? formatPageLinkLabel(project.name, link) : words
  })

/** Returns the text that the user sees since `fromSeq`, without calls, results or console output. */
function describeVisibleOutput(conversation: Conversation, fromSeq: number): string {
  const { reply, card, page, entryCard } = observeTurn(conversation, fromSeq)
  const dialog = conversation.transcript.prompts.length ? getVisibleText(conversation) : undefined
  const toast = conversation.events.slice(fromSeq).findLast((it) => it.type === 'toast')?.title
  const parts = {
    Assistant: replaceLinksWithLabels(reply, conversation),
    Card: card,
    'Link to a page': entryCard?.title,
    Page: page,
    Toast: toast,
    Dialog: dialog,
  }
  return Object.entries(parts)
    .flatMap(([name, text]) => (text ? `${name}: ${text}` : []))
    .join('\n')
}

/** Counts the passed checks of each completed turn, and stores the first failure. */
class IntentChecker {
  readonly counts: IntentCheckCounts = {
    calls: { passed: 0, of: 0 },
    replies: { passed: 0, of: 0 },
    handoffs: { passed: 0, of: 0 },
    pages: { passed: 0, of: 0 },
  }
  firstFailure?: AttemptProblem
  /** By tool: the error that its latest call returned. */
  readonly unresolvedErrors = new Map<string | undefined, string>()
  readonly #conversation: Conversation
  #checkedEventCount = 0

  constructor(conversation: Conversation) {
    this.#conversation = conversation
  }

  /**
   * Checks the events since the last call, unless a turn is running. Returns whether an atomic interface
   * succeeded.
   */
  async checkNewEvents(turn: number): Promise<boolean> {
    const { events, transcript } = this.#conversation
    if (transcript.busy) return false
    const fromSeq = this.#checkedEventCount
    const newEvents = events.slice(fromSeq)
    this.#checkedEventCount = events.length
    const recordCheck = (name: IntentCheck, passed: boolean, message?: string) => {
      this.counts[name].of++
      this.counts[name].passed += Number(passed)
      if (!passed && message) this.firstFailure ??= { turn, kind: 'expectation', message }
    }

    const getCall = ({ call }: LogEvent<'result'>) => transcript.getCall(call)?.call
    const results = newEvents.filter((it) => it.type === 'result').filter((it) => getCall(it)?.skill)
    for (const event of results) {
      const { result, failed, ms } = event
      const isSlow = ms >= SLOW_CALL_MS
      const reason = isSlow
        ? `it took ${Math.round(ms / 1000)} s.`
        : failed && joinTextContent(result.content)
      const { tool, name } = getCall(event) ?? {}
      if (!result.isError) this.unresolvedErrors.delete(tool)
      else this.unresolvedErrors.set(tool, `${name} returned isError: ${joinTextContent(result.content)}`)
      // The user may yet supply what the interface asks for, so `isError` does not fail the intent here.
      recordCheck(
        'calls',
        !result.isError && !isSlow,
        reason ? `${getCall(event)?.name} failed: ${reason}` : undefined,
      )
    }
    const [uiError] = listUiErrors(this.#conversation, fromSeq)
    if (uiError) this.firstFailure ??= { turn, kind: 'expectation', message: uiError }
    const hasSucceeded = results.some(({ result }) => !result.isError)
    const entryCards = newEvents.filter((it) => it.type === 'entry')
    const turnEnd = newEvents.findLast((it) => it.type === 'turn-end')
    if (turnEnd) {
      const hasReply =
        turnEnd.outcome === 'done' && Boolean(observeTurn(this.#conversation, fromSeq).reply.trim())
      recordCheck('replies', hasReply, turnEnd.message ?? 'The model gave no reply in words.')
    }
    if (hasSucceeded) recordCheck('handoffs', entryCards.length > 0)
    for (const entry of entryCards) {
      const pageError = await checkHandoffPage(this.#conversation, entry)
      recordCheck('pages', !pageError, pageError)
    }
    return hasSucceeded
  }
}

/** Runs the dialogue between `user` and the agent in a new conversation. */
async function runIntent(
  conversation: Conversation,
  user: SimulatedUser,
  requiresSuccessfulCall: boolean,
  signal: AbortSignal,
): Promise<AttemptOutcome> {
  const dialogue: DialogueTurn[] = []
  const checker = new IntentChecker(conversation)
  const createOutcome = (problem?: Omit<AttemptProblem, 'turn'>): AttemptOutcome => ({
    decisions: [],
    problem: problem && { turn: Math.max(1, dialogue.length), ...problem },
    measures: { ...checker.counts, dialogue },
  })

  while (!signal.aborted) {
    const action = await user(dialogue).catch((error) => {
      if (signal.aborted) return undefined
      if (error instanceof ModelError || hasErrorCode(error, 'user-model-reply-invalid')) return error
      throw error
    })
    if (action instanceof Error) {
      return createOutcome({
        kind: 'model-outage',
        message: `The model that plays the user failed: ${action.message}`,
      })
    }
    if (!action || dialogue.length === MAX_USER_ACTIONS) {
      const fromSeq = conversation.events.length
      await cancelDialogsUntil(conversation, () => false)
      await checker.checkNewEvents(Math.max(1, dialogue.length))
      const message = action
        ? `The user had not finished after ${MAX_USER_ACTIONS} moves.`
        : requiresSuccessfulCall &&
          (checker.counts.calls.passed
            ? [...checker.unresolvedErrors.values()][0]
            : 'No interface succeeded, and the intent is not tagged negative.')
      const failure = message ? { kind: 'expectation' as const, message } : undefined
      return createOutcome(
        findAttemptError(conversation.events.slice(fromSeq)) ?? checker.firstFailure ?? failure,
      )
    }
    const fromSeq = conversation.events.length
    await cancelDialogsUntil(conversation, () => isDialogAction(conversation, action))
    if (conversation.events.length > fromSeq) await checker.checkNewEvents(dialogue.length)
    const visibleOutput =
      (await performUserAction(conversation, action)) ?? describeVisibleOutput(conversation, fromSeq)
    dialogue.push({
      did: action,
      saw: visibleOutput,
      served: await checker.checkNewEvents(dialogue.length + 1),
    })
    const error = findAttemptError(conversation.events.slice(fromSeq))
    if (error) return createOutcome(error)
  }
  return createOutcome()
}

/** The user model's replies are recorded under the ID of the evaluated model. `seed` distinguishes attempts. */
function getUserModel({ model, events }: Conversation, { userModel, replies }: EvaluationRunOptions): Model {
  if (!userModel || !replies) return userModel ?? model
  const { seed } = events[0] as LogEvent<'start'>
  return { ...replies.wrapModel({ ...userModel, id: model.id }, `user ${seed}`), id: userModel.id }
}

export const createIntentRunnables = ({ cases, entities }: IntentFile): RunnableCase[] =>
  cases.map((intent) => ({
    name: intent.intent,
    fixture: {},
    threshold: 1,
    runAttempt(conversation, options) {
      const userModel = getUserModel(conversation, options)
      const { signal = new AbortController().signal } = options
      const user =
        userModel.id === 'offline'
          ? createScriptedUser(intent, entities)
          : createModelUser(userModel, intent, entities, signal)
      return runIntent(conversation, user, !hasTag(intent, 'negative'), signal)
    },
  }))
