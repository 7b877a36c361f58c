import type { EventData } from '../../../../protocol/events/events.ts'
import { TEXT_DECISION } from '../../../../protocol/features/evaluation/results.ts'
import { isObject } from '../../../../protocol/json.ts'
import { removeWhitespace } from '../../../../protocol/view/surface-text.ts'
import { parsePageUrl } from '../../../../protocol/wx/page-url.ts'
import type { Expectation, ExpectedCall, TextMatcher } from './schema.ts'

export type ObservedCall = EventData['call'] & {
  /**
   * `chosen`: only the decision was requested. `pending`: it waits for a dialog. `failed`: it threw, timed out or
   * returned a malformed result. `rejected`: it never ran. `corrected`: it never ran, and the model called again.
   */
  outcome: 'chosen' | 'pending' | 'succeeded' | 'returned-error' | 'failed' | 'rejected' | 'corrected'
  /** The text of its result, if that has `isError`. */
  reason?: string
}

type Call = ObservedCall

/** The observed result of one turn of a case. */
export interface TurnObservation {
  /** Every call but those of `load_skill`. */
  calls: Call[]
  uiErrors: string[]
  reply: string
  /** The text of the cards that the turn showed or, if it showed none, of the latest card. */
  card?: string
  page?: string
  entryCard?: EventData['entry']
}

const MAX_QUOTE_LENGTH = 300
const MAX_QUOTED_LINES = 4

export const toItemList = <Item>(value: Item | Item[] | undefined): Item[] =>
  value === undefined ? [] : Array.isArray(value) ? value : [value]

export const getExpectedCallName = (call: ExpectedCall): string =>
  typeof call === 'string' ? call : call.name

export const toCallObject = (call: ExpectedCall): Exclude<ExpectedCall, string> =>
  typeof call === 'string' ? { name: call } : call

export const toTextMatcher = (matcher: TextMatcher): Exclude<TextMatcher, string | string[]> =>
  typeof matcher === 'string' || Array.isArray(matcher) ? { has: matcher } : matcher

/**
 * `actual` objects may have extra keys. Arrays must have equal lengths. Unless `isNullExact`, null matches an
 * absent key.
 */
export function containsSubset(actual: unknown, expected: unknown, isNullExact = false): boolean {
  if (Array.isArray(expected)) {
    return (
      Array.isArray(actual) &&
      actual.length === expected.length &&
      expected.every((it, index) => containsSubset(actual[index], it, isNullExact))
    )
  }
  if (!isObject(expected)) return (isNullExact ? actual : (actual ?? null)) === expected
  return (
    isObject(actual) &&
    Object.entries(expected).every(([key, it]) => containsSubset(actual[key], it, isNullExact))
  )
}

/** Whether `pattern` matches the whole of `line`, ignoring white space. `*` stands for one or more characters. */
export function matchesLine(pattern: string, line: string): boolean {
  const text = removeWhitespace(line)
  const [prefix = '', ...segments] = removeWhitespace(pattern).split('*')
  const suffix = segments.pop()
  if (suffix === undefined) return text === prefix
  let offset = prefix.length
  for (const segment of segments) {
    const index = text.indexOf(segment, offset + 1)
    if (index <= offset) return false
    offset = index + segment.length
  }
  return text.startsWith(prefix) && text.endsWith(suffix) && offset + suffix.length < text.length
}

export const hasCallName = ({ name, skill, tool }: Call, expectedCall: string): boolean =>
  expectedCall === name || expectedCall === tool || expectedCall === `${skill}/${name}`

/** A call whose outcome is not known yet matches either value of `isError`. */
function matchesCall(call: Call, expected: ExpectedCall, defaultIsError?: boolean): boolean {
  const { name, args = {}, isError = defaultIsError } = toCallObject(expected)
  const isUndecided = call.outcome === 'chosen' || call.outcome === 'pending'
  return (
    hasCallName(call, name) &&
    containsSubset(call.arguments, args) &&
    (isError === undefined || isUndecided || isError === (call.reason !== undefined))
  )
}

