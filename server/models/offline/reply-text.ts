import type { PromptPrefix, PromptSkill } from '../../../protocol/events/reply.ts'
import { SEARCH_KNOWLEDGE_TOOL } from '../../../protocol/knowledge.ts'
import type { ToolResult } from '../model.ts'
import type { CatalogInterface, InterfaceCatalog } from './catalog.ts'
import { extractTitle, getInterfaceName, removeNegatedSentences } from './catalog.ts'
import type { ChatState } from './chat-state.ts'
import type { SchemaField } from './fields.ts'
import { getRequiredFileKind } from './fill-arguments.ts'
import type { Clarification, StepPlan } from './plan.ts'
import { formatBestPassage, GREETING_PATTERN, THANKS_PATTERN } from './plan.ts'
import { getItemName } from './references.ts'
import {
  escapeMarkdown,
  formatPageLink,
  removeModelInstructions,
  summarizeContent,
} from './result-summary.ts'
import { isChinese, splitIdentifier } from './terms.ts'

const ENGLISH = {
  result: 'Here is the result.',
  done: 'Done.',
  page: (name: string) => `Tap the card below to open ${name}.`,
  confirm: (title: string) => `${title}: shall I go ahead?`,
  failed: 'Sorry, that did not work.',
  dropped: 'All right, I will leave it.',
  welcome: 'You are welcome.',
  greeting: 'Hello! Here is what I can do:',
  unmatched: 'I could not match that to anything here. This is what I can do:',
  empty: 'This project has no interfaces that I can call.',
  which: (title: string) => `${title}: which one? Give its name or its number.`,
  first: (title: string) => `There is a step before that: ${title}.`,
  upload: { image: 'Please upload an image.', file: 'Please upload a file.' },
  need: (labels: string[]) => `Please tell me the ${new Intl.ListFormat('en').format(labels)}.`,
}

const CHINESE: typeof ENGLISH = {
  result: '好的，结果如下。',
  done: '办好了。',
  page: (name) => `点下面的卡片进入「${name}」。`,
  confirm: (title) => `现在就${title}吗？`,
  failed: '抱歉，这次没有成功。',
  dropped: '好的，先不办了。',
  welcome: '不客气。',
  greeting: '你好！我可以帮你：',
  unmatched: '我没能理解这句话。我可以帮你：',
  empty: '这个项目没有可以调用的接口。',
  which: (title) => `${title}：要哪一个？告诉我名称或第几个就行。`,
  first: (title) => `需要先完成这一步：${title}。`,
  upload: { image: '请上传一张图片。', file: '请上传一个文件。' },
  need: (labels) => `请告诉我${labels.join('、')}。`,
}

const getReplyTemplates = (chinese: boolean) => (chinese ? CHINESE : ENGLISH)
const MAX_OPTIONS = 8
/** The card shows every item, so a few links are enough. */
const MAX_LINKS_WITH_CARD = 2

/** The reply that ends a turn, as paragraphs. */
export function formatReply(
  { clarification, isCanceled }: StepPlan,
  history: ChatState,
  catalog: InterfaceCatalog,
  { skills, tools }: PromptPrefix,
): string[] {
  const { chinese, turnResults, text } = history
  if (isCanceled) return [getReplyTemplates(chinese).dropped]
  // Omit a lookup that only supplied an ID to a later call.
  const reported = turnResults.filter(
    (result) => result.isError || !turnResults.some((later) => later !== result && suppliedId(result, later)),
  )
  const paragraphs = reported.flatMap((result) => {
    if (result.tool === SEARCH_KNOWLEDGE_TOOL && !result.isError) return formatBestPassage(result)
    const page = !result.isError && tools.find(({ name }) => name === result.tool)?.page
    return page
      ? getReplyTemplates(chinese).page(escapeMarkdown(page))
      : formatResult(result, catalog.apis.get(result.tool), chinese)
  })
  if (clarification) paragraphs.push(...formatClarification(clarification, chinese, turnResults.length > 0))
  return paragraphs.length
    ? [...new Set(paragraphs.filter(Boolean))]
    : formatCapabilities(text, chinese, catalog, skills)
}

const suppliedId = (first: ToolResult, later: ToolResult): boolean =>
  first.tool !== later.tool &&
  Object.keys(later.arguments).some(
    (key) =>
      /id$/i.test(key) &&
      !(key in first.arguments) &&
      !Object.keys(first.arguments).some((own) => /id$/i.test(own)),
  )

