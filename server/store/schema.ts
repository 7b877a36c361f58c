import type { EventType, LogEvent } from '../../protocol/events/events.ts'

export const MIN_CHUNK_BYTES = 16 * 1024
const MAX_CHUNK_BYTES = 256 * 1024
/** A boundary needs this many leading zero bits in the rolling hash: on average one in 16 KB. */
const BOUNDARY_BITS = 14

/** The field of each event type that can repeat data of other events and conversations. */
const SHARED_FIELDS: Partial<Record<EventType, string>> = {
  offer: 'offer',
  start: 'storage',
  storage: 'writes',
  documents: 'put',
  delivery: 'delivery',
  result: 'result',
  wx: 'options',
}

/** Fixed pseudo-random values. Changing them only stops new chunks from matching stored ones. */
const GEAR_TABLE = Int32Array.from({ length: 256 }, (_, byte) => Math.sin(byte + 1) * 2 ** 52)

/** Content-defined chunking by a gear hash: an insertion or edit changes only the chunks around it. */
function splitIntoChunks(bytes: Uint8Array): Uint8Array[] {
  const chunks: Uint8Array[] = []
  for (let start = 0; start < bytes.length; ) {
    const maxEnd = Math.min(start + MAX_CHUNK_BYTES, bytes.length)
    let end = Math.min(start + MIN_CHUNK_BYTES, maxEnd)
    for (let rollingHash = -1; end < maxEnd && rollingHash >>> (32 - BOUNDARY_BITS); end++)
      rollingHash = ((rollingHash << 1) + (GEAR_TABLE[bytes[end] as number] as number)) | 0
    chunks.push(bytes.subarray(start, end))
    start = end
  }
  return chunks
}

/** Splits `event` into the JSON of its row and the chunks of its shared field, if that is large or a prompt. */
export function encodeEvent(event: LogEvent): { json: string; chunks: Uint8Array[] } {
  const json = JSON.stringify(event)
  const field = SHARED_FIELDS[event.type]
  if (!field || (event.type !== 'offer' && json.length < MIN_CHUNK_BYTES)) return { json, chunks: [] }
  return {
    // The placeholder keeps the order of the keys.
    json: JSON.stringify({ ...event, [field]: null }),
    chunks: splitIntoChunks(Buffer.from(JSON.stringify(Reflect.get(event, field)))),
  }
}

export function decodeEvent(json: string, chunks?: Uint8Array[]): LogEvent {
  const event: LogEvent = JSON.parse(json)
  const field = SHARED_FIELDS[event.type]
  return field && chunks ? { ...event, [field]: JSON.parse(Buffer.concat(chunks).toString()) } : event
}

/** An SQL condition on a row of `events`. The text search avoids parsing nearly every other event. */
export const buildTypeCondition = (type: string) =>
  `instr(json, '"type":"${type}"') AND json ->> 'type' = '${type}'`

/**
 * The script at index N upgrades format N to N + 1. `contents` holds images, files and the chunks of events once,
 * by hash. `paints` and `assets` are checkpoints.
 */
export const MIGRATIONS = [
  `CREATE TABLE conversations (id TEXT PRIMARY KEY, project TEXT NOT NULL, updated INTEGER NOT NULL);
  CREATE INDEX conversations_by_project ON conversations (project, updated);
  CREATE TABLE events (conversation TEXT, seq INTEGER, json TEXT NOT NULL, PRIMARY KEY (conversation, seq));
  CREATE TABLE blobs (hash TEXT PRIMARY KEY, bytes BLOB NOT NULL);
  CREATE TABLE paints (conversation TEXT NOT NULL, json TEXT NOT NULL);
  CREATE INDEX paints_by_conversation ON paints (conversation);
  CREATE TABLE assets (
    conversation TEXT, src TEXT, type TEXT NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (conversation, src)
  );`,

  // A process of format 1 that is still running would delete chunks as unreferenced. After the rename it fails.
  `ALTER TABLE blobs RENAME TO contents;
  CREATE TABLE event_chunks (
    conversation TEXT, seq INTEGER, position INTEGER, hash TEXT NOT NULL,
    PRIMARY KEY (conversation, seq, position)
  ) WITHOUT ROWID;
  INSERT INTO event_chunks SELECT conversation, seq, 0, json ->> 'hash' FROM events WHERE ${buildTypeCondition('offer')};
  DELETE FROM paints WHERE conversation NOT IN (SELECT id FROM conversations);
  DELETE FROM assets WHERE conversation NOT IN (SELECT id FROM conversations);`,
]
