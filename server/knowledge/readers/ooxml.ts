import { posix } from 'node:path'
import { unzipSync } from 'fflate'
import { SaxesParser } from 'saxes'
import { MEGABYTE } from '../../../protocol/wx/local-files.ts'
import { createFileTooLargeError } from './reader.ts'

/** A full workbook of 10 MB unpacks to about 100 MB. */
const MAX_UNPACKED_MB = 200

type Attributes = Record<string, string | undefined>

/** Handlers by an element's local name. `close` receives the text since the last opening tag. */
interface XmlVisitor {
  open?: Record<string, (attributes: Attributes) => void>
  close?: Record<string, (text: string) => void>
}

/** Phonetic guides, the second copy of a drawing, and where tracked text was moved from. */
const DUPLICATE_TEXT_ELEMENTS = new Set(['rPh', 'Fallback', 'moveFrom'])

const getLocalName = (name: string) => name.slice(name.indexOf(':') + 1)

/** The XML parts of a DOCX, PPTX or XLSX file. */
export class OoxmlPackage {
  readonly #parts: Record<string, Uint8Array>

  constructor(bytes: Buffer) {
    let total = 0
    // fflate unpacks no more than an entry's stated size.
    this.#parts = unzipSync(bytes, {
      filter({ name, originalSize }) {
        if (!/\.(xml|rels)$/.test(name)) return false
        total += originalSize
        if (total > MAX_UNPACKED_MB * MEGABYTE)
          throw createFileTooLargeError(`unpacks to more than ${MAX_UNPACKED_MB} MB`)
        return true
      },
    })
  }

  /** The path of the main document part. */
  get mainPart(): string {
    const main = this.listRelationships('').find(({ type }) => type === 'officeDocument')
    if (!main) throw new Error('it holds no document')
    return main.part
  }

  listRelationships(from: string): { id?: string; type: string; part: string }[] {
    const directory = posix.dirname(from)
    const relationshipsPath = posix.join(directory, '_rels', `${posix.basename(from)}.rels`)
    const relationships: ReturnType<OoxmlPackage['listRelationships']> = []
    const Relationship = ({ Id, Type = '', Target = '' }: Attributes) => {
      const part = Target.startsWith('/') ? Target.slice(1) : posix.join(directory, Target)
      relationships.push({ id: Id, type: posix.basename(Type), part })
    }
    if (relationshipsPath in this.#parts) this.visitPart(relationshipsPath, { open: { Relationship } })
    return relationships
  }

  /** Visits each part of this type that `from` refers to. */
  visitRelated(from: string, type: string, visitor: XmlVisitor): void {
    for (const it of this.listRelationships(from)) if (it.type === type) this.visitPart(it.part, visitor)
  }

  visitPart(part: string | undefined, visitor: XmlVisitor): void {
    const bytes = this.#parts[part ?? '']
    if (!bytes) throw new Error(`${part ?? 'a part'} is missing`)
    const open = new Map(Object.entries(visitor.open ?? {}))
    const close = new Map(Object.entries(visitor.close ?? {}))
    const parser = new SaxesParser()
    let text = ''
    let skipDepth = 0
    parser.on('opentag', ({ name, attributes }) => {
      text = ''
      if (skipDepth || DUPLICATE_TEXT_ELEMENTS.has(getLocalName(name))) skipDepth++
      else open.get(getLocalName(name))?.(attributes)
    })
    for (const event of ['text', 'cdata'] as const) {
      parser.on(event, (chunk) => {
        text += chunk
      })
    }
    parser.on('closetag', ({ name }) => {
      if (skipDepth) skipDepth--
      else close.get(getLocalName(name))?.(text)
    })
    parser.write(new TextDecoder().decode(bytes)).close()
  }
}

/** Word and PowerPoint use the same elements for paragraphs and tables. A table row is emitted as one paragraph. */
export function createParagraphVisitor(onParagraph: (text: string) => void): Required<XmlVisitor> {
  let text = ''
  let rowDepth = 0
  const appendText = (chunk: string) => {
    text += chunk
  }
  const flushParagraph = () => {
    onParagraph(text.replace(/\| $/, '').trim())
    text = ''
  }
  return {
    open: {
      br: () => appendText('\n'),
      tab: () => appendText(' '),
      noBreakHyphen: () => appendText('-'),
      tr: () => void rowDepth++,
    },
    close: {
      t: appendText,
      tc: () => appendText('| '),
      p: () => (rowDepth ? appendText(' ') : flushParagraph()),
      tr: () => --rowDepth || flushParagraph(),
    },
  }
}
