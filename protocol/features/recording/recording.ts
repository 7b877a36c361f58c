import { MpsimError } from '../../errors/index.ts'
import type { LogEvent } from '../../events/events.ts'
import type { TimedPaint } from '../../view/paint.ts'
import { MEGABYTE } from '../../wx/local-files.ts'

export const RECORDING_VERSION = 1

/** A secret that was replaced with `placeholder` in a recording. */
export interface MaskedSecret {
  placeholder: string
  /** The location of its first occurrence, such as `wx.request` or `storage`. */
  where: string
  name: string
  /**
   * Present when the secret is a literal in a script: the `index`th literal whose preceding code has the hash
   * `anchor`.
   */
  literal?: { file: string; anchor: string; index: number }
}

/** Counts of the initial or developer-entered data that a recording omits. */
export interface OmittedDataCounts {
  storageKeys: number
  files: number
  documents: number
}

/** A conversation as one JSON file. It contains paints, and no source code. */
export interface Recording {
  format: 'mpsim-recording'
  version: typeof RECORDING_VERSION
  /** `root` is the project's directory, with `~` for the home directory. It is the default project of `replay`. */
  project: { name: string; icon?: string; root: string }
  events: readonly LogEvent[]
  paints: readonly TimedPaint[]
  /** Images, fonts and the device's files. */
  assets: { src: string; type: string; base64: string }[]
  masked: MaskedSecret[]
  omitted?: OmittedDataCounts
}

export type RecordingSource = Pick<Recording, 'project' | 'masked'>

const MAX_RECORDING_MB = 200

export function assertRecordingSize(name: string, bytes: number): void {
  if (bytes > MAX_RECORDING_MB * MEGABYTE)
    throw new MpsimError('recording-too-large', { name, maxMb: MAX_RECORDING_MB })
}

/** Decodes the bytes of the recording `name`. A byte order mark is dropped. */
export function decodeRecording(bytes: Uint8Array, name: string): string {
  const error = new MpsimError('recording-not-utf8', { name })
  // JSON has no NUL, and UTF-16 without a byte order mark can be valid UTF-8.
  if (bytes.includes(0)) throw error
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes)
  } catch {
    throw error
  }
}
