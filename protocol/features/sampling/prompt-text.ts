/** Far above the platform's limits, which an edit may exceed with a warning. */
export const PROMPT_TEXT_LIMITS = { characters: 100_000, lines: 3000 }

/** Project text that is sent to a model, and that can be edited in its source file. */
export interface PromptText {
  /** Stable across versions of the project. */
  id: string
  kind: 'instruction' | 'skill' | 'skill-document' | 'api' | 'argument'
  skill?: string
  api?: string
  /** Such as `items[].size`. */
  argument?: string
  text: string
  file: string
  /** A hash of the file's bytes. */
  version: string
  /** The size of the whole file in the platform's unit: characters for mcp.json, otherwise bytes. */
  size?: { used: number; limit: number }
}

export interface PromptTextEdit extends Pick<PromptText, 'id' | 'version'> {
  text: string
}

/** The changed lines of a file, with context lines. */
export interface FileDiff {
  file: string
  /** `number` is the line number in the old file, or in the new file for an added line. */
  hunks: { sign: ' ' | '-' | '+'; number: number; text: string }[][]
}

export const isInMcpJson = ({ kind }: PromptText): boolean => kind === 'api' || kind === 'argument'

/** Returns how much `text` adds to the `size` of the file of `promptText`. */
export function measurePromptText(promptText: PromptText, text: string): number {
  if (!isInMcpJson(promptText)) return new TextEncoder().encode(text).length
  return text ? `"description":${JSON.stringify(text)},`.length : 0
}
