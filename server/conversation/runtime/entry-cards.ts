import { createDiagnostic, type DiagnosticCode } from '../../../protocol/diagnostics/index.ts'
import type { EventData } from '../../../protocol/events/events.ts'
import { type ApiResult, DEFERRED_HANDOFF, toComponentResult } from '../../../protocol/events/result.ts'
import type { CallItem } from '../../../protocol/events/transcript.ts'
import { isObject, isTooDeep } from '../../../protocol/json.ts'
import { PLATFORM_LIMITS } from '../../../protocol/platform/limits.ts'
import type { EffectByType } from '../../../protocol/realm/effects.ts'
import { appendQuery, encodeQuery, parsePageUrl } from '../../../protocol/wx/page-url.ts'
import { startProjectTimeout } from '../../../sandbox/host/debugging.ts'
import { buildAccountCardUrl, ToolRegistry } from '../../agent/tool-registry.ts'
import type { AtomicInterface, Project } from '../../project/project.ts'
import type { RuntimeContext } from './context.ts'
import { findPage } from './mini-program.ts'

/** The timeout of an asynchronous handoff function, at the end of a turn. */
const HANDOFF_TIMEOUT_MS = 5000

/** Returns the entry card for `handoff`, or nothing if it names no path. The page may not exist. */
export function describeHandoff(project: Project, api: AtomicInterface, handoff: unknown) {
  if (!isObject(handoff)) return
  const { path, query, payload, card } = handoff
  const target = (typeof path === 'string' && path) || api.pagePath
  if (!target) return
  const url = appendQuery(target, isObject(query) ? encodeQuery(query) : String(query ?? ''))
  const title = isObject(card) && typeof card.title === 'string' ? card.title : undefined
  return { url, title: title || project.getPageTitle(parsePageUrl(url)?.path ?? ''), payload }
}

/** Creates the entry cards of a chat: handoff cards, and account cards for pages that the model chose. */
export class EntryCardManager {
  readonly #context: RuntimeContext
  readonly #pendingHandoffs = new Map<string, (json?: string) => void>()

  constructor(context: RuntimeContext) {
    this.#context = context
  }

  /** Shows the call's entry card, if the call succeeded and has one. */
  async showEntryCard({ call, result: finished }: CallItem): Promise<void> {
    const registry = ToolRegistry.of(this.#context.project)
    const { page } = registry.pages.get(call.tool) ?? {}
    const api = registry.apis.get(call.tool)
    if (!finished || finished.result.isError) return
    if (page)
      this.#appendEntryCard({
        kind: 'account',
        call: call.id,
        url: buildAccountCardUrl(page, call.arguments),
        title: page.name,
      })
    if (api) await this.#showHandoffCard(api, call.id, finished.result)
  }

  onHandoff({ call, json }: EffectByType<'handoff'>): void {
    this.#pendingHandoffs.get(call)?.(json)
  }

  async #showHandoffCard(api: AtomicInterface, call: string, result: ApiResult): Promise<void> {
    const { project, log } = this.#context
    const reportDiagnostic = (code: DiagnosticCode, message: string) =>
      log.addDiagnostic(call, createDiagnostic(code, `${api.name} ${message}`, api.location))
    if (result.handoff === undefined && api.pagePath) {
      return reportDiagnostic(
        'handoff-missing',
        'returned no handoff, so no card leads to its pagePath. Return handoff: { query }.',
      )
    }

    const handoff =
      result.handoff === DEFERRED_HANDOFF
        ? await this.#resolveHandoff(call, result, reportDiagnostic)
        : result.handoff
    if (handoff === undefined || handoff === null) return
    if (!isObject(handoff))
      return reportDiagnostic('handoff-invalid', 'must hand off { path, query, payload }.')
    const entry = describeHandoff(project, api, handoff)
    if (!entry)
      return reportDiagnostic(
        'handoff-invalid',
        'hands off to no page. Declare _meta.ui.pagePath in mcp.json.',
      )
    if (isObject(handoff.query))
      reportDiagnostic(
        'handoff-query-object',
        "must give its handoff's query as a string, such as 'a=1&b=2'.",
      )
    if (findPage(this.#context, entry.url, call, api.location))
      this.#appendEntryCard({ kind: 'handoff', call, ...entry })
  }

  /** Calls the handoff function, as the platform does after the model's reply. */
  async #resolveHandoff(
    call: string,
    result: ApiResult,
    reportDiagnostic: (code: DiagnosticCode, message: string) => void,
  ) {
    const { promise, resolve } = Promise.withResolvers<string | undefined>()
    this.#pendingHandoffs.set(call, resolve)
    const timer = startProjectTimeout(() => {
      reportDiagnostic(
        'handoff-invalid',
        `has a handoff function that gave nothing within ${HANDOFF_TIMEOUT_MS / 1000} s.`,
      )
      resolve(undefined)
    }, HANDOFF_TIMEOUT_MS)
    try {
      await this.#context.realms.deliver('interfaces', call, () => ({
        type: 'handoff',
        result: toComponentResult(result, this.#context.log.transcript.getCall(call)?.choice),
      }))
      const json = (await promise) ?? 'null'
      const handoff: unknown = JSON.parse(json)
      if (Buffer.byteLength(json) <= PLATFORM_LIMITS.resultFieldBytes && !isTooDeep(handoff)) return handoff
      reportDiagnostic(
        'handoff-invalid',
        'hands off over 200 KB, or data nested too deep. Pass an ID instead.',
      )
    } finally {
      clearTimeout(timer)
      this.#pendingHandoffs.delete(call)
    }
  }

  #appendEntryCard(entry: Omit<EventData['entry'], 'id'>): void {
    const { log } = this.#context
    log.append({ type: 'entry', id: `entry-${log.listEvents('entry').length + 1}`, ...entry })
  }
}
