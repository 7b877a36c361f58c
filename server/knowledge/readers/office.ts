import type { KnowledgeSection } from '../../../protocol/knowledge.ts'
import { createParagraphVisitor, OoxmlPackage } from './ooxml.ts'
import {
  createEncryptedFileError,
  createFileTooLargeError,
  type DocumentReader,
  SectionBuilder,
} from './reader.ts'

export const readDocx: DocumentReader = (bytes) => {
  const file = new OoxmlPackage(bytes)
  // Chinese Word gives its heading styles ids such as "1", and keeps only their names in English.
  const headings = new Set<string | undefined>()
  let style: string | undefined
  file.visitRelated(file.mainPart, 'styles', {
    open: {
      style(attributes) {
        style = attributes['w:styleId']
      },
      name: (attributes) => /^(heading \d|title)$/i.test(attributes['w:val'] ?? '') && headings.add(style),
    },
  })

  const builder = new SectionBuilder()
  let isHeading = false
  const visitor = createParagraphVisitor((text) => {
    if (isHeading && text) builder.addHeading(text)
    else builder.addLine(text)
    isHeading = false
  })
  visitor.open.pStyle = (attributes) => {
    isHeading = headings.has(attributes['w:val'])
  }
  file.visitPart(file.mainPart, visitor)
  for (const notes of ['footnotes', 'endnotes']) file.visitRelated(file.mainPart, notes, visitor)
  return { sections: builder.sections }
}

const SECTOR_BYTES = 512

/** word-extractor does not look at `fEncrypted`, in the header that starts a sector with 0xA5EC ([MS-DOC] 2.5.2). */
function isEncrypted(bytes: Buffer): boolean {
  for (let offset = SECTOR_BYTES; offset + SECTOR_BYTES <= bytes.length; offset += SECTOR_BYTES)
    if (bytes.readUInt16LE(offset) === 0xa5ec) return Boolean(bytes.readUInt16LE(offset + 10) & 0x100)
  return false
}

export const readDoc: DocumentReader = async (bytes) => {
  if (isEncrypted(bytes)) throw createEncryptedFileError()
  const { default: WordExtractor } = await import('word-extractor')
  const document = await new WordExtractor().extract(bytes)
  const boxes = document.getTextboxes({ includeHeadersAndFooters: false })
  const text = [document.getBody(), boxes, document.getFootnotes(), document.getEndnotes()].join('\n')
  return { sections: [{ text }] }
}

/** The placeholders that every slide repeats. */
const REPEATED_PLACEHOLDERS = ['sldNum', 'dt', 'ftr', 'hdr']

function readSlide(file: OoxmlPackage, part: string | undefined): Omit<KnowledgeSection, 'slide'> {
  const title: string[] = []
  const lines: string[] = []
  let role = ''
  const visitor = createParagraphVisitor((text) => {
    if (text && !REPEATED_PLACEHOLDERS.includes(role))
      (['title', 'ctrTitle'].includes(role) ? title : lines).push(text)
  })
  visitor.open.ph = ({ type = '' }) => {
    role = type
  }
  visitor.close.sp = () => {
    role = ''
  }
  file.visitPart(part, visitor)
  file.visitRelated(part as string, 'notesSlide', visitor)
  return { heading: title.join(' ') || undefined, text: lines.join('\n') }
}

export const readPptx: DocumentReader = (bytes, onProgress) => {
  const file = new OoxmlPackage(bytes)
  const parts = new Map(file.listRelationships(file.mainPart).map(({ id, part }) => [id, part]))
  // Part names reflect the order of creation, not the order of display.
  const slideIds: string[] = []
  file.visitPart(file.mainPart, { open: { sldId: ({ 'r:id': id }) => id && slideIds.push(id) } })
  const sections = slideIds.map((id, index) => {
    onProgress(index / slideIds.length)
    return { slide: index + 1, ...readSlide(file, parts.get(id)) }
  })
  return { sections }
}

const MAX_SHEET_CHARACTERS = 30_000_000

/** What the built-in number formats show, by id. 27 to 36 and 50 to 58 are the Chinese dates and times. */
const BUILT_IN_NUMBER_FORMATS: [ids: number[], code: string][] = [
  [[9, 10], '%'],
  [[14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 52, 53, 54, 57, 58], 'y'],
  [[18, 19, 20, 21, 32, 33, 34, 35, 55, 56], 'h'],
  [[22], 'y h'],
]

