import type { LogEvent } from '../../../../protocol/events/events.ts'
import { MARKDOWN_LINK, type PageLink, parseMarkdownLink } from '../../../../protocol/events/result.ts'
import {
  type PublicEvent,
  type PublicEventType,
  type PublicFields,
  type PublicScreen,
  REDACTED_URL,
  toPublicEvent,
} from '../../../../protocol/events/visibility.ts'
import type { LocalizedText } from '../../../../protocol/i18n.ts'
import type { Device } from '../../../../protocol/wx/device.ts'
import {
  type DialogChoice,
  type DialogRequest,
  LOADING_TOAST_DURATION_MS,
} from '../../../../protocol/wx/dialog.ts'
import { getFileKind } from '../../../../protocol/wx/local-files.ts'
import type { Redaction } from './redaction.ts'

interface TextRedactors {
  redactText(text: string): string
  redactReply(markdown: string): string
}

type EventRedactor<Type extends PublicEventType> = (
  event: PublicEvent<Type>,
  redactors: TextRedactors,
) => PublicFields<Type> | undefined

const LINK_DEFINITION = /^( {0,3}\[[^[\]\n]+\]:[ \t]*)[\x21-\x7e]+(?:[ \t]+"[^"\n]*")?[ \t]*$/gm

/** Keeps only the screen size. The user, location and app id are not displayed. */
export const toVisibleDevice = <Source extends Partial<Device>>({
  screenWidth,
  screenHeight,
}: Source): Pick<Source, 'screenWidth' | 'screenHeight'> => ({ screenWidth, screenHeight })

function toVisibleDialog(question: DialogRequest, { redactText }: TextRedactors): DialogRequest {
  const { kind, title, content, choices, cancel, input, agreements, gallery, fields } = question
  const redactLocalizedText = (it: LocalizedText) =>
    typeof it === 'string' ? redactText(it) : { zh: redactText(it.zh), en: redactText(it.en) }
  const redactChoice = ({ label, color }: DialogChoice) => ({ label: redactLocalizedText(label), color })
  return {
    kind,
    title: redactLocalizedText(title),
    content: content && redactLocalizedText(content),
    choices: choices.map(redactChoice),
    cancel: cancel && redactChoice(cancel),
    input: input && { value: redactText(input.value), placeholder: redactText(input.placeholder) },
    agreements: agreements?.map(({ name }) => ({ name: redactText(name), path: REDACTED_URL })),
    gallery: gallery && {
      current: gallery.current,
      media: gallery.media.map(({ type, src }) => ({ type, src })),
    },
    fields: fields?.map(({ name, label, value, type }) => ({
      name,
      type,
      label: redactLocalizedText(label),
      value: type === 'files' ? '' : type === 'switch' ? value : redactText(value),
    })),
  }
}

function toVisibleScreen({ form, pages, tabBar }: PublicScreen, { redactText }: TextRedactors): PublicScreen {
  return {
    form,
    pages: pages.map((page, index) => ({
      ...page,
      title: page.navigationBar && index === pages.length - 1 ? redactText(page.title) : '',
    })),
    tabBar: tabBar && {
      ...tabBar,
      tabs: tabBar.tabs.map((tab) => ({
        ...tab,
        text: redactText(tab.text),
        badge: tab.badge && redactText(tab.badge),
      })),
    },
  }
}

const keepEvent = <Event>(event: Event) => event

/** Reduces each public event to the fields that a demo displays, and redacts their text. Null omits the event. */
const EVENT_REDACTORS: { [Type in PublicEventType]: EventRedactor<Type> | null } = {
  start: ({ profile, device }) => ({ profile, device: toVisibleDevice(device) }),
  device: null,
  user: ({ text, attachments }, { redactText }) => ({
    text: redactText(text),
    attachments: attachments?.map(({ path, name, type, size }, index) => ({
      path: getFileKind({ type }) === 'image' ? path : String(index),
      name: redactText(name),
      type,
      size,
    })),
  }),
  model: ({ reply: { text, wants } }, { redactReply }) =>
    text.trim() || wants ? { reply: { text: redactReply(text), wants } } : undefined,
  call: null,
  result: null,
  'turn-end': ({ outcome, text }, { redactReply }) => ({ outcome, text: text && redactReply(text) }),
  card: keepEvent,
  'card-measured': keepEvent,
  'card-expired': ({ card, text }, { redactText }) => ({ card, text: redactText(text) }),
  'card-failed': keepEvent,
  'card-redrawn': keepEvent,
  'related-page': keepEvent,
  entry: ({ id, kind, title }, { redactText }) => ({ id, kind, title: redactText(title) }),
  entered: null,
  screen: ({ screen }, redactors) => ({ screen: screen && toVisibleScreen(screen, redactors) }),
  'page-failed': keepEvent,
  // A demo has no pending operations, so loading toasts are omitted.
  toast: ({ title, icon, image, duration }, { redactText }) =>
    duration > 0 && duration < LOADING_TOAST_DURATION_MS
      ? { title: redactText(title), icon, image, duration }
      : undefined,
  prompt: ({ id, question }, redactors) => ({ id, question: toVisibleDialog(question, redactors) }),
  'prompt-closed': ({ prompt, answer }) => ({ prompt, answer: answer && { choice: answer.choice } }),
}

function toVisibleEvent(logEvent: LogEvent, redactors: TextRedactors): PublicEvent | undefined {
  const event = toPublicEvent(logEvent)
  const fields = event && EVENT_REDACTORS[event.type]?.(event as never, redactors)
  return fields && ({ type: event.type, ...fields, seq: event.seq } as PublicEvent)
}

export const isVisibleEvent = (event: LogEvent): boolean =>
  Boolean(toVisibleEvent(event, { redactText: String, redactReply: String }))

/** Returns a function that takes a log's events in order, and maps each to its visible events. */
export function createVisibleEventMapper(redaction: Redaction): (event: LogEvent) => PublicEvent[] {
  const returnedLinks = new Map<string, string>()
  const usedLinks: PageLink[] = []
  let linkCount = 0
  const redactText = (text: string) => redaction.redactText(text)

  function replaceLinkTarget(markdown: string): string {
    const { words, link } = parseMarkdownLink(markdown, returnedLinks)
    if (!link) return `[${words}]()`
    usedLinks.push({ path: `${++linkCount}`, text: redactText(link.text) })
    return `[#](${linkCount})`
  }

  function redactReply(markdown: string): string {
    const parts = markdown.replace(LINK_DEFINITION, '$1#').split(MARKDOWN_LINK)
    return redactText(parts.map((part, index) => (index % 2 ? replaceLinkTarget(part) : part)).join(''))
  }

  return (event) => {
    const { type, seq } = event
    if (type === 'result') for (const { path, text } of event.links ?? []) returnedLinks.set(path, text)
    const visibleEvent = toVisibleEvent(event, { redactText, redactReply })
    if (!visibleEvent) return []
    return usedLinks.length
      ? [visibleEvent, { type: 'result', seq, links: usedLinks.splice(0) }]
      : [visibleEvent]
  }
}
