import type { ModelReply } from '../../protocol/events/reply.ts'
import { type JsonObject, parseJsonObject } from '../../protocol/json.ts'
import { getFileKind, type LocalFile } from '../../protocol/wx/local-files.ts'
import { memoize } from './memoize.ts'
import type { ModelMessage, ToolResult, WireRequest } from './model.ts'

/** Formats a result as model input, for every protocol. */
export const formatToolResult = memoize(
  ({ isError, text, structuredContent, links = [] }: ToolResult): string => {
    if (isError) return `Error: ${text || 'the call failed.'}`
    const parts = [text]
    if (structuredContent) parts.push(`structuredContent: ${JSON.stringify(structuredContent)}`)
    if (links.length)
      parts.push(
        [
          'To link to one of these pages in your reply, write it as Markdown with its path unchanged:',
          ...links.map(({ text, path }) => `- [${text}](${path})`),
        ].join('\n'),
      )
    return parts.filter(Boolean).join('\n\n') || '(no content)'
  },
)

/** Formats a call that the model did not make, with its result. */
export const formatDirectCall = (result: ToolResult): string =>
  `[The platform has already run ${result.tool} with ${JSON.stringify(result.arguments)}. Its result:]\n${formatToolResult(result)}`

interface CompletedCall {
  id: string
  name: string
  arguments: JsonObject
  isError: boolean
  result: string
}

export interface AssistantTurn {
  role: 'assistant'
  text: string
  calls: CompletedCall[]
  /** Present only for the model that wrote it. */
  echo?: unknown
}

export interface UserTurn {
  role: 'user'
  text: string
  images: { mediaType: string; base64: string }[]
}

export type WireTurn = UserTurn | AssistantTurn

const NO_REPLY: AssistantTurn = { role: 'assistant', text: '(no reply)', calls: [] }
const NOT_RUN_RESULT: ToolResult = { tool: '', arguments: {}, isError: true, text: 'the call was not run.' }

/** The name is JSON-quoted, so that it cannot inject a line. */
const describeAttachment = (file: LocalFile) =>
  `[The user attached ${getFileKind(file) === 'image' ? 'an image' : 'a file'}] path: ${file.path}, name: ${JSON.stringify(file.name)}`

/** A model may have called a nonexistent tool by a name that providers reject. */
const sanitizeToolName = (name: string) =>
  name
    .replace(/[^\w-]/g, '_')
    .replace(/^(?![a-z])/i, 'tool')
    .slice(0, 64)

/**
 * Normalizes a history for every protocol. Turns start with the user and alternate strictly, as Hunyuan requires.
 * Tool results count as a user turn.
 */
export function toWireTurns(
  messages: ModelMessage[],
  model: string,
  validIdPattern: RegExp,
  imageData?: WireRequest['images'],
): WireTurn[] {
  const turns: WireTurn[] = []
  const ids = new Set<string>()
  let userTexts: string[] = []
  let hasUserMessage = false
  const unsentImages = new Map(imageData)
  let images: UserTurn['images'] = []

  function flushUserTurn() {
    const text = userTexts.join('\n\n')
    const last = turns.at(-1)
    const lastCall = last?.role === 'assistant' ? last.calls.at(-1) : undefined
    if (lastCall && !hasUserMessage) lastCall.result += text && `\n\n${text}`
    else turns.push(...(lastCall ? [NO_REPLY] : []), { role: 'user', text: text || '(continue)', images })
    userTexts = []
    images = []
    hasUserMessage = false
  }

  function addAssistantTurn(turn: AssistantTurn) {
    flushUserTurn()
    turns.push(turn)
  }

  function createUniqueId(preferredId: string): string {
    let id = preferredId
    for (let n = ids.size; !validIdPattern.test(id) || ids.has(id); n++) id = `mpsim_${n}`
    ids.add(id)
    return id
  }

  const attachResults = ({ calls }: ModelReply, outcomes: ToolResult[]) =>
    calls.map((call, index): CompletedCall => {
      const toolResult = outcomes[index] ?? NOT_RUN_RESULT
      return {
        id: createUniqueId(call.id),
        name: sanitizeToolName(call.name),
        // Qwen rejects every later request once a history holds arguments that are no JSON object.
        arguments: parseJsonObject(call.arguments) ?? {},
        isError: toolResult.isError,
        result: formatToolResult(toolResult),
      }
    })

  for (const message of messages) {
    if (message.role === 'assistant') {
      const { reply, outcomes } = message
      const text = reply.text.trim() && reply.text
      if (message.model !== model) {
        // DeepSeek, Kimi and Gemini reject calls that lack their own reasoning, so another model's calls
        // are sent as text.
        if (text) addAssistantTurn({ role: 'assistant', text, calls: [] })
        userTexts.push(...outcomes.map(formatDirectCall))
      } else if (text || reply.calls.length) {
        addAssistantTurn({ role: 'assistant', text, calls: attachResults(reply, outcomes), echo: reply.echo })
      }
    } else if (message.role === 'direct-call') {
      userTexts.push(formatDirectCall(message.outcome))
    } else if (message.role === 'context') {
      userTexts.push(`[${message.source === 'card' ? 'From a card' : 'From the platform'}] ${message.text}`)
    } else if (message.text.trim() || message.attachments) {
      // If merged with the next message, a stopped request would read as still pending.
      if (hasUserMessage) addAssistantTurn(NO_REPLY)
      userTexts.push(
        ...(message.attachments ?? []).map(describeAttachment),
        ...(message.text ? [message.text] : []),
      )
      for (const { path, type } of message.attachments ?? []) {
        const base64 = unsentImages.get(path)
        if (base64) images.push({ mediaType: type, base64 })
        unsentImages.delete(path)
      }
      hasUserMessage = true
    }
  }
  flushUserTurn()
  return turns
}
