import type { Diagnostic } from '../diagnostics/index.ts'
import { listResultPassages, type Passage, SEARCH_KNOWLEDGE_TOOL } from '../knowledge.ts'
import { APP_OWNER, isPageSurface } from '../platform/entry-points.ts'
import { DEFAULT_DEVICE, type Device } from '../wx/device.ts'
import { isOverlayDialog } from '../wx/dialog.ts'
import type { FileKind } from '../wx/local-files.ts'
import type { EventType, LogEvent, TurnOutcome } from './events.ts'
import type { CardChoice } from './result.ts'
import type { ChatEvent, ServerOnlyEventType } from './visibility.ts'

const MAX_APP_CONSOLE_LINES = 500

/** The `message` of an `interrupted` turn whose process ended. It is stored in logs, and the chat translates it. */
export const SERVER_STOPPED = 'The mpsim server stopped during this turn.'

/** The events of `Type` in `Source`, which is `LogEvent` on the server and `ChatEvent` in the chat. */
type SourceEvent<Source, Type extends EventType> = Extract<Source, ChatEvent<Type>>

export interface CallItem {
  type: 'call'
  seq: number
  call: LogEvent<'call'>
  result?: LogEvent<'result'>
  /** The call's model step or arguments were edited. An edited result has `real` instead. */
  edited?: true
  /** Present when the model decided on its card. */
  choice?: CardChoice
  console: LogEvent<'console'>[]
  diagnostics: Diagnostic[]
}

export interface CardItem<Source = LogEvent> {
  type: 'card'
  seq: number
  card: SourceEvent<Source, 'card'>
  relatedPage?: string
  /** Absent until the first layout, and so always when headless. */
  contentHeight?: number
  /** The `seq` of the last remount for edited code. */
  editedAt?: number
  expiredText?: string
  failure?: SourceEvent<Source, 'card-failed'>
  console: LogEvent<'console'>[]
  diagnostics: Diagnostic[]
}

/** A dialog that is shown inline in the chat. */
export interface DialogItem<Source = LogEvent> {
  type: 'prompt'
  seq: number
  prompt: SourceEvent<Source, 'prompt'>
  closed?: SourceEvent<Source, 'prompt-closed'>
}

/** The console output and diagnostics of app.js and the pages. */
export interface AppOutput {
  console: LogEvent<'console'>[]
  diagnostics: Diagnostic[]
}

export const isAppOwner = (owner: string): boolean => owner === APP_OWNER || isPageSurface(owner)

export type TranscriptItem<Source = LogEvent> =
  | { type: 'entry'; seq: number; entry: SourceEvent<Source, 'entry'> }
  | {
      type: 'user'
      seq: number
      text: string
      attachments?: SourceEvent<Source, 'user'>['attachments']
      edited?: true
    }
  /** The turn ended because an attachment is missing. */
  | { type: 'upload-request'; seq: number; kind: FileKind }
  | { type: 'text'; seq: number; text: string; edited?: true }
  /** The passages that the turn's knowledge base searches returned. */
  | { type: 'sources'; seq: number; passages: Passage[] }
  | CallItem
  | CardItem<Source>
  | DialogItem<Source>
  /** A diagnostic that belongs to no call or card. */
  | { type: 'diagnostic'; seq: number; diagnostic: Diagnostic }
  /** A turn whose outcome is not `done`. */
  | { type: 'ending'; seq: number; outcome: Exclude<TurnOutcome, 'done'>; message?: string }

type OwnerItem = CallItem | CardItem<ChatEvent>

