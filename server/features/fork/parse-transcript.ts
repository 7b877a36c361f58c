import { MpsimError } from '../../../protocol/errors/index.ts'
import { createErrorResult, createTextResult } from '../../../protocol/events/result.ts'
import type {
  ParseWarning,
  PastedCall,
  PastedMessage,
  PastedTranscript,
  ResultFields,
} from '../../../protocol/features/fork/procedures.ts'
import {
  isObject,
  isTooDeep,
  type JsonObject,
  listArrayObjects,
  MAX_JSON_DEPTH,
} from '../../../protocol/json.ts'
import { parseArguments } from '../../agent/calls.ts'
import { ToolRegistry } from '../../agent/tool-registry.ts'
import type { Project } from '../../project/project.ts'

const MAX_QUOTE_LENGTH = 120
const ERROR_PREFIX_PATTERN = /^(?:error|错误|失败)\s*[:：]\s*/i

/** Parses a pasted result: a complete result object, only its `structuredContent`, or plain text. */
export function parsePastedResult(text: string): ResultFields {
  const value = text.trim() ? parseArguments(text) : undefined
  if (!value)
    return ERROR_PREFIX_PATTERN.test(text)
      ? createErrorResult(text.replace(ERROR_PREFIX_PATTERN, ''))
      : createTextResult(text)
  const { content, structuredContent, isError, _meta } = value
  if (Array.isArray(content)) return { content, structuredContent, isError, _meta }
  return { content: [], structuredContent: value }
}

/** Accumulates the messages and parse warnings of a transcript in any format. */
export class TranscriptBuilder {
  readonly messages: PastedMessage[] = []
  readonly warnings: ParseWarning[] = []

  addWarning(kind: ParseWarning['kind'], text: string): void {
    this.warnings.push({ kind, text: text.slice(0, MAX_QUOTE_LENGTH) })
  }

  addMessage(role: PastedMessage['role'], text: string): PastedMessage {
    const message: PastedMessage = role === 'user' ? { role, text } : { role, text, calls: [] }
    this.messages.push(message)
    return message
  }

  /** Adds a call to the current step, unless that step has a result. `rawArguments` is an object or its JSON. */
  addCall(name: string, rawArguments: unknown = {}): PastedCall {
    const args = typeof rawArguments === 'string' ? parseArguments(rawArguments) : rawArguments
    const isValid = isObject(args) && !isTooDeep(args)
    if (!isValid) this.addWarning('arguments', name)
    const call = { name, arguments: isValid ? args : {} }
    const last = this.messages.at(-1)
    if (last?.role === 'assistant' && !last.calls[0]?.result) last.calls.push(call)
    else this.messages.push({ role: 'assistant', text: '', calls: [call] })
    return call
  }

  /** Sets the result of `call`, which defaults to the last step's first call without a result. */
  addResult(result: ResultFields, quote: string, call = this.#findOpenCall()): void {
    if (call && !call.result) call.result = result
    else this.addWarning('stray-result', quote)
  }

  #findOpenCall(): PastedCall | undefined {
    const last = this.messages.at(-1)
    return last?.role === 'assistant' ? last.calls.find(({ result }) => !result) : undefined
  }
}

/** Block types that are parsed elsewhere, or that only the model that wrote them can use. */
const NON_TEXT_BLOCK_TYPES = new Set(['tool_use', 'tool_result', 'thinking', 'redacted_thinking'])

function extractText(content: unknown, builder: TranscriptBuilder): string {
  if (typeof content === 'string') return content.trim()
  const texts: string[] = []
  for (const block of [content ?? []].flat()) {
    const { type = block, text } = isObject(block) ? block : ({ text: block } as JsonObject)
    if (typeof text === 'string') texts.push(text)
    else if (!NON_TEXT_BLOCK_TYPES.has(type as string)) builder.addWarning('not-text', JSON.stringify(type))
  }
  return texts.join('\n').trim()
}

