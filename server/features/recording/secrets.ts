import { unescape as percentDecode } from 'node:querystring'
import { visit } from 'jsonc-parser'
import { isObject, isTooDeep } from '../../../protocol/json.ts'
import { applyGrouping, PERSONAL_DATA, type PlaceholderFormat } from './placeholders.ts'
import { MIN_SUBSTRING_LENGTH, MIN_TOKEN_LENGTH } from './string-replacement.ts'

const PASSWORD_NAME =
  /passw(or)?d|pass_?(code|phrase)|pwd|密码|口令|验证码|校验码|(sms|verif[a-z]*|check|auth|security|phone|mobile|mail)[-_]?code|captcha|^(pay_?|user_?)?pass$|(^|[-_]|pay|card|user)(pin|otp|cvv2?|cvc|vcode)([-_]?code)?$/i
/** Any text under one of these names is a secret, unless it is prose or very short. */
const SECRET_NAME =
  /token|secret|(api|app|access|private|session|auth|aes|des|rsa|sm[24]|enc|(en|de)crypt[a-z]*|crypto|cipher|sign[a-z]*|hmac|master|mch|pay|client|licen[cs]e)[-_]?(key|iv$)|authorization|cookie|credential|jwt|[密秘私]钥|令牌|id[-_]?card|identity[-_]?(card|no|number)|passport|bank[-_]?(card|account)|身份证|护照|银行卡/i
/** Under these names only a random-looking value is a secret, since `key` may also be a search term. */
const AMBIGUOUS_NAME = /key|auth(?!or)|sess|(?<!de|as)sign|ticket|^[as]k$|sid$|openid|unionid|^iv$|salt/i
/** Names such as `token_type` and `ticketNo` hold metadata, not a secret. */
const SECRET_METADATA_NAME =
  /(type|expir[a-z_]{0,9}|time|[-_]at|url|count|name|length|tokens|words?(?<!password)|hint|status|state|error|msg|message|label|title|placeholder|icon|color|path|page|image|img|ticket_?(no|id|code|number))$/i
const COOKIE_ATTRIBUTE = /^(path|domain|expires|max-age|samesite)$/i
/** Values that code uses in place of a missing secret. */
export const NON_SECRET_VALUE =
  /^(undefined|null|string|expired|invalid|missing|required|bearer|include|same-origin|true|false|\[object \w+\])$/i
/** Fields that hold the value which their object's own name, or its `NAME_FIELDS`, describe. */
const VALUE_FIELD = /^(value|val|v|data|raw|content|text|string|current|access|refresh)$/i
const NAME_FIELDS = ['name', 'key', 'k', 'header', 'field', 'label']
const AUTHORIZATION_SCHEME = /^(?:Bearer|Basic|Token) +/i
const TIMESTAMP = /^1\d{9}(\d{3})?$/
const WORD = /^[A-Za-z][a-z]*[.!]?$/

