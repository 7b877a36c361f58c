import { unescape as percentDecode } from 'node:querystring'
import type { Mismatch } from '../../../protocol/features/recording/difference.ts'
import { mapStrings } from '../../../protocol/json.ts'
import {
  createDigitsFormat,
  hasSamePreservedParts,
  isFormatPreserving,
  listDecodings,
  listEncodings,
  pairEncodings,
} from './placeholders.ts'
import { NON_SECRET_VALUE, replaceSecrets } from './secrets.ts'
import { createDeepReplacer, MultiStringMatcher } from './string-replacement.ts'

/** A recorded value and the current one, with a description of what they are. */
export type ComparisonPair = [subject: string, recorded: unknown, now: unknown]

/** The result of interpolating a value that is not the expected string. */
const STRINGIFIED_VALUE = /\[object[ +%]|undefined|\bnull\b|\bNaN\b/

const isContainer = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null

/**
 * Compares recorded values with current ones. A secret that project code contains or generates is unmasked in a
 * replay, so a placeholder matches any text of its secret's format, and is then bound to that text.
 */
export class MaskedComparison {
  /** Finds each placeholder in each of its encodings. */
  readonly #placeholders: MultiStringMatcher
  /** By placeholder. */
  readonly #knownSecrets = new Map<string, string>()
  /** Maps each encoding of a placeholder to the placeholder. */
  readonly #canonical = new Map<string, string>()
  /** Cached. Reset to undefined when `#knownSecrets` changes. */
  #secretReplacer?: ReturnType<typeof createDeepReplacer>

  /** `literals` maps placeholders to the secrets that are known before the code runs. */
  constructor(placeholders: string[], literals: ReadonlyMap<string, string> = new Map()) {
    for (const placeholder of placeholders)
      for (const encoding of listEncodings(placeholder)) this.#canonical.set(encoding, placeholder)
    this.#placeholders = new MultiStringMatcher(this.#canonical.keys())
    for (const [placeholder, secret] of literals)
      if (this.#hasForm(placeholder, secret, '')) this.#knownSecrets.set(placeholder, secret)
  }

  /** Returns the first path at which `recorded` and `current` differ. */
  findMismatch(recorded: unknown, current: unknown, path = ''): Mismatch | undefined {
    if (recorded === current) return
    const isScalar = typeof recorded === typeof current && ['string', 'number'].includes(typeof current)
    if (isScalar && this.#matchesMaskedText(String(recorded), String(current))) return
    if (
      !isContainer(recorded) ||
      !isContainer(current) ||
      Array.isArray(recorded) !== Array.isArray(current)
    ) {
      return { path, recorded, now: this.#maskSecrets(current) }
    }
    const fields = this.#alignMaskedKeys(recorded, current)
    for (const key of new Set([...Object.keys(recorded), ...Object.keys(fields)])) {
      const childPath = Array.isArray(current) ? `${path}[${key}]` : path ? `${path}.${key}` : key
      const found = this.findMismatch(recorded[key], fields[key], childPath)
      if (found) return found
    }
  }

  hasPlaceholder(value: unknown): boolean {
    return this.#placeholders.split(JSON.stringify(value) ?? '').length > 1
  }

  /** Replaces the placeholders in `value` by their known secrets, before `value` is delivered to project code. */
  restoreSecrets<Value>(value: Value): Value {
    if (!this.#knownSecrets.size) return value
    this.#secretReplacer ??= createDeepReplacer(
      new Map([...this.#knownSecrets].flatMap(([placeholder, secret]) => pairEncodings(placeholder, secret))),
    )
    return this.#secretReplacer(value)
  }

  /**
   * Renames the keys of `current` to the masked keys that they match. A key such as `address_OPENID` holds a
   * secret.
   */
  #alignMaskedKeys(
    recorded: Record<string, unknown>,
    current: Record<string, unknown>,
  ): Record<string, unknown> {
    const isMasked = (key: string) => this.hasPlaceholder(key)
    const unmatched = new Set(
      Object.keys(recorded).filter((key) => !Object.hasOwn(current, key) && isMasked(key)),
    )
    if (!unmatched.size) return current
    const toRecordedKey = (key: string) => {
      const masked =
        !Object.hasOwn(recorded, key) && unmatched.values().find((it) => this.#matchesMaskedText(it, key))
      return masked && unmatched.delete(masked) ? masked : key
    }
    return Object.fromEntries(Object.entries(current).map(([key, value]) => [toRecordedKey(key), value]))
  }

  #maskSecrets(value: unknown): unknown {
    const masks = new Map([...this.#knownSecrets].map(([placeholder, secret]) => [secret, placeholder]))
    const secrets = new MultiStringMatcher(masks.keys())
    const maskText = (text: string) => secrets.replace(text, (secret) => masks.get(secret) as string)
    // The differing value may contain a secret that is not known yet.
    return replaceSecrets(mapStrings(value, maskText), (secret, _name, format) => {
      if (secret.startsWith('MASKED') || this.#canonical.has(secret)) return secret
      return format?.(0) ?? (/^\d+$/.test(secret) ? createDigitsFormat(secret)(0) : undefined) ?? 'MASKED'
    })
  }

  /** Whether `text`, which follows `prefix`, can be the secret that `placeholder` replaced. */
  #hasForm(placeholder: string, text: string, prefix: string): boolean {
    if (text === placeholder) return true
    if (NON_SECRET_VALUE.test(text) || STRINGIFIED_VALUE.test(text) || text.includes(placeholder))
      return false
    const [head, other, tail] = this.#placeholders.split(text)
    const canonical = this.#canonical.get(placeholder) as string
    if (other && !head && !tail) {
      // mpsim 0.1.0 gave a percent-encoded copy its own placeholder, with two more characters for each escape.
      const extraLength = Math.abs(placeholder.length - other.length)
      return !isFormatPreserving(placeholder) && extraLength > 0 && extraLength % 2 === 0
    }
    if (isFormatPreserving(canonical)) {
      const decoded = percentDecode(percentDecode(text)).replace(/(?<=\d)[ -](?=\d+([ -]|$))/g, '')
      return /^\d|@/.test(canonical) ? hasSamePreservedParts(canonical, decoded) : text.startsWith('eyJ')
    }
    // A secret that was composed from another contains that one's placeholder.
    if (other) return true
    // Basic credentials encode a password, whose placeholder can be longer than it was.
    if (prefix.endsWith('Basic ')) return true
    const isPadded = placeholder.endsWith('xx')
    return listDecodings(text).some(({ length }) =>
      isPadded ? length === placeholder.length : length <= placeholder.length,
    )
  }

  #matchesMaskedText(recorded: string, current: string): boolean {
    const [head = '', ...rest] = this.#placeholders.split(recorded)
    if (!rest.length || !current.startsWith(head)) return false
    if (this.restoreSecrets(recorded) === current) return true
    const found = new Map<string, string>()
    let offset = head.length
    for (let index = 0; index < rest.length; index += 2) {
      const [placeholder = '', after = ''] = rest.slice(index, index + 2)
      // The text after a placeholder can also occur inside its secret, so the placeholder's own length is tried first.
      const sameLengthEnd = offset + placeholder.length
      const nextEnd = current.startsWith(after, sameLengthEnd)
        ? sameLengthEnd
        : current.indexOf(after, offset + 1)
      const end = index + 2 < rest.length ? nextEnd : current.length - after.length
      if (end <= offset || !current.startsWith(after, end)) return false
      if (!this.#hasForm(placeholder, current.slice(offset, end), current.slice(0, offset))) return false
      found.set(placeholder, current.slice(offset, end))
      offset = end + after.length
    }
    for (const [placeholder, secret] of found) {
      const isPlain = this.#canonical.get(placeholder) === placeholder && !this.hasPlaceholder(secret)
      if (!isPlain || this.#knownSecrets.get(placeholder) === secret) continue
      // An encoded copy must not overwrite the original secret.
      if (listEncodings(this.#knownSecrets.get(placeholder) ?? '').includes(secret)) continue
      this.#knownSecrets.set(placeholder, secret)
      this.#secretReplacer = undefined
    }
    return true
  }
}
