import { setMaxListeners } from 'node:events'
import { setImmediate } from 'node:timers/promises'
import { MpsimError } from '../../../protocol/errors/index.ts'
import type { LogEvent } from '../../../protocol/events/events.ts'
import {
  computeChoiceInterval,
  type SampleCounts,
  type SampledChoice,
  TEXT_CHOICE,
} from '../../../protocol/features/sampling/sampling.ts'
import { isObject } from '../../../protocol/json.ts'
import { ToolRegistry } from '../../agent/tool-registry.ts'
import { Conversation } from '../../conversation/conversation.ts'
import { type ConversationSnapshot, truncateSnapshot } from '../../conversation/log/conversation-archive.ts'
import { LOAD_SKILL, type Model } from '../../models/model.ts'
import type { Project } from '../../project/project.ts'
import { ConcurrencyLimiter, isRateLimit } from '../evaluation/concurrency-limiter.ts'

/** One call of a decision, or its text reply. */
interface DecisionPart extends Pick<SampledChoice, 'name' | 'unknown'> {
  value: string
}

type Decision = [DecisionPart, ...DecisionPart[]]

const MAX_VALUE_LENGTH = 2000

/** Sorts keys and removes white space, so that equal arguments compare equal. Returns invalid JSON unchanged. */
function canonicalizeJson(json: string): string {
  const sortKeys = (_: string, value: unknown) =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value
  try {
    return JSON.stringify(JSON.parse(json.trim() || '{}', sortKeys))
  } catch {
    return json
  }
}

function getChoiceName(tool: string, project: Project): string {
  const { apis } = ToolRegistry.of(project)
  const api = apis.get(tool)
  if (!api) return tool === TEXT_CHOICE ? `${tool}()` : tool
  const isAmbiguous =
    api.name === TEXT_CHOICE || apis.values().some((other) => other !== api && other.name === api.name)
  return isAmbiguous ? `${api.skill}/${api.name}` : api.name
}

/** Returns the decision of the last model step in `events`. */
export function getLastDecision(events: readonly LogEvent[], project: Project): Decision {
  const { text = '', calls = [] } = events.findLast((it) => it.type === 'model')?.reply ?? {}
  const availableTools = events.findLast((it) => it.type === 'offer')?.offer.tools ?? []
  const chosen = calls.filter(({ name }) => name !== LOAD_SKILL)
  const [first, ...others] = (chosen.length ? chosen : calls).map(
    (call): DecisionPart => ({
      name: getChoiceName(call.name, project),
      value: canonicalizeJson(call.arguments),
      ...(!availableTools.some(({ name }) => name === call.name) && { unknown: true }),
    }),
  )
  return first ? [first, ...others] : [{ name: TEXT_CHOICE, value: text.trim() }]
}

const sortByCount = <Item extends { count: number }>(items: Item[]) => items.sort((a, b) => b.count - a.count)

/** Counts one model's decisions. */
export class DecisionCounter {
  readonly #totals: Omit<SampleCounts, 'choices'>
  readonly #choices = new Map<string, { count: number; unknown?: true; values: Map<string, number> }>()

  constructor(model: string) {
    this.#totals = { model, n: 0, errors: 0 }
  }

  /** A decision counts once, under the name of its first call. */
  addDecision([first, ...others]: Decision): void {
    const { name, unknown } = first
    const choice = this.#choices.get(name) ?? { count: 0, unknown, values: new Map() }
    const value = [first.value, ...others.map((other) => `${other.name} ${other.value}`)]
      .join(' + ')
      .slice(0, MAX_VALUE_LENGTH)
    this.#totals.n++
    choice.count++
    choice.values.set(value, (choice.values.get(value) ?? 0) + 1)
    this.#choices.set(name, choice)
  }

  addError(message: string): void {
    this.#totals.errors++
    this.#totals.error = message
  }

