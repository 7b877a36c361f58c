import type { Node } from 'estree'
import { createDiagnostic } from '../../../../protocol/diagnostics/index.ts'
import { type ApiContext, listAvailableApis, TIMER_CONTEXTS } from '../../../../protocol/platform/apis.ts'
import { getMissingGlobalAdvice, getMissingMemberAdvice } from '../../../conversation/runtime/diagnostics.ts'
import type { ParsedSkill } from '../parsed-skill.ts'
import type { Program } from '../syntax/program.ts'
import {
  findEnclosingTry,
  getCalleeName,
  getGlobalPath,
  getNodeLocation,
  getPropertyKey,
  hasFeatureTest,
} from '../syntax/tree.ts'
import { resolveShapes } from '../syntax/values.ts'

/** Nonexistent methods that appear in copies of the documentation, each with its replacement. */
const METHOD_REPLACEMENTS = new Map([
  ['setRelatedPageQuery', 'setRelatedPage({ query })'],
  ['onExpire', "the view context's on(NotificationType.Expire, …)"],
])

function listProgramContexts({ program, components }: ParsedSkill): [Program, ApiContext][] {
  return [
    [program, 'interface'],
    ...components.map(({ program, card }): [Program, ApiContext] => [
      program,
      card.dynamic ? 'dynamic-card' : 'card',
    ]),
  ]
}

/** Advice if `callee` does not exist in `context`, unless its file has a feature test for the first absent name. */
function getUnavailableApiAdvice(
  callee: Node,
  context: ApiContext,
  members: Set<string>,
): string | undefined {
  const [head = '', ...path] = getGlobalPath(callee)?.split('.') ?? []
  if (head !== 'wx') {
    const isTimer = /^(set|clear)(Timeout|Interval)$/.test(head)
    if (isTimer && TIMER_CONTEXTS.includes(context)) return undefined
    const advice = getMissingGlobalAdvice(head, context)
    return advice && !hasFeatureTest(callee, head) ? advice : undefined
  }
  const name = path.join('.')
  const prefixes = path.map((_, index) => path.slice(0, index + 1).join('.'))
  if (!name || prefixes.some((prefix) => members.has(prefix))) return undefined
  if (path[0] === 'modelContext' && name !== 'modelContext.sendFollowUpMessage') return undefined
  const firstAbsentIndex = prefixes.findIndex(
    (prefix) =>
      prefix !== 'modelContext' && !members.values().some((member) => member.startsWith(`${prefix}.`)),
  )
  if (path.slice(firstAbsentIndex).some((key) => hasFeatureTest(callee, key))) return undefined
  return getMissingMemberAdvice(prefixes[firstAbsentIndex] ?? name, context)
}

export function* checkApiAvailability(parsedSkill: ParsedSkill) {
  for (const [{ calls }, context] of listProgramContexts(parsedSkill)) {
    const members = new Set(listAvailableApis(context, parsedSkill.project.config.profile))
    for (const call of calls) {
      const advice = getUnavailableApiAdvice(call.callee, context, members)
      if (!advice) continue
      const catchStatements = findEnclosingTry(call)?.handler?.body.body
      if (!catchStatements) yield createDiagnostic('api-not-in-context', advice, getNodeLocation(call))
      // An empty catch block is a form of feature test.
      else if (catchStatements.length > 0)
        yield createDiagnostic(
          'api-always-caught',
          `This call always ends in its catch block. ${advice}`,
          getNodeLocation(call),
        )
    }
  }
}

export function* checkNonexistentMethods(parsedSkill: ParsedSkill) {
  for (const [{ calls, nodes, names }] of listProgramContexts(parsedSkill)) {
    const defined = new Map(
      nodes.filter(({ type }) => type === 'Property').map((node) => [getPropertyKey(node), node]),
    )
    for (const [name, replacement] of METHOD_REPLACEMENTS) {
      const hook = defined.get(name)
      if (hook && !names.has(name))
        yield createDiagnostic(
          'key-not-real',
          `The platform never calls ${name}. Use ${replacement}.`,
          getNodeLocation(hook),
        )
    }
    for (const call of calls.filter(({ callee }) => callee.type === 'MemberExpression')) {
      const name = getCalleeName(call) ?? ''
      const replacement = METHOD_REPLACEMENTS.get(name)
      if (replacement && !defined.has(name) && !hasFeatureTest(call, name))
        yield createDiagnostic(
          'method-not-real',
          `The platform has no ${name}. Use ${replacement}.`,
          getNodeLocation(call),
        )
      const [options] = call.arguments
      if (!/^(open|preload)DetailPage$/.test(name) || !options || defined.has(name)) continue
      if (
        resolveShapes({ node: options }).every(
          ({ fields, isOpen }) => !isOpen && fields.has('path') && !fields.has('url'),
        )
      )
        yield createDiagnostic(
          'method-not-real',
          `${name} takes no path or query. Pass { url: '/pages/…?a=1' }.`,
          getNodeLocation(call),
        )
    }
  }
}