/** Parses OpenAI's and Anthropic's `messages`, which differ only in where calls and results are. */
export function parseMessages(messages: unknown[], builder: TranscriptBuilder): void {
  const calls = new Map<unknown, PastedCall>()
  function addCall(id: unknown, name: unknown, args: unknown) {
    if (typeof name !== 'string' || !name) return builder.addWarning('unread', JSON.stringify({ id, name }))
    const call = builder.addCall(name, args)
    // Some hosts give every call the same ID, or none. Their results are then matched in order.
    if (!id || (calls.has(id) && !calls.get(id)?.result)) calls.delete(id)
    else calls.set(id, call)
  }
  function addResult(id: unknown, content: unknown, failed?: unknown) {
    const text = isObject(content) ? JSON.stringify(content) : extractText(content, builder)
    builder.addResult(
      { ...parsePastedResult(text), ...(failed === true && { isError: true }) },
      text,
      calls.get(id),
    )
  }

  for (const message of messages) {
    const { role, content, tool_calls, tool_call_id, function_call } = isObject(message)
      ? message
      : ({} as JsonObject)
    const filterBlocks = (type: string) => listArrayObjects(content).filter((block) => block.type === type)
    if (role === 'tool' || role === 'function') addResult(tool_call_id, content)
    else if (role === 'system' || role === 'developer')
      builder.addWarning('system', extractText(content, builder))
    else if (role === 'user') {
      for (const block of filterBlocks('tool_result'))
        addResult(block.tool_use_id, block.content, block.is_error)
      builder.addMessage(role, extractText(content, builder))
    } else if (role === 'assistant') {
      builder.addMessage(role, extractText(content, builder))
      for (const { id, name, input } of filterBlocks('tool_use')) addCall(id, name, input)
      for (const call of listArrayObjects(tool_calls ?? (function_call && [{ function: function_call }]))) {
        const { name, arguments: args } = isObject(call.function) ? call.function : call
        addCall(call.id, name, args)
      }
    } else builder.addWarning('unread', JSON.stringify(message))
  }
}

/** Parses the `turns` of `mpsim chat --json`. */
export function parseTurns(turns: unknown[], builder: TranscriptBuilder): void {
  for (const turn of turns) {
    const { user, tap, text, calls } = isObject(turn) ? turn : ({} as JsonObject)
    const turnCalls = listArrayObjects(calls)
    // The report omits the message that a tap sent, so the tap's label is used instead.
    const userText = user ?? (text || turnCalls.length ? tap : undefined)
    if (typeof userText === 'string') builder.addMessage('user', userText)
    if (typeof user !== 'string')
      builder.addWarning('action', JSON.stringify(Object.entries(turn ?? {})[0] ?? turn))
    for (const { skill, name, arguments: args, result } of turnCalls) {
      if (typeof name !== 'string') continue
      const call = builder.addCall(typeof skill === 'string' ? `${skill}/${name}` : name, args)
      if (result) call.result = parsePastedResult(JSON.stringify(result))
    }
    if (typeof text === 'string') builder.addMessage('assistant', text)
  }
}

const SPEAKERS = {
  user: '用户|客户|顾客|我|问|user|human|customer|me|you|q',
  assistant:
    '(?:微信|小程序)? ?ai ?(?:助手|回复)?|助手|助理|小微|机器人|模型|客服|答|assistant|bot|model|agent|a',
  system: '系统|system',
  tool: '工具|(?:工具)?调用|(?:工具)?结果|返回|tool(?:[ _](?:call|result))?|call|result',
}
type Speaker = keyof typeof SPEAKERS

const TIME_PATTERN = String.raw`(?:[[(（]?\d[\d:/. -]{3,20}[\])）]? ?)?`
const SPEAKER_GROUPS = Object.entries(SPEAKERS)
  .map(([speaker, names]) => `(?<${speaker}>${names})`)
  .join('|')
