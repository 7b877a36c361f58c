import { isObject, type JsonObject } from '../../../protocol/json.ts'
import { SEARCH_KNOWLEDGE_TOOL } from '../../../protocol/knowledge.ts'
import type { LocalFile } from '../../../protocol/wx/local-files.ts'
import { LOAD_SKILL, type ModelMessage, type ToolResult } from '../model.ts'
import { isChinese } from './terms.ts'

/**
 * An unfinished request. It is stored in a reply's `echo`, so the model is stateless and these keys are a stored
 * format.
 */
export interface Goal {
  tool: string
  /** The user's message. */
  text: string
  arguments: JsonObject
  /** The argument that the user was asked for. */
  asked?: string
  /** The user was asked to confirm. */
  confirming?: boolean
}

export interface ChatState {
  /** The message that began this turn. */
  text: string
  /** The user's earlier messages and card contexts on the current topic, newest first. */
  thread: string[]
  /** The attachments of each recent message, newest first. */
  attachments: LocalFile[][]
  chinese: boolean
  /** The date message's day, at midnight UTC. */
  today?: Date
  /** This turn's results, oldest first. */
  turnResults: ToolResult[]
  /** Recent results and card contexts, newest first. */
  recentResults: (ToolResult | string)[]
  loadedSkills: unknown[]
  hasDirectCall: boolean
  /** The goals that the latest reply left unfinished. */
  goals: Goal[]
}

/** Older messages are ignored, so that a step's cost is independent of the conversation's length. */
const MAX_HISTORY_MESSAGES = 60

const isGoal = (value: unknown): value is Goal =>
  isObject(value) &&
  typeof value.tool === 'string' &&
  typeof value.text === 'string' &&
  isObject(value.arguments)

const getToolResults = (message: ModelMessage): ToolResult[] =>
  message.role === 'assistant' ? message.outcomes : message.role === 'direct-call' ? [message.outcome] : []

const isInterfaceResult = ({ tool }: ToolResult) => tool !== LOAD_SKILL

export function readChatState(messages: ModelMessage[]): ChatState {
  const recent = messages.slice(-MAX_HISTORY_MESSAGES)
  // A card's call may begin a turn with no message from the user.
  const start = Math.max(
    recent.findLastIndex(({ role }) => role === 'user'),
    recent.findLastIndex((message) => message.role === 'assistant' && !message.reply.calls.length) + 1,
  )
  const turn = recent.slice(start)
  const userTexts = recent.flatMap((message) => (message.role === 'user' ? [message.text] : [])).reverse()
  const outcomes = turn.flatMap(getToolResults)
  const echo = recent.findLast((message) => message.role === 'assistant')?.reply.echo
  const date = messages.findLast((message) => message.role === 'context' && message.source === 'date')
  const day = date?.role === 'context' ? /\d{4}-\d\d-\d\d/.exec(date.text)?.[0] : undefined
  // A number or a single name does not indicate the user's language.
  const languageSample =
    userTexts.find((text) => isChinese(text) || /[a-z]{2} +[a-z]/i.test(text)) ??
    userTexts.find(Boolean) ??
    outcomes[0]?.text
  return {
    text: userTexts[0] ?? '',
    thread: getTopicMessages(recent.slice(0, start)),
    attachments: recent
      .flatMap((message) => (message.role === 'user' ? [message.attachments ?? []] : []))
      .reverse(),
    chinese: isChinese(languageSample ?? ''),
    today: day ? new Date(day) : undefined,
    turnResults: outcomes.filter(isInterfaceResult),
    recentResults: recent
      .flatMap<ToolResult | string>((message) =>
        message.role === 'context' && message.source === 'card'
          ? [message.text]
          : getToolResults(message).filter(
              (result) =>
                isInterfaceResult(result) && !result.isError && result.tool !== SEARCH_KNOWLEDGE_TOOL,
            ),
      )
      .reverse(),
    loadedSkills: outcomes
      .filter((result) => !isInterfaceResult(result))
      .map((result) => result.arguments.name),
    hasDirectCall: turn.some(({ role }) => role === 'direct-call'),
    goals: Array.isArray(echo) ? echo.filter(isGoal) : [],
  }
}

/** A call without an ID argument starts a new topic, so the user message before it is the topic's first. */
function getTopicMessages(earlier: ModelMessage[]): string[] {
  const topicStartIndex = earlier.findLastIndex((message) =>
    getToolResults(message).some((result) => !Object.keys(result.arguments).some((key) => /id$/i.test(key))),
  )
  const firstIndex = earlier.findLastIndex(({ role }, index) => role === 'user' && index < topicStartIndex)
  return earlier
    .slice(Math.max(firstIndex, 0))
    .flatMap((message) =>
      message.role === 'user' || (message.role === 'context' && message.source === 'card')
        ? [message.text]
        : [],
    )
    .reverse()
}
