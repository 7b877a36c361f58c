import { hash } from 'node:crypto'
import type { LogEvent } from '../../../protocol/events/events.ts'
import { createErrorResult, joinTextContent } from '../../../protocol/events/result.ts'
import { type CallItem, Transcript } from '../../../protocol/events/transcript.ts'
import type { ReplayResult, UncomparedAspect } from '../../../protocol/features/recording/difference.ts'
import type { Recording } from '../../../protocol/features/recording/recording.ts'
import { isObject, type JsonObject } from '../../../protocol/json.ts'
import { APP_OWNER } from '../../../protocol/platform/entry-points.ts'
import type { Effect } from '../../../protocol/realm/effects.ts'
import { LAYOUT_API_NAME } from '../../../protocol/view/layout.ts'
import type { Screen } from '../../../protocol/view/screen.ts'
import type { StorageWrite } from '../../../protocol/wx/device.ts'
import { FILE_KEY_PREFIX } from '../../../protocol/wx/local-files.ts'
import { parsePageUrl } from '../../../protocol/wx/page-url.ts'
import { Sandbox, validateInSandbox } from '../../../sandbox/host/sandbox.ts'
import type { CallCompletion } from '../../agent/agent-context.ts'
import { parseApiResult } from '../../agent/result.ts'
import { ToolRegistry } from '../../agent/tool-registry.ts'
import {
  isOutwardEffect,
  isTimerEffect,
  replayDelivery,
  type TimerEffect,
} from '../../conversation/runtime/realms.ts'
import { INTERRUPTED_CALL_MESSAGE } from '../../conversation/turn/turn.ts'
import { createResourceProvider } from '../../device/packaged-files.ts'
import type { Project } from '../../project/project.ts'
import { stripFieldColors, stripMarkupColors, stripScreenColors } from './colors.ts'
import { FileChunkJoiner } from './file-chunks.ts'
import { isProjectFile } from './images.ts'
import { readLiterals } from './mask.ts'
import { type ComparisonPair, MaskedComparison } from './masked-comparison.ts'
import { DeclarationComparison, ErrorComparison, SurfaceComparison } from './replay-comparisons.ts'

/** Whether no delivery in the log will repeat the event's writes. */
const isStandaloneWrite = ({ unfinished, edited }: LogEvent<'storage'>) => unfinished || edited

/** Omits a file's `size`, since a placeholder can change the length of its text. */
function describeWrites(files: FileChunkJoiner, writes: StorageWrite[]) {
  const entries = files.joinWrites(writes).writes.map(([key, json]) => {
    const value: unknown = JSON.parse(json ?? 'null')
    return [key, key.startsWith(FILE_KEY_PREFIX) && isObject(value) ? { ...value, size: undefined } : value]
  })
  return Object.fromEntries(entries)
}

/** The `options` of these calls are data for a backend, where a color is as significant as any other value. */
const DATA_API = /^(request|uploadFile|downloadFile|cloud\.)|socket/i

const describeCall = ({ api, options }: { api: string; options: object }) =>
  DATA_API.test(api) ? { api, ...options } : stripFieldColors({ api, ...options })

const listWxCalls = (effects: Effect[]) =>
  effects.flatMap((it) => (it.type === 'request' && it.api !== LAYOUT_API_NAME ? [describeCall(it)] : []))

const describeTimer = (effect: TimerEffect) =>
  effect.type === 'cancel'
    ? `cancel timer or request ${effect.id}`
    : `${effect.repeats ? 'setInterval' : 'setTimeout'} ${effect.delay} ms`

const listMissingHandlers = (effects: Effect[]) =>
  effects.flatMap((it) =>
    it.type === 'missing-handler' ? `${it.component} has no method ${it.method} to handle ${it.event}` : [],
  )

type ReplayedRecording = Pick<Recording, 'events' | 'paints' | 'masked' | 'assets'>

/** Opens a sandbox with the device, storage and temporary files that a recorded conversation began with. */
export function openReplaySandbox(
  project: Project,
  start: LogEvent<'start'>,
  assets: Recording['assets'],
): Sandbox {
  const code = createResourceProvider(project, (path) => {
    const asset = assets.find(({ src }) => src === path)
    return asset && Buffer.from(asset.base64, 'base64')
  })
  return new Sandbox(code, start.device, start.storage)
}