  get counts(): SampleCounts {
    const choices = [...this.#choices].map(([name, { count, unknown, values }]) => ({
      name,
      count,
      interval: computeChoiceInterval(this.#totals, count),
      unknown,
      variants: sortByCount([...values].map(([value, count]) => ({ value, count }))),
    }))
    return { ...this.#totals, choices: sortByCount(choices) }
  }
}

const SAMPLE_CONCURRENCY = 4

/** After this many consecutive errors, each already retried, a model's remaining samples are skipped. */
const MAX_CONSECUTIVE_ERRORS = 4

export interface SampleOptions {
  project: Project
  models: Model[]
  n: number
  /** The limit for each model. */
  concurrency?: number
  /** Aborting ends the run, which returns the counts so far. */
  signal?: AbortSignal
  onProgress?(listCounts: SampleCounts[]): void
}

/** Finds model step `number`, counted from 1. Defaults to the first step of the last turn that has one. */
export function findModelStep(events: readonly LogEvent[], number?: number) {
  const steps = events.filter((event) => event.type === 'model')
  const findUserMessage = (seq: number) => events.slice(0, seq).findLast((event) => event.type === 'user')
  const last = steps.at(-1)
  if (!last) throw new MpsimError('sample-no-model-step')
  const lastTurn = findUserMessage(last.seq)?.seq ?? 0
  const index = number === undefined ? steps.findIndex(({ seq }) => seq > lastTurn) : number - 1
  const step = steps[index]
  if (!step) throw new MpsimError('sample-step-out-of-range', { number, max: steps.length })
  return { step, number: index + 1, total: steps.length, message: findUserMessage(step.seq)?.text ?? '' }
}

/** Requests the model step at `seq` from each model `n` times. No project code runs. */
export async function sampleModelStep(
  snapshot: ConversationSnapshot,
  seq: number,
  options: SampleOptions,
): Promise<SampleCounts[]> {
  if (snapshot.events[seq]?.type !== 'model') throw new MpsimError('event-not-model-step', { seq })
  const { project, models, n, concurrency = SAMPLE_CONCURRENCY, signal } = options
  const before = truncateSnapshot({ ...snapshot, paints: [] }, seq)
  const runs = models.map((model) => ({ model, tallier: new DecisionCounter(model.id) }))
  const listCounts = () => runs.map(({ tallier: counter }) => counter.counts)

  async function requestDecision(model: Model, limiter: ConcurrencyLimiter): Promise<readonly LogEvent[]> {
    const conversation = Conversation.from(before, { project, network: 'off', midTurn: true })
    const stopConversation = () => conversation.stopTurns()
    conversation.model = model
    conversation.subscribe(
      (notification) =>
        notification.type === 'retry' && isRateLimit(notification.reason) && limiter.reduceConcurrency(),
    )
    signal?.addEventListener('abort', stopConversation)
    try {
      await conversation.developer.resumeTurn({ decideOnly: true })
      return conversation.events
    } finally {
      signal?.removeEventListener('abort', stopConversation)
      await conversation.close()
    }
  }

  async function sampleModel({ model, tallier: counter }: (typeof runs)[number]): Promise<void> {
    const limiter = new ConcurrencyLimiter(concurrency)
    let consecutiveErrors = 0
    await limiter.runTasks(Array(n).keys(), async () => {
      if (signal?.aborted || consecutiveErrors >= MAX_CONSECUTIVE_ERRORS) return
      const events = await requestDecision(model, limiter)
      const { outcome, message = '' } = events.findLast((it) => it.type === 'turn-end') ?? {}
      if (outcome === 'stopped') return
      consecutiveErrors = outcome === 'done' ? 0 : consecutiveErrors + 1
      if (outcome === 'done') counter.addDecision(getLastDecision(events, project))
      else counter.addError(message)
      options.onProgress?.(listCounts())
      // `offline` responds without I/O, and would otherwise starve the event loop and block an abort.
      await setImmediate()
    })
  }

  if (signal) setMaxListeners(0, signal)
  await Promise.all(runs.map(sampleModel))
  return listCounts()
}
