import { NUMBER_PATTERN, parseNumber, type ValueMatch } from './numbers.ts'

const DAY_MS = 86_400_000
const WEEKDAYS = 'monday tuesday wednesday thursday friday saturday sunday'.split(' ')
const MONTHS = 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ')
const MONTH =
  '(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)'

const addDays = (today: Date, days: number) => new Date(today.getTime() + days * DAY_MS)

/** Weeks start on Monday. With no week named, the day is the next one of that name, today included. */
function resolveWeekday(today: Date, index: number, weeks?: number): Date {
  const dayOffset = index - ((today.getUTCDay() + 6) % 7)
  return addDays(today, weeks === undefined ? (dayOffset + 7) % 7 : dayOffset + 7 * weeks)
}

function resolveDate(today: Date, month: number, day: number, year?: number): Date | undefined {
  const date = new Date(Date.UTC(year ?? today.getUTCFullYear(), month - 1, day))
  if (date.getUTCMonth() !== month - 1) return undefined
  return year === undefined && date < today
    ? resolveDate(today, month, day, today.getUTCFullYear() + 1)
    : date
}

const WEEK_OFFSETS: Record<string, number> = {
  上: -1,
  这: 0,
  本: 0,
  下: 1,
  下下: 2,
  last: -1,
  this: 0,
  next: 1,
}
const parseMonth = (name = '') => MONTHS.indexOf(name.slice(0, 3).toLowerCase()) + 1

const DATE_RULES: [string, (today: Date, ...groups: string[]) => Date | undefined][] = [
  [
    '(\\d{4})[-/年](\\d\\d?)[-/月](\\d\\d?)[日号]?',
    (today, year, month, day) => resolveDate(today, Number(month), Number(day), Number(year)),
  ],
  [
    `(${NUMBER_PATTERN})月(${NUMBER_PATTERN})[日号]?`,
    (today, month = '', day = '') => resolveDate(today, parseNumber(month), parseNumber(day)),
  ],
  [
    `\\b${MONTH}\\.? (\\d\\d?)(?:st|nd|rd|th)?\\b`,
    (today, month, day) => resolveDate(today, parseMonth(month), Number(day)),
  ],
  [
    `\\b(\\d\\d?)(?:st|nd|rd|th)? (?:of )?${MONTH}\\b`,
    (today, day, month) => resolveDate(today, parseMonth(month), Number(day)),
  ],
  ['大后天', (today) => addDays(today, 3)],
  ['后天|(?:the )?day after tomorrow', (today) => addDays(today, 2)],
  ['明[天日]|明(?=[早晚])|tomorrow', (today) => addDays(today, 1)],
  ['今[天日]|今(?=[早晚])|today|tonight', (today) => today],
  ['昨[天日]|yesterday', (today) => addDays(today, -1)],
  ['前天', (today) => addDays(today, -2)],
  [
    `(${NUMBER_PATTERN})天[以之]?后|\\bin (${NUMBER_PATTERN}) days?`,
    (today, zh, en) => addDays(today, parseNumber(zh ?? en ?? '')),
  ],
  [
    '(下下|[上这本下])?个?(?:周|星期|礼拜)([一二三四五六日天末])',
    (today, week = '', day = '') =>
      resolveWeekday(
        today,
        day === '末' ? 5 : Math.min('一二三四五六日天'.indexOf(day), 6),
        WEEK_OFFSETS[week],
      ),
  ],
  [
    `\\b(?:(last|this|next) )?(${WEEKDAYS.join('|')}|weekend)\\b`,
    (today, week = '', day = '') =>
      resolveWeekday(
        today,
        /end$/i.test(day) ? 5 : WEEKDAYS.indexOf(day.toLowerCase()),
        WEEK_OFFSETS[week.toLowerCase()],
      ),
  ],
]
const DATE_PATTERNS = DATE_RULES.map(
  ([pattern, parseMatch]) => [new RegExp(pattern, 'i'), parseMatch] as const,
)

/** The first date in the text, as YYYY-MM-DD. */
export function findDate(text: string, today: Date | undefined): ValueMatch<string> | undefined {
  let first: (ValueMatch<string> & { index: number }) | undefined
  for (const [pattern, parseMatch] of DATE_PATTERNS) {
    const match = pattern.exec(text)
    const date = match && today && parseMatch(today, ...match.slice(1))
    if (!match || !date || Number.isNaN(date.getTime()) || (first && first.index <= match.index)) continue
    first = { words: match[0], value: date.toISOString().slice(0, 10), index: match.index }
  }
  return first
}

const PERIOD = '(凌晨|早上|上午|中午|下午|傍晚|晚上|早|晚)'
const TIME_PATTERNS = [
  `${PERIOD}?\\s*(\\d\\d?)[:：](\\d\\d)\\s*([ap]m\\b)?`,
  `${PERIOD}\\s*(${NUMBER_PATTERN})\\s*[点时](半|${NUMBER_PATTERN})?[分钟]?`,
  // Without a period, 一点 is usually "a little".
  `()(?!一点)(${NUMBER_PATTERN})\\s*点(半|${NUMBER_PATTERN})?[分钟]?`,
  '()\\b(\\d\\d?)()\\s*([ap]m)\\b',
].map((pattern) => new RegExp(pattern, 'i'))

/** A time of day, as HH:mm. */
export function findTime(text: string): ValueMatch<string> | undefined {
  const [words, period, hours = '', minutes, meridiem] =
    TIME_PATTERNS.map((pattern) => pattern.exec(text)).find(Boolean) ?? []
  if (!words) return undefined
  let hour = parseNumber(hours)
  const minute = minutes === '半' ? 30 : parseNumber(minutes || '0')
  if (hour < 12 && (/下午|晚|pm/i.test(`${period}${meridiem}`) || (period === '中午' && hour < 3))) hour += 12
  else if (hour === 12 && /凌晨|am/i.test(`${period}${meridiem}`)) hour = 0
  return hour < 24 && minute < 60
    ? { words, value: [hour, minute].map((part) => String(part).padStart(2, '0')).join(':') }
    : undefined
}