function formatResult(result: ToolResult, api: CatalogInterface | undefined, chinese: boolean): string[] {
  const templates = getReplyTemplates(chinese)
  const facts = removeModelInstructions(result.text)
  if (result.isError) return [`${templates.failed}${chinese ? '' : ' '}${facts}`.trim()]
  const lead = facts && isChinese(facts) === chinese ? '' : api?.actions ? templates.done : templates.result
  const summary =
    result.structuredContent && !api?.tool.card && !(api?.actions && facts)
      ? summarizeContent(result.structuredContent, facts, result.links ?? [])
      : ''
  const links = (result.links ?? [])
    .slice(0, api?.tool.card ? MAX_LINKS_WITH_CARD : MAX_OPTIONS)
    .map(formatPageLink)
    .filter((link) => !summary.includes(link))
  return [`${lead} ${facts}`.trim(), summary, links.join('  \n')]
}

/** Returns `prose`, or the words of `identifier` if `prose` is Chinese and the user's language is not. */
const selectLocalizedText = (prose: string, identifier: string, chinese: boolean): string =>
  escapeMarkdown(chinese || !isChinese(prose) ? prose : splitIdentifier(identifier))

function formatTitle(api: CatalogInterface, chinese: boolean): string {
  const own = api.tool.description
    .split('\n')
    .find((line) => /^\p{L}/u.test(line) && isChinese(line) === chinese)
  return selectLocalizedText(
    own ? extractTitle(own) : api.title,
    getInterfaceName(api.tool),
    chinese,
  ).replace(/^[a-z]/, (letter) => letter.toUpperCase())
}

function formatFieldLabel({ label, name, choices }: SchemaField, chinese: boolean): string {
  const names = choices
    .slice(0, MAX_OPTIONS)
    .map(({ labels }) => labels.find((text) => isChinese(text) === chinese) ?? labels[0])
  const own = selectLocalizedText(
    label.length > 24
      ? splitIdentifier(name)
      : label.replace(/^(the|an?) /i, '').replace(/^[A-Z](?=[a-z])/, (letter) => letter.toLowerCase()),
    name,
    chinese,
  )
  return names.length ? `${own} (${escapeMarkdown(names.join(' / '))})` : own
}

function formatClarification(
  { api, fields, options, prerequisite }: Clarification,
  chinese: boolean,
  hasResults: boolean,
): string[] {
  const templates = getReplyTemplates(chinese)
  if (prerequisite) return [templates.first(formatTitle(prerequisite, chinese))]
  if (!fields.length) return [templates.confirm(formatTitle(api, chinese))]
  const fileKind = getRequiredFileKind(fields)
  if (fileKind) return [templates.upload[fileKind]]
  if (!options.length) return [templates.need(fields.map((field) => formatFieldLabel(field, chinese)))]
  const list = options
    .slice(0, MAX_OPTIONS)
    .map(
      ({ item, value }, index) =>
        `${(item.list?.indexOf(item.properties) ?? index) + 1}\\. ${escapeMarkdown(getItemName(item.properties) ?? String(value))}`,
    )
  return [
    templates.which(formatTitle(api, chinese)),
    hasResults && !options.some(({ item }) => item.parent?.list) ? '' : list.join('  \n'),
  ]
}

function formatCapabilities(
  text: string,
  chinese: boolean,
  catalog: InterfaceCatalog,
  skills: PromptSkill[],
): string[] {
  const templates = getReplyTemplates(chinese)
  if (THANKS_PATTERN.test(text)) return [templates.welcome]
  const apis = [...catalog.apis.values()]
  const rows = skills.map(({ name, description }) => {
    const own = apis.filter(({ tool }) => tool.skill === name)
    const summary = removeNegatedSentences(description).split('。')[0] ?? ''
    const usable = summary && (isChinese(summary) === chinese || !own.length)
    return `- ${
      usable
        ? escapeMarkdown(summary.slice(0, 160))
        : own
            .slice(0, 5)
            .map((api) => formatTitle(api, chinese))
            .join(chinese ? '、' : ', ') || escapeMarkdown(name)
    }`
  })
  if (!rows.length) return [templates.empty]
  return [GREETING_PATTERN.test(text) ? templates.greeting : templates.unmatched, rows.join('\n')]
}