/** `用户：`, `**User:**`, `- [10:02] AI:` or `【用户】`. */
const LABEL_PATTERN = new RegExp(
  String.raw`^[\s>*#-]{0,8}(?:\d{1,3}[.、] ?)?${TIME_PATTERN}[*[【]{0,3}(?:${SPEAKER_GROUPS})(?:[\]】]\*{0,2}[:：]?|\*{0,2} ?${TIME_PATTERN}[:：](?:\*\*(?= |$))?)\s*`,
  'i',
)
const ARROW_PATTERN = /^\s*(?:→|->|=>|←)\s*/
const CALL_PATTERN =
  /^[\s>*`-]{0,8}(?:(?:调用|calls?|called) ?)?([a-z_][\w./-]{0,127})\((\{.*?\})?\)`?\s*(?:(?:→|->|=>)(.*))?$/i
const MALFORMED_CALL_PATTERN = /^\s*[a-z_][\w./-]{0,127}\(\{/i

/** A label, call or arrow, with the lines that follow it. */
interface Segment {
  speaker?: Speaker
  lines: string[]
  call?: { name: string; json?: string }
}

function* splitSegments(text: string, builder: TranscriptBuilder): Generator<Segment> {
  // Without a `Q:` line, `A:` is more likely the first item of a list of options.
  const hasQuestionLabel = /^\W{0,8}q\s?[:：]/im.test(text)
  let segment: Segment = { lines: [] }
  for (const line of text.split(/\r\n?|\n/)) {
    const found = LABEL_PATTERN.exec(line)
    const label = hasQuestionLabel || found?.groups?.assistant?.toLowerCase() !== 'a' ? found : null
    const speaker = (Object.keys(SPEAKERS) as Speaker[]).find((each) => label?.groups?.[each])
    const rest = line.slice(label?.[0].length)
    const [, name, json, result] = (speaker !== 'user' && CALL_PATTERN.exec(rest)) || []
    const isResultLine = !speaker && ARROW_PATTERN.test(line) && segment.speaker !== 'user'
    const afterCall = segment.call || segment.speaker === 'tool'
    if (!name && speaker !== 'user' && MALFORMED_CALL_PATTERN.test(rest))
      builder.addWarning('arguments', rest.trim())
    if (name || speaker || (isResultLine && afterCall)) yield segment
    if (name) {
      segment = { speaker: 'assistant', lines: [], call: { name, json } }
      if (result === undefined) continue
      yield segment
      segment = { speaker: 'tool', lines: [result] }
    } else if (speaker) segment = { speaker, lines: [rest] }
    else if (isResultLine && afterCall)
      segment = { speaker: 'tool', lines: [line.replace(ARROW_PATTERN, '')] }
    else segment.lines.push(line)
  }
  yield segment
}

/** Parses a hand-written `transcript`. */
export function parseLines(transcript: string, builder: TranscriptBuilder): void {
  for (const { speaker, lines, call } of splitSegments(transcript, builder)) {
    const text = lines.join('\n').trim()
    if (call) builder.addCall(call.name, call.json)
    if (!text) continue
    if (speaker === 'tool') builder.addResult(parsePastedResult(text), text)
    else if (speaker === 'user' || speaker === 'assistant') builder.addMessage(speaker, text)
    else builder.addWarning(speaker ?? 'unread', text)
  }
}

const MAX_TRANSCRIPT_LENGTH = 2_000_000
const MAX_TRANSCRIPT_ITEMS = 2000
/** Does not match `[10:02] User:`, which also starts with a bracket. */
const JSON_START_PATTERN = /^(?:\{|\[\s*[{\]])/

function parseTranscriptJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch (error) {
    throw new MpsimError('transcript-json-invalid', { cause: error })
  }
}

function parseAnyFormat(builder: TranscriptBuilder, text: string): PastedTranscript['format'] {
  if (!JSON_START_PATTERN.test(text)) {
    parseLines(text, builder)
    return 'lines'
  }
  const value = parseTranscriptJson(text)
  if (isTooDeep(value)) throw new MpsimError('json-too-deep', { max: MAX_JSON_DEPTH })
  const { messages, turns, system } = isObject(value) ? value : { messages: value }
  if (Array.isArray(turns)) {
    parseTurns(turns, builder)
    return 'chat'
  }
  if (!Array.isArray(messages)) throw new MpsimError('transcript-messages-missing')
  parseMessages(system ? [{ role: 'system', content: system }, ...messages] : messages, builder)
  return 'messages'
}

/** Parses the transcript of a bug report. A call of one of the project's interfaces is renamed to its tool name. */
export function parsePastedTranscript(project: Project, pasted: string): PastedTranscript {
  if (pasted.length > MAX_TRANSCRIPT_LENGTH)
    throw new MpsimError('transcript-too-long', { length: pasted.length, max: MAX_TRANSCRIPT_LENGTH })
  const builder = new TranscriptBuilder()
  const trimmed = pasted.trim()
  const format = parseAnyFormat(builder, /^```\w*\r?\n(.*)```$/s.exec(trimmed)?.[1]?.trim() ?? trimmed)
  const messages = builder.messages.filter(
    (it) => it.text.trim() || (it.role === 'assistant' && it.calls.length),
  )
  const calls = messages.flatMap((message) => (message.role === 'assistant' ? message.calls : []))
  if (messages.length + calls.length > MAX_TRANSCRIPT_ITEMS)
    throw new MpsimError('transcript-too-many-items', {
      count: messages.length + calls.length,
      max: MAX_TRANSCRIPT_ITEMS,
    })

  const registry = ToolRegistry.of(project)
  for (const call of calls) {
    const api = registry.apis.get(call.name) ?? registry.findInterface(call.name)
    if (api) call.name = registry.getTool(api).name
    else if (!registry.pages.has(call.name)) builder.addWarning('unknown-tool', call.name)
    if (!call.result) builder.addWarning('no-result', call.name)
  }
  return { format, messages, doubts: builder.warnings.slice(0, MAX_TRANSCRIPT_ITEMS) }
}
