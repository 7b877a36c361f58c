import { hash, randomUUID } from 'node:crypto'
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { removePath, renamePath } from '../../bin/setup/files.js'
import type { KnowledgeSection } from '../../protocol/knowledge.ts'
import { extractDocument, type ReadableFormat } from './readers/index.ts'
import { createFileTooLargeError, type ExtractedDocument, UnreadableFileError } from './readers/reader.ts'
import { buildShard, MAX_PASSAGES, type Shard } from './shard.ts'

const MAX_PASSAGE_LENGTH = 500
const MAX_LABEL_LENGTH = 200
/** The separators to split at, in order of preference. */
const SEPARATORS = [['\n\n'], ['\n'], ['。', '！', '？', '. ', '! ', '? '], ['；', '，', '; ', ', ', ' ']]

function findSplitIndex(window: string): number {
  for (const marks of SEPARATORS) {
    const end = Math.max(...marks.map((mark) => window.lastIndexOf(mark) + mark.length))
    if (end > MAX_PASSAGE_LENGTH / 3) return end
  }
  return window.isWellFormed() ? window.length : window.length - 1
}

/** Splits `sections` into passages of at most `MAX_PASSAGE_LENGTH` characters. */
export function* splitPassages(sections: KnowledgeSection[]): Generator<KnowledgeSection> {
  for (const section of sections) {
    const { heading = '' } = section
    // A heading that stands alone, or is really a paragraph, is text too.
    const asText = heading.length > MAX_LABEL_LENGTH || !section.text.trim()
    const lines = `${asText ? heading : ''}\n${section.text}`.split('\n')
    const fullText = lines
      .map((line) => line.trimEnd())
      .join('\n')
      .trim()
    const location = {
      heading: heading.slice(0, MAX_LABEL_LENGTH) || undefined,
      sheet: section.sheet?.slice(0, MAX_LABEL_LENGTH),
    }
    for (let offset = 0; offset < fullText.length; ) {
      const window = fullText.slice(offset, offset + MAX_PASSAGE_LENGTH)
      const length = offset + MAX_PASSAGE_LENGTH < fullText.length ? findSplitIndex(window) : window.length
      const text = window.slice(0, length).trim()
      if (text) yield { ...section, ...location, text }
      offset += length
    }
  }
}

export interface IndexJob {
  path: string
  format: ReadableFormat
  /** The cache directory for this file alone. */
  cache?: string
}

/** Increment when a reader's output changes for the same bytes. */
const CACHE_VERSION = 1
const MAX_DOCUMENT_CHARACTERS = 30_000_000

/** Cache read and write errors are ignored, since they cost only time. */
async function extractWithCache(
  directory: string,
  bytes: Buffer,
  runExtraction: () => Promise<ExtractedDocument>,
): Promise<ExtractedDocument> {
  const name = `${CACHE_VERSION}-${hash('sha256', bytes)}.json`
  const cachedDocument = await readFile(join(directory, name), 'utf8')
    .then(JSON.parse)
    .catch(() => undefined)
  if (Array.isArray(cachedDocument?.sections)) return cachedDocument
  const document = await runExtraction()
  await replaceCacheFile(directory, name, JSON.stringify(document)).catch(() => {})
  return document
}

async function replaceCacheFile(directory: string, name: string, text: string): Promise<void> {
  await mkdir(directory, { recursive: true, mode: 0o700 })
  for (const staleName of await readdir(directory)) removePath(join(directory, staleName))
  const temporaryPath = join(directory, randomUUID())
  await writeFile(temporaryPath, text, { mode: 0o600 })
  renamePath(temporaryPath, join(directory, name))
}

export async function indexFile(
  { path, format, cache }: IndexJob,
  onProgress: (progress: number) => void,
): Promise<{ shard: Shard; blankPages?: number[] }> {
  const bytes = await readFile(path)
  if (!bytes.length) throw new UnreadableFileError('knowledge-no-text', 'is empty. Fill it or remove it.')
  const isText = format === 'txt' || format === 'md'
  const extractionFraction = isText ? 0.1 : 0.7
  async function extractText() {
    const extracted = await extractDocument(format, bytes, (progress) =>
      onProgress(progress * extractionFraction),
    )
    if (extracted.sections.reduce((sum, { text }) => sum + text.length, 0) > MAX_DOCUMENT_CHARACTERS)
      throw createFileTooLargeError('has over 30 million characters')
    return extracted
  }
  const { sections, blankPages } = await (cache && !isText
    ? extractWithCache(cache, bytes, extractText)
    : extractText())

  const passages = [...splitPassages(sections)]
  if (passages.length > MAX_PASSAGES) throw createFileTooLargeError('has over a million passages')
  if (!passages.length)
    throw new UnreadableFileError(
      'knowledge-no-text',
      'has no text. If it is a scan or pictures, run it through OCR first.',
    )
  const shard = buildShard(passages, (progress) =>
    onProgress(extractionFraction + progress * (1 - extractionFraction)),
  )
  return { shard, blankPages }
}
