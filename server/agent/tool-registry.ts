import { hash } from 'node:crypto'
import { posix } from 'node:path'
import type { PromptPrefix, PromptSkill, Tool } from '../../protocol/events/reply.ts'
import type { JsonObject } from '../../protocol/json.ts'
import { SEARCH_KNOWLEDGE_TOOL } from '../../protocol/knowledge.ts'
import { appendQuery, encodeQuery } from '../../protocol/wx/page-url.ts'
import { LOAD_SKILL } from '../models/model.ts'
import { hasKnowledge } from '../project/knowledge.ts'
import type { AtomicInterface, Project, Skill } from '../project/project.ts'
import { KNOWLEDGE_TOOL } from './knowledge.ts'

/** The tool names that every provider accepts. */
const TOOL_NAME_PATTERN = /^[a-zA-Z][\w-]{0,63}$/
const MAX_BASE_NAME_LENGTH = 60

export const sanitizeToolName = (text: string): string =>
  text.replace(/[^\w-]+/g, '_').replace(/^[^a-zA-Z]+|_+$/g, '')

/** An interface keeps its own name if that is unique and valid. Otherwise it is `SKILL_API`. */
export function assignToolNames(skills: Skill[]): Map<string, AtomicInterface> {
  const nameCounts = new Map([
    [LOAD_SKILL, 1],
    [SEARCH_KNOWLEDGE_TOOL, 1],
  ])
  for (const { name } of skills.flatMap(({ apis }) => apis))
    nameCounts.set(name, (nameCounts.get(name) ?? 0) + 1)
  const canKeepName = (name: string) => nameCounts.get(name) === 1 && TOOL_NAME_PATTERN.test(name)

  const tools = new Map<string, AtomicInterface>()
  for (const skill of skills) {
    const prefix = sanitizeToolName(skill.name) || sanitizeToolName(posix.basename(skill.path)) || 'skill'
    for (const api of skill.apis) {
      const baseName = `${prefix}_${sanitizeToolName(api.name) || 'api'}`.slice(0, MAX_BASE_NAME_LENGTH)
      let name = canKeepName(api.name) ? api.name : baseName
      for (let n = 2; name !== api.name && (tools.has(name) || canKeepName(name)); n++)
        name = `${baseName}_${n}`
      tools.set(name, api)
    }
  }
  return tools
}

export type PageMetadata = Project['pageMetadata'][number]

export interface PageTool {
  tool: Tool
  page: PageMetadata
}

/** Each page of page-meta.json is a tool whose arguments are the page's query. Calling it shows an account card. */
export function createPageTools(
  pages: PageMetadata[],
  isNameTaken: (name: string) => boolean,
): Map<string, PageTool> {
  const tools = new Map<string, PageTool>()
  for (const page of pages) {
    const [path = ''] = page.path.split('?')
    const baseName = `page_${sanitizeToolName(posix.basename(path.replace(/\/index$/, '')))}`.slice(0, 60)
    let name = baseName
    for (let n = 2; tools.has(name) || isNameTaken(name); n++) name = `${baseName}_${n}`
    const description = `${page.name}\n${page.description}`
    const inputSchema = page.query ?? { type: 'object', properties: {} }
    tools.set(name, { page, tool: { name, description, inputSchema, page: page.name } })
  }
  return tools
}

export const buildAccountCardUrl = ({ path }: PageMetadata, query: JsonObject): string =>
  appendQuery(path, encodeQuery(query))

/** WeChat's own prompt is not public. This one says only what its specification promises developers. */
const buildBaseRules = (
  name: string,
) => `You are the AI assistant of the WeChat Mini Program ${JSON.stringify(name)}. \
You serve the user by calling its tools, as its skills describe.

- Reply briefly, in the user's language, in Markdown.
- Take IDs and other facts from the user or from tool results, and never invent them. If a required argument \
is unknown, ask for it.
- Say that something was done only after its tool has succeeded.
- When a tool has a card, the user sees its successful result as a card below your reply. Do not repeat the \
card's details.
- Link only to page paths that a tool result lists as links.
- If no skill fits, say what you can help with.`

function describeSkill({ name, description, instructions }: PromptSkill): string {
  const heading = `<skill name=${JSON.stringify(name)}${instructions === undefined ? ' loaded="false"' : ''}>`
  return [heading, description, instructions, '</skill>'].filter(Boolean).join('\n')
}

/** The prompt contains no date and no state, so that providers can cache it. */
export function buildSystemPrompt(
  { name, instruction, pageMetadata, knowledge }: Project,
  skills: PromptSkill[],
): string {
  const staged = skills.some(({ instructions }) => instructions === undefined)
  return [
    buildBaseRules(name),
    staged && `Some skills are not loaded. To use one, first call ${LOAD_SKILL} with its name.`,
    pageMetadata.length > 0 &&
      'A tool named page_… shows a card that opens a page. Use one when the user asks for that page, or no skill fits.',
    hasKnowledge(knowledge) &&
      `If the user asks a question that no skill fits, call ${SEARCH_KNOWLEDGE_TOOL} before you answer, and answer from what it finds. If it finds nothing, say so.`,
    instruction && `<instructions>\n${instruction}\n</instructions>`,
    ...skills.map(describeSkill),
  ]
    .filter(Boolean)
    .join('\n\n')
}

