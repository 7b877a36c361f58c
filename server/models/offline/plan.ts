import { isDeepStrictEqual } from 'node:util'
import type { PromptPrefix } from '../../../protocol/events/reply.ts'
import type { JsonObject } from '../../../protocol/json.ts'
import { listResultPassages, SEARCH_KNOWLEDGE_TOOL } from '../../../protocol/knowledge.ts'
import { LOAD_SKILL, type ToolResult } from '../model.ts'
import { type CatalogInterface, findSourceInterfaces, type InterfaceCatalog } from './catalog.ts'
import type { ChatState, Goal } from './chat-state.ts'
import type { SchemaField } from './fields.ts'
import { type FilledArguments, fillArguments } from './fill-arguments.ts'
import { extractTopics } from './phrases.ts'
import { findSkillToLoad, MIN_MATCH_SCORE, rankInterfaces } from './rank.ts'
import type { IdCandidate } from './references.ts'
import { escapeMarkdown } from './result-summary.ts'
import { ACTION_TERMS, extractTerms, translateValue } from './terms.ts'
import { findCities, MAX_SCAN_LENGTH } from './value-finders.ts'

const PAGE_REQUEST_PATTERN = /打开|进入|跳转|页面|首页|主页|\b(open|go to|page|home ?page)\b/i

const hasAction = ({ calls, clarification, isCanceled }: StepPlan) =>
  calls.length > 0 || clarification || isCanceled

/** As on the platform, interfaces take precedence over pages, unless the user asks for a page. */
export function planWithPages(apis: InterfaceCatalog, pages: InterfaceCatalog, history: ChatState): StepPlan {
  if (!pages.apis.size || history.turnResults.length) return planStep(apis, history)
  const pagesFirst = PAGE_REQUEST_PATTERN.test(history.text) || pages.apis.has(history.goals[0]?.tool ?? '')
  const first = planStep(pagesFirst ? pages : apis, history)
  return hasAction(first) ? first : planStep(pagesFirst ? apis : pages, history)
}

export const THANKS_PATTERN = /^(谢谢|多谢|感谢|thanks|thank you)/i
export const GREETING_PATTERN =
  /^(你好|您好|嗨|hi\b|hello|hey|help|帮助)|[能会可]以?(做|干)(什么|啥)|what can you/i

/** A question may follow a greeting. */
function isSmallTalk(text: string): boolean {
  const rest = text.replace(THANKS_PATTERN, '').replace(GREETING_PATTERN, '')
  return rest.replace(/\P{L}/gu, '').length < (rest === text ? 1 : 4)
}

/** As on the platform, the knowledge base is searched only if nothing else matches. */
export function addKnowledgeFallback(
  plan: StepPlan,
  { text, turnResults, hasDirectCall }: ChatState,
  { tools }: PromptPrefix,
): StepPlan {
  const isOffered = tools.some(({ name }) => name === SEARCH_KNOWLEDGE_TOOL)
  if (!isOffered || hasAction(plan) || turnResults.length || hasDirectCall || isSmallTalk(text)) return plan
  return { calls: [{ name: SEARCH_KNOWLEDGE_TOOL, arguments: { query: text } }], goals: [] }
}

export function formatBestPassage({ structuredContent }: ToolResult): string[] {
  const lines = listResultPassages(structuredContent)[0]?.text.split('\n').filter(Boolean)
  return lines ? [lines.map((line) => escapeMarkdown(line.trim())).join('  \n')] : []
}

interface PlannedCall {
  name: string
  arguments: JsonObject
}

export interface Clarification {
  api: CatalogInterface
  /** If empty, the user is asked to confirm. */
  fields: SchemaField[]
  options: IdCandidate[]
  /** An interface that must be called first, and that only the user may request. */
  prerequisite?: CatalogInterface
}

/** The plan for one step: calls, or else a clarification, or else only a reply. */
export interface StepPlan {
  calls: PlannedCall[]
  clarification?: Clarification
  goals: Goal[]
  /** The user canceled a request. */
  isCanceled?: boolean
}

