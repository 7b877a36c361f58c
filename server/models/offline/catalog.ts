import type { PromptPrefix, PromptSkill, Tool } from '../../../protocol/events/reply.ts'
import { flattenFields, parseSchemaFields, type SchemaField } from './fields.ts'
import {
  extractTerms,
  findQuotations,
  HIGH_RISK_VERB_PATTERN,
  isChinese,
  READ_VERBS,
  splitIdentifier,
  WRITE_VERBS,
} from './terms.ts'

/** A term's weight for an interface, by where it occurs in the project. */
const SOURCE_WEIGHTS = {
  name: 3,
  title: 2.6,
  example: 2,
  description: 1.3,
  mention: 1.2,
  field: 0.9,
  skill: 1.2,
  prose: 0.4,
  against: -0.6,
}

interface Evidence {
  source: keyof typeof SOURCE_WEIGHTS
  text: string
  /** Absent if the evidence applies to every interface of the skill. */
  tool?: Tool
}

const NEGATION_PATTERN =
  /严禁|禁止|不要|不得|不能|不应|不可|不处理|不支持|不适用|不在本|勿|\b(do not|don't|never|must not|not for|out of scope)\b/i
const REDIRECT = /(?:应|改|请)(?:先|该|直接)?(?:调用?|走|使用|用)\s*`?(\w+)|\b(?:use|call) `?(\w+)`? instead/i

const splitSentences = (text: string): string[] =>
  text.split(/[。；\n]|\.\s|(?=【)/).filter((sentence) => sentence.trim())

/** Strips the skill prefix from a tool's name, since the project's text does not use it. */
export const getInterfaceName = (tool: Tool): string =>
  tool.name.startsWith(`${tool.skill}_`)
    ? tool.name.slice(`${tool.skill}_`.length)
    : tool.name.replace(/^.+_(?=[a-z]+[A-Z])/, '')

export const extractTitle = (description: string): string =>
  description
    .trim()
    .split(/[（(。：:，\n]|\.(?:\s|$)/)[0]
    ?.trim() ?? ''

function findMentionedTools(text: string, tools: Tool[]): Tool[] {
  const words = text.match(/\w{3,}/g) ?? []
  return [...new Set(words.flatMap((word) => tools.filter((tool) => getInterfaceName(tool) === word)))]
}

export const removeNegatedSentences = (text: string): string =>
  splitSentences(text)
    .filter((sentence) => !NEGATION_PATTERN.test(sentence))
    .join('。')

const removeIdentifiers = (text: string): string => text.replace(/\b[a-z]+[A-Z_]\w*/g, ' ')

/** Classifies the text of `skill` and its `tools` as positive or negative evidence for each interface. */
function collectSkillEvidence(skill: PromptSkill, tools: Tool[]): Evidence[] {
  return [
    { source: 'skill', text: `${skill.name} ${removeNegatedSentences(skill.description)}` },
    ...tools.flatMap((tool) => collectDescriptionEvidence(tool, tools)),
    ...collectInstructionEvidence(skill.instructions ?? '', tools),
  ]
}

function collectDescriptionEvidence(tool: Tool, tools: Tool[]): Evidence[] {
  const evidence: Evidence[] = [
    { source: 'name', text: getInterfaceName(tool), tool },
    { source: 'title', text: extractTitle(tool.description), tool },
  ]
  for (const sentence of splitSentences(tool.description)) {
    const negative = NEGATION_PATTERN.test(sentence)
    const owner = negative ? findMentionedTools(REDIRECT.exec(sentence)?.[0] ?? '', tools)[0] : tool
    if (!negative) evidence.push({ source: 'description', text: removeIdentifiers(sentence), tool })
    for (const text of findQuotations(sentence)) {
      if (owner) evidence.push({ source: 'example', text, tool: owner })
      if (negative && owner !== tool) evidence.push({ source: 'against', text, tool })
    }
  }
  return evidence
}

function collectInstructionEvidence(markdown: string, tools: Tool[]): Evidence[] {
  const evidence: Evidence[] = []
  let section: Tool[] = []
  let excluded = false
  for (const line of markdown.split('\n')) {
    const mentioned = findMentionedTools(line, tools)
    if (line.startsWith('#')) {
      section = mentioned
      excluded = NEGATION_PATTERN.test(line)
    }
    if (excluded) continue
    const text = removeIdentifiers(removeNegatedSentences(line))
    const quotes = findQuotations(text)
    // A line that mentions several interfaces describes a flow, and its quoted phrases select the first.
    const tool = mentioned.length
      ? mentioned.length === 1 || quotes.length
        ? mentioned[0]
        : undefined
      : section[0]
    evidence.push({ source: tool ? 'mention' : 'prose', text, tool })
    for (const quote of quotes) evidence.push({ source: tool ? 'example' : 'skill', text: quote, tool })
  }
  return evidence
}

/** Returns the list items that consist of one quotation, except under a negated heading. */
const findTriggerPhrases = (markdown: string): string[] =>
  markdown
    .split(/^(?=#)/m)
    .filter((section) => !NEGATION_PATTERN.test(section.split('\n', 1)[0] ?? ''))
    .flatMap((section) => section.match(/^ {0,8}[-*] [「『“"].{1,80}[」』”"]\s*?$/gm) ?? [])
    .flatMap(findQuotations)

/** An atomic interface, with the data that is precomputed from the project. */
export interface CatalogInterface {
  tool: Tool
  title: string
  fields: SchemaField[]
  /** Whether the project wrote it in Chinese, and so probably holds Chinese data. Absent if it wrote in both languages. */
  chinese?: boolean
  /** The action terms that request it. Absent if it is read-only. */
  actions?: string[]
  /** It spends money or deletes data. */
  isHighRisk: boolean
  /** The terms of its name and title. They select the interface, so they are not argument values. */
  subject: Set<string>
  examples: string[]
  /** The trigger phrases that its skill lists. */
  triggers: string[]
  weights: Map<string, number>
  /** Its skill's interfaces, itself included. */
  siblings: CatalogInterface[]
}

export interface InterfaceCatalog {
  apis: Map<string, CatalogInterface>
  unloaded: { skill: PromptSkill; weights: Map<string, number> }[]
  /** Inverse document frequency: 1 for a term of a single interface, approaching 0 for common terms. */
  getTermRarity(term: string): number
}

/** One quotation often holds several examples: 「看看订单 / 我点了什么」. */
const EXAMPLE_SEPARATOR = / \/ |(?<=[一-鿿])\/(?=[一-鿿])/

const catalogs = new WeakMap<Tool[], InterfaceCatalog>()

export function getInterfaceCatalog(prefix: PromptPrefix): InterfaceCatalog {
  const catalog = catalogs.get(prefix.tools) ?? buildCatalog(prefix)
  catalogs.set(prefix.tools, catalog)
  return catalog
}

const pageCatalogs = new WeakMap<Tool[], InterfaceCatalog>()

/** The pages of page-meta.json, read as one skill of their own. */
export function getPageCatalog({ tools }: PromptPrefix): InterfaceCatalog {
  const pages = tools.filter(({ page }) => page).map((tool) => ({ ...tool, skill: 'page' }))
  const skills = [{ name: 'page', description: '', instructions: '' }]
  const catalog = pageCatalogs.get(tools) ?? buildCatalog({ tools: pages, skills })
  pageCatalogs.set(tools, catalog)
  return catalog
}

function buildCatalog({ tools, skills }: Pick<PromptPrefix, 'tools' | 'skills'>): InterfaceCatalog {
  const apis: CatalogInterface[] = []
  const unloaded: InterfaceCatalog['unloaded'] = []
  for (const skill of skills) {
    const own = tools.filter((tool) => tool.skill === skill.name)
    if (own.length) apis.push(...buildSkillInterfaces(skill, own))
    else if (skill.instructions === undefined) {
      unloaded.push({
        skill,
        weights: computeTermWeights([
          { source: 'name', text: skill.name },
          { source: 'title', text: removeNegatedSentences(skill.description) },
        ]),
      })
    }
  }
  const all = [...apis, ...unloaded]
  const getTermRarity = (term: string) => {
    const documentFrequency = all.filter(
      ({ weights }) => (weights.get(term) ?? 0) > SOURCE_WEIGHTS.prose,
    ).length
    return Math.log(1 + (all.length + 4) / Math.max(documentFrequency, 1)) / Math.log(all.length + 5)
  }
  return { apis: new Map(apis.map((api) => [api.tool.name, api])), unloaded, getTermRarity }
}

function buildSkillInterfaces(skill: PromptSkill, tools: Tool[]): CatalogInterface[] {
  const evidence = Map.groupBy(collectSkillEvidence(skill, tools), ({ tool }) => tool)
  const shared = computeTermWeights(evidence.get(undefined) ?? [])
  const triggers = findTriggerPhrases(skill.instructions ?? '')
  const siblings: CatalogInterface[] = []
  for (const tool of tools) {
    const fields = parseSchemaFields(tool.inputSchema)
    const own = [...(evidence.get(tool) ?? []), ...flattenFields(fields).flatMap(collectFieldEvidence)]
    const name = splitIdentifier(getInterfaceName(tool))
    const title = extractTitle(tool.description) || name
    const actions = getWriteActions(name)
    siblings.push({
      tool,
      title,
      fields,
      actions,
      siblings,
      triggers,
      chinese:
        isChinese(tool.description) && /[a-z]+ [a-z]+ [a-z]+/.test(tool.description)
          ? undefined
          : isChinese(title),
      isHighRisk: actions !== undefined && HIGH_RISK_VERB_PATTERN.test(name),
      subject: extractTerms(`${name} ${title}`),
      examples: own
        .filter(({ source }) => source === 'example')
        .flatMap(({ text }) => text.split(EXAMPLE_SEPARATOR)),
      weights: computeTermWeights(own, shared),
    })
  }
  shareLabels(siblings.flatMap(({ fields }) => flattenFields(fields)))
  return siblings
}

/** A project often labels an enum's values only in the first interface that uses them. */
function shareLabels(fields: SchemaField[]): void {
  const choices = fields.flatMap(({ name, choices }) =>
    choices.map((choice) => ({ choice, key: `${name} ${choice.value}` })),
  )
  for (const group of Map.groupBy(choices, ({ key }) => key).values()) {
    const labels = [...new Set(group.flatMap(({ choice }) => choice.labels))]
    for (const { choice } of group) choice.labels = labels
  }
}

function collectFieldEvidence({ kind, label, examples, choices }: SchemaField): Evidence[] {
  if (kind === 'id') return []
  return [
    { source: 'field', text: [label, ...choices.flatMap(({ labels }) => labels)].join(' ') },
    { source: 'description', text: examples.join(' ') },
  ]
}

function getWriteActions(name: string): string[] | undefined {
  const words = name.split(' ')
  // In `order_list`, `order` is the subject.
  if (
    words.some((word) => READ_VERBS.has(word)) &&
    !/^(add|create|delete|remove|clear|update|save)\b/.test(name)
  )
    return undefined
  if (/\b(status|detail|history|info)$/.test(name) && words[0] === 'order') return undefined
  const verb =
    words.find((word) => /^(pay|payment|cancel|delete|refund)$/.test(word)) ??
    words.find((word) => WRITE_VERBS.has(word))
  return WRITE_VERBS.get(verb === 'payment' ? 'pay' : (verb ?? ''))?.map((action) => `#${action}`)
}