/** An expected call must succeed, unless it has `isError: true`. */
const satisfiesExpectedCall = (call: Call, expected: ExpectedCall) => matchesCall(call, expected, false)

const isForbidden = (call: Call, forbidden: ExpectedCall) =>
  matchesCall(call, forbidden) &&
  (call.outcome !== 'pending' || toCallObject(forbidden).isError === undefined)

const CALL_ERRORS: Partial<Record<Call['outcome'], string>> = {
  'returned-error': 'returned isError',
  failed: 'failed',
  rejected: 'was not run',
}

const quoteText = (text: string) =>
  JSON.stringify(text.length > MAX_QUOTE_LENGTH ? `${text.slice(0, MAX_QUOTE_LENGTH)}…` : text)
const formatOutcome = (isError?: boolean) => (isError ? ' (isError)' : '')
const formatCall = ({ name, arguments: args, outcome, reason }: Call) =>
  `${name} ${JSON.stringify(args).slice(0, MAX_QUOTE_LENGTH)}` +
  (reason === undefined ? '' : ` (${CALL_ERRORS[outcome] ?? CALL_ERRORS.rejected}: ${quoteText(reason)})`)
const formatCalls = (calls: Call[]) => calls.map(formatCall).join(', ') || 'no call'
const formatExpectedCall = (call: ExpectedCall) =>
  typeof call === 'string'
    ? call
    : `${call.name}${call.args ? ` ${JSON.stringify(call.args)}` : ''}${formatOutcome(call.isError)}`

/** Whether each expected call can be assigned a distinct actual call (bipartite matching). */
function matchesInAnyOrder(calls: Call[], expected: ExpectedCall[]): boolean {
  const assignments = new Map<Call, ExpectedCall>()
  const assignCall = (expectedCall: ExpectedCall, visited: Set<Call>): boolean =>
    calls.some((call) => {
      if (visited.has(call) || !satisfiesExpectedCall(call, expectedCall)) return false
      const assigned = assignments.get(call)
      visited.add(call)
      return (assigned === undefined || assignCall(assigned, visited)) && assignments.set(call, expectedCall)
    })
  return expected.every((expectedCall) => assignCall(expectedCall, new Set()))
}

const ORDER_MATCHERS = {
  any: matchesInAnyOrder,
  listed: (calls: Call[], expected: ExpectedCall[]) =>
    calls.reduce(
      (matched, call) =>
        matched +
        Number(matched < expected.length && satisfiesExpectedCall(call, expected[matched] as ExpectedCall)),
      0,
    ) === expected.length,
  exact: (calls: Call[], expected: ExpectedCall[]) =>
    calls.length === expected.length && ORDER_MATCHERS.listed(calls, expected),
}

function* checkCalls(
  { chooses, calls: expected, order = 'listed', never }: Expectation,
  { calls, reply }: TurnObservation,
) {
  const [first] = calls
  const options = toItemList(chooses)
  if (
    options.length &&
    !options.some((option) => (first ? satisfiesExpectedCall(first, option) : option === TEXT_DECISION))
  ) {
    const chosen = first ? formatCall(first) : `to reply ${quoteText(reply)}`
    yield `Expected the model to choose ${options.map(formatExpectedCall).join(' or ')}, but it chose ${chosen}.`
  }
  // A rejected call that the model corrected counts only where the case lists it.
  const counted = calls.filter(
    (call) => call.outcome !== 'corrected' || expected?.some((it) => satisfiesExpectedCall(call, it)),
  )
  if (expected && !ORDER_MATCHERS[expected.length ? order : 'exact'](counted, expected)) {
    yield `Expected ${expected.map(formatExpectedCall).join(', ') || 'no call'}, but got ${formatCalls(calls)}.`
  }
  for (const forbidden of toItemList(never)) {
    const call = calls.find((it) => isForbidden(it, forbidden))
    if (call) yield `${formatExpectedCall(forbidden)} must never be called, but got ${formatCall(call)}.`
    if (forbidden === TEXT_DECISION && !first && reply)
      yield `The model must never reply with text alone, but it made no call and replied ${quoteText(reply)}.`
  }
}

