import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { strToU8, zipSync } from 'fflate'
import { KnowledgeBase } from '../../../server/knowledge/knowledge-base.ts'
import { loadProject } from '../../../server/project/load.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

export const FAQ = `# 常见问题

## 可以带宠物吗
可以带猫和狗进店，请系好牵引绳。

## 发票
下单后七天内可以开电子发票。

## Refunds
A drink is refunded within three days.
`

/** Writes a project whose `knowledge` directory contains `files`. */
export function writeKnowledgeProject(files, extraFiles = {}) {
  const root = writeProject({ ...createProjectFiles(), 'knowledge/.keep': '', ...extraFiles })
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(root, 'knowledge', name), bytes)
  return root
}

export async function loadKnowledgeBase(root, options) {
  const base = KnowledgeBase.of((await loadProject(root, options)).knowledge)
  return { base, search: (query) => base.search(query, 5, new AbortController().signal) }
}

const createRelationshipsXml = (...links) =>
  `<Relationships>${links.map(([type, target], n) => `<Relationship Id="r${n}" Type="http://x/${type}" Target="${target}"/>`).join('')}</Relationships>`

const createOfficeFile = (main, parts) =>
  Buffer.from(
    zipSync(
      Object.fromEntries(
        Object.entries({ '_rels/.rels': createRelationshipsXml(['officeDocument', main]), ...parts }).map(
          ([name, xml]) => [name, strToU8(xml)],
        ),
      ),
    ),
  )

const createParagraphXml = (text, style = '') =>
  `<w:p><w:pPr><w:pStyle w:val="${style}"/></w:pPr><w:r><w:t>${text}</w:t></w:r></w:p>`

export const DOCX = createOfficeFile('word/document.xml', {
  'word/_rels/document.xml.rels': createRelationshipsXml(['styles', 'styles.xml']),
  'word/styles.xml': '<w:styles><w:style w:styleId="1"><w:name w:val="heading 1"/></w:style></w:styles>',
  'word/document.xml': `<w:body>${createParagraphXml('停车', '1')}${createParagraphXml('免费 &amp; 方便')}<w:p><w:del><w:delText>旧规定</w:delText></w:del></w:p>
    <w:tbl><w:tr><w:tc>${createParagraphXml('周末')}</w:tc><w:tc>${createParagraphXml('五元')}</w:tc></w:tr></w:tbl></w:body>`,
})

const createSlideXml = (title, body) =>
  `<p:sld><p:sp><p:ph type="title"/><a:p><a:t>${title}</a:t></a:p></p:sp><p:sp><a:p><a:t>${body}</a:t></a:p></p:sp></p:sld>`

export const PPTX = createOfficeFile('ppt/presentation.xml', {
  'ppt/_rels/presentation.xml.rels': createRelationshipsXml(
    ['slide', 'slide1.xml'],
    ['slide', '/ppt/slide2.xml'],
  ),
  'ppt/presentation.xml': '<p:list><p:sldId r:id="r1"/><p:sldId r:id="r0"/></p:list>',
  'ppt/slide1.xml': createSlideXml('烘焙', '每周二烘焙豆子'),
  'ppt/slide2.xml': createSlideXml('开场', '欢迎'),
})

export const XLSX = createOfficeFile('xl/workbook.xml', {
  'xl/_rels/workbook.xml.rels': createRelationshipsXml(
    ['worksheet', 'a.xml'],
    ['sharedStrings', 's.xml'],
    ['styles', 'f.xml'],
  ),
  'xl/workbook.xml': '<workbook><sheet name="活动" r:id="r0"/></workbook>',
  'xl/s.xml':
    '<sst><si><r><t>名</t></r><r><t>称</t></r><rPh><t>ming</t></rPh></si><si><t>日期</t></si><si><t>折扣</t></si></sst>',
  'xl/f.xml':
    '<s><cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf/><xf numFmtId="31"/><xf numFmtId="9"/></cellXfs></s>',
  'xl/a.xml': `<d><row><c r="A1" t="s"><v>0</v></c><c r="B1" t="s"><v>1</v></c><c r="D1" t="s"><v>2</v></c></row>
    <row><c r="A2" t="inlineStr"><is><t>周年庆</t></is></c><c r="B2" s="1"><v>46023</v></c><c r="D2" s="2"><v>0.07</v></c></row></d>`,
})

/** One page for each text, in a Chinese font that is not embedded. */
export function createPdf(texts, trailer = '') {
  const encodeHex = (text) => Buffer.from(text, 'utf16le').swap16().toString('hex')
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${texts.length}/Kids[${texts.map((_, n) => `${4 + 2 * n} 0 R`).join(' ')}]>>`,
    `<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0
      /BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>/FontDescriptor<</FontName/STSong-Light/Flags 6>>>>]>>`,
    ...texts.flatMap((text, n) => {
      const stream = `BT /F 12 Tf 50 700 Td <${encodeHex(text)}> Tj ET`
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>/Contents ${5 + 2 * n} 0 R>>`,
        `<</Length ${stream.length}>>\nstream\n${stream}\nendstream`,
      ]
    }),
  ]
  const body = objects.map((object, n) => `${n + 1} 0 obj\n${object}\nendobj\n`).join('')
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<</Root 1 0 R${trailer}>>\n%%EOF`)
}

/** Contains only what format detection reads: the compound file signature, the `stream` name and Word's `flags`. */
export function createCompoundFile(stream, flags = 0) {
  const bytes = Buffer.alloc(2048)
  bytes.write('d0cf11e0a1b11ae1', 'hex')
  bytes.writeUInt16LE(0xa5ec, 512)
  bytes.writeUInt16LE(flags, 522)
  bytes.write(stream, 1024, 'utf16le')
  return bytes
}