/** One run of the current code through a recorded log. */
class ReplayRun {
  readonly comparison: MaskedComparison
  readonly #project: Project
  readonly #recording: ReplayedRecording
  readonly #sandbox: Sandbox
  readonly #transcript = new Transcript()
  readonly #surfaces: SurfaceComparison
  readonly #declarations: DeclarationComparison
  readonly #errors: ErrorComparison
  readonly #recordedFiles = new FileChunkJoiner()
  readonly #files = new FileChunkJoiner()
  /** The IDs of the calls that were delivered and have not returned. */
  readonly #pendingCalls = new Set<string>()
  /** The timers that are set and have not fired, each as `REALM/ID`. */
  readonly #pendingTimers = new Set<string>()
  #hasUnloggedTimers = false
  #screen?: Screen
  #query = ''

  constructor(project: Project, recording: ReplayedRecording) {
    this.#project = project
    this.#recording = recording
    for (const event of recording.events) this.#transcript.add(event)
    const { masked, events, assets } = recording
    this.comparison = new MaskedComparison(
      masked.map(({ placeholder }) => placeholder),
      readLiterals(project, masked),
    )
    this.#surfaces = new SurfaceComparison(recording.paints, this.comparison)
    this.#declarations = new DeclarationComparison(project, recording.events, this.#transcript)
    this.#errors = new ErrorComparison(project, this.comparison)
    this.#sandbox = openReplaySandbox(
      project,
      this.comparison.restoreSecrets(events[0] as LogEvent<'start'>),
      assets,
    )
  }

  close(): void {
    this.#sandbox.close()
  }

  get uncompared(): UncomparedAspect[] {
    const applies: Record<UncomparedAspect, boolean> = {
      colors: this.#surfaces.restyled.size > 0,
      'timer-delays': this.#hasUnloggedTimers,
      'pending-timers': this.#pendingTimers.size > 0,
    }
    return (Object.keys(applies) as UncomparedAspect[]).filter((key) => applies[key])
  }

  async *compareEvent(event: LogEvent): AsyncGenerator<ComparisonPair> {
    const isBackground = event.type === 'delivery' && ['timer', 'settle'].includes(event.delivery.type)
    if (event.type === 'user' || (event.type === 'delivery' && !isBackground))
      yield* this.#surfaces.compareLegibility()
    if (event.type === 'delivery') yield* this.#compareDelivery(event)
    else yield* this.#compareDeclarations(event)
    if (event.seq === this.#recording.events.length - 1) {
      yield* this.#surfaces.compareLegibility()
      yield* this.#compareAssets()
    }
  }

  /** Compares the parts of `event` that need no project code to run. */
  *#compareDeclarations(event: LogEvent): Generator<ComparisonPair> {
    if (event.type === 'user') this.#query = event.text
    if (event.type === 'screen') this.#screen = event.screen
    if (event.type === 'storage' && isStandaloneWrite(event))
      this.#sandbox.write(this.comparison.restoreSecrets(event.writes))
    if (event.type === 'start' || (event.type === 'storage' && isStandaloneWrite(event)))
      for (const files of [this.#recordedFiles, this.#files]) files.joinEventWrites(event)
    if (event.type === 'call' && event.skill) {
      yield [`whether mcp.json declares ${event.skill}/${event.name}`, true, Boolean(this.#findApi(event.id))]
    }
    if (event.type === 'entered') {
      const path = parsePageUrl(event.url)?.path ?? ''
      yield [`whether app.json declares the page ${path}`, true, this.#project.pages.includes(path)]
    }
    if (event.type !== 'result') return
    const name = this.#describeOwner(event.call)
    if (this.#pendingCalls.delete(event.call) && !(event.real ?? event).failed)
      yield [`the result of ${name}`, (event.real ?? event).result, undefined]
    yield* this.#declarations.compareCall(event.call, name, this.#findApi(event.call))
  }

  /** Repeats a delivery, and compares its effects with the recorded ones. */
  async *#compareDelivery(event: LogEvent<'delivery'>): AsyncGenerator<ComparisonPair> {
    const { events } = this.#recording
    let end = event.seq + 1
    while (end < events.length && events[end]?.type !== 'delivery') end++
    const after = events.slice(event.seq + 1, end)
    let { delivery } = this.comparison.restoreSecrets(event)
    const ownerName = this.#describeOwner(delivery.owner)
    if (delivery.type === 'call') {
      yield* this.#compareArguments(delivery.owner, delivery.arguments)
      this.#pendingCalls.add(delivery.owner)
      const context = delivery.context ?? { query: this.#query }
      delivery = { ...delivery, context: this.#findApi(delivery.owner)?.declaresQuery ? context : undefined }
    }
    const { effects, writes, fatalError } = await replayDelivery(this.#sandbox, { ...event, delivery })

    yield [`how ${ownerName} ran`, 'finished', fatalError ?? 'finished']
    yield* this.#errors.compareErrors(event, after, effects, ownerName)
    yield* this.#compareResults(effects)
    const calls = after.filter((it) => it.type === 'wx').map(describeCall)
    yield [`the wx calls of ${ownerName}`, calls, listWxCalls(effects)]
    const [next] = after
    yield [
      `what ${ownerName} stored`,
      describeWrites(
        this.#recordedFiles,
        next?.type === 'storage' && !isStandaloneWrite(next) ? next.writes : [],
      ),
      describeWrites(this.#files, writes),
    ]
    const listDocumentChanges = (list: (Effect | LogEvent)[]) =>
      list.flatMap((it) =>
        it.type === 'documents' ? { collection: it.collection, put: it.put, removed: it.removed } : [],
      )
    yield [
      `what ${ownerName} wrote to the cloud database`,
      listDocumentChanges(after),
      listDocumentChanges(effects),
    ]
    const outward =
      event.realm === 'cloud' ? `the cloud's answer to ${ownerName}` : `what ${ownerName} asked of the chat`
    yield [outward, event.outward ?? [], effects.filter(isOutwardEffect)]
    yield* this.#compareScreens(effects, after)
    yield* this.#surfaces.comparePaints(effects, end)
    if (event.timers) {
      const recorded = new Set(listMissingHandlers(event.trace ?? []))
      const missing = listMissingHandlers(effects).find((it) => !recorded.has(it))
      yield [`the event handlers of ${ownerName}`, undefined, missing]
    }
    yield* this.#compareTimers(event, effects.filter(isTimerEffect))
  }

  /** A recorded model call is now rejected if `args` no longer match the `inputSchema`. */
  async *#compareArguments(id: string, args: JsonObject): AsyncGenerator<ComparisonPair> {
    const { call, diagnostics } = this.#transcript.getCall(id) as CallItem
    const schema = this.#findApi(id)?.inputSchema
    if (!schema || call.by !== 'model' || this.#project.config.badArguments !== 'reject') return
    if (diagnostics.some(({ code }) => code === 'bad-arguments')) return
    const { device } = this.#recording.events[0] as LogEvent<'start'>
    const { errors } = await validateInSandbox(device, schema, args)
    // A placeholder need not match the pattern or the length that its secret did.
    const masked = Object.keys(args).filter((key) => this.comparison.hasPlaceholder(args[key]))
    const violation = errors.find((finding) => !masked.some((key) => finding.includes(key)))
    yield [
      `whether the inputSchema accepts the arguments of ${this.#describeOwner(id)}`,
      true,
      violation ?? true,
    ]
  }

  async *#compareTimers(event: LogEvent<'delivery'>, actual: TimerEffect[]): AsyncGenerator<ComparisonPair> {
    const { realm, delivery, timers: recorded } = event
    const subject = `the timers of ${this.#describeOwner(delivery.owner)}`
    if (delivery.type === 'timer' && !this.#pendingTimers.delete(`${realm}/${delivery.id}`))
      yield [subject, 'a timer fires', undefined]
    for (const { type, id } of actual)
      this.#pendingTimers[type === 'timer' ? 'add' : 'delete'](`${realm}/${id}`)
    if (!recorded) {
      this.#hasUnloggedTimers ||= actual.length > 0
      return
    }
    const expected = recorded.filter(isTimerEffect)
    const index = actual.findIndex(
      (it, timerIndex) => !expected[timerIndex] || describeTimer(it) !== describeTimer(expected[timerIndex]),
    )
    const [before, after] = index < 0 ? [expected[actual.length]] : [expected[index], actual[index]]
    if (!before && !after) return
    let description = after && describeTimer(after)
    // The replay ends at this difference, so firing the timer disturbs no later comparison.
    if (after?.type === 'timer') {
      const timerDelivery = {
        type: 'timer',
        id: after.id,
        owner: delivery.owner,
        time: delivery.time,
      } as const
      const calls = listWxCalls(
        (await replayDelivery(this.#sandbox, { ...event, delivery: timerDelivery })).effects,
      )
      if (calls.length) description += `, which calls ${JSON.stringify(calls)}`
    }
    yield [subject, before && describeTimer(before), description]
  }

  /**
   * Compares the project's displayed images and fonts. The icon is skipped, since only the simulator's frame
   * shows it.
   */
  async *#compareAssets(): AsyncGenerator<ComparisonPair> {
    const describeAsset = (type: string, bytes: Buffer) =>
      `sha256 ${hash('sha256', type.includes('svg') ? stripMarkupColors(bytes.toString()) : bytes).slice(0, 16)}`
    for (const { src, type, base64 } of this.#recording.assets) {
      if (!isProjectFile(src) || src === this.#project.icon || this.comparison.hasPlaceholder(src)) continue
      const asset = await this.#project.readAsset(src)
      const recorded = describeAsset(type, Buffer.from(base64, 'base64'))
      yield [`the file ${src}`, recorded, asset && describeAsset(asset.type, Buffer.from(asset.bytes))]
    }
  }

  /** The log has only those screens that differ from the one before. */
  *#compareScreens(effects: Effect[], after: LogEvent[]): Generator<ComparisonPair> {
    const actual = effects.findLast((it) => it.type === 'screen')
    const reset = after.findIndex((it) => it.type === 'realm-reset' && it.realm === 'app')
    const recorded = after.slice(0, reset < 0 ? undefined : reset).findLast((it) => it.type === 'screen')
    if (!actual && !recorded) return
    const [before, current] = [recorded, actual].map((it) => (it ? it.screen : this.#screen))
    yield ['the open pages', stripScreenColors(before), stripScreenColors(current)]
    if (this.comparison.findMismatch(before, current)) this.#surfaces.restyled.add(APP_OWNER)
  }

  *#compareResults(effects: Effect[]): Generator<ComparisonPair> {
    for (const effect of effects) {
      if ((effect.type !== 'returned' && effect.type !== 'threw') || !this.#pendingCalls.delete(effect.call))
        continue
      const api = this.#findApi(effect.call)
      const actual: CallCompletion | undefined =
        effect.type === 'threw'
          ? { result: createErrorResult(effect.text) }
          : api && parseApiResult(api, effect.fields)
      const recorded = this.#transcript.getCall(effect.call)?.result
      const recordedResult = recorded && (recorded.real ?? recorded).result
      if (!recordedResult || joinTextContent(recordedResult.content) === INTERRUPTED_CALL_MESSAGE) continue
      yield [`the result of ${this.#describeOwner(effect.call)}`, recordedResult, actual?.result]
      if (!recorded.real)
        yield [`the page links of ${this.#describeOwner(effect.call)}`, recorded.links, actual?.links]
    }
  }

  #findApi(call: string) {
    const { skill, name } = (this.#transcript.getCall(call) as CallItem).call
    return ToolRegistry.of(this.#project).findInterface(`${skill}/${name}`)
  }

  #describeOwner(owner: string): string {
    const name = this.#transcript.getCall(owner)?.call.name
    return name ? `${name} (${owner})` : owner
  }
}

/** Runs the current code against a recording's model replies, `wx` results, taps, clock and seed. */
export async function replayRecording(project: Project, recording: ReplayedRecording): Promise<ReplayResult> {
  const run = new ReplayRun(project, recording)
  const counts = { turns: 0, calls: 0 }
  let message: string | undefined
  try {
    for (const event of recording.events) {
      if (event.type === 'call') counts.calls++
      for await (const [subject, recorded, actual] of run.compareEvent(event)) {
        const mismatch = run.comparison.findMismatch(recorded, actual)
        if (!mismatch) continue
        return { ...counts, difference: { turn: counts.turns, message, subject, ...mismatch } }
      }
      if (event.type !== 'user') continue
      counts.turns++
      message = event.text
    }
    const { uncompared } = run
    return { ...counts, ...(uncompared.length > 0 && { uncompared }) }
  } finally {
    run.close()
  }
}
