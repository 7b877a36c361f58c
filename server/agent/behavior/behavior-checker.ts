import type { BEHAVIOR_WARNINGS } from '../../../protocol/diagnostics/behavior-warnings.ts'
import { createDiagnostic, type DiagnosticCode } from '../../../protocol/diagnostics/index.ts'
import type { EventData, LogEvent, NewEvent } from '../../../protocol/events/events.ts'
import { BehaviorRuleState, getCallSignature } from './rule-state.ts'

const splitIdentifier = (name: string): string =>
  name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replace(/[_\W]+/g, ' ')
    .toLowerCase()

const ID_NAME_PATTERN = /\b(ids?|(open|union|sku|spu|uu?)id|(order|trade|tracking) (no|sn|number))$/
/** IDs that a caller is expected to generate. */
const GENERATED_ID_PATTERN = /\b(request|trace|client|nonce|idempotency|new)\b/

export const isIdName = (key: string): boolean =>
  ID_NAME_PATTERN.test(splitIdentifier(key)) && !GENERATED_ID_PATTERN.test(splitIdentifier(key))

const PURCHASE_PATTERN =
  /\b(pay|payment|checkout|purchase|buy|recharge)\b|^(order|book|reserve)\b|\b(create|place|submit|confirm|make)\b.*\b(order|booking|reservation)\b/
const READ_ONLY_PATTERN =
  /\b(get|list|query|search|find|view|show|check|preview|estimate|calc|calculate|status|details?|info|history|records?|methods?)\b/

export const isPurchaseName = (name: string): boolean =>
  PURCHASE_PATTERN.test(splitIdentifier(name)) && !READ_ONLY_PATTERN.test(splitIdentifier(name))

const isImageName = (key: string): boolean =>
  /\b(image|img|pic|picture|photo|cover|avatar|thumb|thumbnail|icon|logo|poster)s?( urls?)?$/.test(
    splitIdentifier(key),
  )

