// Runs `node ARGS` on a supported Node with the dependencies installed, so that every npm script works in a fresh
// clone.
import { installMissingDependencies } from '../bin/setup/clone.js'
import { exitOnSetupError } from '../bin/setup/launch.js'
import { packageRoot } from '../bin/setup/paths.js'
import { exitWithStatus, runNode } from '../bin/setup/programs.js'
import { findNode } from '../bin/setup/runtime.js'

const node = await exitOnSetupError(findNode())
await exitOnSetupError(installMissingDependencies(packageRoot, node))
exitWithStatus(await runNode(node, process.argv.slice(2)))