/** The displayed form of a log. A changed item is replaced, so a view can detect changes by identity. */
export class Transcript<Source extends ChatEvent = LogEvent> {
  readonly items: TranscriptItem<Source>[] = []
  start?: SourceEvent<Source, 'start'>
  origin?: LogEvent<'origin'>
  /** A field that a public event omits has its default value. */
  device: Device = DEFAULT_DEVICE
  /** The most recent entry into the Mini Program. */
  entered?: SourceEvent<Source, 'entered'>
  /** The `seq` of the last change to the cloud database. */
  documentsSeq?: number
  /** Page path to description, for each `page-link` that a result has returned. */
  readonly links = new Map<string, string>()
  /** Whether a turn is in progress. */
  busy = false
  /** The id of the paused call. */
  paused?: string
  /** Absent while the Mini Program is closed. */
  screen?: SourceEvent<Source, 'screen'>['screen']
  /** By surface id. Replaced on change, like `app`. */
  pageFailures: Readonly<Record<string, SourceEvent<Source, 'page-failed'>>> = {}
  app: AppOutput = { console: [], diagnostics: [] }
  /** The open dialogs, oldest first. Replaced on change. */
  prompts: readonly SourceEvent<Source, 'prompt'>[] = []
  /** The permissions that the user has granted. */
  readonly granted = new Set<string>()
  #isStepEdited?: true
  readonly #itemIndexById = new Map<string, number>()
  readonly #toolByCallId = new Map<string, string>()
  /** The attachment kind that each tool is missing in this turn. A later call of the tool replaces its entry. */
  readonly #missingAttachments = new Map<string | undefined, FileKind | undefined>()
  /** The passages found in this turn, keyed by text. */
  readonly #passages = new Map<string, Passage>()

  add(event: Source): void {
    // Items hold the events that were added, so their fields are as complete as those of `Source`.
    const transcript = this as unknown as Transcript<ChatEvent>
    transcript.#applyEvent(event)
  }

