import { renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { isInstalled } from '../../bin/setup/clone.js'
import { buildAndStamp, listStaleTargets, TARGET_NAMES } from '../../bin/setup/targets.js'
import { writeProject } from '../support/project.ts'

describe('stale targets', () => {
  async function createBuiltClone() {
    const paths = ['server/a.ts', 'sandbox/guest/a.ts', 'web/a.ts', 'protocol/a.ts', 'docs/a.md']
    const root = writeProject(Object.fromEntries(paths.map((path) => [path, 'one'])))
    expect(listStaleTargets(root)).toEqual(TARGET_NAMES)
    for (const target of TARGET_NAMES) await buildAndStamp(root, target, async () => {})
    return root
  }

  test.each([
    ['server/a.ts', ['cli', 'library']],
    ['sandbox/guest/a.ts', ['sandbox']],
    ['web/new.ts', ['web']],
    ['protocol/a.ts', ['cli', 'sandbox', 'library', 'knowledge', 'web']],
    ['docs/a.md', []],
    ['web/.DS_Store', []],
  ])('writing %s makes %j stale', async (path, stale) => {
    const root = await createBuiltClone()
    writeFileSync(join(root, path), 'changed')
    expect(listStaleTargets(root)).toEqual(stale)
  })

  test.each([
    ['removed', (file) => rmSync(file)],
    ['renamed', (file) => renameSync(file, `${file}x`)],
    ['replaced by an older one', (file) => utimesSync(file, 1, 1)],
  ])('a file that is %s makes its target stale', async (_, change) => {
    const root = await createBuiltClone()
    change(join(root, 'web/a.ts'))
    expect(listStaleTargets(root)).toEqual(['web'])
  })

  test('a failed build, or an edit during one, leaves the target stale', async () => {
    const root = await createBuiltClone()
    await expect(buildAndStamp(root, 'cli', () => Promise.reject(new Error('no')))).rejects.toThrow('no')
    await buildAndStamp(root, 'web', async () => writeFileSync(join(root, 'web/a.ts'), 'changed'))
    expect(listStaleTargets(root)).toEqual(['cli', 'web'])
  })
})

describe('installed dependencies', () => {
  const createBinaryEntry = (os) => ({ version: '1.0.0', optional: true, os: [os], cpu: [process.arch] })
  const LOCK_PACKAGES = {
    '': {},
    'node_modules/tool': { version: '1.0.0', optionalDependencies: { here: '1', there: '1' } },
    'node_modules/here': createBinaryEntry(process.platform),
    'node_modules/there': createBinaryEntry('another'),
    'node_modules/isolated-vm': { version: '7.0.2', optional: true },
  }

  function createInstalledClone(versions) {
    const entries = Object.entries(versions).map(([name, version]) => [`node_modules/${name}`, { version }])
    return writeProject({
      'package-lock.json': { packages: LOCK_PACKAGES },
      'node_modules/.package-lock.json': { packages: Object.fromEntries(entries) },
      ...Object.fromEntries(entries.map(([path, manifest]) => [`${path}/package.json`, manifest])),
    })
  }

  test.each([
    ['all that this machine needs', { tool: '1.0.0', here: '1.0.0' }, true],
    ['nothing', {}, false],
    ['another version', { tool: '0.9.0', here: '1.0.0' }, false],
    ['a tool whose binary was skipped', { tool: '1.0.0' }, false],
    ["another system's binary", { tool: '1.0.0', there: '1.0.0' }, false],
  ])('%s', (_, versions, installed) => {
    expect(isInstalled(createInstalledClone(versions))).toBe(installed)
  })

  test.each(['node_modules', 'node_modules/tool'])('deleting %s without npm is detected', (path) => {
    const root = createInstalledClone({ tool: '1.0.0', here: '1.0.0' })
    rmSync(join(root, path), { recursive: true })
    expect(isInstalled(root)).toBe(false)
  })
})
