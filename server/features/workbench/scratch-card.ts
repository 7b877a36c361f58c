import { MpsimError } from '../../../protocol/errors/index.ts'
import type { LogEvent } from '../../../protocol/events/events.ts'
import type { CallItem } from '../../../protocol/events/transcript.ts'
import {
  type CardData,
  type InterceptedAction,
  PREVIEW_CARD_ID,
  type PreviewEvent,
  type PreviewInput,
  type PreviewVariant,
} from '../../../protocol/features/workbench/procedures.ts'
import { PROFILES } from '../../../protocol/platform/profiles.ts'
import type { RealmAction } from '../../../protocol/realm/effects.ts'
import { parseEditedResult } from '../../agent/result.ts'
import { Conversation } from '../../conversation/conversation.ts'
import type { Project } from '../../project/project.ts'
import { generateSampleValue } from '../../project/sample-values.ts'

const createSampleObject = (schema: unknown) =>
  Object(generateSampleValue({ type: 'object', ...Object(schema) }, { optional: true }))

const METHOD_NAME_BY_ACTION: Partial<Record<RealmAction['name'], string>> = {
  'follow-up': 'sendFollowUpMessage',
  'model-context': 'updateModelContext',
  expire: 'expireCards',
  'related-page': 'setRelatedPage',
  'detail-page': 'openDetailPage',
}

function findCard({ skills }: Project, path: string) {
  const skill = skills.find(({ cards }) => cards.some((card) => card.path === path))
  const spec = skill?.cards.find((card) => card.path === path)
  if (!skill || !spec) throw new MpsimError('card-not-declared', { path })
  return { skill: skill.name, spec, apis: skill.apis.filter(({ card }) => card?.path === path) }
}

export function getInitialCardData(
  { project, transcript }: Conversation,
  path: string,
): CardData & { real: boolean } {
  const { skill, apis } = findCard(project, path)
  const lastCall = transcript.items.findLast(
    (item): item is Required<CallItem> =>
      item.type === 'call' &&
      item.result?.result.isError === false &&
      item.call.skill === skill &&
      apis.some(({ name }) => name === item.call.name),
  )
  if (lastCall) {
    const { structuredContent, _meta, content } = lastCall.result.result
    return { real: true, input: lastCall.call.arguments, result: { structuredContent, _meta, content } }
  }
  const [{ inputSchema = {}, outputSchema = {} } = {}] = apis
  const result = {
    structuredContent: createSampleObject(outputSchema),
    _meta: {},
    content: [{ type: 'text', text: 'Sample' }],
  }
  return { real: false, input: createSampleObject(inputSchema), result }
}

function listAttempts(event: LogEvent): InterceptedAction[] {
  if (event.type === 'wx') return [{ name: `wx.${event.api}`, detail: event.options }]
  const effects = event.type === 'delivery' ? (event.outward ?? []) : []
  return effects.flatMap((effect) => {
    if (effect.type !== 'act') return []
    const { name, card: _, ...detail } = { card: undefined, ...effect.act }
    return { name: METHOD_NAME_BY_ACTION[name] ?? name, detail }
  })
}

/** One card in a separate in-memory conversation, with a copy of the data of `source` and the network off. */
export class ScratchCard {
  readonly #scratch: Conversation

  constructor(
    source: Conversation,
    project: Project,
    variant: PreviewVariant,
    notify: (update: PreviewEvent) => void,
  ) {
    const scratch = Conversation.start({
      project,
      network: 'off',
      storage: source.storage,
      cloud: source.cloud,
      device: { ...source.device, ...variant },
      profile: PROFILES[source.profile].cards ? source.profile : 'latest',
    })
    this.#scratch = scratch
    scratch.input.layout.display = (id, _surface, question) => {
      notify({ type: 'layout', id, question })
      return true
    }
    scratch.subscribe((notification) => {
      if (notification.type === 'paint') notify(notification)
      if (notification.type !== 'events') return
      const events = notification.events.filter((it) => /^(card|console|diagnostic)/.test(it.type))
      const attempts = notification.events.flatMap(listAttempts)
      if (events.length || attempts.length) notify({ type: 'events', events, attempts })
      // Cancels dialogs, which are not displayed and would block the card indefinitely.
      for (const it of notification.events)
        if (it.type === 'prompt') queueMicrotask(() => scratch.input.respondToDialog(it.id))
    })
  }

  async mountCard(path: string, { input, result }: CardData): Promise<void> {
    const { skill, spec, apis } = findCard(this.#scratch.project, path)
    const [api = { name: path, inputSchema: {} }] = apis
    const completion = parseEditedResult(api, result)
    if (completion.failed)
      throw new MpsimError('diagnostic-reported', { diagnostic: completion.diagnostics?.[0] })
    await this.#scratch.developer.previewCard({
      skill,
      card: spec,
      input,
      result: completion.result,
      muteCards: true,
    })
  }

  async dispatchAction(action: PreviewInput): Promise<void> {
    if (action.type === 'layout') return this.#scratch.input.layout.resolveRequest(action.id, action.value)
    if (action.type === 'measure')
      return this.#scratch.input.recordContentHeight(PREVIEW_CARD_ID, action.contentHeight)
    const { node, name, detail } = action
    return this.#scratch.input.dispatchEvent(PREVIEW_CARD_ID, { node, name, detail })
  }

  close(): Promise<void> {
    return this.#scratch.close()
  }
}
