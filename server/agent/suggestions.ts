import type { Model, ModelMessage } from '../models/model.ts'
import type { Project } from '../project/project.ts'
import { findExampleMessages } from '../project/starters.ts'
import type { ModelHistory } from './history.ts'
import { ToolRegistry } from './tool-registry.ts'

const MAX_SUGGESTIONS = 3
const MAX_SUGGESTION_LENGTH = 80
const RECENT_TURN_COUNT = 3
const MAX_EXCERPT_LENGTH = 600
const TIMEOUT_MS = 30_000

const buildSuggestionPrompt = ({ name, instruction, skills }: Project) =>
  [
    `You write the suggested questions (猜你想问) of the WeChat Mini Program ${JSON.stringify(name)}. \
Given the end of a conversation, guess what the user may want to say next. Write as the user, in the user's language, \
in a few words each, and only what the skills can do. Follow what the instructions say about suggested questions. \
Answer with a JSON array of at most ${MAX_SUGGESTIONS} strings, and nothing else.`,
    instruction && `<instructions>\n${instruction}\n</instructions>`,
    ...skills.map(({ name, description }) => `Skill ${name}: ${description.slice(0, MAX_EXCERPT_LENGTH)}`),
  ]
    .filter(Boolean)
    .join('\n\n')

function toExcerpt(message: ModelMessage): object[] {
  if (message.role === 'user') return [{ user: message.text.slice(0, MAX_EXCERPT_LENGTH) }]
  if (message.role !== 'assistant') return []
  const { text, calls } = message.reply
  return [{ assistant: text.slice(0, MAX_EXCERPT_LENGTH), called: calls.map(({ name }) => name) }]
}

/** The conversation is sent as data in one message and without tools, so the model cannot treat it as a turn. */
async function requestSuggestions(
  project: Project,
  model: Model,
  messages: ModelMessage[],
  signal: AbortSignal,
) {
  const retryController = new AbortController()
  const { text } = await model.respond(
    {
      system: buildSuggestionPrompt(project),
      tools: [],
      skills: [],
      messages: [{ role: 'user', text: JSON.stringify(messages.flatMap(toExcerpt)) }],
    },
    {
      signal: AbortSignal.any([signal, retryController.signal, AbortSignal.timeout(TIMEOUT_MS)]),
      onText() {},
      // Retries would consume the rate limit that the next turn needs.
      onRetry: () => retryController.abort(),
    },
  )
  const list: unknown[] = JSON.parse(text.slice(text.indexOf('['), text.lastIndexOf(']') + 1))
  return list.filter((question) => typeof question === 'string')
}

async function suggestFromExamples(
  project: Project,
  history: ModelHistory,
  messages: ModelMessage[],
  userTexts: Set<string>,
) {
  const { orderPhrases } = await import('../models/offline/suggest.ts')
  const skillExamples = project.skills
    .filter(({ name }) => name === history.skills[0])
    .flatMap(findExampleMessages)
  const phrases = [...new Set([...skillExamples, ...project.starters])].filter(
    (phrase) => !userTexts.has(phrase),
  )
  return orderPhrases({ ...ToolRegistry.of(project).getFullPrefix().offer, messages }, phrases)
}

/**
 * Suggests the user's next messages. It does not change `history`, and rejects if the model fails or returns no
 * array.
 */
export async function suggestQuestions(
  project: Project,
  model: Model,
  history: ModelHistory,
  signal: AbortSignal,
) {
  const recent = history.getMessages(history.turns.at(-RECENT_TURN_COUNT))
  const userTexts = new Set(
    history.getMessages().flatMap((message) => (message.role === 'user' ? message.text : [])),
  )
  const questions = await (model.id === 'offline'
    ? suggestFromExamples(project, history, recent, userTexts)
    : requestSuggestions(project, model, recent, signal))
  return [...new Set(questions.map((question) => question.trim()))]
    .filter((question) => question && question.length <= MAX_SUGGESTION_LENGTH)
    .slice(0, MAX_SUGGESTIONS)
}