function* checkErrors(
  { calls: expected = [], allowErrors }: Expectation,
  { calls, uiErrors }: TurnObservation,
  isLastTurn: boolean,
) {
  const callErrors = calls.flatMap((call) => {
    const verb = CALL_ERRORS[call.outcome]
    if (call.outcome === 'pending' && isLastTurn)
      return `${call.name} did not finish: it waits for a dialog. Answer it in a next turn, or in the fixture's \`answers\`.`
    return verb && !expected.some((it) => satisfiesExpectedCall(call, it))
      ? `${call.name} ${verb}: ${quoteText(call.reason ?? '')}.`
      : []
  })
  if (allowErrors === true) return
  const allowed = toItemList(allowErrors).map(removeWhitespace)
  yield* [...callErrors, ...uiErrors].filter(
    (it) => !allowed.some((text) => removeWhitespace(it).includes(text)),
  )
}

function findMissingLine(subject: string, patterns: string[], shown: string): string | undefined {
  const lines = shown.split('\n')
  let offset = 0
  for (const pattern of patterns) {
    const start = offset
    while (offset < lines.length && !matchesLine(pattern, lines[offset] as string)) offset++
    if (offset++ < lines.length) continue
    const position = start ? ` after ${quoteText(lines[start - 1] as string)}` : ''
    const actual =
      start < lines.length
        ? `it shows ${quoteText(lines.slice(start, start + MAX_QUOTED_LINES).join(' | '))}`
        : 'it ends there'
    return `Expected the ${subject} to show the line ${quoteText(pattern)}${position}, but ${actual}.`
  }
}

function* checkText(
  subject: string,
  matcher: TextMatcher | undefined,
  shown: string | undefined,
): Generator<string, void, void> {
  if (matcher === undefined) return
  if (shown === undefined) return yield `Expected a ${subject}, but there is none.`
  const { has, lacks, lines = [] } = toTextMatcher(matcher)
  const compact = removeWhitespace(shown)
  const includesText = (text: string) => compact.includes(removeWhitespace(text))
  for (const text of toItemList(has))
    if (!includesText(text))
      yield `Expected the ${subject} to say ${quoteText(text)}, but it says ${quoteText(shown)}.`
  for (const text of toItemList(lacks))
    if (includesText(text))
      yield `The ${subject} must not say ${quoteText(text)}, but it says ${quoteText(shown)}.`
  yield* toItemList(findMissingLine(subject, lines, shown))
}

function* checkHandoff({ handoff }: Expectation, { entryCard }: TurnObservation) {
  if (handoff === undefined) return
  const { path = '', query = {}, payload } = typeof handoff === 'string' ? { path: handoff } : handoff
  const [expected, actual] = [parsePageUrl(path), parsePageUrl(entryCard?.url ?? '')]
  const actualQuery = new URLSearchParams(actual?.query)
  const pairs = [...new URLSearchParams(expected?.query), ...Object.entries(query)]
  const matched =
    entryCard &&
    (!path || expected?.path === actual?.path) &&
    pairs.every(
      ([key, value]) =>
        actualQuery.get(key) === (typeof value === 'object' ? JSON.stringify(value) : String(value)),
    ) &&
    (payload === undefined || containsSubset(entryCard.payload, payload))
  if (!matched)
    yield `Expected a handoff to ${JSON.stringify(handoff)}, but got ${entryCard ? entryCard.url : 'none'}.`
}

/** Returns the message of the first expectation that `observation` does not meet. */
export function findFailedExpectation(
  expectation: Expectation,
  observation: TurnObservation,
  isLastTurn: boolean,
): string | undefined {
  // UI errors come first, since they are usually the cause of a missing call.
  return [
    ...checkErrors(expectation, { ...observation, calls: [] }, isLastTurn),
    ...checkCalls(expectation, observation),
    ...checkErrors(expectation, observation, isLastTurn),
    ...checkText('reply', expectation.reply, observation.reply.trim() || undefined),
    ...checkText('card', expectation.card, observation.card),
    ...checkText('page', expectation.page, observation.page),
    ...checkHandoff(expectation, observation),
  ][0]
}
