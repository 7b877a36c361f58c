import { MpsimError } from '../../../protocol/errors/index.ts'
import type { LogEvent, NewEvent } from '../../../protocol/events/events.ts'
import { type ApiCall, createErrorResult } from '../../../protocol/events/result.ts'
import { type CallItem, SERVER_STOPPED, type Transcript } from '../../../protocol/events/transcript.ts'
import type { JsonObject } from '../../../protocol/json.ts'
import { type Deadline, startDeadline } from '../../../sandbox/host/deadline.ts'
import type { AgentContext } from '../../agent/agent-context.ts'
import { runCalls } from '../../agent/calls.ts'
import { chooseCards } from '../../agent/choose-cards.ts'
import { type LoopOptions, runAgentLoop, runDirectCall, type TurnEnding } from '../../agent/loop.ts'
import { ToolRegistry } from '../../agent/tool-registry.ts'
import type { EventLog } from '../log/event-log.ts'
import type { RuntimeContext } from '../runtime/context.ts'
import { createNotRunResult, NOT_RUN_COMPLETION } from '../runtime/interface-calls.ts'
import { reloadProject } from '../runtime/project-versions.ts'
import type { Runtime } from '../runtime/runtime.ts'
import { ModelSwitchError, type ModelTracker } from './model-tracker.ts'

/**
 * Whether another process could resume the conversation: no turn is running, or its only open call waits for a
 * dialog. The remainder of an `apiCalls` chain is not in the log, so it cannot be resumed.
 */
export function canSuspend({
  events,
  transcript,
}: {
  events: readonly LogEvent[]
  transcript: Transcript
}): boolean {
  const openCalls = transcript.items.filter((item) => item.type === 'call').filter(({ result }) => !result)
  if (!transcript.busy) return openCalls.length === 0
  const step = events.slice(events.findLastIndex(({ type }) => type === 'model' || type === 'user'))
  const chained = step.some((event) => event.type === 'result' && event.result.apiCalls?.length)
  return (
    openCalls.length === 1 &&
    !chained &&
    transcript.prompts.some(({ owner }) => owner === openCalls[0]?.call.id)
  )
}

function isRequesterGone({ log }: RuntimeContext, { owner, api, seq }: LogEvent<'prompt'>): boolean {
  const request = log.listEvents('wx').findLast((it) => it.seq < seq && it.owner === owner && it.api === api)
  return !request || log.listEvents('realm-reset').some((it) => it.realm === request.realm && it.seq > seq)
}

/** Resumes a conversation that another process suspended, with the current project files. */
export async function resumeConversation(turn: Turn): Promise<void> {
  const { context } = turn.runtime
  const { log, realms, dialogs } = context
  if (!canSuspend(log) && closeInterruptedTurn(log, SERVER_STOPPED))
    realms.resetRealm('interfaces', 'mpsim was interrupted during a call')
  await reloadProject(turn.runtime, context.project)
  dialogs.dropInheritedDialogs((prompt) => isRequesterGone(context, prompt))
  // A rebuilt realm repaints with the current stylesheets, and resumes its dialog requests.
  for (const realm of realms.started) {
    if (realm !== 'interfaces' && realm !== 'cloud') await realms.deliver(realm, '', () => undefined)
  }
  if (log.transcript.busy && canSuspend(log)) return resumeOpenCall(turn)
  closeInterruptedTurn(log, SERVER_STOPPED)
}

export type TurnInput = Omit<NewEvent<'user'>, 'type'>

export interface Turn {
  runtime: Runtime
  models: ModelTracker
  signal: AbortSignal
}

/** The abort reason of a turn's signal when the server shuts down. */
export const SERVER_STOP = new Error(SERVER_STOPPED)

const NOT_STORED_COMPLETION = {
  result: createErrorResult('Not run: mpsim could not store the call.'),
  failed: true,
}

