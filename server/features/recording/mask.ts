import { hash } from 'node:crypto'
import { unescape as percentDecode } from 'node:querystring'
import type { LogEvent } from '../../../protocol/events/events.ts'
import { REAL_LOGIN_CODE_PATTERN, SIMULATED_LOGIN_CODE_PATTERN } from '../../../protocol/events/traffic.ts'
import type { MaskedSecret, Recording } from '../../../protocol/features/recording/recording.ts'
import type { JsonObject } from '../../../protocol/json.ts'
import type { PaintElement, PaintNode, TimedPaint } from '../../../protocol/view/paint.ts'
import { isPasswordField } from '../../../protocol/view/surface-text.ts'
import type { Project } from '../../project/project.ts'
import { FileChunkJoiner } from './file-chunks.ts'
import {
  createDigitsFormat,
  createOffsetMapper,
  createSecretPlaceholder,
  isFormatPreserving,
  type PlaceholderFormat,
  pairEncodings,
} from './placeholders.ts'
import {
  looksLikeCredential,
  replaceSecrets,
  SECRET_NOUN,
  type SecretReplacer,
  USER_MESSAGE_FIELD,
} from './secrets.ts'
import { createDeepReplacer, MIN_SUBSTRING_LENGTH, MIN_TOKEN_LENGTH } from './string-replacement.ts'

type ScriptSources = Pick<Project, 'listScripts' | 'readText'>