/** Each cell style's number format, without its literal text and colours. */
function readFormats(file: OoxmlPackage): string[] {
  const codes = new Map(
    BUILT_IN_NUMBER_FORMATS.flatMap(([ids, code]) => ids.map((id) => [String(id), code] as const)),
  )
  const formats: string[] = []
  file.visitRelated(file.mainPart, 'styles', {
    open: {
      numFmt: ({ numFmtId = '', formatCode = '' }) =>
        codes.set(numFmtId, formatCode.replace(/"[^"]*"|\[[^\]]*\]|\\./g, '')),
      cellXfs: () => formats.splice(0),
      xf: ({ numFmtId = '' }) => formats.push(codes.get(numFmtId) ?? ''),
    },
  })
  return formats
}

/** A workbook stores 09:30 as 0.3958, and 15% as 0.15. */
function formatNumber(value: number, format: string, epoch: number): string {
  const roundNumber = (number: number) => String(Number(number.toPrecision(15)))
  if (format.includes('%')) return `${roundNumber(value * 100)}%`
  const timestamp = new Date(epoch + Math.round(value * 86_400) * 1000).toJSON() ?? ''
  const parts = [/[yd]/i.test(format) && timestamp.slice(0, 10), /h/i.test(format) && timestamp.slice(11, 16)]
  return parts.filter(Boolean).join(' ') || roundNumber(value)
}

/** The first row of several cells names the columns. Each later row repeats the names, so it can stand alone. */
function readSheet(
  file: OoxmlPackage,
  part: string | undefined,
  formatCell: (value: string, t?: string, s?: string) => string,
) {
  let text = ''
  let header: Map<string, string> | undefined
  let row = new Map<string, string>()
  let cell: { r?: string; t?: string; s?: string } = {}
  const appendCellText = (value: string) => {
    const column = cell.r?.replace(/\d+/, '') ?? String(row.size)
    if (value) row.set(column, (row.get(column) ?? '') + value)
  }
  file.visitPart(part, {
    open: {
      c(attributes) {
        cell = attributes
      },
    },
    close: {
      t: appendCellText,
      v: (value) => value && appendCellText(formatCell(value, cell.t, cell.s)),
      row() {
        const cells = [...row].map(([columnName, value]) =>
          header?.has(columnName) ? `${header.get(columnName)}: ${value}` : value,
        )
        text += `${cells.join(' | ')}\n`
        if (text.length > MAX_SHEET_CHARACTERS)
          throw createFileTooLargeError('has a sheet of over 30 million characters')
        if (row.size > 1) header ??= row
        row = new Map()
      },
    },
  })
  return text
}

export const readXlsx: DocumentReader = (bytes, onProgress) => {
  const file = new OoxmlPackage(bytes)
  const formats = readFormats(file)
  const strings: string[] = []
  file.visitRelated(file.mainPart, 'sharedStrings', {
    open: { si: () => strings.push('') },
    close: { t: (text) => strings.push(strings.pop() + text) },
  })

  const sheets: { name?: string; 'r:id'?: string }[] = []
  let epoch = Date.UTC(1899, 11, 30)
  file.visitPart(file.mainPart, {
    open: {
      sheet: (attributes) => sheets.push(attributes),
      workbookPr({ date1904 }) {
        if (date1904 === '1' || date1904 === 'true') epoch = Date.UTC(1904, 0, 1)
      },
    },
  })

  function formatCell(value: string, type = 'n', style = '0'): string {
    if (type === 's') return strings[Number(value)] ?? ''
    if (type === 'b') return value === '1' ? 'TRUE' : 'FALSE'
    return type === 'n' ? formatNumber(Number(value), formats[Number(style)] ?? '', epoch) : value
  }
  const parts = new Map(file.listRelationships(file.mainPart).map(({ id, part }) => [id, part]))
  const sections = sheets.map(({ name, 'r:id': id }, index) => {
    onProgress(index / sheets.length)
    return { sheet: name, text: readSheet(file, parts.get(id), formatCell) }
  })
  return { sections }
}
