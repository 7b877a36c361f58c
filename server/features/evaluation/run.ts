import { hash } from 'node:crypto'
import { listGuessDiagnostics } from '../../../protocol/diagnostics/index.ts'
import type {
  AttemptProblem,
  CaseAttempt,
  CaseResult,
  Evaluation,
  EvaluationProgress,
  Verdict,
} from '../../../protocol/features/evaluation/results.ts'
import { Conversation } from '../../conversation/conversation.ts'
import type { ConversationOptions, InitialState } from '../../conversation/setup.ts'
import type { Model } from '../../models/model.ts'
import type { Case, CaseFixture } from './cases/schema.ts'
import { ConcurrencyLimiter, isRateLimit } from './concurrency-limiter.ts'
import type { RecordedReplies } from './replies.ts'

/** After this many consecutive outages, the remaining attempts of that model are skipped. */
const MAX_CONSECUTIVE_OUTAGES = 16

export type AttemptOutcome = Pick<CaseAttempt, 'decisions' | 'problem' | 'measures'>

/** A scripted case or an intent, as the runner uses it. */
export type RunnableCase = Pick<Case, 'name' | 'fixture' | 'repeat' | 'threshold'> & {
  /** It ends at the model's first decision, and runs no project code. */
  isDecisionOnly?: boolean
  runAttempt(conversation: Conversation, options: EvaluationRunOptions): Promise<AttemptOutcome>
}

export interface EvaluationRunOptions extends Omit<ConversationOptions, 'store'> {
  models: Model[]
  /** Simulates the user of an intent file. Defaults to the evaluated model. */
  userModel?: Model
  /** `repeat` and `threshold` override those of each case. */
  repeat?: number
  threshold?: number
  concurrency: number
  replies?: RecordedReplies
  /** Aborting ends the run early. The result has only the completed cases. */
  signal?: AbortSignal
  onProgress?(progress: EvaluationProgress): void
  /** Saves the first attempt of a case that did not pass, and returns the recording's path. */
  saveRecording?(conversation: Conversation): Promise<string | undefined>
}

interface Job {
  runnable: RunnableCase
  model: Model
  result: CaseResult
  repeatCount: number
  finishedCount: number
  savedRecording?: Promise<string | undefined>
}

function getVerdict({ attempts: generateAttempts, passes, needed }: CaseResult): Verdict {
  if (passes >= needed) return 'passed'
  const errors = generateAttempts.filter(({ verdict }) => verdict === 'error').length
  return passes + errors >= needed ? 'error' : 'failed'
}

/** The fixture's seed and time replace those of `options`. */
export const startWithFixture = (
  fixture: CaseFixture,
  options: ConversationOptions & InitialState,
): Conversation =>
  Conversation.start({
    ...options,
    values: fixture.storage,
    answers: { ...options.answers, ...fixture.answers },
    mocks: fixture.mocks,
    seed: fixture.seed ?? options.seed,
    // The fixture's `time` overrides the config's `clock`.
    ...(fixture.time && { device: { clock: '' }, frozenAt: Date.parse(fixture.time) }),
  })

function startAttemptConversation(
  { runnable: { name, fixture }, model }: Job,
  index: number,
  options: EvaluationRunOptions,
): Conversation {
  const { replies } = options
  const runAttempt = `${name} ${index}`
  const conversation = startWithFixture(fixture, {
    ...options,
    seed: replies && hash('sha256', runAttempt, 'buffer').readUInt32BE(),
    frozenAt: replies?.getTime(name),
  })
  conversation.model = replies ? replies.wrapModel(model, runAttempt) : model
  return conversation
}

function createAttempt(
  outcome: AttemptOutcome,
  { events }: Pick<Conversation, 'events'>,
  ms: number,
): CaseAttempt {
  const { problem } = outcome
  const usages = events.flatMap((it) => (it.type === 'model' && it.reply.usage) || [])
  return {
    verdict: !problem ? 'passed' : problem.kind === 'expectation' ? 'failed' : 'error',
    ...outcome,
    ms: Math.round(ms),
    tokens: usages.reduce((sum, { input, output }) => sum + input + output, 0),
    reached: [
      ...new Set(events.flatMap((it) => (it.type === 'call' && it.skill ? `${it.skill}/${it.name}` : []))),
    ],
  }
}

