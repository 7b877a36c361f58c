import { describe, expect, test } from 'vitest'
import { createProjectFiles, type Files } from '../../support/project.ts'
import { checkFiles, createApiFiles, patchJsonFile } from './rule-fixtures.ts'

const listDiagnostics = async (files: Files) =>
  (await checkFiles(files))
    .filter(({ severity }) => severity !== 'info')
    .map(({ severity, code, file }) => `${severity} ${code} ${file}`)

const PAGE = 'pages/index/index'
const BROKEN_SCRIPT = 'const = 1'
const WITH_COMPONENT = {
  [`${PAGE}.json`]: { usingComponents: { row: '/parts/row' } },
  'parts/row.js': 'Component({})',
  'parts/row.wxml': '<view />',
}
const withSettings = (settings: object, files: Files = {}) =>
  patchJsonFile(createProjectFiles({ files }), 'project.config.json', settings)

describe('a malformed file that is uploaded is an error in that file', () => {
  test.each<[string, string, string, Files?]>([
    ['app.js', BROKEN_SCRIPT, 'syntax-error'],
    ['app.wxss', '.a { color: red', 'style-invalid'],
    ['sitemap.json', '{ "rules": ', 'json-invalid'],
    [`${PAGE}.js`, BROKEN_SCRIPT, 'syntax-error'],
    [`${PAGE}.js`, "require('./absent')", 'module-not-found'],
    [`${PAGE}.json`, '{ "a"：1 }', 'json-invalid'],
    [`${PAGE}.wxml`, '<view>{{ a + }}</view>', 'template-error'],
    [`${PAGE}.wxml`, '<view><text>a</text>', 'template-warning'],
    [`${PAGE}.wxss`, '.a { color: red } }', 'style-invalid'],
    ['lib/a.js', BROKEN_SCRIPT, 'syntax-error', { 'app.js': "import './lib/a'" }],
    ['lib/a.wxs', BROKEN_SCRIPT, 'syntax-error', { [`${PAGE}.wxml`]: '<wxs module="a" src="/lib/a.wxs" />' }],
    ['parts/row.js', BROKEN_SCRIPT, 'syntax-error', WITH_COMPONENT],
    ['cloudfunctions/pay/index.js', BROKEN_SCRIPT, 'syntax-error'],
    [
      'cloudfunctions/pay/config.json',
      '{',
      'json-invalid',
      { 'cloudfunctions/pay/index.js': "require('wx-server-sdk')" },
    ],
    ['skills/demo/unused.js', BROKEN_SCRIPT, 'syntax-error'],
    ['skills/demo/unused.wxml', '<view>{{ a + }}</view>', 'template-error'],
    ['skills/demo/unused.wxss', '.a { color: red', 'style-invalid'],
    ['skills/demo/unused.wxs', BROKEN_SCRIPT, 'syntax-error'],
  ])('%s: %s', async (file, text, code, others) => {
    const diagnostics = await listDiagnostics(createProjectFiles({ files: { ...others, [file]: text } }))
    expect([...new Set(diagnostics)]).toEqual([`error ${code} ${file}`])
  })
})

test('an unused file is a warning, an error if unused files are uploaded, and skipped if ignored', async () => {
  const files = { 'tools/a.js': BROKEN_SCRIPT, 'app.js': "// require('./absent')" }
  const include = [{ type: 'glob', value: 'skills/**/*' }]
  expect(await listDiagnostics(withSettings({}, files))).toEqual(['warning unused-file-invalid tools/a.js'])
  expect(await listDiagnostics(withSettings({ setting: { ignoreUploadUnusedFiles: false } }, files))).toEqual(
    ['error syntax-error tools/a.js'],
  )
  const packOptions = { include, ignore: [{ type: 'folder', value: 'tools' }] }
  expect(await listDiagnostics(withSettings({ packOptions }, files))).toEqual([])
})

describe('schemas', () => {
  const listSchemaErrors = async (schemaKey: string, schema: unknown) =>
    (await checkFiles(createApiFiles('f', { [schemaKey]: { type: 'object', properties: { a: schema } } })))
      .filter(({ code }) => code === 'schema-invalid')
      .map(({ message }) => message)

  test.each<[string, unknown, string]>([
    ['inputSchema', { type: 'strng' }, 'Write "string"'],
    [
      'outputSchema',
      { type: 'array', items: { anyOf: [{ type: ['null', 'int'] }] } },
      'a.items.anyOf[0].type',
    ],
    ['outputSchema', { additionalProperties: { minimum: '1' } }, 'a number'],
    ['inputSchema', 'string', 'must be a schema'],
    ['inputSchema', { type: 'string', required: true }, 'an array of property names'],
    ['inputSchema', { enum: 'a,b' }, 'an array'],
    ['inputSchema', { pattern: '(' }, 'regular expression'],
    ['inputSchema', { $ref: '#/$defs/absent' }, 'a pointer'],
  ])('%s with %j is an error', async (schemaKey, schema, expected) => {
    expect(await listSchemaErrors(schemaKey, schema)).toEqual([expect.stringContaining(expected)])
  })

  test('data and property names that look like keywords are valid', async () => {
    const properties = {
      type: { enum: [{ type: 'x' }], default: { type: 'x' } },
      self: { $ref: '#/properties/a' },
    }
    expect(await listSchemaErrors('inputSchema', { properties, 'x-type': 1 })).toEqual([])
  })
})

test.each([
  ['CRLF', `${'a'.repeat(14)}\r\n`.repeat(1001), 1001],
  ['a BOM', `\ufeff${'a'.repeat(15_999)}`, 1],
])('the limit of SKILL.md counts %s', async (_, text, line) => {
  expect(await checkFiles(createProjectFiles({ files: { 'skills/demo/SKILL.md': text } }))).toMatchObject([
    { code: 'file-too-large', line, message: expect.stringContaining(`${Buffer.byteLength(text)} bytes`) },
  ])
})

test('each inferred skill has its packaging error at its own mcp.json', async () => {
  const files = patchJsonFile(createProjectFiles({ name: 'a' }, { name: 'b' }), 'app.json', {
    agent: undefined,
    subPackages: [],
  })
  expect(await listDiagnostics(files)).toEqual([
    'error skill-packaging skills/a/mcp.json',
    'error skill-packaging skills/b/mcp.json',
  ])
})

test('packOptions must include a skill and must not ignore it', async () => {
  expect(await listDiagnostics(withSettings({ packOptions: {} }))).toEqual([
    'warning skill-not-included project.config.json',
  ])
  const setting = { ignoreUploadUnusedFiles: false }
  expect(await listDiagnostics(withSettings({ packOptions: {}, setting }))).toEqual([])
  expect(
    await listDiagnostics(withSettings({ packOptions: { ignore: [{ type: 'suffix', value: '.md' }] } })),
  ).toEqual(['error skill-ignored project.config.json'])
})

test('a package over 2 MB is an error, or a warning if minification may shrink it', async () => {
  const listSizeDiagnostics = (file: string) =>
    listDiagnostics(createProjectFiles({ files: { [file]: ' '.repeat(2_600_000) } }))
  expect(await listSizeDiagnostics('skills/demo/a.png')).toEqual(['error package-too-large app.json'])
  expect(await listSizeDiagnostics('skills/demo/a.js')).toEqual(['warning package-too-large app.json'])
  expect(await listSizeDiagnostics('docs/a.pdf')).toEqual([])
})
