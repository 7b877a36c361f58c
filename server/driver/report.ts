import { BEHAVIOR_WARNINGS } from '../../protocol/diagnostics/behavior-warnings.ts'
import type { Diagnostic, DiagnosticCode } from '../../protocol/diagnostics/index.ts'
import type { LogEvent } from '../../protocol/events/events.ts'
import type { CallItem, CardItem, TranscriptItem } from '../../protocol/events/transcript.ts'
import { localize } from '../../protocol/i18n.ts'
import { getSurfaceText } from '../../protocol/view/surface-text.ts'
import type { Conversation } from '../conversation/conversation.ts'

/** A call that was rejected with one of these codes never ran, and the model may still correct it. */
const MODEL_ERROR_CODES: DiagnosticCode[] = ['unknown-tool', 'bad-arguments', 'attachment-missing']

/** Whether project code caused the call to fail, as with an exception or a timeout. */
export const isProjectFailure = ({ call, result, diagnostics }: CallItem): boolean =>
  Boolean(result?.failed) &&
  !(
    call.by === 'model' &&
    diagnostics.every(({ code }) => MODEL_ERROR_CODES.includes(code) || code in BEHAVIOR_WARNINGS)
  )

export function getSurfaceTextById(conversation: Conversation, id: string): string {
  const tree = conversation.surfaces.get(id)
  return tree ? getSurfaceText(tree) : ''
}

/** Returns the project's diagnostics, followed by those logged from `seq` on. */
export const listAllDiagnostics = ({ project, events }: Conversation, seq = 0): Diagnostic[] => [
  ...project.diagnostics,
  ...events.slice(seq).flatMap((event) => (event.type === 'diagnostic' ? [event.diagnostic] : [])),
]

const reportConsole = (item: CallItem | CardItem) =>
  item.console.map(({ level, text, file, line }) => ({ level, text, file, line }))

export function reportCall(item: CallItem) {
  const { skill, name, by, arguments: args } = item.call
  const { result, failed, ms } = item.result ?? {}
  return { skill, name, by, arguments: args, result, failed, ms, console: reportConsole(item) }
}

export function reportCard(conversation: Conversation, item: CardItem) {
  const { id, component } = item.card
  const { relatedPage, expiredText: expired, failure } = item
  const text = getSurfaceTextById(conversation, id)
  return { id, component, text, relatedPage, expired, error: failure?.message, console: reportConsole(item) }
}

export const reportEntryCard = ({ id, kind, title, url, payload }: LogEvent<'entry'>) => ({
  id,
  kind,
  title,
  url,
  payload,
})

/** Returns the card and the handoff that a call produced. */
export function findCallOutputs({ events, transcript }: Conversation, { seq, call }: CallItem) {
  const later = events.slice(seq).filter((event) => 'call' in event && event.call === call.id)
  const entry = later.find((event) => event.type === 'entry')
  return {
    card: transcript.getCard(later.find((event) => event.type === 'card')?.id ?? ''),
    handoff: entry && reportEntryCard(entry),
  }
}

/** Reports the top page, if one is open. */
export function reportPage(conversation: Conversation) {
  const { screen, pageFailures } = conversation.transcript
  const top = screen?.pages.at(-1)
  if (!screen || !top) return undefined
  const { surface, url, title } = top
  return {
    form: screen.form,
    url,
    title,
    text: getSurfaceTextById(conversation, surface),
    tabs: screen.tabBar?.tabs.map(({ text }) => text),
    error: pageFailures[surface]?.message,
  }
}

export function reportDialog({ device: { language } }: Conversation, { id, question }: LogEvent<'prompt'>) {
  const { kind, title, content, choices, cancel, input, agreements, gallery, api, fields } = question
  return {
    id,
    kind,
    title: localize(title, language),
    content: content && localize(content, language),
    choices: choices.concat(cancel ?? []).map(({ label }) => localize(label, language)),
    input,
    api,
    fields: fields?.map(({ name, label, value }) => ({ name, label: localize(label, language), value })),
    agreements,
    media: gallery?.media.map(({ src }) => src),
  }
}

export type EntryCardReport = ReturnType<typeof reportEntryCard>
export type PageReport = NonNullable<ReturnType<typeof reportPage>>
export type DialogReport = ReturnType<typeof reportDialog>

/** The items from the event at `seq` on, with the older calls that ended since and cards that were redrawn. */
export function listItemsSince({ transcript, events }: Conversation, seq: number): TranscriptItem[] {
  const redrawn = events.slice(seq).flatMap((event) => (event.type === 'card-redrawn' ? event.card : []))
  return transcript.items.filter(
    (item) =>
      item.seq >= seq ||
      (item.type === 'call' && (item.result?.seq ?? -1) >= seq) ||
      (item.type === 'card' && redrawn.includes(item.card.id)),
  )
}

export const listDialogsSince = (conversation: Conversation, seq: number): DialogReport[] =>
  conversation.events
    .slice(seq)
    .flatMap((event) => (event.type === 'prompt' ? reportDialog(conversation, event) : []))

export const listSourcesSince = ({ transcript }: Conversation, seq: number) =>
  transcript.items.flatMap((item) => (item.type === 'sources' && item.seq >= seq ? item.passages : []))

/** Reports the results of one user action, whose first event is at `seq`. */
export function reportUserAction(conversation: Conversation, seq: number) {
  const { transcript, events } = conversation
  const items = listItemsSince(conversation, seq)
  const ending = items.find((item) => item.type === 'ending')
  return {
    outcome: ending?.outcome ?? (transcript.prompts.length ? 'asking' : 'done'),
    message: ending?.message,
    text: items.flatMap((item) => (item.type === 'text' ? [item.text] : [])).join('\n\n'),
    calls: items.filter((item) => item.type === 'call').map(reportCall),
    cards: items.filter((item) => item.type === 'card').map((item) => reportCard(conversation, item)),
    entries: items.filter((item) => item.type === 'entry').map(({ entry }) => reportEntryCard(entry)),
    sources: listSourcesSince(conversation, seq),
    wants: items.find((item) => item.type === 'upload-request')?.kind,
    prompts: listDialogsSince(conversation, seq),
    toasts: events
      .slice(seq)
      .flatMap((event) => (event.type === 'toast' && event.duration ? event.title : [])),
    page: reportPage(conversation),
  }
}
