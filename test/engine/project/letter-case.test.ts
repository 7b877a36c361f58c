import { basename, dirname, join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { readPackagedFile } from '../../../server/device/packaged-files.ts'
import { readAsset } from '../../../server/project/load.ts'
import { writeProject } from '../../support/project.ts'

// Emulates a case-insensitive file system whose file names are in lower case.
vi.mock('node:fs/promises', async (importOriginal) => {
  const original = await importOriginal<typeof import('node:fs/promises')>()
  const realpath = (path) => original.realpath(join(dirname(path), basename(path).toLowerCase()))
  return { ...original, realpath }
})

test('a path in the wrong letter case is missing on a case-insensitive file system, as on a device', async () => {
  const root = writeProject({ 'images/logo.png': 'png' })
  expect(await readAsset(root, '/images/logo.png')).toMatchObject({ type: 'image/png' })
  expect(await readAsset(root, '/images/Logo.png')).toBeUndefined()
  expect(String(await readPackagedFile({ root, cloud: {} }, '/images/logo.png'))).toBe('png')
  expect(await readPackagedFile({ root, cloud: {} }, '/images/Logo.png')).toBeUndefined()
})
