import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { STATIC_CHECK_DIAGNOSTICS } from '../../../protocol/diagnostics/check.ts'
import { DIAGNOSTICS } from '../../../protocol/diagnostics/index.ts'
import { PLATFORM_REJECTED_CODES } from '../../../server/features/check/rules/index.ts'
import { examplesPath, packageRoot } from '../../../server/install.ts'
import { runCli, runCliJson } from '../../cli/run.ts'
import { writeProject } from '../../support/project.ts'
import { createApiFiles } from './rule-fixtures.ts'

test('the examples have one warning: their overlapping descriptions', async () => {
  const { status, skills, diagnostics } = await runCliJson(['check', examplesPath])
  expect(status).toBe(0)
  expect(skills).toContainEqual({ name: 'wallet', apis: ['getBalance', 'getProgress'] })
  expect(diagnostics.filter(({ severity }) => severity !== 'info')).toMatchObject([
    { code: 'descriptions-overlap', severity: 'warning', file: 'skills/wallet/mcp.json' },
  ])
})

test('an error exits with status 1, and no code runs', async () => {
  const files = createApiFiles('() => wx.showModal()', {}, { index: 'while (true);' })
  const { status, stdout } = await runCli(['check', writeProject(files)])
  expect(status).toBe(1)
  expect(stdout).toContain('error  api-not-in-context  skills/demo/index.js:2\n')
  expect(stdout).toContain('1 skill, 1 interface: 1 error, 0 warnings, 0 notes')
})

test('a directory that is not a project exits with status 2', async () => {
  expect(await runCliJson(['check', writeProject({})])).toMatchObject({
    status: 2,
    diagnostics: [{ code: 'project-not-found' }],
  })
})

test('docs/check.md names each rule of the validator, each code of its own, and no code that does not exist', () => {
  const page = readFileSync(join(packageRoot, 'docs/check.md'), 'utf8')
  const named = Array.from(page.matchAll(/`([a-z]+(?:-[a-z]+)+)`/g), ([, code]) => code)
  expect(named).toEqual(
    expect.arrayContaining([...Object.keys(STATIC_CHECK_DIAGNOSTICS), ...PLATFORM_REJECTED_CODES]),
  )
  expect(named.filter((code) => !(code in DIAGNOSTICS))).toEqual([])
  for (let id = 1; id <= 21; id++) expect(page).toContain(`V${String(id).padStart(3, '0')}`)
})
