import { isUtf8 } from 'node:buffer'
import type { LogEvent } from '../../../protocol/events/events.ts'
import type { Storage, StorageWrite } from '../../../protocol/wx/device.ts'
import { FILE_KEY_PREFIX } from '../../../protocol/wx/local-files.ts'

const CHUNK_KEY = new RegExp(`^(${FILE_KEY_PREFIX}.*//)(\\d+)$`, 's')
/** The tail of a character or secret that began in an earlier chunk, which is not scanned. */
const TRUNCATED_PREFIX = /^(?:[\x80-\xbf]{1,3}|[!-~]{1,4096})/
const INCOMPLETE_CHARACTER = /[\xc0-\xff][\x80-\xbf]{0,2}$/

/** Consecutive chunks of one file that were written together. */
interface ChunkRun {
  firstIndex: number
  chunks: string[]
  /** The end of the previous chunk, where a secret or its name may begin. */
  prefix: string
}

/** Maps byte `offsets` in `before` to the corresponding offsets in `after`. */
export type OffsetMapper = (offsets: number[], before: string, after: string) => number[]

function parseChunkWrite([key, json]: StorageWrite) {
  const [, file, index] = CHUNK_KEY.exec(key) ?? []
  return file && json?.startsWith('"')
    ? { file, index: Number(index), bytes: JSON.parse(json) as string }
    : undefined
}

/** Decodes `bytes` as UTF-8. If they are invalid, each byte stays one character. */
function decodeBytes(bytes: string) {
  const end = [bytes.length, bytes.replace(INCOMPLETE_CHARACTER, '').length].find((position) =>
    isUtf8(Buffer.from(bytes.slice(0, position), 'latin1')),
  )
  if (end === undefined) return { text: bytes, encode: (text: string) => text }
  return {
    text: Buffer.from(bytes.slice(0, end), 'latin1').toString(),
    encode: (text: string) => Buffer.from(text).toString('latin1') + bytes.slice(end),
  }
}

function joinChunkRun(key: string, { firstIndex, chunks, prefix }: ChunkRun) {
  const before = prefix + chunks.join('')
  const { text, encode } = decodeBytes(before)
  const offsets = [prefix.length]
  for (const { length } of chunks.slice(0, -1)) offsets.push((offsets.at(-1) as number) + length)
  // Chunk boundaries are preserved, since a later write may replace a single chunk.
  function splitWrite([changedKey, json]: StorageWrite, mapOffsets: OffsetMapper): StorageWrite[] {
    const bytes = encode(JSON.parse(json as string))
    const starts = mapOffsets(offsets, before, bytes)
    return starts.map((start, position) => [
      changedKey.replace(/\d+$/, `${firstIndex + position}`),
      JSON.stringify(bytes.slice(start, starts[position + 1])),
    ])
  }
  return { write: [key, JSON.stringify(text)] as StorageWrite, split: splitWrite }
}

function listWrites(event: LogEvent): StorageWrite[] {
  if (event.type === 'start') return Object.entries(event.storage)
  return event.type === 'storage' ? event.writes : []
}

function replaceWrites(event: LogEvent, writes: StorageWrite[]): LogEvent {
  if (event.type === 'start') return { ...event, storage: Object.fromEntries(writes) as Storage }
  return event.type === 'storage' ? { ...event, writes } : event
}

/**
 * Joins the chunks of user file writes into text, since a secret can span chunks. Writes must be passed in log
 * order.
 */
export class FileChunkJoiner {
  readonly #chunks = new Map<string, string>()

  /** Applies `joinWrites` to the writes of `event`. */
  joinEventWrites(event: LogEvent) {
    const { writes, split: splitWrite } = this.joinWrites(listWrites(event))
    return {
      event: replaceWrites(event, writes),
      split: (changed: LogEvent, mapOffsets: OffsetMapper) =>
        replaceWrites(changed, splitWrite(listWrites(changed), mapOffsets)),
    }
  }

  /** Returns one write for each run of chunks. `split` converts the modified writes back to chunks. */
  joinWrites(inputWrites: readonly StorageWrite[]) {
    const others: StorageWrite[] = []
    const written = new Map<string, { file: string; index: number }>()
    for (const write of inputWrites) {
      const [[key], chunk] = [write, parseChunkWrite(write)]
      if (chunk) {
        written.set(key, chunk)
        this.#chunks.set(key, chunk.bytes)
      } else others.push(write)
    }
    const runs = [...written].flatMap(([key, { file, index: first }]) => {
      if (written.has(`${file}${first - 1}`)) return []
      const chunks = [this.#chunks.get(key) as string]
      for (let position = first + 1; written.has(file + position); position++)
        chunks.push(this.#chunks.get(file + position) as string)
      const before = this.#chunks.get(`${file}${first - 1}`) ?? ''
      return joinChunkRun(key, {
        firstIndex: first,
        chunks,
        prefix: first > 1 ? before.replace(TRUNCATED_PREFIX, '') : before,
      })
    })
    return {
      writes: [...others, ...runs.map(({ write }) => write)],
      split: (changed: readonly StorageWrite[], mapOffsets: OffsetMapper) =>
        changed.flatMap(
          (write, position) => runs[position - others.length]?.split(write, mapOffsets) ?? [write],
        ),
    }
  }
}
