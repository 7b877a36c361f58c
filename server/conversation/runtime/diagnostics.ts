import {
  createDiagnostic,
  type Diagnostic,
  type DiagnosticCode,
  type SourceLocation,
} from '../../../protocol/diagnostics/index.ts'
import { API_CONTEXT_LABELS, type ApiContext, getApiAvailability } from '../../../protocol/platform/apis.ts'
import type { EffectByType, EffectOrigin } from '../../../protocol/realm/effects.ts'
import { type RealmKind, SOURCE_SCHEME } from '../../../protocol/realm/realm.ts'
import type { Project } from '../../project/project.ts'
import { findStorageWriters } from '../../project/storage-writers.ts'
import { computeStorage } from '../log/event-log.ts'
import type { RuntimeContext } from './context.ts'

const PROJECT_FRAME_PATTERN = new RegExp(`${SOURCE_SCHEME}([^\\s:)]+):(\\d+):(\\d+)`, 'g')
const INTERNAL_FRAME_PATTERN = /\n +at (?![^\n]*project:\/\/\/)[^\n]*/g

const REALM_CONTEXTS: Record<Exclude<RealmKind, 'cloud'>, ApiContext> = {
  interfaces: 'interface',
  cards: 'card',
  'dynamic-cards': 'dynamic-card',
  app: 'page',
}

const DYNAMIC_SCOPE_ADVICE = 'Declare permissions["scope.dynamic"] for the component in mcp.json.'

/** Maps incorrect API names in copies of the documentation to the correct expressions. */
const API_NAME_CORRECTIONS: Record<string, string> = {
  'modelContext.sendFollowUpMessage': 'wx.modelContext.getContext(this).sendFollowUpMessage',
}

function mapStackFrame(project: Project, [, file = '', line, column]: string[]) {
  const decoded = new URLSearchParams(`file=${file}`).get('file') as string
  return project.mapToSource({ file: decoded, line: Number(line), column: Number(column) })
}

/** Maps the stack frames in `text` to project files and lines, and removes mpsim's frames. */
export function mapStacks(project: Project, text: string): string {
  if (!text.includes(SOURCE_SCHEME)) return text
  return text.replace(INTERNAL_FRAME_PATTERN, '').replace(PROJECT_FRAME_PATTERN, (...frame: string[]) => {
    const { file, line, column } = mapStackFrame(project, frame)
    return `${file}:${line}:${column}`
  })
}

/** Returns the location of the innermost frame in project code. */
export function getSourceLocation(project: Project, { place, stack = '' }: EffectOrigin): SourceLocation {
  if (place?.file) return place
  const [frame] = stack.matchAll(PROJECT_FRAME_PATTERN)
  if (!frame) return {}
  const { file, line } = mapStackFrame(project, frame)
  return { file, line }
}

export function getMissingMemberAdvice(name: string, context: ApiContext): string | undefined {
  if (Object.hasOwn(API_NAME_CORRECTIONS, name))
    return `wx.${name} does not exist. Use ${API_NAME_CORRECTIONS[name]}.`
  if (context === 'page') return `wx.${name} does not exist inside pages, or mpsim does not know it.`
  const { contexts, profile } = getApiAvailability(name, context)
  const summary = `wx.${name} does not exist inside ${API_CONTEXT_LABELS[context]}.`
  if (contexts.length === 0) return `${summary} Check its name: mpsim knows no such API anywhere.`
  if (context === 'card' && contexts.includes('dynamic-card')) return `${summary} ${DYNAMIC_SCOPE_ADVICE}`
  const alternatives =
    contexts.flatMap((other) => (other === 'page' ? [] : API_CONTEXT_LABELS[other])).join(' or ') || 'a page'
  return `${summary} Call it from ${alternatives}${profile ? `, or run with --profile ${profile}` : ''}.`
}

/** An API is undefined outside its context, so it can be detected only from the `text` of an ordinary error. */
export function getMissingApiAdvice(text: string, realm: RealmKind): string | undefined {
  if (realm === 'cloud') return undefined
  const context = REALM_CONTEXTS[realm]
  const [, member] = text.match(/\bwx\.([\w.]{1,100}) is not a function/) ?? []
  if (member) return getMissingMemberAdvice(member, context)

  const [, property] = text.match(/Cannot read properties of undefined \(reading '(\w+)'\)/) ?? []
  const { contexts } = getApiAvailability(`cloud.${property}`, context)
  if (context !== 'page' && contexts.length && !contexts.includes(context))
    return getMissingMemberAdvice('cloud', context)

  const [, global = ''] = text.match(/\b(\w+) is not defined/) ?? []
  return getMissingGlobalAdvice(global, context)
}

export function getMissingGlobalAdvice(global: string, context: ApiContext): string | undefined {
  if (/^(set|clear)(Timeout|Interval)$/.test(global)) {
    return `${global} does not exist inside ${API_CONTEXT_LABELS[context]}. ${DYNAMIC_SCOPE_ADVICE}`
  }
  if (/^(getApp|getCurrentPages|App|Page)$/.test(global)) {
    return `${global} does not exist inside ${API_CONTEXT_LABELS[context]}: app.js does not run for them. Share state through storage.`
  }
}

/** Creates the diagnostic for an error in project code. It names the platform rule if `message` implies one. */
export function diagnoseError(
  project: Project,
  realm: RealmKind,
  code: DiagnosticCode,
  message: string,
  origin: EffectOrigin,
) {
  const advice = getMissingApiAdvice(message, realm)
  const found: Diagnostic = createDiagnostic(
    advice ? 'api-not-in-context' : code,
    advice ?? message,
    getSourceLocation(project, origin),
  )
  return found
}

const MAX_LISTED_WRITERS = 3

/** Reports the code that writes a storage key which a skill did not find, once per key. */
export class MissingKeyReporter {
  readonly #context: RuntimeContext
  #reads: (EffectByType<'missing-key'> & { owner: string })[] = []

  constructor(context: RuntimeContext) {
    this.#context = context
  }

  recordRead(owner: string, read: EffectByType<'missing-key'>): void {
    this.#reads.push({ ...read, owner })
  }

  /** Skips the reads of a running call, which may still write the key itself. */
  reportMissingKeys(isRunning: (owner: string) => boolean): void {
    const { project, log } = this.#context
    const ended = this.#reads.filter(({ owner }) => !isRunning(owner))
    this.#reads = this.#reads.filter(({ owner }) => isRunning(owner))
    for (const { owner, key, ...origin } of ended) {
      const writers = findStorageWriters(project, key)
      if (!writers.length || writers.some(({ inSkill }) => inSkill)) continue
      if (log.listEvents('missing-key').some((it) => it.key === key) || key in computeStorage(log.events))
        continue
      const locations = writers.slice(0, MAX_LISTED_WRITERS).map(({ file, line }) => `${file}:${line}`)
      const message =
        `Storage has no ${JSON.stringify(key)}. It is written at ${locations.join(', ')}, which does not run for skills. ` +
        `Open the Mini Program first, or put the key under "storage" in mpsim.config.json.`
      log.append({ type: 'missing-key', owner, key })
      log.addDiagnostic(
        owner,
        createDiagnostic('storage-key-missing', message, getSourceLocation(project, origin)),
      )
    }
  }
}