const ANCHOR_LENGTH = 24
/** A one-line string without escapes, or an integer. */
const LITERAL = /(?<=(['"`]))[^'"`\\\n]{4,512}(?=\1)|(?<![\w.])\d{4,}(?![\w.])/g

/** Lists the literals of a script, each with a hash of the code that precedes it on its line. */
function* listLiterals(source: string) {
  for (const { 0: value, index } of source.matchAll(LITERAL)) {
    const getAnchor = () => {
      const line = source
        .slice(Math.max(0, index - ANCHOR_LENGTH), index)
        .split('\n')
        .at(-1) as string
      return hash('sha256', line.trim()).slice(0, 8)
    }
    yield { value, getAnchor }
  }
}

/**
 * Locates the secrets that are literals of the project's scripts. Code that compares its input with such a literal,
 * as a mock login does, would refuse a placeholder, so a replay reads the literal from the project again.
 */
function locateLiterals(project: ScriptSources, isSecret: (value: string) => boolean) {
  const locations = new Map<string, MaskedSecret['literal']>()
  for (const file of project.listScripts()) {
    const counts = new Map<string, number>()
    const literals = [...listLiterals(project.readText(file) ?? '')]
    if (!literals.some(({ value }) => isSecret(value))) continue
    for (const { value, getAnchor } of literals) {
      const anchor = getAnchor()
      const index = counts.get(anchor) ?? 0
      counts.set(anchor, index + 1)
      if (isSecret(value) && !locations.has(value)) locations.set(value, { file, anchor, index })
    }
  }
  return locations
}

/** Maps each placeholder to the literal that is now at its location. */
export function readLiterals(project: ScriptSources, masked: readonly MaskedSecret[]): Map<string, string> {
  const values = new Map<string, string>()
  for (const [file, masks] of Map.groupBy(masked, ({ literal }) => literal?.file)) {
    if (file === undefined) continue
    const byAnchor = Map.groupBy(listLiterals(project.readText(file) ?? ''), ({ getAnchor }) => getAnchor())
    for (const { placeholder, literal } of masks) {
      const found = literal && byAnchor.get(literal.anchor)?.[literal.index]
      if (found) values.set(placeholder, found.value)
    }
  }
  return values
}

const MAX_PLACEHOLDER_ATTEMPTS = 2000

export interface MaskOptions {
  /** If given, the mask of a secret that is a script literal stores that literal's location. */
  project?: ScriptSources
  /** Values that are secrets although no rule finds them. */
  knownSecrets?: readonly string[]
  /**
   * Leaves unmasked the numbers and e-mail addresses that are literals of `project`, for a file saved in that
   * project.
   */
  preservesProjectData?: boolean
}

/** Detects secrets by field name or format, and assigns each a placeholder. */
class SecretMasker {
  readonly masks = new Map<string, MaskedSecret>()
  readonly #placeholders: Set<string>
  /** Each as `SURFACE/NODE`. */
  readonly #passwordFields = new Set<string>()
  /** Each as `REALM/ID`. */
  readonly #logins = new Set<string>()

  /** The numbers that occur in the recording, which a placeholder must not equal. */
  readonly #usedNumbers: Set<string>
  /** Each value that a field had while the user typed. */
  readonly #typedValues = new Set<string>()
  readonly #exempt: ReadonlySet<string>
  #isSecretRequested = false

  constructor(existingMasks: MaskedSecret[], json: string, exempt: ReadonlySet<string>) {
    this.#usedNumbers = new Set(json.match(/\d{4,}/g))
    this.#exempt = exempt
    this.#placeholders = new Set(existingMasks.map(({ placeholder }) => placeholder))
  }

  maskValue<Value>(value: Value, where: string, name?: string): Value {
    return replaceSecrets(value, this.#createReplacer(where), name) as Value
  }

  /** Call before `maskEvent`, since paints identify the password fields. */
  maskPaint(paint: TimedPaint): TimedPaint {
    const maskNode = (node: PaintNode): PaintNode => {
      if ('text' in node) return { ...node, text: this.maskValue(node.text, 'screen') }
      if (isPasswordField(node)) this.#passwordFields.add(`${paint.surface}/${node.id}`)
      const attrs: PaintElement['attrs'] = this.#maskTypedValue(paint.surface, node.id, node.attrs)
      return attrs ? { ...node, attrs: this.maskValue(attrs, 'screen') } : node
    }
    return { ...paint, nodes: paint.nodes.map(maskNode) }
  }

  maskEvent(event: LogEvent): LogEvent {
    switch (event.type) {
      case 'start':
        return {
          ...event,
          storage: this.maskValue(event.storage, 'storage'),
          device: this.maskValue(event.device, 'device'),
        }
      case 'storage':
        return {
          ...event,
          writes: event.writes.map(([key, json]) => [
            this.maskValue(key, 'storage'),
            this.maskValue(json, 'storage', key),
          ]),
        }
      case 'user':
        // The reply to 请输入验证码 is the code alone.
        if (this.#isSecretRequested && /^[!-~]{4,64}$/.test(event.text) && looksLikeCredential(event.text))
          this.maskValue(event.text, 'user', 'password')
        return this.maskValue(
          { ...event, text: this.maskValue(event.text, 'user', USER_MESSAGE_FIELD) },
          'user',
        )
      case 'missing-key':
        return event
      case 'wx':
        if (event.api === 'login') this.#logins.add(`${event.realm}/${event.id}`)
        return { ...event, options: this.maskValue(event.options, `wx.${event.api}`) }
      case 'delivery': {
        const { delivery: given, outward } = event
        if (given.type === 'start')
          return { ...event, delivery: { ...given, device: this.maskValue(given.device, 'device') } }
        if (given.type === 'event' && typeof given.detail?.value === 'string')
          this.#typedValues.add(given.detail.value)
        if (given.type === 'settle' && this.#logins.delete(`${event.realm}/${given.id}`))
          this.#registerLoginCode(given.value)
        const delivery =
          given.type === 'event'
            ? { ...given, detail: this.#maskTypedValue(given.owner, given.node, given.detail) }
            : given
        const where = given.type === 'settle' ? 'response' : 'input'
        return {
          ...event,
          delivery: this.maskValue(delivery, where),
          outward: this.maskValue(outward, 'result'),
        }
      }
      case 'model':
      case 'card-choice': {
        // A provider's signatures look like secrets, and must be sent back unchanged.
        const { echo, ...reply } = event.reply
        if (event.type === 'model') this.#isSecretRequested = SECRET_NOUN.test(reply.text)
        const masked = this.maskValue({ ...event, reply }, 'model')
        return { ...masked, reply: { ...masked.reply, echo } }
      }
      case 'offer':
        return { ...event, offer: { ...event.offer, ...this.#maskPromptPrefix(event.offer) } }
      default:
        return this.maskValue(event, event.type)
    }
  }

  /** Maps each encoding of each detected secret to the same encoding of its placeholder. */
  listReplacements(): Map<string, string> {
    const replacements = new Map<string, string>()
    for (const [secret, { placeholder }] of this.masks) {
      // A field reports each keystroke, and a ten-digit prefix reveals a mobile number.
      for (let length = MIN_TOKEN_LENGTH; length < secret.length && this.#typedValues.has(secret); length++) {
        const prefix = secret.slice(0, length)
        if (this.#typedValues.has(prefix) && !this.masks.has(prefix) && looksLikeCredential(prefix))
          replacements.set(prefix, placeholder.slice(0, length))
      }
      if (secret.length < MIN_SUBSTRING_LENGTH && /^[a-z]*$/i.test(secret)) continue
      for (const [encoding, replacement] of pairEncodings(secret, placeholder))
        replacements.set(encoding, replacement)
    }
    return replacements
  }

  /** The name `code` is too common to mask outside `wx.login`. `createDeepReplacer` replaces the value later. */
  #registerLoginCode({ code }: JsonObject): void {
    if (
      typeof code === 'string' &&
      REAL_LOGIN_CODE_PATTERN.test(code) &&
      !SIMULATED_LOGIN_CODE_PATTERN.test(code)
    )
      this.#createReplacer('wx.login')(code, 'code')
  }

  /** A tool schema describes secrets but contains none, so only `system` and `skills` are searched. */
  #maskPromptPrefix({ system, skills }: LogEvent<'offer'>['offer']) {
    return this.maskValue({ system, skills }, 'prompt')
  }

  /**
   * A password is typed one character at a time, and code checks its length, so each masked prefix keeps its
   * length.
   */
  #maskTypedValue(surface: string, node: number, fields?: JsonObject): JsonObject | undefined {
    const typed = this.#passwordFields.has(`${surface}/${node}`) && fields?.value
    if (!typed || typeof typed !== 'string') return fields
    const isNumeric = /^\d+$/.test(typed)
    const isShort = typed.length < (isNumeric ? MIN_TOKEN_LENGTH : MIN_SUBSTRING_LENGTH)
    const value = isShort
      ? (isNumeric ? '0' : '*').repeat(typed.length)
      : this.#createReplacer('input')(typed, 'password')
    return { ...fields, value }
  }

  #createPlaceholder(secret: string, format?: PlaceholderFormat): string {
    const createCandidate = format ?? (/^\d{2,}$/.test(secret) ? createDigitsFormat(secret) : undefined)
    for (let attempt = 0; createCandidate && attempt < MAX_PLACEHOLDER_ATTEMPTS; attempt++) {
      const candidate = createCandidate(attempt)
      if (!candidate || candidate === secret) continue
      if (!this.#placeholders.has(candidate) && !this.#usedNumbers.has(candidate)) return candidate
    }
    return createSecretPlaceholder(secret, this.#placeholders.size + 1)
  }

  #createReplacer(where: string): SecretReplacer {
    return (written, name, format) => {
      // A percent-encoded copy must get the placeholder of the secret itself, as it does in a replay.
      const decoded = percentDecode(written)
      const secret = encodeURIComponent(decoded.toWellFormed()) === written ? decoded : written
      if (this.#placeholders.has(secret) || this.#exempt.has(secret)) return written
      const known = this.masks.get(secret) ?? {
        placeholder: this.#createPlaceholder(secret, format),
        where,
        name,
      }
      this.masks.set(secret, known)
      this.#placeholders.add(known.placeholder)
      return secret === written ? known.placeholder : encodeURIComponent(known.placeholder)
    }
  }

  addKnownSecret(secret: string): void {
    this.#createReplacer('code')(secret, 'derived value')
  }
}

type Maskable = Pick<Recording, 'events' | 'paints' | 'assets' | 'masked'>

function maskExcept<Masked extends Maskable>(
  recording: Masked,
  options: MaskOptions,
  exempt: ReadonlySet<string>,
): Masked {
  const masker = new SecretMasker(
    recording.masked,
    JSON.stringify([recording.events, recording.paints]),
    exempt,
  )
  const paints = recording.paints.map((paint) => masker.maskPaint(paint))
  const files = new FileChunkJoiner()
  const joined = recording.events.map((event) => files.joinEventWrites(event))
  const events = joined.map(({ event }) => masker.maskEvent(event))
  const assets = recording.assets.map((asset) => ({ ...asset, src: masker.maskValue(asset.src, 'screen') }))
  for (const secret of options.knownSecrets ?? []) masker.addKnownSecret(secret)

  const { masks } = masker
  const literals =
    options.project && masks.size ? locateLiterals(options.project, (it) => masks.has(it)) : undefined
  const projectData = [...(literals?.keys() ?? [])].filter((it) =>
    isFormatPreserving(masks.get(it)?.placeholder ?? ''),
  )
  if (options.preservesProjectData && projectData.length)
    return maskExcept(recording, { ...options, preservesProjectData: false }, new Set(projectData))

  const replaceCopies = createDeepReplacer(masker.listReplacements())
  const mapOffsets = createOffsetMapper(masks)
  const added = [...masks].map(([secret, found]): MaskedSecret => {
    const literal = literals?.get(secret)
    return { ...found, name: replaceCopies(found.name), ...(literal && { literal }) }
  })
  return {
    ...recording,
    events: joined.map(({ split }, index) => split(replaceCopies(events[index] as LogEvent), mapOffsets)),
    paints: replaceCopies(paints),
    assets: assets.map((asset) => ({ ...asset, src: replaceCopies(asset.src) })),
    masked: [...recording.masked, ...added],
  }
}

/**
 * Replaces every occurrence of each secret by a placeholder of the same length or format. Project code propagates a
 * placeholder as it did the secret, so the recording still replays.
 */
export const maskSecrets = <Masked extends Maskable>(recording: Masked, options: MaskOptions = {}): Masked =>
  maskExcept(recording, options, new Set())