const MAX_TOOLS = 128
/** Three skills at the platform's size limits, or a dozen or more usual ones. */
const MAX_PREFIX_BYTES = 160_000
const MAX_CACHED_PREFIXES = 16

export interface HashedPrefix {
  hash: string
  offer: PromptPrefix
}

const registries = new WeakMap<Project, ToolRegistry>()

/** A project's interfaces as tools, and the prompt prefixes built from them. */
export class ToolRegistry {
  readonly apis: ReadonlyMap<string, AtomicInterface>
  readonly pages: ReadonlyMap<string, PageTool>
  /** Whether every skill can be in the prompt at once. */
  readonly fitsAllSkills: boolean
  readonly #project: Project
  readonly #tools = new Map<AtomicInterface, Tool>()
  readonly #prefixCache = new Map<string, HashedPrefix>()

  static of(project: Project): ToolRegistry {
    const registry = registries.get(project) ?? new ToolRegistry(project)
    registries.set(project, registry)
    return registry
  }

  private constructor(project: Project) {
    this.#project = project
    this.apis = assignToolNames(project.skills)
    this.pages = createPageTools(project.pageMetadata, (name) => this.apis.has(name))
    for (const [name, api] of this.apis) {
      const { description, inputSchema, skill, card } = api
      this.#tools.set(api, { name, description, inputSchema, skill, card: Boolean(card) })
    }
    this.fitsAllSkills = this.#selectFittingSkills(project.skills, MAX_TOOLS).length === project.skills.length
  }

  getTool(api: AtomicInterface): Tool {
    return this.#tools.get(api) as Tool
  }

  /** `reference` is `name` or `skill/name`. A bare name resolves in `callingSkill` first. */
  findInterface(reference: string, callingSkill?: string): AtomicInterface | undefined {
    const apis = [...this.apis.values()]
    return (
      apis.find(({ name, skill }) => name === reference && skill === callingSkill) ??
      apis.find(({ name, skill }) => name === reference || `${skill}/${name}` === reference)
    )
  }

  /** Returns the prefix with every skill loaded. */
  getFullPrefix(): HashedPrefix {
    return this.#getPrefix(this.#project.skills, [])
  }

  /** Returns the prefix with as many of `skillNames` as fit, in order, and `load_skill` for the rest. */
  getOnDemandPrefix(skillNames: string[]): HashedPrefix {
    const { skills } = this.#project
    const known = skillNames.flatMap((name) => skills.filter((skill) => skill.name === name))
    const loaded = this.#selectFittingSkills(known, MAX_TOOLS - 1)
    const name = { type: 'string', description: "The skill's name", enum: skills.map((skill) => skill.name) }
    const loader: Tool = {
      name: LOAD_SKILL,
      description: "Loads a skill's instructions and tools, so that you can use them.",
      inputSchema: { type: 'object', properties: { name }, required: ['name'] },
    }
    return this.#getPrefix(
      skills.filter((skill) => loaded.includes(skill)),
      [loader],
    )
  }

  /** The first skill is always selected, because otherwise no tool could be called. */
  #selectFittingSkills(skills: Skill[], maxTools: number): Skill[] {
    let tools = this.pages.size + Number(hasKnowledge(this.#project.knowledge))
    let bytes = 0
    return skills.filter(({ instructions, apis }, index) => {
      tools += apis.length
      bytes += Buffer.byteLength(instructions + JSON.stringify(apis.map((api) => this.getTool(api))))
      return index === 0 || (tools <= maxTools && bytes <= MAX_PREFIX_BYTES)
    })
  }

  /** Equal prefixes are the same object, so providers and the offline model can cache by identity. */
  #getPrefix(loaded: Skill[], builtIn: Tool[]): HashedPrefix {
    const key = JSON.stringify([builtIn.length, loaded.map(({ name }) => name)])
    const known = this.#prefixCache.get(key)
    if (known) return known

    const skills = this.#project.skills.map((skill) => {
      const { name, description, instructions } = skill
      return { name, description, ...(loaded.includes(skill) && { instructions }) }
    })
    const tools = [...builtIn, ...loaded.flatMap(({ apis }) => apis.map((api) => this.getTool(api)))]
    if (hasKnowledge(this.#project.knowledge)) tools.push(KNOWLEDGE_TOOL)
    tools.push(
      ...[...this.pages.values()].map(({ tool }) => tool).slice(0, Math.max(0, MAX_TOOLS - tools.length)),
    )
    const offer = { system: buildSystemPrompt(this.#project, skills), tools, skills }
    const hashed = { hash: hash('sha256', JSON.stringify(offer)), offer }
    if (this.#prefixCache.size >= MAX_CACHED_PREFIXES) this.#prefixCache.clear()
    this.#prefixCache.set(key, hashed)
    return hashed
  }
}
