import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { runOnceWithLock } from './lock.js'
import { buildNpmCommand, runSetupStep } from './programs.js'
import { listStaleTargets } from './targets.js'

/**
 * @typedef {object} LockEntry a package's entry in a lock file
 * @property {string} version
 * @property {boolean} [optional]
 * @property {string[]} [os]
 * @property {string[]} [cpu]
 * @property {Record<string, string>} [optionalDependencies]
 */

/**
 * npm never includes the lock file in a tarball, which is already built.
 * @param {string} root
 */
export const isClone = (root) => existsSync(join(root, 'package-lock.json'))

/** @param {string} root */
const getLockPath = (root) => join(root, 'dist', '.lock')

/** @type {(file: string) => Record<string, LockEntry>} */
const readPackages = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).packages : {})

/**
 * Whether node_modules matches the lock file, according to npm's node_modules/.package-lock.json.
 * @param {string} root
 */
export function isInstalled(root) {
  const { '': _, ...expected } = readPackages(join(root, 'package-lock.json'))
  const installed = readPackages(join(root, 'node_modules', '.package-lock.json'))
  const isPackageInstalled = (/** @type {string} */ path) =>
    installed[path]?.version === expected[path]?.version && existsSync(`${root}/${path}`)
  const matchesPlatform = (/** @type {string} */ path) =>
    expected[path]?.os?.includes(process.platform) && expected[path].cpu?.includes(process.arch)

  return Object.entries(expected).every(([path, { optional, optionalDependencies = {} }]) => {
    if (optional) return true
    // A tool's binaries are optional dependencies, which npm silently skips on a Node too old for them.
    const binaries = Object.keys(optionalDependencies)
      .map((name) => `node_modules/${name}`)
      .filter(matchesPlatform)
    return isPackageInstalled(path) && (binaries.length === 0 || binaries.some(isPackageInstalled))
  })
}

/**
 * @param {string} root
 * @param {string} node
 */
export function installMissingDependencies(root, node) {
  return runOnceWithLock(
    getLockPath(root),
    () => !isInstalled(root),
    () =>
      runSetupStep({
        description: 'installing dependencies',
        command: buildNpmCommand('install', '--no-save', '--include=dev', '--include=optional'),
        advice: 'Check that npm can reach its registry, and try again.',
        node,
        cwd: root,
      }),
  )
}

/**
 * @param {string} root
 * @param {string} node
 */
export function buildStaleTargets(root, node) {
  return runOnceWithLock(
    getLockPath(root),
    () => listStaleTargets(root).length > 0,
    () => {
      const targets = listStaleTargets(root)
      return runSetupStep({
        description: `building ${targets.join(', ')}`,
        command: [node, join(root, 'scripts', 'build.ts'), ...targets],
        advice: 'Fix the errors above, and try again.',
      })
    },
  )
}