function createAgentContext({ runtime, models, signal }: Turn, query: string): AgentContext {
  const { project, log } = runtime.context
  let callCount = log.listEvents('call').length
  return {
    project,
    get model() {
      return models.model
    },
    signal,
    history: log.history,
    allocateCallId: () => `call-${++callCount}`,
    append: (...events) => log.append(...events, ...log.behaviorChecker.checkEvents(events)),
    requireStored: () => log.backlog.flush(),
    notify: (notification) => log.notify(notification),
    findFile: (path) => runtime.context.files.find(path),
    readAttachment: ({ path }) => runtime.context.files.readTemporaryFile(path)?.bytes,
    checkArguments: (api, call, args) =>
      runtime.interfaces.validateSchema(api, call, 'inputSchema', args, signal),
    waitIfPaused: (call) => runtime.breakpoints.waitIfPaused(call, signal),
    prepareCard: ({ card }) => card && runtime.cards.prepareCard(card),
    async runInterface(api, call, args) {
      if (signal.aborted) return createNotRunResult(signal.reason === SERVER_STOP ? 'server' : 'user')
      return log.backlog.failure ? NOT_STORED_COMPLETION : runtime.interfaces.runCall(api, call, args, query)
    },
  }
}

const listCallsSince = (log: EventLog, first: number) =>
  log
    .listEvents('call')
    .slice(first)
    .map(({ id }) => log.transcript.getCall(id) as CallItem)

/** How long a stopped turn waits for its cards. After that they are drawn when the sandbox responds. */
const STOPPED_CARDS_TIMEOUT_MS = 1000

/** Cards follow the text, even if the turn was interrupted, so that completed calls are visible. */
async function showCards({ runtime, signal }: Turn, firstCallIndex: number): Promise<void> {
  const { context, cards, entries } = runtime
  let deadline: Deadline | undefined
  const expired = new Promise<void>((resolve) => {
    deadline = startDeadline(STOPPED_CARDS_TIMEOUT_MS, resolve, () => !signal.aborted)
  })
  try {
    for (const call of listCallsSince(context.log, firstCallIndex)) {
      if (call.choice?.shown === false) continue
      await Promise.race([cards.showCard(call), expired])
      await Promise.race([entries.showEntryCard(call), expired])
    }
  } finally {
    deadline?.cancel()
  }
  context.surfaces.saveCheckpoint()
}

/** Runs `runSteps`, and runs it again whenever its model request is cancelled for another model. */
async function retryOnModelSwitch(
  agent: AgentContext,
  runSteps: () => Promise<TurnEnding>,
): Promise<TurnEnding> {
  for (;;) {
    try {
      return await runSteps()
    } catch (error) {
      if (!(error instanceof ModelSwitchError)) throw error
      // Discards the text that the previous model streamed.
      agent.notify({ type: 'retry', reason: '', ms: 0 })
    }
  }
}

export interface TurnOptions extends LoopOptions {
  /** If it is aborted while the message is queued, the message is discarded. A turn that has started continues. */
  queueSignal?: AbortSignal
}

/**
 * Runs one turn, from the user's message to the last card. `sourceCard` is the card that `input.call` comes from,
 * directly or through its half-screen page.
 */
export async function runTurn(
  turn: Turn,
  input: TurnInput,
  options?: TurnOptions,
  sourceCard = input.card ?? turn.runtime.context.log.listEvents('entered').at(-1)?.card,
): Promise<void> {
  const { log } = turn.runtime.context
  if (options?.queueSignal?.aborted) return
  closeInterruptedTurn(log)
  log.commit({ type: 'user', ...input })
  if (input.call) {
    const by = input.card ? 'card' : 'page'
    const skill = log.transcript.getCard(sourceCard ?? '')?.card.skill
    await runDirectCall(createAgentContext(turn, input.text), by, input.call, skill)
  }
  await finishTurn(turn, options)
}