const EMPTY_PLAN: StepPlan = { calls: [], goals: [] }
const CANCEL_PATTERN =
  /^(算了|不用了?|不要了|先不\S{0,4}|取消|不了?|no|never ?mind|cancel|forget it|no thanks|stop)[吧了。.!！\s]*$/i
const DECLINE_PATTERN = /^(我?(先不|暂不|不要|不想|先别)|(please )?(don['’]t|do not) )[^，,。.]{1,16}[。.]?$/i
const CONFIRM_PATTERN =
  /^(好的?|是的?|对|嗯+|可以|行|确[认定]|要|yes|yeah|ok(ay)?|sure|go ahead)( please)?[吧啊。.!！]*$/i
const CLAUSE_SEPARATOR = /[，,;；]?\s*(?:然后|顺便|另外|再帮我|\b(?:and then|and also)\b)/i
const FOLLOW_UP_PATTERN = /^那|呢[?？]?$|^(换|改)成|^(and|what about|how about)\b/i
/** The score at which a response to a clarification is treated as a new request. */
const MIN_TOPIC_CHANGE_SCORE = 3 * MIN_MATCH_SCORE

export function planStep(catalog: InterfaceCatalog, history: ChatState): StepPlan {
  if (history.hasDirectCall || history.turnResults.some(({ isError }) => isError)) return EMPTY_PLAN
  if (history.turnResults.length)
    return mergePlans(history.goals.map((goal) => resumeGoal(goal, catalog, history)))
  const text = history.text.trim()
  const [pending] = history.goals
  const waiting = pending?.asked || pending?.confirming
  if (
    (waiting && CANCEL_PATTERN.test(text)) ||
    (DECLINE_PATTERN.test(text) && extractTerms(text).intersection(ACTION_TERMS).size)
  )
    return { ...EMPTY_PLAN, isCanceled: true }
  if (pending?.confirming && CONFIRM_PATTERN.test(text)) return resumeGoal(pending, catalog, history)
  const answered = pending?.asked ? planClarifiedGoal(pending, text, catalog, history) : undefined
  if (answered) return answered
  const clauses =
    text.length > MAX_SCAN_LENGTH ? [] : text.split(CLAUSE_SEPARATOR).filter(Boolean).slice(0, 4)
  const plans = clauses.length > 1 ? clauses.map((clause) => planNewRequest(clause, catalog, history)) : []
  return plans.length && plans.every(({ calls }) => calls.length)
    ? mergePlans(plans)
    : planNewRequest(text, catalog, history)
}

function mergePlans(plans: StepPlan[]): StepPlan {
  const calls = plans
    .flatMap((stepPlan) => stepPlan.calls)
    .filter((call, index, all) => all.findIndex((other) => isDeepStrictEqual(other, call)) === index)
  return calls.length
    ? { calls, goals: plans.flatMap(({ goals }) => goals.map((goal) => ({ ...goal, asked: undefined }))) }
    : (plans.find(({ clarification }) => clarification) ?? EMPTY_PLAN)
}

function planNewRequest(text: string, catalog: InterfaceCatalog, history: ChatState): StepPlan {
  const [best] = rankInterfaces(text, catalog, history)
  const skill = history.loadedSkills.length < 2 ? findSkillToLoad(text, catalog, best?.score ?? 0) : undefined
  if (skill && !history.loadedSkills.includes(skill.name))
    return { calls: [{ name: LOAD_SKILL, arguments: { name: skill.name } }], goals: [] }
  if (best?.unconfirmed) {
    const goal = { tool: best.api.tool.name, text, arguments: best.filled.arguments, confirming: true }
    return { calls: [], clarification: { api: best.api, fields: [], options: [] }, goals: [goal] }
  }
  const followUp =
    (best?.score ?? 0) < (FOLLOW_UP_PATTERN.test(text) ? MIN_TOPIC_CHANGE_SCORE : MIN_MATCH_SCORE)
      ? planFollowUp(text, catalog, history)
      : undefined
  return (
    followUp ??
    (best && best.score >= MIN_MATCH_SCORE ? planGoal(best.api, best.filled, text, history) : EMPTY_PLAN)
  )
}

/** 那上海呢 repeats the last lookup with what the message changes. */
function planFollowUp(text: string, catalog: InterfaceCatalog, history: ChatState): StepPlan | undefined {
  const last = history.recentResults.find((source) => typeof source !== 'string')
  const api = last && catalog.apis.get(last.tool)
  if (!api || api.actions) return undefined
  const filled = fillArguments(api, text, history)
  const isFollowUp = FOLLOW_UP_PATTERN.test(text)
  if (isFollowUp && filled.missing[0]?.kind === 'id') return planGoal(api, filled, text, history)
  const changes = filled.provided.filter(
    ({ kind }) => isFollowUp || ['date', 'choice', 'number'].includes(kind) || findCities(text).length,
  )
  if (!changes.length) return undefined
  const changed = Object.fromEntries(
    changes.filter(({ name }) => name in filled.arguments).map(({ name }) => [name, filled.arguments[name]]),
  )
  return { calls: [{ name: last.tool, arguments: { ...last.arguments, ...changed } }], goals: [] }
}

function planClarifiedGoal(
  goal: Goal,
  text: string,
  catalog: InterfaceCatalog,
  history: ChatState,
): StepPlan | undefined {
  const api = catalog.apis.get(goal.tool)
  if (!api) return undefined
  const filled = fillArguments(api, text, history, goal)
  const [other] = rankInterfaces(text, catalog, history)
  const isTopicChange = other && other.api !== api && other.score >= MIN_TOPIC_CHANGE_SCORE
  const hasUnambiguousValue = filled.provided.some(
    ({ kind }) =>
      ['phone', 'date', 'time', 'number', 'url', 'file', 'array'].includes(kind) ||
      (kind === 'id' && !other?.api.actions && !/详情|看看|detail/i.test(text)),
  )
  if (
    !filled.provided.length ||
    (isTopicChange && !hasUnambiguousValue) ||
    (api.isHighRisk && /不|别|\b(not?|don't)\b/i.test(text) && !/不[加要]./.test(text))
  )
    return undefined
  return planGoal(api, filled, goal.text, history, text)
}

function resumeGoal(goal: Goal, catalog: InterfaceCatalog, history: ChatState): StepPlan {
  const api = catalog.apis.get(goal.tool)
  return api ? planGoal(api, fillArguments(api, goal.text, history, goal), goal.text, history) : EMPTY_PLAN
}

const wasCalled = (api: CatalogInterface, { turnResults }: ChatState): boolean =>
  turnResults.some(({ tool }) => tool === api.tool.name)

/** Keeps only the ID arguments of `goal` that the interface `to` also accepts. */
const transferGoalIds = (goal: Goal, to: CatalogInterface): Goal => ({
  ...goal,
  arguments: Object.fromEntries(
    Object.entries(goal.arguments).filter(([key]) =>
      to.fields.some(({ name, kind }) => kind === 'id' && name === key),
    ),
  ),
})

/** Calls `api` if its arguments are complete, else fetches the missing ID, else asks the user. */
function planGoal(
  api: CatalogInterface,
  filled: FilledArguments,
  text: string,
  history: ChatState,
  latest = text,
): StepPlan {
  if (!filled.missing.length)
    return wasCalled(api, history) ? EMPTY_PLAN : { calls: createCalls(api, filled, text), goals: [] }
  const goal: Goal = { tool: api.tool.name, text, arguments: filled.arguments }
  const id = filled.missing.find(({ kind }) => kind === 'id')
  if (!id)
    return {
      calls: [],
      clarification: { api, fields: filled.missing, options: [] },
      goals: [{ ...goal, asked: filled.missing[0]?.name }],
    }

  const options = filled.options.get(id) ?? []
  const upstream = findUpstreamCall(api, id, { ...goal, text: latest }, history, [api])
  const wasUpstreamCalled =
    upstream &&
    history.recentResults.some(
      (source) =>
        typeof source !== 'string' &&
        source.tool === upstream.name &&
        isDeepStrictEqual(source.arguments, upstream.arguments),
    )
  // Given an existing list, another lookup helps only if the message mentions an item that is not in it.
  const mentionsUnlistedItem =
    !wasUpstreamCalled &&
    !history.turnResults.length &&
    !filled.provided.some(({ kind }) => kind === 'id') &&
    !options[0]?.item.parent?.list &&
    extractTopics(latest.slice(0, MAX_SCAN_LENGTH), api).length > 0
  if (upstream && (!options.length || mentionsUnlistedItem)) return { calls: [upstream], goals: [goal] }
  // This turn's search returned no candidates.
  if (!options.length && history.turnResults.length) return EMPTY_PLAN
  const first = options.length ? undefined : findSourceInterfaces(api, id)[0]
  const earlier =
    first && !first.actions ? fillArguments(first, latest, history, transferGoalIds(goal, first)) : undefined
  // If the lookup lacks only the user's selection, ask for that.
  if (first && earlier?.missing[0] && earlier.options.get(earlier.missing[0])?.length)
    return planGoal(first, earlier, latest, history)
  return {
    calls: [],
    clarification: { api, fields: [id], options, prerequisite: first },
    goals: [{ ...goal, asked: id.name }],
  }
}

/**
 * Finds a read-only call that leads to the value of `id`. Prefers the interface that gets the most values from the
 * message.
 */
function findUpstreamCall(
  api: CatalogInterface,
  id: SchemaField,
  goal: Goal,
  history: ChatState,
  path: CatalogInterface[],
): PlannedCall | undefined {
  const sourceInterfaces = findSourceInterfaces(api, id).filter(
    (supplier) => !supplier.actions && !path.includes(supplier),
  )
  if (sourceInterfaces.some((supplier) => wasCalled(supplier, history)) || path.length > 3) return undefined
  // The goal's own terms, such as 天气 in 三亚的天气, must not become part of the source interface's keyword.
  const subject = new Set(path.flatMap((later) => [...later.subject]))
  const title = path.map((later) => later.title).join(' ')
  const attempts = sourceInterfaces
    .map((supplier) => ({
      supplier,
      filled: fillArguments(
        { ...supplier, subject: supplier.subject.union(subject), title: `${supplier.title} ${title}` },
        goal.text,
        history,
        transferGoalIds(goal, supplier),
      ),
    }))
    .toSorted((a, b) => b.filled.provided.length - a.filled.provided.length)
  const ready = attempts.find(({ filled }) => !filled.missing.length)
  if (ready) return { name: ready.supplier.tool.name, arguments: ready.filled.arguments }
  for (const { supplier, filled } of attempts) {
    const next = filled.missing.find(({ kind }) => kind === 'id')
    const call =
      next &&
      !filled.options.get(next)?.length &&
      findUpstreamCall(supplier, next, goal, history, [...path, supplier])
    if (call) return call
  }
  return undefined
}

/** 北京和上海的天气 is one lookup for each city. */
function createCalls(api: CatalogInterface, filled: FilledArguments, text: string): PlannedCall[] {
  const call = { name: api.tool.name, arguments: filled.arguments }
  const place = filled.provided.find(({ kind }) => kind === 'place')
  const cities = findCities(text.slice(0, MAX_SCAN_LENGTH))
  if (!place || api.actions || cities.length < 2 || !/和|与|跟|、|\band\b/.test(text)) return [call]
  return cities.slice(0, 5).map((city) => ({
    ...call,
    arguments: { ...call.arguments, [place.name]: translateValue(city, api.chinese) ?? city },
  }))
}
