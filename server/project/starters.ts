import type { Skill } from './project.ts'

const MAX_STARTERS = 6

const QUOTE_MARK = /[「“"]/
const QUOTED = /「([^「」]{4,60})」|“([^“”]{4,60})”|"([^"]*)"/g
const NEGATION_PATTERN =
  /禁止|严禁|不得|不要|不能|不可|不应|不适用|不支持|不在|不处理|勿|错误|反例|歧义|\b(never|not|don't|avoid|wrong)\b/i
/** Words that introduce what the assistant says or a card shows. */
const ASSISTANT_SPEECH_PATTERN =
  /回复|回答|话术|提示|告知|宣布|展示|显示|点击|反问|追问|询问用户|\b(repl(y|ies)|respond|answer|tell|show|tap|click|ask the user)\b/i
const USER_MENTION_PATTERN = /用户|意图|触发|\b(users?|triggers?)\b/i
/** Distinguishes a request from a keyword or a label. */
const REQUEST_PATTERN =
  /[我想帮请查看来吗呢么哪几]|多少|推荐|[?？]$|^(I|what|how|where|when|can|please|find|show|get)\b/i
/** A list item such as `- **Style**: "one", "another"`. */
const LABELED_ITEM_PATTERN = /^\s*[-*] [^「“":：]{1,30}[:：]\s*[「“"].*[」”"]$/
/** Placeholders and code. */
const PLACEHOLDER_PATTERN = /[{}<>[\]`|/…_=]|\.{3}|xx|x$|某/i

/** Starter messages, taken from the examples of `skills` in round-robin order. */
export function findStarters(skills: Skill[]): string[] {
  const lists = skills.map(findExampleMessages)
  const interleaved = Array.from({ length: MAX_STARTERS }, (_, index) =>
    lists.flatMap((list) => list[index] ?? []),
  )
  return [...new Set(interleaved.flat())].slice(0, MAX_STARTERS)
}

/** Quotations that form a whole list item come first, since they are the likeliest to be examples. */
export function findExampleMessages({ instructions, description, apis }: Skill): string[] {
  const listed: string[] = []
  const inline: string[] = []
  for (const text of [instructions, description, ...apis.map((api) => api.description)]) {
    let heading = ''
    let leadIn = ''
    for (const line of text.replace(/```.*?```/gs, '').split('\n')) {
      if (line.startsWith('#')) [heading, leadIn] = [line, '']
      else if (/[:：]\W{0,3}$/.test(line)) leadIn = line
      if (!QUOTE_MARK.test(line)) continue
      const context = `${heading.slice(0, 200)} ${leadIn.slice(0, 200)}`
      if (NEGATION_PATTERN.test(context)) continue
      if (/^\s*([-*]|\d+\.)\s*[「“"][^「“"]+[」”"]\s*$/.test(line)) {
        if (!ASSISTANT_SPEECH_PATTERN.test(context)) listed.push(...extractQuotations(line))
      } else if (USER_MENTION_PATTERN.test(context) && LABELED_ITEM_PATTERN.test(line)) {
        const prose = context + line.replace(QUOTED, ' ')
        if (!ASSISTANT_SPEECH_PATTERN.test(prose) && !NEGATION_PATTERN.test(prose))
          inline.push(...extractQuotations(line))
      } else inline.push(...line.split(/[。；]|\.\s/).flatMap(findQuotedRequests))
    }
  }
  return [...new Set([...listed, ...inline])]
}

function findQuotedRequests(sentence: string): string[] {
  const prose = sentence.replace(QUOTED, ' ')
  if (
    !USER_MENTION_PATTERN.test(prose) ||
    NEGATION_PATTERN.test(prose) ||
    ASSISTANT_SPEECH_PATTERN.test(prose)
  )
    return []
  return extractQuotations(sentence).filter((phrase) => REQUEST_PATTERN.test(phrase))
}

const extractQuotations = (text: string) =>
  Array.from(text.matchAll(QUOTED), ([quoted]) => quoted.slice(1, -1))
    .flatMap((alternatives) => alternatives.split(' / '))
    .filter((phrase) => phrase.length >= 4 && phrase.length <= 60 && !PLACEHOLDER_PATTERN.test(phrase))
    .slice(0, MAX_STARTERS)
