import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import Ajv from 'ajv'
import { load } from 'js-yaml'
import { describe, expect, test } from 'vitest'
import * as z from 'zod/mini'
import { caseFileSchema } from '../../../../server/features/evaluation/cases/schema.ts'
import { packageRoot } from '../../../../server/install.ts'
import { configSchema } from '../../../../server/project/config/schema.ts'
import { mcpSchema } from '../../../../server/project/mcp-schema.ts'

const SCHEMA_CASES = [
  {
    name: 'mcp',
    title: "A skill's mcp.json",
    schema: mcpSchema,
    examples: 'skills/*/mcp.json',
    wrong: { apis: [{ name: 'search', inputSchema: {} }] },
  },
  {
    name: 'config',
    title: 'mpsim.config.json',
    schema: configSchema,
    examples: 'mpsim.config.json',
    wrong: { profile: 'newest' },
  },
  {
    name: 'cases',
    title: 'An mpsim case file',
    schema: caseFileSchema,
    examples: '**/*.yaml',
    wrong: { cases: [{ turns: [{ user: 'hi', expect: { call: [] } }] }] },
  },
]

describe.each(SCHEMA_CASES)('schemas/$name.schema.json', ({ name, title, schema, examples, wrong }) => {
  // Editors support draft 7 best. The last two keys tell VS Code that these files are JSONC.
  const generated = {
    title,
    ...z.toJSONSchema(schema, { io: 'input', target: 'draft-7' }),
    ...(name !== 'mcp' && { allowComments: true, allowTrailingCommas: true }),
  }
  const validate = new Ajv({ strict: false, validateFormats: false }).compile(generated)

  test('is current (update it with vitest -u)', () =>
    expect(`${JSON.stringify(generated, null, 2)}\n`).toMatchFileSnapshot(
      `../../../../schemas/${name}.schema.json`,
    ))

  test('accepts the examples and the templates, with or without $schema', () => {
    const files = globSync(`{skills-examples,templates}/${examples}`, { cwd: packageRoot })
    expect(files.length).toBeGreaterThan(1)
    for (const file of files) {
      const value = load(readFileSync(join(packageRoot, file), 'utf8'))
      for (const it of [value, { $schema: 'schema.json', ...value }])
        expect(validate(it) ? [] : validate.errors, file).toEqual([])
    }
  })

  test('rejects an invalid value', () => expect(validate(wrong)).toBe(false))
})
