import { MpsimError } from '../../protocol/errors/index.ts'
import type { LogEvent } from '../../protocol/events/events.ts'
import { joinTextContent } from '../../protocol/events/result.ts'
import type { CallItem } from '../../protocol/events/transcript.ts'
import type { EntryPoint } from '../../protocol/platform/entry-points.ts'
import { TaskQueue } from '../../protocol/task-queue.ts'
import { FILE_KEY_PREFIX } from '../../protocol/wx/local-files.ts'
import { ToolRegistry } from '../agent/tool-registry.ts'
import type { Conversation } from '../conversation/conversation.ts'
import { closePages, tapText } from '../driver/headless-driver.ts'
import {
  findCallOutputs,
  listItemsSince,
  reportCall,
  reportCard,
  reportDialog,
  reportPage,
  reportUserAction,
} from '../driver/report.ts'
import {
  attachArguments,
  cancelDialogsUntil,
  performUserAction,
  type UserAction,
} from '../driver/user-actions.ts'
import { createPortableRecording } from '../features/recording/record.ts'
import { LOAD_SKILL } from '../models/model.ts'
import type * as Api from './api.d.ts'
import { resolvePathOption, validateOptions } from './options.ts'

const toApiDiagnostics = (events: readonly LogEvent[]): Api.Diagnostic[] =>
  events.flatMap((event) => (event.type === 'diagnostic' ? { ...event.diagnostic } : []))

function listApiCards(conversation: Conversation): Api.Card[] {
  const items = conversation.transcript.items.filter((item) => item.type === 'card')
  return items.map((item) => reportCard(conversation, item))
}

function getApiPrompt(conversation: Conversation): Api.Prompt | undefined {
  const prompt = conversation.transcript.prompts.at(-1)
  return prompt && reportDialog(conversation, prompt)
}

function toApiCall(item: CallItem): Api.Call {
  const { skill, name, arguments: args, result: rawResult, console } = reportCall(item)
  const result = rawResult && {
    isError: rawResult.isError,
    text: joinTextContent(rawResult.content),
    structuredContent: rawResult.structuredContent,
    _meta: rawResult._meta,
  }
  return { skill, name, arguments: args, result, console, diagnostics: item.diagnostics }
}

// This and `createApiTurn` return copies, so that mutating a result does not change the log.

function getFinishedCall(conversation: Conversation, id: string): Api.Call {
  const callItem = conversation.transcript.getCall(id) as CallItem
  const call = toApiCall(callItem)
  const { card: item, handoff } = findCallOutputs(conversation, callItem)
  const card = item && reportCard(conversation, item)
  return structuredClone({
    ...call,
    card,
    handoff,
    console: [...call.console, ...(card?.console ?? [])],
    diagnostics: [...call.diagnostics, ...(item?.diagnostics ?? [])],
  })
}

/** Reports the events from `firstSeq` on. Throws if the turn ended in a model error or at the step limit. */
function createApiTurn(conversation: Conversation, firstSeq: number): Api.Turn {
  const { outcome, message, text, sources, cards, entries, page, toasts } = reportUserAction(
    conversation,
    firstSeq,
  )
  if (outcome === 'model-error' || outcome === 'step-limit') throw new Error(message ?? outcome)
  const events = conversation.events.slice(firstSeq)
  const calls = listItemsSince(conversation, firstSeq).filter((item) => item.type === 'call')
  return structuredClone({
    reply: text,
    sources,
    calls: calls.filter(({ call }) => call.tool !== LOAD_SKILL).map(toApiCall),
    cards,
    handoff: entries.at(-1),
    page,
    prompt: getApiPrompt(conversation),
    toasts,
    console: events
      .filter((event) => event.type === 'console')
      .map(({ level, text, file, line }) => ({ level, text, file, line })),
    diagnostics: toApiDiagnostics(events),
  })
}

type OpenArguments = Parameters<Api.Simulation['open']>

function toEntryPoint(inputArgs: OpenArguments): EntryPoint {
  const [target] = inputArgs
  // Otherwise `open(turn.handoff)` would show the home page when there was no handoff.
  if (inputArgs.length && !target) throw new MpsimError('open-target-missing')
  if (typeof target !== 'object') return { kind: 'home', path: target }
  return 'component' in target ? { kind: 'related', card: target.id } : { kind: 'entry', entry: target.id }
}

export class Simulation implements Api.Simulation {
  readonly #conversation: Conversation
  readonly #queue = new TaskQueue()
  #isClosed = false

  constructor(conversation: Conversation) {
    this.#conversation = conversation
  }

