import * as fs from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, test, vi } from 'vitest'
import { removePath, renamePath } from '../../bin/setup/files.js'
import { packageRoot } from '../../server/install.ts'
import { readSettings, writeSettings } from '../../server/store/settings.ts'
import { writeProject } from '../support/project.ts'

vi.mock('node:fs', async (importOriginal) => {
  const original = await importOriginal<typeof fs>()
  return { ...original, renameSync: vi.fn(original.renameSync), rmSync: vi.fn(original.rmSync) }
})

afterEach(() => {
  vi.resetAllMocks()
  vi.restoreAllMocks()
})

const createFailingOperation = (code) => () => {
  throw Object.assign(new Error(code), { code })
}

test.each(['EPERM', 'EBUSY'])('a rename and a delete are retried after %s', (code) => {
  const directory = writeProject({ a: 'new', b: 'old', 'tree/c': '' })
  for (const operation of [fs.renameSync, fs.rmSync])
    vi.mocked(operation)
      .mockImplementationOnce(createFailingOperation(code))
      .mockImplementationOnce(createFailingOperation(code))
  renamePath(join(directory, 'a'), join(directory, 'b'))
  removePath(join(directory, 'tree'))
  expect(fs.readdirSync(directory)).toEqual(['b'])
  expect(fs.readFileSync(join(directory, 'b'), 'utf8')).toBe('new')
})

test('any other error is not retried', () => {
  const directory = writeProject({})
  expect(() => renamePath(join(directory, 'missing'), join(directory, 'b'))).toThrow('ENOENT')
  expect(fs.renameSync).toHaveBeenCalledTimes(1)
})

test('a file that stays locked keeps its content, and no temporary file is left', () => {
  const directory = writeProject({})
  const settings = readSettings(directory)
  writeSettings(directory, settings)
  vi.spyOn(Atomics, 'wait').mockReturnValue('timed-out')
  vi.mocked(fs.renameSync).mockImplementation(createFailingOperation('EBUSY'))
  expect(() => writeSettings(directory, { ...settings, model: 'openai/other' })).toThrow('EBUSY')
  expect(readSettings(directory)).toEqual(settings)
  expect(fs.readdirSync(directory)).toEqual(['settings.json'])
})

test('only bin/setup/files.js calls the rename and delete functions of node:fs', () => {
  const rawCall =
    /\b(rename|rm|rmdir|unlink)Sync\b|\bfs\.(rename|rm|rmdir|unlink)\(|\b(rename|rm|rmdir|unlink)\b[^{}]*\} from 'node:fs/
  const callers = fs
    .globSync('{bin,scripts,server,sandbox/host}/**/*.{js,ts}', { cwd: packageRoot })
    .filter((file) => rawCall.test(fs.readFileSync(join(packageRoot, file), 'utf8')))
  expect(callers).toEqual([join('bin', 'setup', 'files.js')])
})
