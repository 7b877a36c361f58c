import type { Diagnostic } from '../../protocol/diagnostics/index.ts'
import type { LogEvent } from '../../protocol/events/events.ts'
import type { ApiResult } from '../../protocol/events/result.ts'
import type { PastedMessage } from '../../protocol/features/fork/procedures.ts'
import type { JsonObject } from '../../protocol/json.ts'
import type { StorageWrite } from '../../protocol/wx/device.ts'
import type { CallCompletion, SchemaOwner } from '../agent/agent-context.ts'
import type { CardSpec, Skill } from '../project/project.ts'
import { type CallBreakpoints, editStorage, resetRuntime } from './runtime/interventions.ts'
import type { Runtime } from './runtime/runtime.ts'
import { importTranscript } from './turn/import-transcript.ts'
import { finishTurn, runTurn, type TurnInput, type TurnOptions } from './turn/turn.ts'
import type { TurnQueue } from './turn/turn-queue.ts'

/** How a fork's first turn runs: from a user message, from the next model step, or after an edited result. */
export type ForkContinuation =
  | { type: 'message'; input: TurnInput }
  | { type: 'step'; given?: TurnOptions['given'] }
  | { type: 'result'; api: SchemaOwner; callId: string; completion: CallCompletion }

interface CardPreview {
  skill: string
  card: CardSpec
  input: JsonObject
  result: ApiResult
  /** From now on, a card's follow-up message is logged and starts no turn. */
  muteCards?: boolean
}

/** Calling it loads a skill's code, and runs no handler. */
const UNREGISTERED_NAME = 'mpsim load check'

/** The operations that features perform on a conversation, and that a user of the phone cannot. */
export class DeveloperOperations {
  readonly breakpoints: CallBreakpoints
  readonly #runtime: Runtime
  readonly #turns: TurnQueue

  constructor(runtime: Runtime, turns: TurnQueue) {
    this.breakpoints = runtime.breakpoints
    this.#runtime = runtime
    this.#turns = turns
  }

  editStorage(writes: readonly StorageWrite[], expected?: readonly StorageWrite[]): Promise<void> {
    return editStorage(this.#runtime.context, writes, expected)
  }

  resetRuntime(): Promise<void> {
    return this.#turns.enqueueUserTurn(() => resetRuntime(this.#runtime.context))
  }

  /** Continues the turn that was open at the end of the snapshot. */
  resumeTurn(options?: TurnOptions): Promise<void> {
    return this.#turns.enqueueUserTurn((turn) => finishTurn(turn, options))
  }

  /** Logs the conversation's origin as `fork`, and then runs `continuation`, if any. */
  startFork(fork: LogEvent<'origin'>['fork'], continuation?: ForkContinuation): Promise<void> {
    const { context, interfaces } = this.#runtime
    return this.#turns.enqueueUserTurn(async (turn) => {
      context.log.append({ type: 'origin', fork })
      if (!continuation) return
      if (continuation.type === 'message') return runTurn(turn, continuation.input)
      if (continuation.type === 'step') return finishTurn(turn, { given: continuation.given })
      const { api, callId, completion } = continuation
      const { diagnostics = [] } = await interfaces.checkOutput(api, callId, completion)
      for (const diagnostic of diagnostics) context.log.addDiagnostic(callId, diagnostic)
      await finishTurn(turn)
    })
  }

  importTranscript(messages: PastedMessage[]): Promise<void> {
    return this.#turns.enqueueUserTurn((turn) => importTranscript(turn, messages))
  }

  /** Mounts `card` with a supplied `result`, without calling an interface. Returns the card's id. */
  previewCard({ skill, card, input, result, muteCards }: CardPreview): Promise<string> {
    const { context, cards } = this.#runtime
    return this.#turns.enqueueUserTurn(() => {
      if (muteCards) cards.muted = true
      const call = `call-${context.log.listEvents('call').length + 1}`
      context.log.append(
        { type: 'call', id: call, by: 'developer', tool: card.path, name: card.path, arguments: input },
        { type: 'result', call, result, ms: 0 },
      )
      return cards.mountCard(card, skill, call)
    })
  }

  /** Taps each of `nodeIds`. A follow-up message that a tap sends is logged, and starts no turn. */
  tapCardNodes(cardId: string, nodeIds: number[]): Promise<void> {
    const { cards } = this.#runtime
    return this.#turns.enqueueUserTurn(async () => {
      cards.muted = true
      for (const node of nodeIds) await cards.dispatchEvent(cardId, { node, name: 'tap', scripted: true })
      cards.muted = false
    })
  }

  /** Opens `url` as if the card had passed it to `openDetailPage`. */
  openHalfScreenPage(cardId: string, url: string): Promise<void> {
    return this.#turns.enqueueUserTurn(() => this.#runtime.miniProgram.openHalfScreenPage(cardId, url))
  }

  /** Runs the index.js of `skill` and none of its handlers. Returns the diagnostics of loading it. */
  loadSkillCode(skill: Skill): Promise<Diagnostic[]> {
    const { context, interfaces } = this.#runtime
    return this.#turns.enqueueUserTurn(async () => {
      if (!skill.apis[0]) return []
      const api = { ...skill.apis[0], name: UNREGISTERED_NAME }
      const callId = `call-${context.project.skills.indexOf(skill) + 1}`
      const { diagnostics = [] } = await interfaces.runCall(api, callId, {}, '')
      return diagnostics.filter(({ code }) => code !== 'api-not-registered')
    })
  }
}