const SUCCESS_PATTERNS = [
  /成功|已经?(为您|为你|帮您|帮你|给您|给你)?(下单|下好|支付|付款|完成|提交|创建|取消|预[订定约]|订好|添加|加入|保存|删除|更新|修改|发送|退款|确认)|[订办点买约]好[了啦]|搞定/,
  /\b(successful(ly)?|succeeded|all set|went through)\b/i,
  /\b(ha(s|ve) been|was|were|is( now)?|are( now)?|I['’]ve|I have|order|payment|booking) (placed|paid|booked|confirmed|created|submitted|completed?|cancell?ed|added|saved|deleted|updated|sent|refunded|reserved)\b/i,
]

/** In a clause, one of these makes the success a denial, a condition or a question. */
const NON_ASSERTION_PATTERN =
  /[不没未无否吗?？]|如果|若|一旦|才能|即可|成功[后时]|\b(not|no|never|nothing|if|once|when|after|until|whether|will)\b|n['’]t\b/i

/** A reply that admits a failure may also correctly report a partial success. */
const FAILURE_PATTERN =
  /失败|抱歉|对不起|不好意思|遗憾|无法|未能|没能|不能|出错|错误|异常|[不未没]有?成功|不足|售罄|找不到|[未没]有?找到|\b(sorry|unfortunately|fail(ed|ure|s)?|error|unable|cannot|problem|declined|however|but)\b|\b(could|can|did|was)( not|n?['’]t)\b/i

/** Returns the clause of `text` that claims a success, unless `text` admits a failure. */
export function findSuccessClaim(text: string): string | undefined {
  if (FAILURE_PATTERN.test(text)) return undefined
  const clauses = text.split(/(?<=[,.;!?，。；！？\n])/)
  return clauses
    .find(
      (clause) =>
        SUCCESS_PATTERNS.some((pattern) => pattern.test(clause)) && !NON_ASSERTION_PATTERN.test(clause),
    )
    ?.trim()
}

/** The formats in which models print a call as text. Each captures the tool name. */
const PRINTED_CALL_PATTERNS = [
  /"(?:name|tool|tool_name|function|action)"\s*:\s*"([\w-]+)"\s*,\s*"(?:arguments|args|parameters|params|input|action_input)"/g,
  /\}\s*,\s*"name"\s*:\s*"([\w-]+)"/g,
  /<(?:invoke|function|tool|tool_call|tool_use)(?:\s+name)?=["']?([\w-]+)/g,
  /<(?:tool_call|tool_name|name)>\s*([\w-]+)/g,
  /<([\w-]+)[\s/>]/g,
  /(?<![\w-])([\w-]+)\(\s*(?:[{)"']|\w+\s*[=:])/g,
]

const findPrintedCalls = (text: string): string[] =>
  PRINTED_CALL_PATTERNS.flatMap((pattern) => [...text.matchAll(pattern)].map(([, name = '']) => name))

/** The input of each kind of rule: a model step, one of its calls with its siblings, or a call's result. */
interface RuleInputs {
  step: NewEvent<'model'>
  call: { call: NewEvent<'call'>; step: NewEvent<'model'>; calls: NewEvent<'call'>[] }
  result: NewEvent<'result'>
}

/** A rule returns a warning message or undefined. `state` reflects the log before `subject`. */
type BehaviorRules<Subject> = {
  [Code in keyof typeof BEHAVIOR_WARNINGS]?: (
    subject: Subject,
    state: BehaviorRuleState,
  ) => string | undefined
}

type Leaf = { key: string; value: unknown }

/** Returns the first primitive value that matches `predicate`. An array item has the array's key. */
function findLeaf(value: unknown, predicate: (leaf: Leaf) => boolean, key = ''): Leaf | undefined {
  if (typeof value !== 'object' || value === null)
    return predicate({ key, value }) ? { key, value } : undefined
  for (const [inner, child] of Object.entries(value)) {
    const found = findLeaf(child, predicate, Array.isArray(value) ? key : inner)
    if (found) return found
  }
}

const IMAGE_FILE_PATTERN = /^[^?#]+\.(png|jpe?g|gif|webp|avif|svg)([?#!]|$)/i

const isImageUrl = ({ key, value }: Leaf) =>
  typeof value === 'string' &&
  (value.startsWith('data:image/') ||
    (/^(https?|cloud):\/\//.test(value) && (IMAGE_FILE_PATTERN.test(value) || isImageName(key))))

const quoteValue = (value: unknown) => JSON.stringify(typeof value === 'string' ? value.slice(0, 100) : value)

const BEHAVIOR_RULES: { [Name in keyof RuleInputs]: BehaviorRules<RuleInputs[Name]> } = {
  step: {
    'success-after-error'({ reply }, { lastErrors: [failed] }) {
      const claim = failed && findSuccessClaim(reply.text)
      if (!claim) return
      return `The model says ${quoteValue(claim)}, though ${failed.name} returned an error. Make the error's content say what failed, and what to tell the user.`
    },
    'call-as-text'({ reply }, { seenTokens, attempts }) {
      if (reply.calls.length) return
      const name = findPrintedCalls(reply.text).find(
        (printed) =>
          seenTokens.offer?.tools.some((tool) => tool.name === printed) &&
          !attempts.values().some(({ call }) => call.tool === printed),
      )
      if (!name) return
      return `The model printed a call of ${name} as text, so nothing ran. Take examples of call syntax out of SKILL.md and the descriptions, or check that the model's server supports tools.`
    },
  },

  call: {
    'invented-id'({ call, step }, { seenTokens }) {
      const isInvented = ({ key, value }: Leaf) =>
        Boolean(value) && value !== true && isIdName(key) && !seenTokens.hasSeen(value, step.from)
      const id = findLeaf(call.arguments, isInvented)
      if (!id) return
      return (
        `${id.key} is ${quoteValue(id.value)}, which is in no result, message or prompt that the model saw. ` +
        `Return it in structuredContent, and say in the argument's description which interface it comes from.`
      )
    },
    'parallel-orders'({ call, calls }) {
      if (calls.length < 2 || !isPurchaseName(call.name)) return
      const first = calls.find(({ name }) => isPurchaseName(name))
      if (!first || first === call) return
      return `${call.name} was called in the same step as ${first.name}, so the user could be charged twice. Say in SKILL.md that these go one at a time, and refuse a duplicate in the interface.`
    },
  },

  result: {
    'repeated-failure'({ call: id, result }, { attempts, failures }) {
      const call = attempts.get(id)?.call
      const first = result.isError && call?.by === 'model' && failures.get(getCallSignature(call))
      if (!first) return
      return `${call.name} had already failed with these arguments, in ${first}. Make the error's content say what to do instead.`
    },
    'image-url-for-model'({ result }) {
      const image = result.isError ? undefined : findLeaf(result.structuredContent, isImageUrl)
      if (!image) return
      return `${quoteValue(image.key)} in structuredContent is an image URL, which costs tokens and tells the model nothing. Move it to _meta, which only the card receives.`
    },
    'hidden-request-failure'({ call, result }, { attempts }) {
      const [failed] = attempts.get(call)?.failedRequests ?? []
      if (result.isError || !failed) return
      return `${failed[0]} failed (${failed[1]}), yet the call reports success. Return isError: true, or say in content that the data is a fallback.`
    },
  },
}

/** Applies the behavior rules to new events. It reads each logged event once, and none before a turn runs. */
export class BehaviorChecker {
  readonly #events: readonly LogEvent[]
  readonly #state = new BehaviorRuleState()
  #readCount = 0

  constructor(events: readonly LogEvent[]) {
    this.#events = events
  }

  /** Returns the behavior warnings for `newEvents`, which are about to be logged together. */
  checkEvents(newEvents: readonly NewEvent[]): NewEvent[] {
    for (; this.#readCount < this.#events.length; this.#readCount++)
      this.#state.addEvent(this.#events[this.#readCount] as LogEvent)
    const step = newEvents.find((event) => event.type === 'model')
    const calls = newEvents.filter((event) => event.type === 'call')
    return newEvents.flatMap((event, index) => {
      if (event.type === 'model')
        return this.#applyRules(BEHAVIOR_RULES.step, event, { step: this.#readCount + index })
      if (event.type === 'result')
        return this.#applyRules(BEHAVIOR_RULES.result, event, { owner: event.call })
      if (event.type !== 'call' || !step) return []
      return this.#applyRules(BEHAVIOR_RULES.call, { call: event, step, calls }, { owner: event.id })
    })
  }

  #applyRules<Subject>(
    rules: BehaviorRules<Subject>,
    subject: Subject,
    target: Omit<EventData['diagnostic'], 'diagnostic'>,
  ) {
    return Object.entries(rules).flatMap(([code, rule]): NewEvent[] => {
      const message = rule(subject, this.#state)
      return message
        ? [{ type: 'diagnostic', ...target, diagnostic: createDiagnostic(code as DiagnosticCode, message) }]
        : []
    })
  }
}
