import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { expect, test } from 'vitest'
import { packageRoot } from '../../server/install.ts'
import { writeProject } from '../support/project.ts'

/** A directory may import its own layer and the layers after it. */
const LAYERS = [
  ['server/cli', 'server/http', 'server/library'],
  ['server/features'],
  ['server/driver'],
  ['server/conversation'],
  ['server/agent', 'server/device'],
  ['server/models', 'server/project', 'server/knowledge', 'server/store'],
  ['server'],
  ['sandbox/host'],
]
/** These import only themselves and protocol. */
const ISOLATED_DIRECTORIES = ['web', 'sandbox/guest', 'protocol']
const SOURCE_DIRECTORIES = [...LAYERS.flat(), ...ISOLATED_DIRECTORIES]
const TARGET_DIRECTORIES = [...SOURCE_DIRECTORIES, 'protocol/features', 'protocol/events', 'test']

const getLayerIndex = (directory) => LAYERS.findIndex((layer) => layer.includes(directory))

function canImport(from, to) {
  if (from === to || to.startsWith('protocol')) return true
  return !ISOLATED_DIRECTORIES.includes(from) && getLayerIndex(from) <= getLayerIndex(to)
}

test('the linter rejects exactly the imports that violate the layering, at any depth', () => {
  const config = JSON.parse(readFileSync(join(packageRoot, 'biome.json'), 'utf8'))
  const files = { 'biome.json': { overrides: config.overrides } }
  const expectedFiles = []
  for (const from of SOURCE_DIRECTORIES) {
    for (const directory of from === 'server' ? [from] : [from, `${from}/nested`]) {
      for (const to of TARGET_DIRECTORIES) {
        const file = `${directory}/imports-${to.replace('/', '-')}.ts`
        const path = posix.relative(directory, `${to}/target.ts`)
        files[file] = `export type { Thing } from '${path.startsWith('.') ? path : `./${path}`}'\n`
        if (!canImport(from, to)) expectedFiles.push(file)
      }
    }
  }

  const biome = join(packageRoot, 'node_modules/@biomejs/biome/bin/biome')
  const args = [biome, 'lint', '--reporter=json', '--max-diagnostics=none']
  const { stdout } = spawnSync(process.execPath, args, { cwd: writeProject(files), encoding: 'utf8' })
  const rejectedFiles = JSON.parse(stdout)
    .diagnostics.filter(({ category }) => category === 'lint/style/noRestrictedImports')
    .map(({ location }) => location.path.replaceAll('\\', '/'))
  expect(rejectedFiles.sort()).toEqual(expectedFiles.sort())
})
