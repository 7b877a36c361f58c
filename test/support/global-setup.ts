import { buildStaleTargets } from '../../bin/setup/clone.js'
import { findSandboxRuntime } from '../../bin/setup/runtime.js'
import { packageRoot } from '../../server/install.ts'

export async function setup() {
  const { node } = await findSandboxRuntime()
  await buildStaleTargets(packageRoot, node)
}
