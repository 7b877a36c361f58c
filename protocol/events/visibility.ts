import { type PageView, type Screen, screenSchema } from '../view/screen.ts'
import type { Device } from '../wx/device.ts'
import type { LocalFile } from '../wx/local-files.ts'
import type { EventData, EventType, LogEvent } from './events.ts'
import type { ModelReply } from './reply.ts'

export type PublicFile = Omit<LocalFile, 'hash'>
export type PublicPage = Omit<PageView, 'url'> & { url?: string }
export type PublicScreen = Omit<Screen, 'pages'> & { pages: PublicPage[] }

/** The public event types, with the fields that a guest or a demo may receive. */
export interface PublicEventData {
  start: Pick<EventData['start'], 'profile' | 'cards'> & { device: Partial<Device> }
  device: { device: Partial<Device> }
  user: { text: string; attachments?: PublicFile[] }
  model: { reply: Pick<ModelReply, 'text' | 'wants'> }
  /** The chat needs `call` and `result` for page links and for attachments that a tool still requires. */
  call: Pick<EventData['call'], 'id' | 'tool'>
  result: Partial<Pick<EventData['result'], 'call' | 'links' | 'wants'>>
  'turn-end': EventData['turn-end']
  card: Pick<EventData['card'], 'id' | 'relatedPage'>
  'card-measured': EventData['card-measured']
  'card-expired': EventData['card-expired']
  'card-failed': Pick<EventData['card-failed'], 'card'>
  'related-page': EventData['related-page']
  'card-redrawn': Pick<EventData['card-redrawn'], 'card' | 'edited'>
  entry: Pick<EventData['entry'], 'id' | 'kind' | 'title'>
  entered: Pick<EventData['entered'], 'entry'>
  screen: { screen?: PublicScreen }
  'page-failed': Pick<EventData['page-failed'], 'surface'>
  toast: EventData['toast']
  prompt: Pick<EventData['prompt'], 'id' | 'question'>
  'prompt-closed': Pick<EventData['prompt-closed'], 'prompt' | 'answer'>
}

export type PublicEventType = keyof PublicEventData

/** A private field can be read as undefined, and cannot be set. */
export type PublicFields<Type extends PublicEventType> = PublicEventData[Type] & {
  [Field in Exclude<keyof EventData[Type], keyof PublicEventData[Type]>]?: undefined
}

export type PublicEvent<Type extends PublicEventType = PublicEventType> = {
  [T in Type]: { type: T; seq: number } & PublicFields<T>
}[Type]

/** An event as the chat receives it: complete for the owner, and with only its public fields otherwise. */
export type ChatEvent<Type extends EventType = EventType> =
  LogEvent<Type> | PublicEvent<Type & PublicEventType>

/** Replaces a page URL of which the chat shows only that it exists. */
export const REDACTED_URL = '/'

const toPublicDevice = ({ appId, user, ...device }: Device): Partial<Device> => device

/** Parsing removes the unknown fields that a recording may have. */
function toPublicScreen(screen: Screen): PublicScreen {
  const { pages, ...rest } = screenSchema.parse(screen)
  return { ...rest, pages: pages.map(({ url, ...page }) => page) }
}

/**
 * Who receives each event type. `server`: no browser, for large events that only replay needs. `owner`: the
 * developer's browser. A function: also guests and demos, which receive only the fields that it returns.
 */
const EVENT_VISIBILITY = {
  start: ({ profile, cards, device }) => ({ profile, cards, device: toPublicDevice(device) }),
  project: 'owner',
  device: ({ device }) => ({ device: toPublicDevice(device) }),
  origin: 'owner',
  file: 'owner',
  user: ({ text, attachments }) => ({ text, attachments: attachments?.map(({ hash, ...file }) => file) }),
  offer: 'server',
  model: ({ reply: { text, wants } }) => ({ reply: { text, wants } }),
  'model-failed': 'owner',
  call: ({ id, tool }) => ({ id, tool }),
  paused: 'owner',
  resumed: 'owner',
  result: ({ call, links, wants }) => ({ call, links, wants }),
  'turn-end': ({ outcome, text }) => ({ outcome, text }),
  'card-choice': 'owner',
  card: ({ id, relatedPage }) => ({ id, relatedPage: relatedPage && REDACTED_URL }),
  'card-measured': ({ card, contentHeight }) => ({ card, contentHeight }),
  'card-expired': ({ card, text }) => ({ card, text }),
  'card-failed': ({ card }) => ({ card }),
  'related-page': ({ card, url }) => ({ card, url: url && REDACTED_URL }),
  'card-redrawn': ({ card, edited }) => ({ card, edited }),
  'model-context': 'owner',
  entry: ({ id, kind, title }) => ({ id, kind, title }),
  entered: ({ entry }) => ({ entry }),
  screen: ({ screen }) => ({ screen: screen && toPublicScreen(screen) }),
  'page-failed': ({ surface }) => ({ surface }),
  toast: ({ title, icon, image, duration, mask }) => ({ title, icon, image, duration, mask }),
  prompt: ({ id, question }) => ({ id, question }),
  'prompt-closed': ({ prompt, answer }) => ({ prompt, answer }),
  granted: 'owner',
  delivery: 'server',
  'realm-reset': 'owner',
  reclaimed: 'owner',
  storage: 'server',
  documents: 'owner',
  'cloud-file': 'owner',
  wx: 'server',
  request: 'server',
  response: 'server',
  'missing-key': 'owner',
  console: 'owner',
  middleware: 'owner',
  diagnostic: 'owner',
} satisfies {
  [Type in EventType]: Type extends PublicEventType
    ? (event: LogEvent<Type>) => PublicFields<Type>
    : 'server' | 'owner'
}

export type ServerOnlyEventType = {
  [Type in EventType]: (typeof EVENT_VISIBILITY)[Type] extends 'server' ? Type : never
}[EventType]

export const isServerOnlyEvent = ({ type }: LogEvent): boolean => EVENT_VISIBILITY[type] === 'server'

/** Returns the public fields of `event`, or undefined if its type is private. */
export function toPublicEvent(event: LogEvent): PublicEvent | undefined {
  const { type, seq } = event
  const pickFields = EVENT_VISIBILITY[type]
  if (typeof pickFields === 'function') return { type, ...pickFields(event as never), seq } as PublicEvent
}

/** The keys, at any depth, under which project code sets the URL of an image that appears in no paint. */
const IMAGE_URL_KEYS: Partial<Record<EventType, string[]>> = {
  screen: ['icon', 'selectedIcon'],
  toast: ['image'],
  prompt: ['src'],
}

export const getImageUrlKeys = ({ type }: ChatEvent): string[] | undefined => IMAGE_URL_KEYS[type]
