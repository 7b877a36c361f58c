import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { PROJECT_RULES, SKILL_RULES } from '../../../server/features/check/rules/index.ts'

const RULES_DIRECTORY = new URL('../../../server/features/check/rules/', import.meta.url)

test('every function exported from the rules directory is registered exactly once', async () => {
  const files = readdirSync(RULES_DIRECTORY).filter((file) => file.endsWith('.ts') && file !== 'index.ts')
  const modules: object[] = await Promise.all(
    files.map((file) => import(new URL(file, RULES_DIRECTORY).href)),
  )
  const exported = modules
    .flatMap((module) => Object.values(module))
    .filter((value) => typeof value === 'function')
  const listNames = (rules: { name: string }[]) => rules.map(({ name }) => name).sort()
  expect(listNames([...SKILL_RULES, ...PROJECT_RULES])).toEqual(listNames(exported))
})
