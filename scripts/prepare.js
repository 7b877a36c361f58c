// npm runs this for `npm pack` and for an install from a git URL, which need dist/, and also for a plain
// `npm install` in a clone, which does not. The launcher runs that one itself, while it holds the build lock.
import { realpathSync } from 'node:fs'
import { buildStaleTargets, installMissingDependencies } from '../bin/setup/clone.js'
import { exitOnSetupError } from '../bin/setup/launch.js'
import { packageRoot } from '../bin/setup/paths.js'
import { findNode } from '../bin/setup/runtime.js'

const { npm_command: command = '', npm_config_local_prefix: installPrefix = packageRoot } = process.env

if (['pack', 'publish'].includes(command) || realpathSync(installPrefix) !== packageRoot) {
  const node = await exitOnSetupError(findNode())
  await exitOnSetupError(installMissingDependencies(packageRoot, node))
  await exitOnSetupError(buildStaleTargets(packageRoot, node))
}
