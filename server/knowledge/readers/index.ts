import { fileURLToPath } from 'node:url'
import type { KnowledgeFormat, KnowledgeSection } from '../../../protocol/knowledge.ts'
import { readDoc, readDocx, readPptx, readXlsx } from './office.ts'
import {
  createEncryptedFileError,
  type DocumentReader,
  SectionBuilder,
  UnreadableFileError,
} from './reader.ts'

function decodeStrictly(encoding: string, bytes: Buffer): string | undefined {
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes)
  } catch {
    return undefined
  }
}

/** Big5 and Latin-1 often decode as GBK too, into rare characters. Real text keeps to GB 2312's bytes. */
function isPlausibleGbk(bytes: Buffer): boolean {
  let balance = 0
  for (let offset = 0; offset < bytes.length; offset++) {
    if ((bytes[offset] as number) < 0x80) continue
    balance += Math.min(bytes[offset] as number, bytes[++offset] ?? 0) > 0xa0 ? 1 : -9
  }
  return balance >= 0
}

const ENCODING_BY_BOM: Record<string, string> = { fffe: 'utf-16le', feff: 'utf-16be' }

function decodeText(bytes: Buffer): string {
  const text =
    decodeStrictly(ENCODING_BY_BOM[bytes.toString('hex', 0, 2)] ?? 'utf-8', bytes) ??
    (isPlausibleGbk(bytes) ? decodeStrictly('gb18030', bytes) : undefined)
  if (text !== undefined && !text.includes('\0')) return text.replace(/\r\n?/g, '\n')
  throw new UnreadableFileError(
    'knowledge-encoding',
    'is not text in UTF-8, GBK, or UTF-16 with a byte-order mark. Save it as UTF-8.',
  )
}

const readText: DocumentReader = (bytes) => ({ sections: [{ text: decodeText(bytes) }] })

const readMarkdown: DocumentReader = (bytes) => {
  const builder = new SectionBuilder()
  let fenced = false
  for (const line of decodeText(bytes).split('\n')) {
    if (/^ {0,3}(```|~~~)/.test(line)) fenced = !fenced
    const marker = fenced ? undefined : /^ {0,3}#{1,6}\s/.exec(line)?.[0]
    if (marker) builder.addHeading(line.slice(marker.length).trim())
    else builder.addLine(line)
  }
  return { sections: builder.sections }
}

/** A Chinese font that is not embedded can be read only with these. The build puts them beside the worker. */
const CMAPS = `${fileURLToPath(new URL('cmaps', import.meta.url))}/`

const readPdf: DocumentReader = async (bytes, onProgress) => {
  const { getDocumentProxy } = await import('unpdf')
  const options = { cMapUrl: CMAPS, cMapPacked: true, verbosity: 0 }
  const pdf = await getDocumentProxy(new Uint8Array(bytes), options).catch((error: Error) => {
    throw error.name === 'PasswordException' ? createEncryptedFileError() : error
  })
  const sections: KnowledgeSection[] = []
  const blankPages: number[] = []
  for (let page = 1; page <= pdf.numPages; page++) {
    const { items } = await (await pdf.getPage(page)).getTextContent()
    const text = items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('')
    // A line of Chinese breaks in the middle of a word.
    if (text.trim()) sections.push({ page, text: text.replace(/(?<=\p{sc=Han})\n(?=\p{sc=Han})/gu, '') })
    else blankPages.push(page)
    onProgress(page / pdf.numPages)
  }
  return { sections, blankPages }
}

export type ReadableFormat = Exclude<KnowledgeFormat, 'ppt'>

const READERS: Record<ReadableFormat, DocumentReader> = {
  pdf: readPdf,
  doc: readDoc,
  docx: readDocx,
  pptx: readPptx,
  xlsx: readXlsx,
  txt: readText,
  md: readMarkdown,
}

const ZIP_MAGIC = '504b0304'
const COMPOUND_FILE_MAGIC = 'd0cf11e0'
const encodeStreamName = (name: string) => Buffer.from(name, 'utf16le')

/** A file kind, its magic bytes in hex, and a marker that it contains. The first match is used. */
const SIGNATURES: [kind: string, start: string, holds?: string | Buffer][] = [
  ['pdf', '255044462d'],
  ['docx', ZIP_MAGIC, 'word/document'],
  ['pptx', ZIP_MAGIC, 'ppt/presentation'],
  ['xlsx', ZIP_MAGIC, 'xl/workbook'],
  ['encrypted', COMPOUND_FILE_MAGIC, encodeStreamName('EncryptedPackage')],
  ['doc', COMPOUND_FILE_MAGIC, encodeStreamName('WordDocument')],
  ['ppt', COMPOUND_FILE_MAGIC, encodeStreamName('PowerPoint Document')],
  ['xls', COMPOUND_FILE_MAGIC, encodeStreamName('Workbook')],
  ['rtf', '7b5c727466'],
  ['png', '89504e47'],
  ['jpeg', 'ffd8ff'],
]

/** Rejects with an `UnreadableFileError` on any failure. */
export async function extractDocument(
  format: ReadableFormat,
  ...[bytes, onProgress]: Parameters<DocumentReader>
) {
  const head = bytes.toString('hex', 0, 8)
  const kinds = SIGNATURES.filter(
    ([, magic, marker = '']) => head.startsWith(magic) && bytes.includes(marker),
  )
  const [kind = format] = kinds[0] ?? []
  if (kind === 'encrypted') throw createEncryptedFileError()
  // A document may embed one of another kind.
  if (kind !== format && !kinds.some(([other]) => other === format)) {
    const advice = kind in READERS ? `Rename it to end in .${kind}.` : 'Save it as PDF, DOCX, PPTX or XLSX.'
    throw new UnreadableFileError('knowledge-format', `is really ${kind.toUpperCase()}. ${advice}`)
  }
  try {
    return await READERS[format](bytes, onProgress)
  } catch (error) {
    if (error instanceof UnreadableFileError) throw error
    const cause = String(Object(error).message).slice(0, 120).replace(/\.$/, '')
    throw new UnreadableFileError(
      'knowledge-damaged',
      `is damaged, or is not ${format.toUpperCase()} (${cause}). Open it and save it again.`,
    )
  }
}
