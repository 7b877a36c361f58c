import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { createDiagnostic } from '../../../protocol/diagnostics/index.ts'
import { hasErrorCode, MpsimError } from '../../../protocol/errors/index.ts'
import { type Activity, NO_ACTIVITY } from '../../../protocol/events/notification.ts'
import { APP_OWNER } from '../../../protocol/platform/entry-points.ts'
import { TaskQueue } from '../../../protocol/task-queue.ts'
import type { Model } from '../../models/model.ts'
import type { Project } from '../../project/project.ts'
import type { StopCause } from '../runtime/interface-calls.ts'
import type { PendingOperation } from '../runtime/pending-operations.ts'
import { reloadProject } from '../runtime/project-versions.ts'
import type { Runtime, TurnRequest } from '../runtime/runtime.ts'
import { ModelTracker } from './model-tracker.ts'
import { closeInterruptedTurn, reapplyCall, runTurn, SERVER_STOP, type Turn } from './turn.ts'

const MAX_MESSAGE_LENGTH = 20_000
const MAX_QUEUED_TURNS = 8

export function checkMessage(text: string, attachments?: readonly unknown[]): void {
  if (!text.trim() && !attachments) throw new MpsimError('message-empty')
  if (text.length > MAX_MESSAGE_LENGTH)
    throw new MpsimError('message-too-long', { length: text.length, max: MAX_MESSAGE_LENGTH })
}

/** A turn that project code requested. */
interface FollowUp {
  request: TurnRequest
  /** The card that it comes from, directly or through its half-screen page. */
  card?: string
}

interface TurnJob {
  controller: AbortController
  followUp?: FollowUp
  isReload?: boolean
}

const getFollowUpText = ({ request }: FollowUp) =>
  request.name === 'follow-up' ? (request.text ?? '').slice(0, MAX_MESSAGE_LENGTH) : ''

const getTargetName = ({ request }: FollowUp) =>
  request.name === 'follow-up' ? request.call?.name : request.name

/** Runs a conversation's turns sequentially. */
export class TurnQueue {
  readonly #runtime: Runtime
  readonly #models: ModelTracker
  /** The running job, followed by the queued jobs. */
  readonly #jobs = new Set<TurnJob>()
  readonly #queue = new TaskQueue()
  /** The number of turns that project code has requested since the last user action. */
  #followUpCount = 0
  /** The reload that has not started, with the newest project version. */
  #pendingReload?: { project: Project; done: Promise<void> }
  #publishedActivity = JSON.stringify(NO_ACTIVITY)

  constructor(runtime: Runtime, getModel: () => Model) {
    this.#runtime = runtime
    this.#models = new ModelTracker(getModel, () => this.#publishActivity())
  }

  get busy(): boolean {
    return this.#jobs.size > 0
  }

  get activity(): Activity {
    const [running, ...waiting] = this.#jobs
    return {
      queuedFollowUps: waiting.flatMap(({ followUp }) => (followUp ? getFollowUpText(followUp) : [])),
      isReloadPending: !running?.isReload && waiting.some(({ isReload }) => isReload),
      modelWait: this.#models.wait,
    }
  }

  /** Resolves when the currently running and queued turns have ended. */
  get ended(): Promise<unknown> {
    return this.#queue.waitForCurrentTasks()
  }

  /** Throws while earlier events cannot be stored. */
  recordUserAction(): void {
    this.#runtime.context.log.backlog.flush()
    this.#followUpCount = 0
    this.#runtime.context.operations.recordUserAction()
  }

