import { MpsimError } from '../../../../protocol/errors/index.ts'
import type { Tool } from '../../../../protocol/events/reply.ts'
import { TEXT_DECISION } from '../../../../protocol/features/evaluation/results.ts'
import { removeWhitespace } from '../../../../protocol/view/surface-text.ts'
import { parsePageUrl } from '../../../../protocol/wx/page-url.ts'
import { ToolRegistry } from '../../../agent/tool-registry.ts'
import type { Project } from '../../../project/project.ts'
import { ArgumentChecker } from './argument-schema.ts'
import { containsSubset, toCallObject, toItemList, toTextMatcher } from './expectations.ts'
import { formatKeyPath, suggestNearestName } from './file.ts'
import type { Case, CaseTurn, Expectation, ExpectedCall } from './schema.ts'

const MAX_REPORTED_ERRORS = 20

/** Pasted text can have one, and then never matches. */
const INVISIBLE_CHARACTER = /[^\P{Cc}\s]|[\u200b\u200e\u200f\u2060]/u

type CallKey = 'chooses' | 'calls' | 'never'

/** Each name by which a case can refer to a tool. Two skills may share a bare name. */
function indexTools(project: Project): Map<string, Tool[]> {
  const registry = ToolRegistry.of(project)
  const pageTools = [...registry.pages.values()].map(({ tool }) => tool)
  const index = new Map<string, Tool[]>()
  for (const tool of [...registry.getFullPrefix().offer.tools, ...pageTools]) index.set(tool.name, [tool])
  for (const api of registry.apis.values()) {
    for (const name of [api.name, `${api.skill}/${api.name}`])
      index.set(name, [...new Set([...(index.get(name) ?? []), registry.getTool(api)])])
  }
  return index
}

/** Finds the expectations that can never fail, or never pass, on one project. */
export class ExpectationValidator {
  readonly #project: Project
  readonly #tools: Map<string, Tool[]>
  #scriptIdentifiers?: Set<string>

  constructor(project: Project) {
    this.#project = project
    this.#tools = indexTools(project)
  }

  /** Each error starts with its key under `expect`. */
  *findErrors(turn: CaseTurn): Generator<string> {
    const { expect = {} } = turn
    for (const key of ['chooses', 'calls', 'never'] as const) {
      for (const [index, call] of toItemList(expect[key]).entries()) {
        const mayComeFromCode = () =>
          key === 'calls' && (turn.user === undefined || (index > 0 && this.#isInScripts('apiCalls')))
        yield* this.#checkCall(key, call, mayComeFromCode)
      }
    }
    yield* this.#checkContradictions(turn, expect)
    yield* this.#checkHandoff(expect)
    yield* checkTexts(expect)
  }

  #isInScripts(identifier: string): boolean {
    const project = this.#project
    this.#scriptIdentifiers ??= new Set(
      project.listScripts().flatMap((file) => project.readText(file)?.match(/[\p{L}\p{N}_$]+/gu) ?? []),
    )
    return this.#scriptIdentifiers.has(identifier)
  }

