import Ajv from 'ajv/dist/2020.js'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { PROVIDERS } from '../../../server/models/providers.ts'
import { adaptSchema, adaptTools } from '../../../server/models/schema/tools.ts'
import { createTool } from './scripted-model.ts'

const adaptForProvider = (provider, schema) => adaptSchema(schema, PROVIDERS[provider].quirks.schema)
const string = { type: 'string' }

test('leaves a plain schema alone, even with keys that are keywords', () => {
  const schema = { type: 'object', properties: { format: string, $ref: string }, additionalProperties: false }
  expect(adaptForProvider('openai', schema)).toMatchObject({ schema, changes: [] })
})

test.each([
  [
    'openai',
    { ...string, format: 'image', description: 'A dish' },
    {
      ...string,
      description: 'A dish (the wxfile:// path of an image that the user attached; never invent one)',
    },
  ],
  ['openai', { type: 'array' }, { type: 'array', items: {} }],
  ['anthropic', { type: 'array', items: [string] }, { type: 'array', items: { anyOf: [string] } }],
  ['anthropic', { ...string, required: true }, string],
  ['kimi', { enum: [1, 2] }, { enum: [1, 2], type: 'number' }],
  ['kimi', { ...string, anyOf: [{ minLength: 1 }] }, { anyOf: [{ ...string, minLength: 1 }] }],
  ['gemini', { type: ['null', 'string'] }, { ...string, description: '(null or string)' }],
  ['gemini', { type: 'integer', enum: [1] }, { type: 'integer', description: '(enum: [1])' }],
  ['ollama', { type: 'number', minimum: 1 }, { type: 'number', description: '(minimum: 1)' }],
  ['llamacpp', { ...string, pattern: '^\\d$' }, { ...string, description: '(pattern: "^\\\\d$")' }],
])('%s: %j', (provider, original, sent) => {
  const { schema, changes } = adaptForProvider(provider, { type: 'object', properties: { a: original } })
  expect(schema.properties.a).toEqual(sent)
  expect(changes).toMatchObject([{ path: '/properties/a' }])
})

test('merges branches at the root', () => {
  const createBranch = (kind, key) => ({
    properties: { kind: { const: kind }, [key]: string },
    required: [key],
  })
  expect(
    adaptForProvider('openai', { oneOf: [createBranch(1, 'city'), createBranch(2, 'zip')] }).schema,
  ).toEqual({
    type: 'object',
    description: '(needs one of: city; zip)',
    properties: { kind: { anyOf: [{ const: 1 }, { const: 2 }] }, city: string, zip: string },
  })
})

test('inlines references, and stops at recursion', () => {
  const node = { type: 'object', properties: { next: { $ref: '#/definitions/节点' } } }
  const original = {
    type: 'object',
    properties: { first: node.properties.next },
    definitions: { 节点: node },
  }
  expect(adaptForProvider('openai', original).schema).toEqual({
    type: 'object',
    properties: { first: { type: 'object', properties: { next: { type: 'object' } } } },
  })
})

test('limits the size of exponentially expanding references', () => {
  const createLevel = (n) => ({
    properties: { a: { $ref: `#/$defs/${n + 1}` }, b: { $ref: `#/$defs/${n + 1}` } },
  })
  const $defs = { ...Array.from({ length: 60 }, (_, n) => createLevel(n)) }
  expect(JSON.stringify(adaptForProvider('openai', { $ref: '#/$defs/0', $defs }).schema).length).toBeLessThan(
    300_000,
  )
})

test('Anthropic: an alias takes no name that is in use', () => {
  const original = { type: 'object', properties: { 城市: string, field_1: string }, required: ['城市'] }
  expect(adaptForProvider('anthropic', original).schema).toEqual({
    type: 'object',
    properties: { field_2: { ...string, description: '(named 城市)' }, field_1: string },
    required: ['field_2'],
  })
})

test('adapts a tool once', () => {
  const [shared, { quirks }] = [createTool('a'), PROVIDERS.kimi]
  expect(adaptTools([shared, createTool('b')], quirks).get('a')).toBe(adaptTools([shared], quirks).get('a'))
})

test('any schema becomes valid draft 2020-12 with a plain root, and is itself untouched', async () => {
  const ajv = new Ajv()
  const arbitraryJson = fc.jsonValue({ maxDepth: 1 })
  const { schema } = fc.letrec((tie) => {
    const child = fc.oneof({ maxDepth: 2 }, arbitraryJson, tie('schema'))
    const list = fc.array(child, { maxLength: 2 })
    const fields = {
      type: fc.constantFrom('array', 'object', 'int', [], ['null'], ['array', 'null'], ['string', 'string']),
      $ref: fc.constantFrom('#', '#/properties/a', 'other.json'),
      properties: fc.dictionary(fc.constantFrom('a', '名'), child),
      items: fc.oneof(child, list),
      ...{ anyOf: list, allOf: list, oneOf: list },
      ...{
        required: arbitraryJson,
        enum: arbitraryJson,
        format: arbitraryJson,
        description: arbitraryJson,
        minLength: arbitraryJson,
        exclusiveMinimum: arbitraryJson,
      },
    }
    return { schema: fc.record(fields, { requiredKeys: [] }) }
  })
  const property = fc.property(fc.constantFrom(...Object.keys(PROVIDERS)), schema, (provider, original) => {
    const before = JSON.stringify(original)
    const sent = JSON.parse(JSON.stringify(adaptForProvider(provider, original).schema))
    expect(ajv.validateSchema(sent) || ajv.errors).toBe(true)
    expect([sent.type, sent.anyOf, sent.oneOf, sent.allOf]).toEqual([
      'object',
      undefined,
      undefined,
      undefined,
    ])
    expect(JSON.stringify(original)).toBe(before)
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})
