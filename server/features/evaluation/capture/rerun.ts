import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { removePath } from '../../../../bin/setup/files.js'
import type { LogEvent } from '../../../../protocol/events/events.ts'
import type { AttemptProblem } from '../../../../protocol/features/evaluation/results.ts'
import type { Conversation } from '../../../conversation/conversation.ts'
import type { Model } from '../../../models/model.ts'
import { runCaseAttempt } from '../cases/attempt.ts'
import type { TurnObservation } from '../cases/expectations.ts'
import type { CaseFixture, CaseTurn } from '../cases/schema.ts'
import { startWithFixture } from '../run.ts'
import { listAttachments } from './save.ts'

const DAY_MS = 86_400_000
/**
 * The first rerun is the case as it is saved. Each of the others has another seed, and they differ in minute, hour,
 * weekday, season and year, so that a changing value is seldom equal in all of them by chance.
 */
const CLOCK_OFFSETS_MS = [0, 0.0008, 1.051, 47.3, 129.45, 214.67, 650.83].map((days) =>
  Math.round(days * DAY_MS),
)
/** Requests are mocked, so a call that takes longer has stalled. */
const CALL_TIMEOUT_MS = 15_000

const ID_TOKEN = /[\w-]{3,}/g

export interface CaseRerun {
  /** One for each turn before the first failed turn. */
  observations: TurnObservation[]
  problem?: AttemptProblem
}

/** The values from which a model can copy an ID: attachments and results. */
function listModelInputs(events: readonly LogEvent[]): unknown[] {
  const developerCalls = new Set(
    events.flatMap((it) => (it.type === 'call' && it.by === 'developer' ? it.id : [])),
  )
  const results = events
    .filter((it) => it.type === 'result')
    .filter(({ call }) => !developerCalls.has(call))
    .toSorted((a, b) => a.call.localeCompare(b.call, 'en', { numeric: true }))
  return [
    events.flatMap((it) => (it.type === 'user' && it.attachments) || []),
    results.map(({ result }) => [result.content, result.structuredContent]),
  ]
}

/** Adds to `replacements` each token of `recorded` that differs from the token at the same position in `current`. */
function collectChangedIds(recorded: unknown, current: unknown, replacements: Map<string, string>): void {
  if (typeof recorded === 'object' || typeof current === 'object') {
    for (const [key, child] of Object.entries(typeof current === 'object' ? (current ?? {}) : {}))
      collectChangedIds(Object(recorded)[key], child, replacements)
    return
  }
  const [before, after] = [String(recorded).match(ID_TOKEN) ?? [], String(current).match(ID_TOKEN) ?? []]
  if (recorded === undefined || before.length !== after.length) return
  for (const [index, token] of before.entries())
    if (token !== after[index]) replacements.set(token, after[index] as string)
}

/** Creates a model that returns the recorded replies, with the recorded IDs replaced by those of `conversation`. */
function createRecordedModel(recorded: readonly LogEvent[], conversation: Conversation): Model {
  const recordedInputs = listModelInputs(recorded)
  let messageCount = 0
  const queues = Map.groupBy(recorded, ({ type }) => {
    if (type === 'user') messageCount++
    return `${messageCount} ${type}`
  })
  return {
    id: 'recorded',
    async respond({ tools }) {
      const { events } = conversation
      // A request with no tools comes from project code through wx.cloud, and its reply would differ between
      // runs.
      if (!tools.length) return { text: `Generated text ${(events[0] as LogEvent<'start'>).seed}`, calls: [] }
      const type = tools.some(({ name }) => name === 'show_card') ? 'card-choice' : 'model'
      const event = queues.get(`${events.filter((it) => it.type === 'user').length} ${type}`)?.shift()
      const { text = '', calls = [] } = event && 'reply' in event ? event.reply : {}
      const replacements = new Map<string, string>()
      if (calls.length) collectChangedIds(recordedInputs, listModelInputs(events), replacements)
      const replaceIds = (json: string) => json.replace(ID_TOKEN, (id) => replacements.get(id) ?? id)
      return { text, calls: calls.map((call) => ({ ...call, arguments: replaceIds(call.arguments) })) }
    },
  }
}

async function runVariants(
  source: Conversation,
  recorded: readonly LogEvent[],
  turns: CaseTurn[],
  fixture: CaseFixture,
): Promise<CaseRerun[]> {
  const { project, profile } = source
  const directory = mkdtempSync(join(tmpdir(), 'mpsim-case-'))
  async function runVariant(offsetMs: number, index: number): Promise<CaseRerun> {
    const time = new Date(Date.parse(fixture.time ?? '') + offsetMs).toISOString()
    const conversation = startWithFixture(
      { ...structuredClone(fixture), time, seed: (fixture.seed ?? 0) + index },
      { project, profile, network: 'off', timeoutMs: CALL_TIMEOUT_MS },
    )
    conversation.model = createRecordedModel(recorded, conversation)
    const observations: TurnObservation[] = []
    try {
      const outcome = await runCaseAttempt(conversation, { turns, directory: directory }, (it) =>
        observations.push(it),
      )
      return { observations, problem: 'problem' in outcome ? outcome.problem : undefined }
    } finally {
      await conversation.close()
    }
  }
  try {
    for (const { path, bytes } of listAttachments(source)) {
      mkdirSync(dirname(join(directory, path)), { recursive: true })
      writeFileSync(join(directory, path), bytes)
    }
    return await Promise.all(CLOCK_OFFSETS_MS.map(runVariant))
  } finally {
    removePath(directory)
  }
}

const latestReruns = new WeakMap<Conversation, { key: string; reruns: Promise<CaseRerun[]> }>()

/**
 * Runs a case at several times and seeds, with the recorded replies, no model and no network. The result is cached,
 * since the dialog asks for a new draft at each edit of the case's name.
 */
export function rerunCase(
  source: Conversation,
  recorded: readonly LogEvent[],
  turns: CaseTurn[],
  fixture: CaseFixture,
): Promise<CaseRerun[]> {
  const key = JSON.stringify([source.project.hash, turns, fixture])
  const cached = latestReruns.get(source)
  if (cached?.key === key) return cached.reruns
  const reruns = runVariants(source, recorded, turns, fixture)
  latestReruns.set(source, { key, reruns })
  reruns.catch(() => latestReruns.delete(source))
  return reruns
}
