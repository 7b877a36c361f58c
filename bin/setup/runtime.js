import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { delimiter, join } from 'node:path'
import { removePath } from './files.js'
import { runOnceWithLock } from './lock.js'
import { getCacheDirectory, packageRoot } from './paths.js'
import { buildNpmCommand, runSetupStep, SetupError } from './programs.js'

/** The versions for which isolated-vm ships binaries. */
const SUPPORTED_NODE_VERSIONS = [24, 26]
const INSTALL_NODE_ADVICE =
  'Get Node 24 from https://nodejs.org/en/download, or with `nvm install 24`, and try again.'

/**
 * Returns the path of this Node if `version` is supported, else of a Node 24 in the cache directory.
 * @param {string} version
 */
export async function findNode(version = process.versions.node) {
  if (SUPPORTED_NODE_VERSIONS.includes(Number.parseInt(version, 10))) return process.execPath
  const isWindows = process.platform === 'win32'
  const prefix = await ensureCacheEntry(`node-24-${process.arch}`, (directory) => {
    const micromamba = (process.env.PATH ?? '')
      .split(delimiter)
      .map((entry) => join(entry, isWindows ? 'micromamba.exe' : 'micromamba'))
      .find((path) => existsSync(path))
    if (!micromamba) {
      throw new SetupError(
        `mpsim needs Node ${SUPPORTED_NODE_VERSIONS.join(' or ')}, not ${version}.\n${INSTALL_NODE_ADVICE}`,
      )
    }
    const channel = ['--override-channels', '--channel', 'conda-forge']
    return runSetupStep({
      description: `fetching Node 24 into ${directory}`,
      command: [micromamba, 'create', '--yes', '--quiet', '--prefix', directory, ...channel, 'nodejs=24'],
      advice: INSTALL_NODE_ADVICE,
    })
  })
  return isWindows ? join(prefix, 'node.exe') : join(prefix, 'bin', 'node')
}

/**
 * Returns the directory of the pinned isolated-vm. An install on an old Node skips this optional dependency, and
 * would remove a copy inside the package, so a missing one is installed into the cache directory.
 * @param {string} node
 */
export async function findIsolatedVm(node, root = packageRoot) {
  const version = readManifest(root).optionalDependencies['isolated-vm']
  const installed = (createRequire(join(root, 'package.json')).resolve.paths('isolated-vm') ?? [])
    .map((modules) => join(modules, 'isolated-vm'))
    .find((directory) => existsSync(join(directory, 'package.json')))
  if (installed && readManifest(installed).version === version) return installed

  const prefix = await ensureCacheEntry(`isolated-vm-${version}`, async (cwd) => {
    mkdirSync(cwd)
    await runSetupStep({
      description: `installing isolated-vm ${version} into ${cwd}`,
      command: buildNpmCommand('install', `isolated-vm@${version}`, '--ignore-scripts'),
      advice: 'Check that npm can reach its registry, and try again.',
      node,
      cwd,
    })
    const platform = `${process.platform}-${process.arch}`
    if (existsSync(join(cwd, 'node_modules', 'isolated-vm', 'prebuilds', platform))) return
    await runSetupStep({
      description: `compiling isolated-vm, which has no binary for ${platform}`,
      command: buildNpmCommand('rebuild', 'isolated-vm'),
      advice: 'Install a C++ compiler (on macOS: `xcode-select --install`), and try again.',
      node,
      cwd,
    })
  })
  return join(prefix, 'node_modules', 'isolated-vm')
}

/** @param {string} directory */
function readManifest(directory) {
  return JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'))
}

/**
 * Returns the cache subdirectory `name`, calling `create` on first use. An incomplete one is recreated.
 * @param {string} name
 * @param {(directory: string) => Promise<void>} create
 */
async function ensureCacheEntry(name, create) {
  const directory = join(getCacheDirectory(), name)
  const marker = join(directory, '.complete')
  await runOnceWithLock(
    `${directory}.lock`,
    () => !existsSync(marker),
    async () => {
      removePath(directory)
      await create(directory)
      writeFileSync(marker, '')
    },
  )
  return directory
}

/** Returns a Node that can run isolates, and the path from which it can require isolated-vm. */
export async function findSandboxRuntime() {
  const node = await findNode()
  return { node, isolatedVm: await findIsolatedVm(node) }
}