  #isTextReply(call: ExpectedCall): boolean {
    return call === TEXT_DECISION && !this.#tools.has(TEXT_DECISION)
  }

  *#checkCall(key: CallKey, call: ExpectedCall, mayComeFromCode: () => boolean): Generator<string> {
    const { name, args = {}, isError } = toCallObject(call)
    if (this.#isTextReply(call)) {
      if (key === 'calls') yield 'calls: "text" is not a call. To expect a text reply, write `calls: []`.'
      return
    }
    const tools = this.#tools.get(name)
    if (!tools) {
      const advice = /[,，、；;]/.test(name)
        ? ' Separate names with an ASCII comma, inside [ ].'
        : suggestNearestName(name, [
            ...this.#tools.keys(),
            ...(key === 'calls' || name === TEXT_DECISION ? [] : [TEXT_DECISION]),
          ])
      yield `${key}: The project has no atomic interface ${JSON.stringify(name)}.${advice}`
      return
    }
    const errorsByTool = tools.map(({ inputSchema }) =>
      [...new ArgumentChecker(inputSchema).findErrors(args, key === 'never')].filter(({ kind, path }) => {
        // A case may expect that a wrong value is rejected.
        if (kind === 'value' && isError) return false
        // A call from a card or from `apiCalls` runs whatever its arguments are.
        return !(
          mayComeFromCode() && this.#isInScripts(String(path.findLast((it) => typeof it === 'string')))
        )
      }),
    )
    if (errorsByTool.some((errors) => !errors.length)) return
    for (const { path, message } of errorsByTool[0] ?? [])
      yield `${key}: ${name}, ${formatKeyPath(['args', ...path])}: ${message}`
  }

  /** Whether every call that matches `expected` also matches `forbidden`. */
  #isForbiddenBy(expected: ExpectedCall, forbidden: ExpectedCall): boolean {
    const [call, forbiddenCall] = [toCallObject(expected), toCallObject(forbidden)]
    const forbiddenTools = this.#tools.get(forbiddenCall.name) ?? []
    return (
      (call.name === forbiddenCall.name ||
        Boolean(this.#tools.get(call.name)?.every((it) => forbiddenTools.includes(it)))) &&
      containsSubset(call.args ?? {}, forbiddenCall.args ?? {}, true) &&
      (forbiddenCall.isError === undefined || forbiddenCall.isError === Boolean(call.isError))
    )
  }

  *#checkContradictions({ user, close }: CaseTurn, expect: Expectation): Generator<string> {
    const { chooses, calls, never, order } = expect
    for (const key of ['chooses', 'calls'] as const) {
      for (const call of toItemList(expect[key])) {
        if (toItemList(never).some((forbidden) => this.#isForbiddenBy(call, forbidden)))
          yield `never: It forbids ${toCallObject(call).name}, which \`${key}\` expects.`
      }
    }
    if (chooses !== undefined) {
      if (
        [...toItemList(chooses), ...toItemList(never)].some(
          (call) => toCallObject(call).isError !== undefined,
        )
      )
        yield 'chooses: No call is run, so `isError` cannot be checked. Use `calls`.'
      const options = toItemList(chooses).filter((call) => typeof call === 'string')
      const chosenTools = new Set(options.flatMap((name) => this.#tools.get(name) ?? []))
      const isEveryTool = () => [...this.#tools.values()].flat().every((tool) => chosenTools.has(tool))
      if (options.includes(TEXT_DECISION) && isEveryTool())
        yield 'chooses: It lists every possible decision, so it cannot fail.'
    }
    if (order && !calls) yield 'order: It applies to `calls`, which is missing.'
    if (close && expect.page !== undefined) yield 'page: No page is open after `close`.'
    if (calls?.length !== 0) return
    if (expect.handoff !== undefined) yield 'handoff: It needs a call, which `calls: []` forbids.'
    if (user === undefined) return
    if (expect.card !== undefined) yield 'card: After a message it needs a call, which `calls: []` forbids.'
    if (toItemList(never).some((call) => this.#isTextReply(call)))
      yield 'never: It forbids a text reply, which `calls: []` expects.'
  }

  *#checkHandoff({ handoff }: Expectation): Generator<string> {
    const { pages } = this.#project
    const url = typeof handoff === 'string' ? handoff : handoff?.path
    const path = url && (parsePageUrl(url)?.path ?? url)
    if (path !== undefined && !pages.includes(path))
      yield `handoff: app.json has no page ${JSON.stringify(path)}.${suggestNearestName(path, pages)}`
  }
}

function* checkTexts(expect: Expectation): Generator<string> {
  for (const key of ['reply', 'card', 'page'] as const) {
    const { has, lacks, lines } = toTextMatcher(expect[key] ?? {})
    const required = [...toItemList(has), ...toItemList(lines).flatMap((line) => line.split('*'))].map(
      removeWhitespace,
    )
    for (const text of toItemList(lacks)) {
      const invisible = INVISIBLE_CHARACTER.exec(text)?.[0].charCodeAt(0).toString(16).padStart(4, '0')
      if (invisible)
        yield `${key}: A text of \`lacks\` has the invisible character U+${invisible}. Type it again.`
      if (required.some((it) => it.includes(removeWhitespace(text))))
        yield `${key}: \`lacks\` forbids ${JSON.stringify(text)}, which is part of an expected text.`
    }
  }
}

/** Throws an error that lists the expectations in `file` that can never fail, or never pass. */
export function validateCases(cases: Case[], file: string, validator: ExpectationValidator): void {
  const errors: string[] = []
  for (const [caseIndex, { turns }] of cases.entries()) {
    for (const [turnIndex, turn] of turns.entries()) {
      if (errors.length > MAX_REPORTED_ERRORS) break
      for (const error of validator.findErrors(turn))
        errors.push(`cases[${caseIndex}].turns[${turnIndex}].expect.${error}`)
    }
  }
  if (!errors.length) return
  throw new MpsimError('case-expectations-invalid', {
    file,
    causes: errors.slice(0, MAX_REPORTED_ERRORS),
    isTruncated: errors.length > MAX_REPORTED_ERRORS,
  })
}
