import { chmodSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { measurePromptText } from '../../../protocol/features/sampling/prompt-text.ts'
import { rewriteDocument } from '../../../server/project/editable-file.ts'
import { loadProject } from '../../../server/project/load.ts'
import { findPromptTexts, previewPromptEdits, writePromptEdits } from '../../../server/project/prompt-text.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const MCP = 'skills/demo/mcp.json'
const SKILL = 'skills/demo/SKILL.md'
const mcp = `{
  // 接口
  "apis": [
    { "name": "first", "description": "\\u4e00", "inputSchema": {} },
    {
      "name": "order",
      "description"  :  "Old", /* why */
      "inputSchema": { "type": "object", "properties": {
        "cups": { "type": "array", "items": { "properties": { "size": { "description": "Size" } } } },
        "note": {
          "type": "string" // free text
        },
      } },
    },
  ],
}
`
const markdown = '---\nname: demo\n---\n# 标题\n\nOne\nTwo  \nThree'

async function openProject(files, instruction) {
  const all = createProjectFiles({ files })
  all['app.json'].agent.instruction = instruction
  const root = writeProject(all)
  const project = await loadProject(root)
  const listPromptTexts = () => findPromptTexts(project).map(({ wording }) => wording)
  const findPromptText = (label) =>
    listPromptTexts().findLast((it) => (it.argument ?? it.api ?? it.kind) === label)
  const createEdits = (texts) =>
    Object.entries(texts).map(([label, text]) => ({ ...findPromptText(label), text }))
  return {
    root,
    project,
    wordings: listPromptTexts,
    find: findPromptText,
    edits: createEdits,
    read: (file) => readFileSync(join(root, file), 'utf8'),
  }
}

const FILE_VARIANTS = {
  plain: (text) => text,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'a BOM, CRLF and tabs': (text) => `\ufeff${text.replaceAll('\n', '\r\n').replace(/^ +/gm, '\t')}`,
}

test.each(Object.entries(FILE_VARIANTS))(
  'only the edited text changes in files saved with %s',
  async (_, toVariant) => {
    const {
      root,
      project,
      edits: createEdits,
      read,
    } = await openProject({ [MCP]: toVariant(mcp), [SKILL]: toVariant(markdown) })
    const app = read('app.json')
    const texts = {
      order: '下单 "now"\n$&',
      'cups[].size': 'Big',
      cups: 'Cups',
      note: 'A note',
      skill: 'Orders',
      'skill-document': '# 标题\n\nOne\nMore\nTwo  \nThree',
    }
    writePromptEdits(project, createEdits(texts))
    const expected = mcp
      .replace('"Old"', () => '"下单 \\"now\\"\\n$&"')
      .replace('"Size"', '"Big"')
      .replace('"type": "array"', '"description": "Cups", $&')
      .replace('"type": "string"', '"description": "A note",\n          $&')
    expect(read(MCP)).toBe(toVariant(expected))
    expect(read(SKILL)).toBe(toVariant(markdown.replace('One\n', 'One\nMore\n')))
    expect(read('app.json')).toBe(app.replace('The demo skill', 'Orders'))
    expect(readdirSync(join(root, 'skills/demo')).sort()).toEqual(['SKILL.md', 'index.js', 'mcp.json'])
  },
)

test('rewriteDocument applies the edit, and preserves mixed line endings on the other lines', async () => {
  expect(rewriteDocument('a\r\nb\nc\r\nd\n', 'A\nb\nc\nD\n')).toBe('A\r\nb\nc\r\nD\r\n')
  const text = (...units) => fc.string({ unit: fc.constantFrom('a', '茶', '\n', ...units) })
  const property = fc.property(text('\r\n'), text(), (raw, edit) => {
    expect(rewriteDocument(raw, edit).replaceAll('\r\n', '\n')).toBe(edit)
    expect(rewriteDocument(raw, raw.replaceAll('\r\n', '\n'))).toBe(raw)
  })
  await fc.assert(property, { seed: 1 })
})

test('a preview shows the changed lines and writes nothing', async () => {
  const { project, edits: createEdits, read } = await openProject({ [MCP]: mcp })
  const [{ file, hunks }] = previewPromptEdits(project, createEdits({ order: 'New' }))
  expect(file).toBe(MCP)
  expect(hunks[0].map(({ sign, number }) => sign + number)).toEqual([' 5', ' 6', '-7', '+7', ' 8', ' 9'])
  expect(read(MCP)).toBe(mcp)
})

test('the predicted size of an edit equals the size after it is written', async () => {
  const {
    root,
    project,
    find: findPromptText,
    edits: createEdits,
  } = await openProject({ [MCP]: mcp, [SKILL]: markdown })
  for (const label of ['note', 'skill-document']) {
    const [before, text] = [findPromptText(label), '好\n"x"']
    writePromptEdits(project, createEdits({ [label]: text }))
    const after = findPromptTexts(await loadProject(root)).find(
      ({ wording }) => wording.id === before.id,
    ).wording
    expect(after.size.used).toBe(
      before.size.used - measurePromptText(before, before.text) + measurePromptText(before, text),
    )
  }
})

test('no file is written when one of them has changed since it was read', async () => {
  const { root, project, edits: createEdits, read } = await openProject({ [MCP]: mcp, [SKILL]: markdown })
  const pendingEdits = createEdits({ 'skill-document': 'New', order: 'New' })
  writeFileSync(join(root, MCP), `${mcp}// later`)
  expect(() => writePromptEdits(project, pendingEdits)).toThrow(`${MCP} has changed`)
  expect([read(MCP), read(SKILL)]).toEqual([`${mcp}// later`, markdown])
})

test('rejects an empty description, a duplicate key, an oversized text and an unknown id', async () => {
  const { project, edits: createEdits } = await openProject({
    [MCP]: mcp.replace('/* why */', '"description": "Twice",'),
  })
  expect(() => writePromptEdits(project, createEdits({ order: ' ' }))).toThrow(
    'requires a description of order',
  )
  expect(() => writePromptEdits(project, createEdits({ order: 'New' }))).toThrow(
    expect.objectContaining({ code: 'description-key-duplicate' }),
  )
  expect(() => writePromptEdits(project, createEdits({ first: '\n.'.repeat(4000) }))).toThrow('3000 lines')
  expect(() => writePromptEdits(project, [{ id: 'app.js', version: '', text: '' }])).toThrow(
    'no editable prompt text app.js',
  )
})

test.each(['app.js', '.notes/AGENTS.md'])('an instruction in %s cannot be edited', async (file) => {
  const { find: findPromptText } = await openProject({ [file]: '// text' }, file)
  expect(findPromptText('instruction')).toBeUndefined()
})

test.runIf(process.platform !== 'win32')(
  'preserves the file mode, and follows no symlink out of the project',
  async () => {
    const { root, project, edits: createEdits, find: findPromptText } = await openProject({ [MCP]: mcp })
    chmodSync(join(root, MCP), 0o640)
    writePromptEdits(project, createEdits({ order: 'New' }))
    expect(statSync(join(root, MCP)).mode & 0o777).toBe(0o640)

    const pendingEdits = createEdits({ 'skill-document': 'New' })
    rmSync(join(root, SKILL))
    symlinkSync(join(writeProject({ 'out.md': '# demo\n' }), 'out.md'), join(root, SKILL))
    expect(findPromptText('skill-document')).toBeUndefined()
    expect(() => writePromptEdits(project, pendingEdits)).toThrow(
      expect.objectContaining({ code: 'prompt-text-not-found' }),
    )
  },
)
