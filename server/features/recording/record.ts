import { hash } from 'node:crypto'
import type { LogEvent } from '../../../protocol/events/events.ts'
import type { Mismatch } from '../../../protocol/features/recording/difference.ts'
import { RECORDING_VERSION, type Recording } from '../../../protocol/features/recording/recording.ts'
import { mapStrings } from '../../../protocol/json.ts'
import type { Conversation } from '../../conversation/conversation.ts'
import type { ConversationSnapshot } from '../../conversation/log/conversation-archive.ts'
import { isTraceEffect, replayDelivery } from '../../conversation/runtime/realms.ts'
import { abbreviateHome, anonymizePath } from '../../project/home-path.ts'
import type { Project } from '../../project/project.ts'
import { cacheImages } from './images.ts'
import { type MaskOptions, maskSecrets } from './mask.ts'
import { openReplaySandbox, replayRecording } from './replay.ts'
import { MIN_SUBSTRING_LENGTH } from './string-replacement.ts'
import { omitUnreadData } from './unread-data.ts'

export const encodeAssets = (assets: ConversationSnapshot['assets']): Recording['assets'] =>
  [...assets].map(([src, { type, bytes }]) => ({ src, type, base64: Buffer.from(bytes).toString('base64') }))

/** Each costs one more replay. */
const MAX_DERIVED_SECRETS = 16

export interface RecordOptions extends Pick<MaskOptions, 'preservesProjectData'> {
  /** Also keeps the storage keys, files and cloud documents that the conversation started with and did not read. */
  includeUnreadData?: boolean
}

/** A log of mpsim 0.1.0 does not list what its deliveries read. */
const lacksTrace = (event: LogEvent) => event.type === 'delivery' && !event.timers && !event.trace

function createUnmaskedRecording(conversation: Conversation): Recording {
  const { name, icon, root } = conversation.project
  const { events, paints, assets } = conversation.snapshot
  const [{ recording: source, ...start }, ...rest] = events as [LogEvent<'start'>, ...LogEvent[]]
  return {
    format: 'mpsim-recording',
    version: RECORDING_VERSION,
    project: { name, icon, root: anonymizePath(root) },
    // The JSON round trip drops undefined values, as saving and reading would.
    events: mapStrings(JSON.parse(JSON.stringify([start, ...rest])), abbreviateHome),
    paints: mapStrings([...paints], abbreviateHome),
    assets: encodeAssets(assets),
    masked: source?.masked ?? [],
  }
}

function sanitizeRecording(unmasked: Recording, options: RecordOptions & MaskOptions): Recording {
  // Masking comes first, since unread data can name a secret that also occurs in what is kept.
  const masked = maskSecrets(unmasked, options)
  return options.includeUnreadData || masked.events.some(lacksTrace) ? masked : omitUnreadData(masked)
}

/**
 * Creates a recording with secrets masked, with only the data that was read and the images that are already loaded.
 */
export const createRecording = (conversation: Conversation, options: RecordOptions = {}): Recording =>
  sanitizeRecording(createUnmaskedRecording(conversation), { ...options, project: conversation.project })

/** Reruns the deliveries of a log that lacks `trace`, to collect their reads. */
async function addMissingTraces(project: Project, recording: Recording): Promise<Recording> {
  if (project.absent || !recording.events.some(lacksTrace)) return recording
  const sandbox = openReplaySandbox(project, recording.events[0] as LogEvent<'start'>, recording.assets)
  const events: LogEvent[] = []
  try {
    for (const event of recording.events) {
      if (event.type === 'storage') sandbox.write(event.writes)
      if (event.type === 'delivery') {
        const { effects } = await replayDelivery(sandbox, event)
        events.push(lacksTrace(event) ? { ...event, trace: effects.filter(isTraceEffect) } : event)
      } else events.push(event)
    }
  } finally {
    sandbox.close()
  }
  return { ...recording, events }
}

/** Returns the recorded token in which two texts first differ, if it is long enough to be masked. */
function findChangedToken(mismatch?: Mismatch): string | undefined {
  const { recorded, now } = mismatch ?? {}
  if (typeof recorded !== 'string' || typeof now !== 'string') return
  const index = recorded.split('').findIndex((character, position) => character !== now[position])
  const token = recorded
    .matchAll(/[\w+/-]+=*(?![\w+/-])|[\w+/-]+/g)
    .find((it) => it.index + it[0].length > index)
  return token && token.index <= index && token[0].length >= MIN_SUBSTRING_LENGTH ? token[0] : undefined
}

/** Like `createReplayedRecording`, and includes every image that is needed on another machine. */
export async function createPortableRecording(
  conversation: Conversation,
  options: RecordOptions = {},
): Promise<Recording> {
  await cacheImages(conversation)
  return createReplayedRecording(conversation, options)
}

/**
 * Like `createRecording`, and reruns project code to find the reads of an older log and the values derived from
 * secrets.
 */
export async function createReplayedRecording(
  conversation: Conversation,
  options: RecordOptions = {},
): Promise<Recording> {
  const { project } = conversation
  const unmasked = await addMissingTraces(project, createUnmaskedRecording(conversation))
  const knownSecrets: string[] = []
  const sanitizeAgain = () => sanitizeRecording(unmasked, { ...options, project, knownSecrets })
  let recording = sanitizeAgain()
  if (project.absent || recording.masked.length <= unmasked.masked.length) return recording
  // Where only the masked recording replays differently, code has derived a value from a secret, such as a hash.
  while (knownSecrets.length < MAX_DERIVED_SECRETS) {
    const derived = findChangedToken((await replayRecording(project, recording)).difference)
    if (!derived || knownSecrets.includes(derived)) break
    if (!knownSecrets.length && (await replayRecording(project, unmasked)).difference) break
    knownSecrets.push(derived)
    recording = sanitizeAgain()
  }
  return recording
}

export function convertRecordingToSnapshot({
  project,
  masked,
  events,
  paints,
  assets,
}: Recording): ConversationSnapshot {
  function importEvent(event: LogEvent): LogEvent {
    if (event.type === 'start') return { ...event, recording: { project, masked } }
    // The store deduplicates prompt prefixes by `hash`, so the file's value is not trusted.
    if (event.type === 'offer') return { ...event, hash: hash('sha256', JSON.stringify(event.offer)) }
    return event
  }
  return {
    events: events.map(importEvent),
    paints,
    assets: new Map(
      assets.map(({ src, type, base64 }) => [src, { type, bytes: Buffer.from(base64, 'base64') }]),
    ),
  }
}
