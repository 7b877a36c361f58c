import { globSync, readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { packageRoot } from '../../bin/setup/paths.js'

/** Source that replaces a module, a global, the clock or the CA list, or that uses the sandbox process directly. */
const ISOLATED_PATTERN =
  /\bvi\.(mock|doMock|stubGlobal|useFakeTimers)\(|\b(setDefaultCACertificates|SandboxProcess|debuggerState)\b/
/** Source that starts a browser or another program, or that loads the whole example project. */
const E2E_PATTERN = /\b(launchBrowser|examplesPath)\b|'node:child_process'/
const E2E_DIRECTORY_PATTERN = /^test\/(faults|properties|toolchain)\//

/** Returns the source of `file` and of each module in test/ that it imports, directly or indirectly. */
function readSourceWithImports(file: string, visited = new Set<string>()): string {
  if (!file.startsWith('test/') || visited.has(file)) return ''
  visited.add(file)
  const source = readFileSync(join(packageRoot, file), 'utf8')
  const imports = [...source.matchAll(/^(?:import|\}) .*from '(\..+\.ts)'$/gm)].map(([, specifier]) =>
    readSourceWithImports(posix.join(file, '..', specifier), visited),
  )
  return [source, ...imports].join('\n')
}

function classifyTestFile(file: string) {
  const source = readSourceWithImports(file)
  if (ISOLATED_PATTERN.test(source)) return 'isolated'
  return E2E_PATTERN.test(source) || E2E_DIRECTORY_PATTERN.test(file) ? 'e2e' : 'unit'
}

/** Returns the files of `npm test` by Vitest project. Projects start in alphabetical order, so the slowest is first. */
export function groupTestFiles() {
  const files = globSync('test/**/*.test.ts', { cwd: packageRoot, exclude: ['test/live', 'test/package'] })
  return Object.groupBy(
    files.map((file) => file.replaceAll('\\', '/')),
    classifyTestFile,
  )
}