/** Runs the rest of the current turn, from its next model step. */
export async function finishTurn(turn: Turn, options?: TurnOptions): Promise<void> {
  const { log } = turn.runtime.context
  const input = log.listEvents('user').at(-1)
  if (!input || !log.transcript.busy) throw new MpsimError('turn-not-running')
  const agent = createAgentContext(turn, input.text)
  const firstCallIndex = log.listEvents('call').findLastIndex(({ seq }) => seq < input.seq) + 1
  // `options.given` is used once, even if the loop restarts.
  const givenSteps = [options?.given]
  let ending = await retryOnModelSwitch(agent, () =>
    runAgentLoop(agent, { ...options, given: givenSteps.pop() }),
  )
  if (log.start.cards === 'model' && ending.outcome === 'done' && !options?.decideOnly) {
    ending = await retryOnModelSwitch(agent, () => chooseCards(agent, listCallsSince(log, firstCallIndex)))
  }
  if (ending.outcome === 'stopped' && turn.signal.reason === SERVER_STOP)
    ending = { outcome: 'interrupted', message: SERVER_STOPPED }
  if (!options?.decideOnly) await showCards(turn, firstCallIndex)
  log.append({ type: 'turn-end', ...ending, text: log.draft || undefined })
}

/** Waits for the call that an earlier mpsim process left open, and then runs the rest of its turn. */
export async function resumeOpenCall(turn: Turn): Promise<void> {
  const { log, project } = turn.runtime.context
  const { call } = log.transcript.getCall(log.history.openCalls[0] ?? '') as CallItem
  const api = ToolRegistry.of(project).apis.get(call.tool)
  const { seq: _, time: __, ...event } = call
  const agent = createAgentContext(turn, log.listEvents('user').at(-1)?.text ?? '')
  await runCalls(agent, [api ? { event, api } : { event, finish: NOT_RUN_COMPLETION }])
  await finishTurn(turn)
}

/** Runs `call` without a message or a model, and shows its card. */
export async function runDeveloperCall(turn: Turn, call: ApiCall, query = ''): Promise<CallItem> {
  const { log } = turn.runtime.context
  const firstCallIndex = log.listEvents('call').length
  const id = await runDirectCall(createAgentContext(turn, query), 'developer', call)
  await showCards(turn, firstCallIndex)
  return log.transcript.getCall(id) as CallItem
}

/** `reapplyApiCall`: the call behind the half-screen page's card runs again, and that card shows its result. */
export async function reapplyCall(turn: Turn, cardId: string | undefined, args?: JsonObject): Promise<void> {
  const { log } = turn.runtime.context
  const card = log.transcript.getCard(cardId ?? '')?.card
  if (!card) return
  const { name, arguments: original } = (log.transcript.getCall(card.call) as CallItem).call
  const firstCallIndex = log.listEvents('call').length
  const query = log.listEvents('user').findLast(({ seq }) => seq < card.seq)?.text ?? ''
  const id = await runDirectCall(
    createAgentContext(turn, query),
    'page',
    { name, arguments: args ?? original },
    card.skill,
  )
  if (!log.transcript.getCall(id)?.result?.result.isError) await turn.runtime.cards.redrawCard(card.id, id)
  await showCards(turn, firstCallIndex + 1)
}

export const INTERRUPTED_CALL_MESSAGE =
  'mpsim was interrupted during this call, and whether it took effect is unknown.'

/**
 * Closes the calls and the turn that a crash left open, so that a model accepts the history. Returns whether a call
 * had started.
 */
export function closeInterruptedTurn(log: EventLog, message?: string): boolean {
  const { openCalls } = log.history
  const { paused } = log.transcript
  const startedCount = paused ? openCalls.indexOf(paused) : openCalls.length
  const unknownResult = createErrorResult(INTERRUPTED_CALL_MESSAGE)
  const notRunResult = createErrorResult('Not run: mpsim was interrupted while the turn was paused.')
  const createResultEvent = (call: string, index: number): NewEvent => ({
    type: 'result',
    call,
    result: index < startedCount ? unknownResult : notRunResult,
    failed: true,
    ms: 0,
  })
  log.append(...openCalls.map(createResultEvent))
  if (log.transcript.busy) log.append({ type: 'turn-end', outcome: 'interrupted', message })
  return startedCount > 0
}
