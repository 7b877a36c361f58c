import type { LogEvent } from '../../protocol/events/events.ts'
import { joinTextContent } from '../../protocol/events/result.ts'
import { DEFAULT_DEVICE, toDeviceTime } from '../../protocol/wx/device.ts'
import { LOAD_SKILL, type ModelMessage, type ToolResult } from '../models/model.ts'

const dateFormatters = new Map<string, Intl.DateTimeFormat>()

function formatDateLine(time: number, timeZone: string): string {
  const formatter =
    dateFormatters.get(timeZone) ??
    new Intl.DateTimeFormat('en-US', {
      timeZone,
      weekday: 'long',
      year: 'numeric',
      month: '2-digit',
      day: '2-digit',
      hour: '2-digit',
      minute: '2-digit',
      hourCycle: 'h23',
    })
  dateFormatters.set(timeZone, formatter)
  const part = Object.fromEntries(formatter.formatToParts(time).map(({ type, value }) => [type, value]))
  const date = `${part.year}-${part.month}-${part.day} ${part.hour}:${part.minute} ${part.weekday}`
  return `Current date and time: ${date} (${timeZone})`
}

/** The only conversion from a result event to the data that a model sees. */
export function toToolResult(call: LogEvent<'call'>, { result, links }: LogEvent<'result'>): ToolResult {
  const { isError, content, structuredContent } = result
  return {
    tool: call.tool,
    arguments: call.arguments,
    isError,
    text: joinTextContent(content),
    ...(!isError && { structuredContent, links }),
  }
}

/** The messages that a model sees, derived from a log. */
export class ModelHistory {
  /** The seq of each turn's first event. */
  readonly turns: number[] = []
  /** The skills that have been loaded or called, most recent first. */
  skills: string[] = []
  lastOffer?: LogEvent<'offer'>
  lastStep?: LogEvent<'model'>
  readonly #entries: { seq: number; message: ModelMessage }[] = []
  readonly #openCalls = new Map<string, { call: LogEvent<'call'>; index: number }>()
  #toolResults: ToolResult[] = []
  #callsInStep = 0
  #device = DEFAULT_DEVICE

  addEvent(event: LogEvent): void {
    const addMessage = (message: ModelMessage) => this.#entries.push({ seq: event.seq, message })
    switch (event.type) {
      case 'start':
      case 'device':
        this.#device = event.device
        break
      case 'offer':
        this.lastOffer = event
        break
      case 'user': {
        const device = this.#device
        let text: string | undefined
        this.turns.push(event.seq)
        addMessage({
          role: 'context',
          source: 'date',
          // Lazy, because the formatter is slow to initialize and displaying a log does not need it.
          get text() {
            text ??= formatDateLine(toDeviceTime(device, event.time), device.timeZone)
            return text
          },
        })
        addMessage({ role: 'user', text: event.text, attachments: event.attachments })
        break
      }
      case 'model-context':
        addMessage({ role: 'context', source: 'card', text: event.text })
        break
      case 'model':
        this.lastStep = event
        this.#toolResults = []
        this.#callsInStep = 0
        addMessage({ role: 'assistant', model: event.model, reply: event.reply, outcomes: this.#toolResults })
        break
      case 'call':
        this.#openCalls.set(event.id, { call: event, index: event.by === 'model' ? this.#callsInStep++ : -1 })
        break
      case 'resumed': {
        const open = this.#openCalls.get(event.call)
        if (open && event.arguments) open.call = { ...open.call, arguments: event.arguments }
        break
      }
      case 'result': {
        const { call, index = -1 } = this.#openCalls.get(event.call) ?? {}
        if (!call) break
        this.#openCalls.delete(event.call)
        if (index < 0) addMessage({ role: 'direct-call', outcome: toToolResult(call, event) })
        else this.#toolResults[index] = toToolResult(call, event)
        const skill = call.tool === LOAD_SKILL ? String(call.arguments.name) : call.skill
        if (skill) this.skills = [skill, ...this.skills.filter((name) => name !== skill)]
        break
      }
      case 'turn-end':
        if (event.text)
          addMessage({ role: 'assistant', model: '', reply: { text: event.text, calls: [] }, outcomes: [] })
        break
    }
  }

  /** The calls that have no result yet. */
  get openCalls(): string[] {
    return [...this.#openCalls.keys()]
  }

  getMessages(from = 0): ModelMessage[] {
    return this.#entries.filter(({ seq }) => seq >= from).map(({ message }) => message)
  }
}