/** Secrets that are detected by format, under any name. A JWT keeps its claims, which code may read. */
const SECRET_FORMS = new RegExp(
  [
    /(?<=\beyJ[\w-]{4,2000}\.[\w-]{4,8000}\.)[\w-]{8,4096}/,
    /(?<=\b(?:Bearer|Basic) )(?!eyJ)[\w+/=.~-]{8,4096}/,
    /\b(?:sk-|AKID|AKIA|LTAI|ghp_)[\w-]{12,4096}/,
    // Tencent's map keys.
    /\b(?:[A-Z\d]{5}-){5}[A-Z\d]{5}\b/,
    /(?<=:\/\/[^\s/:@]{1,200}:)[^\s/@]{1,200}(?=@)/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
)

/** The `name=` of a query, a form or a cookie, and the `name: "` of a console line. */
const LABEL = /(?<![\w.-])([\w.-]{1,64}|密码|密钥|验证码)(=["']?|%3D|\\?["']?[:：] ?\\?["']?)/g
const VALUE = /(?:(?!%26)[^\s&;,"'#?\\<>(){}[\]\P{ASCII}]){1,4096}/uy

/** The nouns that name a secret in a sentence. */
export const SECRET_NOUN =
  /密码|口令|验证码|校验码|动态码|[密秘私]钥|令牌|\b(?:pass(?:word|code|phrase)|pwd|pin(?: code)?|otp|cvv|token|secret|api key|(?:verification|sms|security|login|one-time|my) code)\b/i
/** As in 我的密码是 Zx81qq77, 验证码 4821 and "my password is Pw55tt99". A number that has a unit is no secret. */
const STATED_SECRET = new RegExp(
  `(${SECRET_NOUN.source})((?: for [\\w ]{1,24}?)?(?:[\\s:：，,"'“‘「【]|[就也还应该]{0,2}是|[改换设置重修]{0,2}[成为]|\\b(?:is|was|to|now)\\b|'s\\b){0,8})` +
    `((?![=:])[!#-&(-+\\--~]{3,127}[\\w!@#$%*+=])(?![\\w]| ?(?:[位个分秒次天小]|char|digit|sec|min))`,
  'gi',
)
/** As in 4821 是验证码 and "Pw55tt99 is my password". */
const SECRET_BEFORE_NOUN = new RegExp(
  `(?<![!-~])[!-~]{4,128}?(?=[ ，]?(?:[这就]?是(?:我的)?[支付登录短信]{0,2}|is (?:my|the) )(?:${SECRET_NOUN.source}))`,
  'gi',
)
const NON_PASSWORD_WORD =
  /^(wrong|incorrect|correct|weak|empty|not|too|still|also|being|been|never|always|what|that|this|something|forgotten|lost|reset|changed|log|login|sign)$/i
const PERCENT_ENCODED = /(?<![\w.!~*'()%+-])[\w.!~*'()+-]*%[\dA-F]{2}[\w.!~*'()%+-]*/gi
/** A JSON object with no nested one, inside other text. */
const EMBEDDED_OBJECT = /\{ ?"[^{}]{1,4096}\}/g
const JWT_CLAIMS = /(?<=\beyJ[\w-]{4,2000}\.)eyJ[\w-]{4,8000}(?=\.)/g

/** The `name` to pass to `replaceSecrets` for a user's message. */
export const USER_MESSAGE_FIELD = 'message text'

/** With `format`, the placeholder must preserve the secret's format. */
export type SecretReplacer = (secret: string, name: string, format?: PlaceholderFormat) => string

/** A serial number or a product's name changes between letters and digits only once or twice. */
function looksRandom(text: string): boolean {
  if (!/^[\w+/=.%~-]{16,4096}$/.test(text)) return false
  const changes = text.match(/\d(?=[a-z])|[a-z](?=\d)/gi)?.length ?? 0
  return changes + (text.match(/[a-z][A-Z]/g)?.length ?? 0) >= 5 || /^[\da-f]{32}$/i.test(text)
}

function isSecret(name: string, text: string): boolean {
  if (!text || NON_SECRET_VALUE.test(text) || /[a-z]At$/.test(name) || SECRET_METADATA_NAME.test(name))
    return false
  if (PASSWORD_NAME.test(name))
    return !/\p{Script=Han}/u.test(text) && !/^(\d|-\d+|-?\d+\.\d+|\*+)$/.test(text)
  if (TIMESTAMP.test(text) || /^-?\d+\.\d+$|^-\d+$/.test(text)) return false
  if (SECRET_NAME.test(name))
    return (
      text.length >= MIN_SUBSTRING_LENGTH &&
      /^(\w+ )?[!-~]+$|^-----BEGIN/.test(text) &&
      !text.includes('****')
    )
  return AMBIGUOUS_NAME.test(name) && looksRandom(text)
}

function parseJsonText(text: string): unknown {
  try {
    const value: unknown = /^\s*[[{"]/.test(text) ? JSON.parse(text) : undefined
    return isTooDeep(value) ? undefined : value
  } catch {
    return undefined
  }
}

/** Scans a value only after a sensitive name, since in `url: https://…?token=…` one pair contains another. */
function replaceInPairs(text: string, isCookie: boolean, replace: SecretReplacer): string {
  let output = ''
  let copiedLength = 0
  let scannedLength = 0
  for (const { 0: label, 1: name = '', 2: separator = '', index } of text.matchAll(LABEL)) {
    const inCookie = isCookie && !COOKIE_ATTRIBUTE.test(name)
    if (index < scannedLength || !(inCookie || isSensitiveName(name))) continue
    const start = index + label.length
    VALUE.lastIndex = start
    const [value = ''] = VALUE.exec(text) ?? []
    const isProse = /[:：] ?$/.test(separator) && WORD.test(value)
    scannedLength = start + value.length
    if (isProse || (value.startsWith('eyJ') && value.includes('.'))) continue
    if (!isSecret(name, value) && !(inCookie && value.length >= MIN_SUBSTRING_LENGTH)) continue
    output += text.slice(copiedLength, start) + replace(value, name)
    copiedLength = scannedLength
  }
  return output + text.slice(copiedLength)
}

/**
 * Patches `json` with the strings and numbers of `value`. Serializing `value` would lose the layout and the digits
 * of long numbers.
 */
function patchJsonLiterals(value: unknown, json: string): string {
  let output = ''
  let copiedLength = 0
  visit(json, {
    onLiteralValue(original, offset, length, _line, _column, getPath) {
      const current = getPath().reduce((parent, key) => Object(parent)[key], value)
      if (!['string', 'number'].includes(typeof original) || current === original) return
      output +=
        json.slice(copiedLength, offset) + JSON.stringify(typeof current === typeof original ? current : '')
      copiedLength = offset + length
    },
  })
  return output + json.slice(copiedLength)
}

/** Whether `text` is unlike a word of a sentence: it has a digit, a symbol or a capital after its first letter. */
export const looksLikeCredential = (text: string): boolean => /\d|[a-z][A-Z]|[!@#$%^&*+]./.test(text)

function replaceInProse(text: string, isMessage: boolean, replace: SecretReplacer): string {
  if (!SECRET_NOUN.test(text)) return text
  return text
    .replace(STATED_SECRET, (statement, noun: string, connector: string, value: string) => {
      // In a message, 密码是 or "password is" also marks a plain word as a secret.
      const isStated =
        isMessage &&
        /是|为|成|is|:|：/.test(connector) &&
        PASSWORD_NAME.test(noun) &&
        !NON_PASSWORD_WORD.test(value)
      const isLinked = connector !== '' || /\p{Script=Han}/u.test(noun)
      const isPair = /^["']?[:：,]/.test(connector) && !isMessage
      if (!isLinked || isPair || NON_SECRET_VALUE.test(value) || /^(https?:|eyJ|\W+$)/.test(value))
        return statement
      return isStated || looksLikeCredential(value) ? noun + connector + replace(value, noun) : statement
    })
    .replace(SECRET_BEFORE_NOUN, (value) =>
      isMessage && looksLikeCredential(value) ? replace(value, 'password') : value,
    )
}

function replacePersonalData(text: string, replace: SecretReplacer): string {
  if (!/\d{4}|@/.test(text)) return text
  return PERSONAL_DATA.reduce(
    (rest, { name, pattern, isValid, createPlaceholder }) =>
      rest.replace(pattern, (written) => {
        const value = written.includes('@') ? written : written.replace(/[ -]/g, '')
        if (isValid && !isValid(value)) return written
        const placeholder = replace(value, name, (attempt) => createPlaceholder(value, attempt))
        return value === written ? placeholder : applyGrouping(written, placeholder)
      }),
    text,
  )
}

/** Code may read the claims, so they stay valid JSON with their own secrets replaced. */
function replaceInClaims(claims: string, replace: SecretReplacer): string {
  const json = Buffer.from(claims, 'base64url').toString()
  const replaced = parseJsonText(json) === undefined ? json : replaceInText(json, '', replace)
  return replaced === json
    ? claims
    : replace(claims, 'JWT claims', () => Buffer.from(replaced).toString('base64url'))
}

function replaceInEncoded(encoded: string, replace: SecretReplacer): string {
  const decoded = percentDecode(encoded)
  // Each level of encoding is searched again, which must not recurse without bound.
  if (decoded === encoded || encoded.includes('%252525')) return encoded
  const replaced = replaceInText(decoded, '', replace)
  // For any other encoder, the secrets that were just found are replaced with their other copies.
  return encodeURIComponent(decoded.toWellFormed()) === encoded
    ? encodeURIComponent(replaced.toWellFormed())
    : encoded
}

function replaceInText(text: string, name: string, replace: SecretReplacer): string {
  if (/^data:[\w/+.-]+;base64,/.test(text)) return text
  const inner = parseJsonText(text)
  if (inner !== undefined) {
    const replaced = replaceSecrets(inner, replace, name)
    return JSON.stringify(replaced) === JSON.stringify(inner) ? text : patchJsonLiterals(replaced, text)
  }
  let hasKnownForm = false
  const byForm = text.replace(SECRET_FORMS, (secret, offset: number) => {
    if (WORD.test(secret) && text[offset - 1] === ' ') return secret
    hasKnownForm = true
    return replace(secret, name)
  })
  const isCookie = /cookie/i.test(name) && text.includes('=')
  const [scheme = ''] = AUTHORIZATION_SCHEME.exec(text) ?? []
  const bare = text.slice(scheme.length).trimEnd()
  if (!hasKnownForm && !isCookie && isSecret(name, bare)) {
    const personal = /^\d[\d -]+X?$/i.test(bare) ? replacePersonalData(bare, replace) : bare
    return (
      scheme + (personal === bare ? replace(bare, name) : personal) + text.slice(scheme.length + bare.length)
    )
  }
  let output = byForm.replace(JWT_CLAIMS, (claims) => replaceInClaims(claims, replace))
  output = output.replace(EMBEDDED_OBJECT, (json) =>
    parseJsonText(json) ? replaceInText(json, '', replace) : json,
  )
  if (output.includes('%')) output = output.replace(PERCENT_ENCODED, (it) => replaceInEncoded(it, replace))
  output = replaceInPairs(replacePersonalData(output, replace), isCookie, replace)
  return replaceInProse(output, name === USER_MESSAGE_FIELD, replace)
}

const isSensitiveName = (name: string) =>
  [PASSWORD_NAME, SECRET_NAME, AMBIGUOUS_NAME].some((it) => it.test(name))

function replaceNumber(value: number, name: string, replace: SecretReplacer): number {
  const digits = String(value)
  const minLength = /cv[vc]/i.test(name) ? 3 : MIN_TOKEN_LENGTH
  if (!Number.isSafeInteger(value) || value < 0 || digits.length < minLength || TIMESTAMP.test(digits))
    return value
  return Number(replaceInText(digits, name, replace)) || 0
}

/** Returns the name that classifies the field `key` of `parent`, which is itself under `parentName`. */
function resolveName(parent: Record<string, unknown>, parentName: string, key: string): string {
  const child = parent[key]
  if (isSensitiveName(key)) return key
  if (VALUE_FIELD.test(key)) {
    const names = [...NAME_FIELDS.map((field) => parent[field]), parentName]
    return (
      names.find((it): it is string => typeof it === 'string' && it.length <= 64 && isSensitiveName(it)) ??
      key
    )
  }
  if (isSensitiveName(parentName) && typeof child === 'string' && looksRandom(child)) return parentName
  // `code` is also a status, which comes with a message.
  const hasField = (pattern: RegExp) => Object.keys(parent).some((field) => pattern.test(field))
  const isSmsCode = key === 'code' && /^\d{4,8}$/.test(`${typeof child === 'object' ? '' : child}`)
  return isSmsCode && hasField(/phone|mobile|mail/i) && !hasField(/msg|message|name/i) ? 'smsCode' : key
}

/** Returns a copy of `value` with each secret and each item of personal data replaced by the result of `replace`. */
export function replaceSecrets(value: unknown, replace: SecretReplacer, name = ''): unknown {
  if (typeof value === 'string') return replaceInText(value, name, replace)
  if (typeof value === 'number') return replaceNumber(value, name, replace)
  if (Array.isArray(value)) {
    const [first] = value
    const isHeaderPair =
      value.length === 2 &&
      typeof first === 'string' &&
      /^[a-z_-]{1,64}$/i.test(first) &&
      isSensitiveName(first)
    const isSecretPair = isHeaderPair && typeof value[1] === 'string' && /\d/.test(value[1])
    return value.map((item, index) => replaceSecrets(item, replace, isSecretPair && index ? first : name))
  }
  if (!isObject(value)) return value
  // A key is only searched. It is replaced with the other copies of what was found.
  for (const key of Object.keys(value)) replacePersonalData(key, replace)
  return Object.fromEntries(
    Object.entries(value).map(([key, child]) => [
      key,
      replaceSecrets(child, replace, resolveName(value, name, key)),
    ]),
  )
}