/** Runs each case on each model, with a new conversation for every attempt. */
export async function evaluateCases(
  runnables: RunnableCase[],
  options: EvaluationRunOptions,
): Promise<Evaluation> {
  const { project, models, signal } = options
  const startedAt = Date.now()
  const jobs = runnables.flatMap((runnable) =>
    models.map((model): Job => {
      const repeatCount = options.repeat ?? runnable.repeat ?? 1
      // Without `toFixed`, a floating-point error could raise the result of `Math.ceil` by 1.
      const passCount = Number(((options.threshold ?? runnable.threshold) * repeatCount).toFixed(6))
      const needed = Math.max(1, Math.ceil(passCount))
      const result = { name: runnable.name, model: model.id, passes: 0, needed, flaky: false, attempts: [] }
      return { runnable, model, repeatCount, finishedCount: 0, result: { ...result, verdict: 'error' } }
    }),
  )
  const totals = { total: jobs.length, passed: 0, failed: 0, errors: 0 }
  const outages = new Map<Model, { count: number; problem: AttemptProblem }>()
  const limiter = new ConcurrencyLimiter(options.concurrency)
  const openConversations = new Set<Conversation>()
  const stopConversations = () => {
    for (const conversation of openConversations) conversation.stopTurns()
  }

  async function runAttempt(job: Job, index: number): Promise<CaseAttempt> {
    const outage = outages.get(job.model)
    if (outage && outage.count >= MAX_CONSECUTIVE_OUTAGES) {
      return createAttempt({ decisions: [], problem: outage.problem }, { events: [] }, 0)
    }
    const startTime = performance.now()
    const conversation = startAttemptConversation(job, index, options)
    conversation.subscribe(
      (notification) =>
        notification.type === 'retry' && isRateLimit(notification.reason) && limiter.reduceConcurrency(),
    )
    openConversations.add(conversation)
    try {
      const outcome = await job.runnable.runAttempt(conversation, options)
      const { problem } = outcome
      if (problem?.kind !== 'model-outage' || options.replies) outages.delete(job.model)
      else outages.set(job.model, { count: (outages.get(job.model)?.count ?? 0) + 1, problem })
      const ms = performance.now() - startTime
      if (problem && !signal?.aborted) {
        job.savedRecording ??= options.saveRecording?.(conversation)
        job.result.recording = await job.savedRecording
      }
      return createAttempt(outcome, conversation, ms)
    } finally {
      openConversations.delete(conversation)
      await conversation.close()
    }
  }

  function* generateAttempts() {
    for (const job of jobs)
      for (let index = 0; index < job.repeatCount && !signal?.aborted; index++) yield { job, index }
  }

  async function runJobAttempt({ job, index }: { job: Job; index: number }): Promise<void> {
    const { result } = job
    const finished = !signal?.aborted && (await runAttempt(job, index))
    if (!finished || signal?.aborted) return
    result.attempts[index] = finished
    if (++job.finishedCount < job.repeatCount) return
    result.passes = result.attempts.filter(({ verdict }) => verdict === 'passed').length
    result.flaky = result.passes > 0 && result.attempts.some(({ verdict }) => verdict === 'failed')
    result.verdict = getVerdict(result)
    totals[result.verdict === 'error' ? 'errors' : result.verdict]++
    options.onProgress?.({ ...totals, done: totals.passed + totals.failed + totals.errors, latest: result })
  }

  signal?.addEventListener('abort', stopConversations)
  await limiter
    .runTasks(generateAttempts(), runJobAttempt)
    .finally(() => signal?.removeEventListener('abort', stopConversations))

  return {
    format: 'mpsim-evaluation',
    version: 1,
    ...totals,
    project: project.name,
    profile: project.config.profile,
    models: models.map(({ id }) => id),
    apis: project.skills.flatMap(({ apis }) => apis.map(({ skill, name }) => `${skill}/${name}`)),
    startedAt,
    ms: Date.now() - startedAt,
    warnings: listGuessDiagnostics(project.diagnostics).map(({ message }) => message),
    interrupted: signal?.aborted || undefined,
    cases: jobs
      .filter(({ finishedCount, repeatCount }) => finishedCount === repeatCount)
      .map(({ result }) => result),
  }
}
