import type { PageLink } from '../../../protocol/events/result.ts'
import { isObject, type JsonObject } from '../../../protocol/json.ts'
import { getItemName } from './references.ts'
import { splitIdentifier } from './terms.ts'

/** Matches a clause that instructs the model. The rest of its sentence is treated as an instruction too. */
const MODEL_INSTRUCTION_PATTERN =
  /禁止|严禁|必须|(?:若|如果?|当)用户|不要|不得|切勿|无需|引导|话术|正确出口|接下来|下一步|调用|本接口|纯文本|(?:展示|渲染|显示).{0,16}卡片|请(?:展示|逐|列出|附上|告知|告诉|提示|询问|回复|用|根据|基于)|[向让为给问知诉示醒许]用户|\bagent\b|\b(?:do not|don't|never|the user to|(?:tell|ask|let|invite|guide|remind) the user|(?:show|display|render|present)\b.{0,40}\bcard|call \w+[A-Z_]\w+|(?:reply|respond|answer) (?:in|with|briefly))/i

/** A result's text without its instructions to the model, addressed to the user. */
export function removeModelInstructions(text: string): string {
  if (/^\s*[{[]/.test(text)) return ''
  const sentences = text
    .slice(0, 6000)
    .split(/(?<=[。！？\n]|[.!?] )/)
    .map((sentence) => {
      const clauses = sentence.split(/(?<=[，；]|[,;] )/)
      const instructionIndex = clauses.findIndex((clause) => MODEL_INSTRUCTION_PATTERN.test(clause))
      // Keep a failure report, although it matches the instruction pattern.
      if (
        instructionIndex < 0 ||
        /调用失败|\b(?:threw|timed out|failed|does not exist)\b/.test(clauses[instructionIndex] ?? '')
      )
        return sentence
      return clauses
        .slice(0, instructionIndex)
        .join('')
        .replace(/[，；]$/, '。')
        .replace(/[,;] $/, '. ')
    })
  return sentences
    .join('')
    .replace(/(?:当前|该)?用户(?=[尚还已未没的有])/g, '你')
    .trim()
}

const MAX_ROWS = 8
const HIDDEN_KEY_PATTERN = /(^|[ _])(id|ids|url|path|image|icon|img|cover|avatar|token|sign|openid|link)$/

export const escapeMarkdown = (text: string): string =>
  text.replace(/\s+/g, ' ').replace(/[\\`*_[\]<>|~]/g, '\\$&')

const isVisibleEntry = ([key, value]: [string, unknown]) =>
  value !== null && value !== '' && !HIDDEN_KEY_PATTERN.test(splitIdentifier(key))
const isScalar = (value: unknown) => typeof value !== 'object'
const formatValue = (value: unknown) => escapeMarkdown(String(value).slice(0, 200))

export const formatPageLink = ({ text, path }: PageLink): string =>
  `[${escapeMarkdown(text || path)}](${/[\s()]/.test(path) ? `<${path}>` : path})`

function formatRow(value: unknown, links: PageLink[]): string {
  if (!isObject(value)) return formatValue(value)
  const link = links.find(({ path }) => JSON.stringify(value).includes(JSON.stringify(path)))
  const name = link?.text || getItemName(value)
  const details = Object.entries(value)
    .filter((entry) => isVisibleEntry(entry) && isScalar(entry[1]) && !name?.includes(String(entry[1])))
    .slice(0, 4)
  return [
    link ? formatPageLink(link) : name && `**${formatValue(name)}**`,
    ...details.map(([key, detail]) =>
      typeof detail === 'string' ? formatValue(detail) : `${formatValue(splitIdentifier(key))} ${detail}`,
    ),
  ]
    .filter(Boolean)
    .join(' · ')
}

/**
 * Formats `content` as brief Markdown, for a result with no card. Lists are numbered, so that "the second" is
 * unambiguous.
 */
export function summarizeContent(content: JsonObject, facts: string, links: PageLink[], depth = 0): string {
  const entries = Object.entries(content).filter(isVisibleEntry)
  const scalars = entries
    .filter(([, value]) => isScalar(value) && !facts.includes(String(value)))
    .slice(0, MAX_ROWS)
  const blocks = entries.map(([key, value]) => {
    if (isObject(value)) return depth < 2 ? summarizeContent(value, facts, links, depth + 1) : ''
    if (!Array.isArray(value) || !value.length) return ''
    if (value.every(isScalar))
      return `- ${formatValue(splitIdentifier(key))}: ${value.slice(0, MAX_ROWS).map(formatValue).join(', ')}`
    const rows = value.slice(0, MAX_ROWS).map((entry, index) => `${index + 1}. ${formatRow(entry, links)}`)
    return rows.join('\n') + (value.length > MAX_ROWS ? `\n\n… +${value.length - MAX_ROWS}` : '')
  })
  return [
    scalars.map(([key, value]) => `- ${formatValue(splitIdentifier(key))}: ${formatValue(value)}`).join('\n'),
    ...blocks,
  ]
    .filter(Boolean)
    .slice(0, 4)
    .join('\n\n')
}
