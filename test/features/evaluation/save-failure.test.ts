import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { saveCases } from '../../../server/features/evaluation/capture/save.ts'
import { writeProject } from '../../support/project.ts'

vi.mock('node:fs', async (original) => {
  const fs = await original()
  function writeFileSync(path, content, options) {
    if (!String(content).includes('too much')) return fs.writeFileSync(path, content, options)
    fs.writeFileSync(path, content.slice(0, 10), options)
    throw Object.assign(new Error('write'), { code: 'ENOSPC' })
  }
  return { ...fs, writeFileSync }
})

const createCaseYaml = (text) => `cases:\n  - name: ${text}\n    turns:\n      - user: ${text}\n`

test('a full disk leaves the case file unchanged, and no temporary file', () => {
  const root = writeProject({ 'cases.yaml': createCaseYaml('first') })
  const file = join(root, 'cases.yaml')
  expect(() => saveCases(file, createCaseYaml('too much'), { snapshot: { events: [] } })).toThrow(
    'The disk is full',
  )
  expect(readFileSync(file, 'utf8')).toBe(createCaseYaml('first'))
  expect(readdirSync(root)).toEqual(['cases.yaml'])
})
