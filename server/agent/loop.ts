import { createDiagnostic } from '../../protocol/diagnostics/index.ts'
import type { Caller, EventData, NewEvent } from '../../protocol/events/events.ts'
import type { PromptPrefix } from '../../protocol/events/reply.ts'
import { type ApiCall, createErrorResult } from '../../protocol/events/result.ts'
import { getFileKind } from '../../protocol/wx/local-files.ts'
import { type AttemptInfo, LOAD_SKILL, ModelError, type ModelListeners } from '../models/model.ts'
import type { AgentContext } from './agent-context.ts'
import { planDirectCall, planModelCall, runCalls } from './calls.ts'
import { ToolRegistry } from './tool-registry.ts'

/** What a model sees: the events from seq `from`, and every skill or, if `staged`, only the loaded skills. */
interface ContextWindow {
  from: number
  staged: boolean
}

/** A window that was narrowed stays narrowed for the same model. */
function getCurrentWindow({ project, model, history }: AgentContext): ContextWindow {
  const { skillLoading } = project.config
  const sameModel = history.lastStep?.model === model.id
  const wasStaged = sameModel && history.lastOffer?.offer.tools[0]?.name === LOAD_SKILL
  return {
    from: (sameModel && history.lastStep?.from) || 0,
    staged:
      skillLoading === 'auto'
        ? wasStaged || !ToolRegistry.of(project).fitsAllSkills
        : skillLoading === 'on-demand',
  }
}

/** Drops the older half of the turns. With one turn left, removes the skills from the prompt. */
function narrowWindow(
  { project, history }: AgentContext,
  { from, staged }: ContextWindow,
): ContextWindow | undefined {
  const turns = history.turns.filter((seq) => seq >= from)
  if (turns.length > 1) return { from: turns[Math.floor(turns.length / 2)] as number, staged }
  if (!staged && project.config.skillLoading === 'auto' && project.skills.length > 1)
    return { from, staged: true }
}

function describeNarrowing({ model, history }: AgentContext, { from, staged }: ContextWindow): NewEvent {
  const omittedTurnCount = history.turns.filter((seq) => seq < from).length
  const omissions = [
    omittedTurnCount > 0 && `the first ${omittedTurnCount} turns`,
    staged && 'the skills that it has not loaded',
  ]
  const message = `The conversation does not fit ${model.id}, which no longer sees ${omissions.filter(Boolean).join(' or ')}.`
  return { type: 'diagnostic', diagnostic: createDiagnostic('context-trimmed', message) }
}

/** Reports the newest message's images that `attempt` did not contain, on the first step of the turn. */
function diagnoseUnsentImages({ model, history }: AgentContext, { imagePaths }: AttemptInfo): NewEvent[] {
  const [turnStart = 0] = history.turns.slice(-1)
  if ((history.lastStep?.seq ?? 0) > turnStart) return []
  const names = history
    .getMessages(turnStart)
    .flatMap((message) => (message.role === 'user' && message.attachments) || [])
    .filter((file) => getFileKind(file) === 'image' && !imagePaths.includes(file.path))
    .map(({ name }) => JSON.stringify(name))
  if (!names.length) return []
  const message = `${model.id} received only the path of ${names.join(', ')}: the model rejected the image, or its format or size is outside the limits in docs/models.md.`
  return [{ type: 'diagnostic', diagnostic: createDiagnostic('image-not-sent', message) }]
}

/**
 * Requests one reply from the model. The step's event is not yet logged, so that its calls can be logged with it.
 */
