import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { removePath } from './files.js'

const SHARED_SOURCES = ['protocol', 'scripts', 'package-lock.json']

/** The source paths of each build target in dist/. */
const TARGET_SOURCES = {
  cli: ['server', 'sandbox/host', 'bin/setup', 'package.json'],
  sandbox: ['sandbox', 'server/project', 'server/worker-thread.ts', 'server/install.ts', 'bin/setup'],
  library: ['server', 'sandbox/host', 'bin/setup'],
  knowledge: [
    'server/knowledge',
    'sandbox/host/deadline.ts',
    'server/install.ts',
    'server/stem.ts',
    'server/worker-thread.ts',
    'bin/setup',
  ],
  web: ['web'],
}

/** @typedef {keyof typeof TARGET_SOURCES} Target */

export const TARGET_NAMES = /** @type {Target[]} */ (Object.keys(TARGET_SOURCES))

/**
 * The result changes when a file at or under `paths` is edited, added, removed or renamed.
 * @param {string} root
 * @param {string[]} paths
 * @returns {string}
 */
function computeFingerprint(root, paths) {
  return paths
    .map((path) => {
      const stats = statSync(`${root}/${path}`, { throwIfNoEntry: false })
      if (!stats) return ''
      if (!stats.isDirectory()) return `${path} ${stats.size} ${stats.mtimeMs}\n`
      const names = readdirSync(`${root}/${path}`).filter((name) => !name.startsWith('.'))
      return computeFingerprint(
        root,
        names.map((name) => `${path}/${name}`),
      )
    })
    .join('')
}

/** @type {(root: string, target: Target) => string} */
const getStampPath = (root, target) => join(root, 'dist', '.stamps', target)

/** @param {Target} target */
const listTargetSources = (target) => [...TARGET_SOURCES[target], ...SHARED_SOURCES]

/** @param {string} root */
export function listStaleTargets(root) {
  // Every command in a clone waits for this, and the targets share most of their sources.
  const paths = [...new Set(TARGET_NAMES.flatMap(listTargetSources))]
  const fingerprints = Object.fromEntries(paths.map((path) => [path, computeFingerprint(root, [path])]))
  return TARGET_NAMES.filter((target) => {
    const stamp = getStampPath(root, target)
    const sources = listTargetSources(target).map((path) => fingerprints[path])
    return !existsSync(stamp) || readFileSync(stamp, 'utf8') !== sources.join('')
  })
}

/**
 * Sources are read first, so that an edit made during the build leaves the target stale.
 * @param {string} root
 * @param {Target} target
 * @param {() => Promise<unknown>} build
 */
export async function buildAndStamp(root, target, build) {
  const stamp = getStampPath(root, target)
  const sources = computeFingerprint(root, listTargetSources(target))
  removePath(stamp)
  await build()
  mkdirSync(dirname(stamp), { recursive: true })
  writeFileSync(stamp, sources)
}
