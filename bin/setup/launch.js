import { existsSync } from 'node:fs'
import module from 'node:module'
import { join } from 'node:path'
import { buildStaleTargets, installMissingDependencies, isClone } from './clone.js'
import { getCacheDirectory, packageRoot } from './paths.js'
import { exitWithStatus, runNode, SetupError } from './programs.js'
import { findIsolatedVm, findNode } from './runtime.js'

/**
 * Runs `main` after installing and building. On an unsupported Node, restarts the script on a supported one.
 * @param {() => Promise<number>} main resolves to the exit status
 */
export async function launchMain(main) {
  await exitOnSetupError(assertBuilt())
  const node = await exitOnSetupError(findNode())
  if (node !== process.execPath)
    return exitWithStatus(await runNode(node, process.argv.slice(1), { tied: true }))

  exitWithParent()
  if (isClone(packageRoot)) {
    await exitOnSetupError(installMissingDependencies(packageRoot, node))
    await exitOnSetupError(buildStaleTargets(packageRoot, node))
  }
  await exitOnSetupError(findIsolatedVm(node))
  restoreCallerDirectory()
  module.enableCompileCache(join(getCacheDirectory(), 'compiled'))
  process.exitCode = await main()
}

/**
 * @template T
 * @param {Promise<T>} step
 * @returns {Promise<T>}
 */
export async function exitOnSetupError(step) {
  try {
    return await step
  } catch (error) {
    if (!(error instanceof SetupError)) throw error
    console.error(error.message)
    process.exit(2)
  }
}

/** Only a clone can build itself: a package has no sources. */
async function assertBuilt() {
  if (isClone(packageRoot) || existsSync(join(packageRoot, 'dist', 'cli.js'))) return
  throw new SetupError(
    `mpsim: ${packageRoot} has no built files in dist/, as after an install from git with scripts turned off.\n` +
      'Run `npm pack --ignore-scripts=false` in a clone of mpsim, and install the tarball that it makes.',
  )
}

/** SIGKILL cannot be forwarded, and would otherwise leave a server holding its port. */
function exitWithParent() {
  if (!process.channel) return
  process.once('disconnect', () => process.kill(process.pid))
  process.channel.unref()
}

/** npm runs scripts in the package's directory, but paths after `npm start --` are relative to the caller's. */
function restoreCallerDirectory() {
  const { INIT_CWD, npm_lifecycle_event, npm_package_name } = process.env
  if (INIT_CWD && npm_lifecycle_event === 'start' && npm_package_name === 'mpsim') process.chdir(INIT_CWD)
}