async function runModelStep(agent: AgentContext): Promise<{ step: NewEvent<'model'>; offer: PromptPrefix }> {
  const { project, model, history, signal } = agent
  const registry = ToolRegistry.of(project)
  let lastAttempt: AttemptInfo | undefined
  const listeners: ModelListeners = {
    signal,
    onText: (delta) => agent.notify({ type: 'text', delta }),
    onRetry: (reason, ms) => agent.notify({ type: 'retry', reason, ms }),
    onAttempt(attempt) {
      lastAttempt = attempt
    },
  }

  const startTime = performance.now()

  function prepareRequest({ from, staged }: ContextWindow) {
    const { hash, offer } = staged ? registry.getOnDemandPrefix(history.skills) : registry.getFullPrefix()
    const messages = history.getMessages(from)
    /** Logs the prompt prefix if it is new, and returns the request fields of the step's event. */
    function recordRequest(attempt?: AttemptInfo) {
      const missed = history.getMessages(from).length - messages.length
      if (hash !== history.lastOffer?.hash) agent.append({ type: 'offer', hash, offer })
      const ms = Math.round(performance.now() - startTime)
      return {
        model: model.id,
        ms,
        from: from || undefined,
        missed: missed || undefined,
        cacheKey: model.cacheKey,
        protocol: attempt?.protocol,
        imagePaths: attempt?.imagePaths.length ? attempt.imagePaths : undefined,
      }
    }
    return { offer, messages, note: recordRequest }
  }

  const initialWindow = getCurrentWindow(agent)
  let firstFailure: (() => NewEvent) | undefined
  for (let window = initialWindow; ; ) {
    const { offer, messages, note: recordRequest } = prepareRequest(window)
    try {
      const reply = await model.respond(
        { ...offer, messages, readAttachment: agent.readAttachment },
        listeners,
      )
      if (window !== initialWindow) agent.append(describeNarrowing(agent, window))
      if (lastAttempt) for (const event of diagnoseUnsentImages(agent, lastAttempt)) agent.append(event)
      return { step: { type: 'model', ...recordRequest(lastAttempt), reply }, offer }
    } catch (error) {
      if (!(error instanceof ModelError) || signal.aborted) throw error
      // A logged narrower prefix would be reused in later turns, although it did not help.
      const failedAttempt = lastAttempt
      firstFailure ??= () => ({
        type: 'model-failed',
        ...recordRequest(failedAttempt),
        message: error.message,
      })
      const narrower = error.kind === 'too-long' && narrowWindow(agent, window)
      if (!narrower) {
        agent.append(firstFailure())
        if (error.cause === 'output-limit')
          agent.append({ type: 'diagnostic', diagnostic: createDiagnostic('reply-truncated', error.message) })
        throw error
      }
      window = narrower
    }
  }
}

export type TurnEnding = Pick<EventData['turn-end'], 'outcome' | 'message'>

export interface LoopOptions {
  decideOnly?: boolean
  /** Replaces the model's first step. */
  given?: Awaited<ReturnType<typeof runModelStep>>
}

const DECIDE_ONLY_COMPLETION = {
  result: createErrorResult('Not run: only the decision was asked for.'),
  failed: true,
}

/** Runs a call that no model made, and its chained calls. Returns the call's ID. */
export async function runDirectCall(
  agent: AgentContext,
  by: Caller,
  call: ApiCall,
  skill?: string,
): Promise<string> {
  const plan = planDirectCall(agent, by, call, skill)
  agent.append(plan.event)
  await runCalls(agent, [plan])
  return plan.event.id
}

/**
 * Runs model steps and their calls until a reply has no calls. With `decideOnly` it ends at the first call other
 * than `load_skill`, and runs nothing.
 */
export async function runAgentLoop(
  agent: AgentContext,
  { decideOnly, given }: LoopOptions = {},
): Promise<TurnEnding> {
  const { maxSteps } = agent.project.config
  try {
    for (let stepIndex = 0; stepIndex < maxSteps; stepIndex++) {
      agent.signal.throwIfAborted()
      agent.requireStored()
      const { step, offer } = stepIndex === 0 && given ? given : await runModelStep(agent)
      const plans = step.reply.calls.map((call, index) => planModelCall(agent, offer, call, index))
      agent.append(step, ...plans.map(({ event }) => event))
      if (step.reply.truncated) {
        const message = `${step.model} ran into its output limit, so its reply is cut short.`
        agent.append({ type: 'diagnostic', diagnostic: createDiagnostic('reply-truncated', message) })
      }
      if (!plans.length) return { outcome: 'done' }
      if (decideOnly && plans.some(({ event }) => event.tool !== LOAD_SKILL)) {
        await runCalls(
          agent,
          plans.map(({ event }) => ({ event, finish: DECIDE_ONLY_COMPLETION })),
        )
        return { outcome: 'done' }
      }
      await runCalls(agent, plans)
    }
    agent.signal.throwIfAborted()
    const message = `The model was still calling tools after ${maxSteps} steps. To allow more, set maxSteps in mpsim.config.json.`
    return { outcome: 'step-limit', message }
  } catch (error) {
    return toTurnEnding(error, agent.signal)
  }
}

/** Rethrows `error` unless `signal` is aborted or it is a `ModelError`. */
export function toTurnEnding(error: unknown, signal: AbortSignal): TurnEnding {
  if (signal.aborted) return { outcome: 'stopped' }
  if (error instanceof ModelError) return { outcome: 'model-error', message: error.message }
  throw error
}