  call<Data>(name: string, args: object = {}, { answers = [] as string[] } = {}): Promise<Api.Called<Data>> {
    return this.#enqueueAction(async (conversation) => {
      if (!ToolRegistry.of(conversation.project).findInterface(name)) {
        throw (await import('../project/unknown-api.ts')).createUnknownApiError(conversation.project, name)
      }
      // A model can only send JSON.
      const inputArgs = await attachArguments(conversation, name, JSON.parse(JSON.stringify(args)))
      await this.#returnToChat()
      const pendingCall = conversation.callInterface(name, inputArgs)
      await Promise.race([pendingCall, conversation.waitUntilInteractive()])
      try {
        for (const answer of answers) await tapText(conversation, answer)
      } finally {
        await cancelDialogsUntil(conversation, () => false)
      }
      const { call } = await pendingCall
      await conversation.waitUntilInteractive()
      return getFinishedCall(conversation, call.id) as Api.Called<Data>
    })
  }

  send(text: string, { attach = [] as (string | URL)[] } = {}): Promise<Api.Turn> {
    return this.#enqueueAction(async (conversation) => {
      await this.#returnToChat()
      const firstSeq = conversation.events.length
      await this.#performUserAction({ type: 'user', text, files: attach.map(resolvePathOption) })
      return createApiTurn(conversation, firstSeq)
    })
  }

  tap(text: string): Promise<Api.Turn> {
    return this.#runTurnAction(() => this.#performUserAction({ type: 'tap', text }))
  }

  type(text: string, into?: string): Promise<Api.Turn> {
    return this.#runTurnAction(() => this.#performUserAction({ type: 'type', text, into }))
  }

  open(...inputArgs: OpenArguments): Promise<Api.Turn> {
    return this.#runTurnAction(async () => {
      await closePages(this.#conversation)
      const firstSeq = this.#conversation.events.length
      await this.#conversation.input.openEntryPoint(toEntryPoint(inputArgs))
      await this.#conversation.waitUntilInteractive()
      const events = this.#conversation.events.slice(firstSeq)
      if (events.some(({ type }) => type === 'entered')) return
      const [diagnostic] = toApiDiagnostics(events)
      throw diagnostic
        ? new MpsimError('diagnostic-reported', { diagnostic })
        : new MpsimError('open-target-has-no-page', { target: inputArgs[0] })
    })
  }

  back(): Promise<Api.Turn> {
    return this.#runTurnAction(() => this.#performUserAction({ type: 'back' }))
  }

  closePage(): Promise<Api.Turn> {
    return this.#runTurnAction(() => this.#performUserAction({ type: 'close' }))
  }

  reclaim(): Promise<void> {
    return this.#enqueueAction(async (conversation) => {
      await this.#returnToChat()
      await conversation.developer.resetRuntime()
    })
  }

  get cards(): Api.Card[] {
    return listApiCards(this.#conversation)
  }

  get card(): Api.Card | undefined {
    return this.cards.at(-1)
  }

  get page(): Api.Page | undefined {
    return reportPage(this.#conversation)
  }

  get prompt(): Api.Prompt | undefined {
    return getApiPrompt(this.#conversation)
  }

  get storage(): Api.JsonObject {
    const entries = Object.entries(this.#conversation.storage).filter(
      ([key]) => !key.startsWith(FILE_KEY_PREFIX),
    )
    return Object.fromEntries(entries.map(([key, json]) => [key, JSON.parse(json)]))
  }

  get diagnostics(): Api.Diagnostic[] {
    return toApiDiagnostics(this.#conversation.events)
  }

  recording(options: Api.RecordingOptions = {}): Promise<Api.Recording> {
    validateOptions('recording', options)
    return createPortableRecording(this.#conversation, options)
  }

  async close(): Promise<void> {
    if (this.#isClosed) return
    this.#isClosed = true
    await this.#conversation.close()
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close()
  }

  /** Runs actions sequentially, so that their events do not interleave. */
  #enqueueAction<Value>(action: (conversation: Conversation) => Promise<Value>): Promise<Value> {
    return this.#queue.add(() => {
      if (this.#isClosed) throw new MpsimError('simulation-closed')
      return action(this.#conversation)
    })
  }

  #runTurnAction(action: () => Promise<void>): Promise<Api.Turn> {
    return this.#enqueueAction(async (conversation) => {
      const firstSeq = conversation.events.length
      await action()
      return createApiTurn(conversation, firstSeq)
    })
  }

  async #performUserAction(step: UserAction): Promise<void> {
    const reason = await performUserAction(this.#conversation, step)
    if (reason) throw new Error(reason)
  }

  async #returnToChat(): Promise<void> {
    await cancelDialogsUntil(this.#conversation, () => false)
    await closePages(this.#conversation)
  }
}