  /** Queues `task` as a user action. */
  async enqueueUserTurn<Value>(task: (turn: Turn) => Promise<Value>): Promise<Value> {
    if (this.#isFull) throw new MpsimError('message-queue-full', { max: MAX_QUEUED_TURNS })
    this.recordUserAction()
    const value = await this.enqueue(task)
    this.#runtime.context.log.backlog.flush()
    return value
  }

  /**
   * Queues the `request` that the code of `owner` made. It is dropped if it duplicates a pending one, if the code
   * exceeds `MAX_QUEUED_TURNS` per user action, or if other code expires its card while it is queued.
   */
  enqueueFollowUp(request: TurnRequest, owner: string): void {
    const { cards, context } = this.#runtime
    const { log } = context
    const ownCard = request.name === 'follow-up' ? request.card : undefined
    const followUp = { request, card: ownCard ?? log.listEvents('entered').at(-1)?.card }
    const description = JSON.stringify(getFollowUpText(followUp).slice(0, 80) || 'reapplyApiCall')
    if (this.#isDuplicate(followUp)) {
      const message = `The follow-up ${description} was dropped: an identical one is queued or running.`
      return log.addDiagnostic(ownCard ?? APP_OWNER, createDiagnostic('follow-up-repeated', message))
    }
    if (++this.#followUpCount > MAX_QUEUED_TURNS) {
      const message = 'A follow-up was not sent, since there were too many in a row. Send one for each tap.'
      return log.addDiagnostic(ownCard ?? APP_OWNER, createDiagnostic('too-many-calls', message))
    }
    if (this.#isFull) {
      const message = `The follow-up ${description} was not sent: ${MAX_QUEUED_TURNS} turns are pending. Tap again when they have ended.`
      return log.addDiagnostic(undefined, createDiagnostic('turn-queue-full', message))
    }
    const previousExpirer = cards.getExpirer(followUp.card)
    const runFollowUp = async (turn: Turn) => {
      // A card may expire itself on the tap that sends its follow-up.
      if (![previousExpirer, owner].includes(cards.getExpirer(followUp.card))) {
        const message = `The follow-up ${description} was not sent: its card expired while it was queued.`
        return log.addDiagnostic(undefined, createDiagnostic('follow-up-expired', message))
      }
      if (request.name === 'reapply') return reapplyCall(turn, followUp.card, request.arguments)
      const { context, call } = request
      const text = getFollowUpText(followUp)
      if (context) log.append({ type: 'model-context', text: context.slice(0, MAX_MESSAGE_LENGTH) })
      const source = ownCard ? { card: ownCard } : { fromPage: true as const }
      if (text) await runTurn(turn, { text, call, ...source }, undefined, followUp.card)
    }
    this.enqueue(runFollowUp, { followUp }).catch(
      (error) =>
        hasErrorCode(error, 'store-write-failed') &&
        log.notify({ type: 'store-error', message: error.message }),
    )
  }

  /** Queues a reload of `project`. Reloads that have not started coalesce into one, of the newest version. */
  reloadProject(project: Project): Promise<void> {
    const runReload = () => {
      const newest = this.#pendingReload?.project ?? project
      this.#pendingReload = undefined
      return reloadProject(this.#runtime, newest)
    }
    const done = this.#pendingReload?.done ?? this.enqueue(runReload, { isReload: true })
    this.#pendingReload = { project, done }
    return done
  }

  /** If the running turn waits for a model, repeats that step with the model that is now selected. */
  restartModelStep(): void {
    this.#models.cancelRequest()
  }

  enqueue<Value>(
    task: (turn: Turn) => Promise<Value>,
    details?: Omit<TurnJob, 'controller'>,
  ): Promise<Value> {
    const runtime = this.#runtime
    const job = { ...details, controller: new AbortController() }
    this.#jobs.add(job)
    this.#publishActivity()
    return this.#queue.add(async () => {
      try {
        return await task({ runtime, models: this.#models, signal: job.controller.signal })
      } catch (error) {
        runtime.interfaces.stopCalls()
        closeInterruptedTurn(runtime.context.log, Object(error).message)
        throw error
      } finally {
        this.#jobs.delete(job)
        this.#publishActivity()
      }
    })
  }

  /** Resolves when the turns have ended. */
  stopTurns(cause: StopCause = 'user'): Promise<unknown> {
    for (const { controller } of this.#jobs) controller.abort(cause === 'server' ? SERVER_STOP : undefined)
    this.#runtime.interfaces.stopCalls(cause)
    return this.#queue.waitForCurrentTasks()
  }

  async waitUntilIdle(): Promise<void> {
    do {
      await this.ended
      await this.#runtime.context.realms.waitUntilIdle()
    } while (this.busy)
  }

  get #isFull(): boolean {
    return [...this.#jobs].filter(({ isReload }) => !isReload).length >= MAX_QUEUED_TURNS
  }

  /** Compares with the card's last pending request to the same interface, so a stepper can send 2, 3, 2. */
  #isDuplicate(followUp: FollowUp): boolean {
    const previous = [...this.#jobs]
      .flatMap((job) => (job.controller.signal.aborted ? [] : (job.followUp ?? [])))
      .findLast((other) => other.card === followUp.card && getTargetName(other) === getTargetName(followUp))
    return isDeepStrictEqual(previous?.request, followUp.request)
  }

  #publishActivity(): void {
    const { activity } = this
    const json = JSON.stringify(activity)
    if (json === this.#publishedActivity) return
    this.#publishedActivity = json
    this.#runtime.context.log.notify({ type: 'activity', activity })
  }
}

/** Roughly how long a user waits for the effect of a tap. */
const IDLE_WAIT_TIMEOUT_MS = 3000
const POLL_INTERVAL_MS = 4

/**
 * Resolves when the user can act: no turn is running, or the running turn waits for a dialog. It waits up to
 * `IDLE_WAIT_TIMEOUT_MS` for the last action's pending operations, as when a page navigates after a toast.
 */
export async function waitUntilInteractive(
  { context, interfaces }: Runtime,
  turns: TurnQueue,
): Promise<void> {
  const { log, realms, operations, dialogs, network } = context
  const isAwaitingUser = ({ signal }: PendingOperation) => dialogs.isAwaitingUser(signal)
  const isTurnAwaitingUser = () =>
    interfaces.busy &&
    log.history.openCalls.every((call) => interfaces.hasCall(call)) &&
    operations.pending.some((operation) => operation.realm === 'interfaces' && isAwaitingUser(operation))
  // The pending operations of a finished call cannot change the screen.
  const canAffectScreen = (operation: PendingOperation) =>
    operation.isForeground && !isAwaitingUser(operation) && (operation.realm !== 'interfaces' || turns.busy)
  const waitForNextPoll = () => Promise.race([sleep(POLL_INTERVAL_MS), ...(turns.busy ? [turns.ended] : [])])

  for (let deadline = Date.now() + IDLE_WAIT_TIMEOUT_MS; ; await waitForNextPoll()) {
    await realms.waitUntilIdle()
    if ((turns.busy && !isTurnAwaitingUser()) || network.timers.isPaused)
      deadline = Date.now() + IDLE_WAIT_TIMEOUT_MS
    else if (Date.now() > deadline) break
    else if (
      !operations.pending.some(
        (operation) => canAffectScreen(operation) && (operation.dueTime ?? 0) < deadline,
      )
    )
      break
  }
  for (const operation of operations.pending) operation.isForeground = isAwaitingUser(operation)
}
