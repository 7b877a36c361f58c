import { readdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { zipSync } from 'fflate'
import { expect, test } from 'vitest'
import { splitPassages } from '../../../server/knowledge/indexing.ts'
import { KnowledgeThread } from '../../../server/knowledge/knowledge-base.ts'
import { loadProject } from '../../../server/project/load.ts'
import { writeProject } from '../../support/project.ts'
import {
  createCompoundFile,
  createPdf,
  DOCX,
  FAQ,
  loadKnowledgeBase,
  PPTX,
  writeKnowledgeProject,
  XLSX,
} from './fixtures.ts'

const encodeUtf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le')

test('each format yields its text and location', async () => {
  const { search, base } = await loadKnowledgeBase(
    writeKnowledgeProject({
      '问 答.MD': `\ufeff${FAQ.replaceAll('\n', ' \r\n')}`,
      'a.docx': DOCX,
      'a.pptx': PPTX,
      'a.xlsx': XLSX,
      'a.pdf': createPdf(['', '积分两年后过期']),
      'gbk.txt': Buffer.from('c4c3ccfabfa7b7c8', 'hex'),
      'le.txt': encodeUtf16('雨伞可以借用 \r\n免费'),
      'be.txt': encodeUtf16('插座在窗边').swap16(),
      '~$a.docx': 'lock',
    }),
  )
  const findBestHit = async (query) => (await search(query))[0]
  expect(await findBestHit('能带宠物吗')).toMatchObject({
    file: '问 答.MD',
    heading: '常见问题 › 可以带宠物吗',
  })
  expect(await findBestHit('How do I get a refund?')).toMatchObject({ heading: 'Refunds', marks: [[11, 19]] })
  expect(await findBestHit('猫')).toMatchObject({ text: '可以带猫和狗进店，请系好牵引绳。', marks: [[3, 4]] })
  expect(await findBestHit('能带狗吗')).toMatchObject({ heading: '常见问题 › 可以带宠物吗' })
  expect(await findBestHit('停车')).toMatchObject({ heading: '停车', text: '免费 & 方便\n\n周末 | 五元' })
  expect(await findBestHit('烘焙')).toMatchObject({ slide: 2, heading: '烘焙', text: '每周二烘焙豆子' })
  expect((await findBestHit('周年庆')).text).toContain('名称: 周年庆 | 日期: 2026-01-01 | 折扣: 7%')
  expect(await findBestHit('积分过期')).toMatchObject({ page: 2, text: '积分两年后过期' })
  expect(await findBestHit('拿铁')).toMatchObject({ text: '拿铁咖啡' })
  expect(await findBestHit('雨伞')).toMatchObject({ text: '雨伞可以借用\n免费' })
  expect(await findBestHit('插座')).toMatchObject({ text: '插座在窗边' })
  expect(await search('讲个笑话')).toEqual([])
  expect(base.files.flatMap(({ problem }) => problem?.message ?? [])).toEqual([
    expect.stringContaining('a.pdf has no text on page 1'),
  ])
})

/** Only declares a size of 256 MB, which is faster than compressing that much. */
function createZipBomb() {
  const bytes = Buffer.from(
    zipSync({ 'word/document.xml': new Uint8Array(Uint32Array.from(Array(200_000).keys()).buffer) }),
  )
  bytes.writeUInt32LE(2 ** 28, bytes.lastIndexOf(Buffer.from('504b0102', 'hex')) + 24)
  return bytes
}

const key = `<${'ab'.repeat(32)}>`

test.each(
  [
    ['scan.pdf', createPdf(['']), 'no-text', 'OCR'],
    [
      'locked.pdf',
      createPdf(['秘密'], `/ID[${key}${key}]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O${key}/U${key}>>`),
      'encrypted',
      'password',
    ],
    ['locked.xlsx', createCompoundFile('EncryptedPackage'), 'encrypted', 'password'],
    ['locked.doc', createCompoundFile('WordDocument', 0x100), 'encrypted', 'password'],
    ['cut.docx', DOCX.subarray(0, 300), 'damaged', 'save it again'],
    ['cut.doc', createCompoundFile('WordDocument'), 'damaged', 'save it again'],
    ['words.pdf', 'only words', 'damaged', 'is not PDF'],
    ['sheet.docx', XLSX, 'format', 'end in .xlsx'],
    ['old.ppt', createCompoundFile('PowerPoint Document'), 'format', 'Save it as PPTX'],
    ['list.csv', 'a,b', 'format', 'Convert'],
    ['bomb.docx', createZipBomb(), 'too-large', 'unpacks'],
    ['big.txt', Buffer.alloc(10 * 2 ** 20 + 1, 'a'), 'too-large', '10 MB'],
    ['latin.txt', Buffer.from('naïve', 'latin1'), 'encoding', 'UTF-8'],
    ['unmarked.txt', Buffer.from('plain', 'utf16le'), 'encoding', 'byte-order mark'],
    ['empty.md', '', 'no-text', 'empty'],
  ].map(([name, bytes, code, expectedText]) => ({ name, bytes, code, says: expectedText })),
)(
  '$name reports its error, and the other file is indexed',
  async ({ name, bytes, code, says: expectedText }) => {
    const { search, base } = await loadKnowledgeBase(writeKnowledgeProject({ [name]: bytes, 'z.md': FAQ }))
    expect(await search('发票')).toMatchObject([{ file: 'z.md' }])
    expect(base.files.find((file) => file.name === name)).toMatchObject({
      state: 'failed',
      problem: { code: `knowledge-${code}`, message: expect.stringContaining(expectedText) },
    })
  },
)

test('an eleventh file is left out, and knowledge is no source file', async () => {
  const project = await loadProject(
    writeKnowledgeProject(Object.fromEntries([...'abcdefghijk'].map((it) => [`${it}.txt`, it]))),
  )
  expect(project.diagnostics).toMatchObject([
    { code: 'knowledge-too-many', message: expect.stringContaining('k.txt') },
  ])
  expect(project.digests.has('knowledge/a.txt')).toBe(false)
})

test('only the user can specify a directory outside the project', async () => {
  const outside = writeProject({ 'faq.md': FAQ })
  const configured = writeKnowledgeProject({}, { 'mpsim.config.json': { knowledge: outside } })
  expect(await loadProject(configured)).toMatchObject({
    knowledge: { files: [] },
    diagnostics: [{ code: 'knowledge-folder' }],
  })

  const linked = writeKnowledgeProject({})
  symlinkSync(join(outside, 'faq.md'), join(linked, 'knowledge', 'faq.md'))
  expect(await (await loadKnowledgeBase(linked)).search('发票')).toEqual([])
  expect(await (await loadKnowledgeBase(linked, { knowledge: outside })).search('发票')).toHaveLength(1)
})

test('extracted text is cached by hash', async () => {
  const cache = join(writeProject({}), 'cache')
  const path = join(writeKnowledgeProject({ 'a.docx': DOCX }), 'knowledge', 'a.docx')
  const thread = new KnowledgeThread()
  const countPassages = async () =>
    (await thread.run('index', { path, format: 'docx', cache })).shard.lengths.length
  expect(await countPassages()).toBe(1)
  writeFileSync(join(cache, readdirSync(cache)[0]), '{"sections":[{"text":"a"},{"text":"b"}]}')
  expect(await countPassages()).toBe(2)
  writeFileSync(path, Buffer.concat([DOCX, Buffer.from(' ')]))
  expect(await countPassages()).toBe(1)
  expect(readdirSync(cache)).toHaveLength(1)
  thread.release()
})

test.each([
  [{ seconds: 0 }, '0 s'],
  [{ memoryMb: 24 }, '24 MB'],
])('indexing is aborted when a file exceeds %o', async (limits, expectedText) => {
  const path = join(writeKnowledgeProject({ 'a.txt': '咖啡豆。'.repeat(800_000) }), 'knowledge', 'a.txt')
  await expect(new KnowledgeThread(limits).run('index', { path, format: 'txt' })).rejects.toThrow(
    expectedText,
  )
})

test('passages are short, and lose nothing', async () => {
  const text = fc.string({
    unit: fc.constantFrom('字', 'a', '😀', '。', ' ', '\n'),
    maxLength: 3000,
    size: 'max',
  })
  const checkPassages = (source) => {
    const passageTexts = [...splitPassages([{ text: source }])].map((it) => it.text)
    expect(passageTexts.every((passage) => passage.length <= 500 && passage.isWellFormed())).toBe(true)
    expect(passageTexts.join('').replace(/\s/g, '')).toBe(source.replace(/\s/g, ''))
  }
  await fc.assert(fc.property(text, checkPassages), { seed: 1, numRuns: 40 })
})