/** A term's weight is that of its best source, plus a fraction for each other source. */
function computeTermWeights(evidence: Evidence[], base?: Map<string, number>): Map<string, number> {
  const weights = new Map(base)
  const sources = Map.groupBy(evidence, ({ source }) => source)
  for (const [source, texts] of sources) {
    const weight = SOURCE_WEIGHTS[source]
    for (const term of extractTerms(texts.map(({ text }) => text).join(' '))) {
      const previousWeight = weights.get(term) ?? 0
      weights.set(
        term,
        weight < 0
          ? previousWeight + weight
          : Math.max(previousWeight, weight) + 0.15 * Math.min(previousWeight, weight),
      )
    }
  }
  return weights
}

/**
 * The interfaces whose results contain the ID `field`: those that its description mentions, or else likely ones in
 * its skill.
 */
export function findSourceInterfaces(api: CatalogInterface, field: SchemaField): CatalogInterface[] {
  const others = api.siblings.filter((other) => other !== api)
  const named = findMentionedTools(
    `${field.description} ${removeNegatedSentences(api.tool.description)}`,
    others.map(({ tool }) => tool),
  )
  if (named.length) return named.flatMap((tool) => others.filter((other) => other.tool === tool))
  const noun = [
    ...extractTerms(splitIdentifier(field.name).replace(/\bid$/, '') || getInterfaceName(api.tool)),
  ]
  return others.filter(
    (other) =>
      noun.some((term) => other.subject.has(term)) &&
      !other.fields.some(({ name, required }) => required && name === field.name),
  )
}