  #applyEvent(this: Transcript<ChatEvent>, event: ChatEvent): void {
    const { seq } = event
    switch (event.type) {
      case 'start':
      case 'device':
        if (event.type === 'start') this.start = event
        this.device = { ...DEFAULT_DEVICE, ...event.device }
        break
      case 'origin':
        this.origin = event
        break
      case 'entered':
        this.entered = event
        break
      case 'documents':
        this.documentsSeq = seq
        break
      case 'user':
        this.busy = true
        this.items.push({
          type: 'user',
          seq,
          text: event.text,
          attachments: event.attachments,
          edited: event.edited,
        })
        this.#missingAttachments.clear()
        this.#passages.clear()
        break
      case 'model':
        this.#isStepEdited = event.edited
        this.#addText(seq, event.reply.text, event.edited)
        this.#missingAttachments.set(undefined, event.reply.wants)
        break
      case 'call':
        this.#toolByCallId.set(event.id, event.tool)
        if (!event.arguments) break
        this.#addOwnerItem(event.id, { type: 'call', seq, call: event, console: [], diagnostics: [] })
        if (event.by === 'model' && this.#isStepEdited) this.#updateItem(event.id, () => ({ edited: true }))
        break
      case 'paused':
        this.paused = event.call
        break
      case 'resumed': {
        const { call, arguments: args } = event
        this.paused = undefined
        if (args)
          this.#updateItem(call, (item) => ({
            call: { ...(item as CallItem).call, arguments: args },
            edited: true,
          }))
        break
      }
      case 'result': {
        for (const { path, text } of event.links ?? []) this.links.set(path, text)
        const tool = event.call && this.#toolByCallId.get(event.call)
        if (event.call !== undefined) this.#missingAttachments.set(tool, event.wants)
        if (!event.result) break
        if (this.paused === event.call) this.paused = undefined
        this.#updateItem(event.call, () => ({ result: event }))
        if (tool === SEARCH_KNOWLEDGE_TOOL)
          for (const passage of listResultPassages(event.result.structuredContent))
            this.#passages.set(passage.text, passage)
        break
      }
      case 'card-choice':
        for (const choice of event.choices) this.#updateItem(choice.call, () => ({ choice }))
        break
      case 'card': {
        const { id, relatedPage } = event
        this.#addOwnerItem(id, { type: 'card', seq, card: event, relatedPage, console: [], diagnostics: [] })
        break
      }
      case 'card-measured':
        this.#updateItem(event.card, () => ({ contentHeight: event.contentHeight }))
        break
      case 'card-expired':
        this.#updateItem(event.card, () => ({ expiredText: event.text }))
        break
      case 'card-failed':
        this.#updateItem(event.card, () => ({ failure: event }))
        break
      case 'related-page':
        this.#updateItem(event.card, () => ({ relatedPage: event.url }))
        break
      case 'card-redrawn':
        this.#updateItem(event.card, (item) => ({
          ...(event.call && { card: { ...(item as CardItem).card, call: event.call } }),
          failure: undefined,
          ...(event.edited && { contentHeight: undefined, editedAt: seq }),
          diagnostics: [],
        }))
        break
      case 'entry':
        this.items.push({ type: 'entry', seq, entry: event })
        break
      case 'screen':
        this.screen = event.screen
        break
      case 'page-failed':
        this.pageFailures = { ...this.pageFailures, [event.surface]: event }
        break
      case 'prompt':
        this.prompts = [...this.prompts, event]
        if (!isOverlayDialog(event.question)) this.items.push({ type: 'prompt', seq, prompt: event })
        break
      case 'granted':
        this.granted.add(event.permission)
        break
      case 'prompt-closed':
        this.#closeDialog(event)
        break
      case 'console':
        if (isAppOwner(event.owner)) {
          this.app = { ...this.app, console: [...this.app.console.slice(1 - MAX_APP_CONSOLE_LINES), event] }
        }
        this.#updateItem(event.owner, (item) => ({ console: [...item.console, event] }))
        break
      case 'diagnostic': {
        const { owner = '', diagnostic } = event
        if (isAppOwner(owner)) this.app = { ...this.app, diagnostics: [...this.app.diagnostics, diagnostic] }
        else if (!this.#itemIndexById.has(owner)) this.items.push({ type: 'diagnostic', seq, diagnostic })
        this.#updateItem(owner, (item) => ({ diagnostics: [...item.diagnostics, diagnostic] }))
        break
      }
      case 'turn-end': {
        const { outcome, message, text = '' } = event
        this.busy = false
        this.#addText(seq, text)
        if (this.#passages.size)
          this.items.push({ type: 'sources', seq, passages: [...this.#passages.values()] })
        const kind = [...this.#missingAttachments.values()].find(Boolean)
        if (kind) this.items.push({ type: 'upload-request', seq, kind })
        if (outcome !== 'done') this.items.push({ type: 'ending', seq, outcome, message })
        break
      }
      // These do not change the chat.
      case 'project':
      case 'file':
      case 'model-failed':
      case 'model-context':
      case 'toast':
      case 'realm-reset':
      case 'reclaimed':
      case 'cloud-file':
      case 'missing-key':
      case 'middleware':
        break
      default:
        event.type satisfies ServerOnlyEventType
    }
  }

  getCall(id: string): CallItem | undefined {
    const item = this.#getOwnerItem(id)
    return item?.type === 'call' ? item : undefined
  }

  getCard(id: string): CardItem<Source> | undefined {
    const item = this.#getOwnerItem(id)
    return item?.type === 'card' ? item : undefined
  }

  #closeDialog(this: Transcript<ChatEvent>, closed: ChatEvent<'prompt-closed'>): void {
    const prompt = this.prompts.find(({ id }) => id === closed.prompt)
    if (!prompt) return
    const { seq, question } = prompt
    this.prompts = this.prompts.filter((open) => open !== prompt)
    if (isOverlayDialog(question)) return
    this.items[this.items.findLastIndex((item) => item.seq === seq)] = { type: 'prompt', seq, prompt, closed }
  }

  #addText(seq: number, text: string, edited?: true): void {
    if (text.trim()) this.items.push({ type: 'text', seq, text, edited })
  }

  #addOwnerItem(this: Transcript<ChatEvent>, id: string, item: OwnerItem): void {
    this.#itemIndexById.set(id, this.items.push(item) - 1)
  }

  #getOwnerItem(id: string): CallItem | CardItem<Source> | undefined {
    return this.items[this.#itemIndexById.get(id) ?? -1] as CallItem | CardItem<Source> | undefined
  }

  #updateItem(
    this: Transcript<ChatEvent>,
    id: string,
    change: (item: OwnerItem) => Partial<OwnerItem>,
  ): void {
    const item = this.#getOwnerItem(id)
    if (item) this.items[this.#itemIndexById.get(id) as number] = { ...item, ...change(item) } as OwnerItem
  }
}
