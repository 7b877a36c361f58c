import { join } from 'node:path'
import { packageRoot } from '../bin/setup/paths.js'

export { getDistPath, packageRoot } from '../bin/setup/paths.js'

export const examplesPath = join(packageRoot, 'skills-examples')
