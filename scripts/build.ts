import { cpSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type BuildOptions, build, type Plugin } from 'esbuild'
import { removePath } from '../bin/setup/files.js'
import { buildAndStamp, TARGET_NAMES, type Target } from '../bin/setup/targets.js'
import manifest from '../package.json' with { type: 'json' }
import { getDistPath, packageRoot } from '../server/install.ts'
import { formatShortNotice, updateNotices } from './notices.ts'

/** Returns the input files that have code in the output. */
async function bundle(options: BuildOptions): Promise<string[]> {
  const { metafile } = await build({
    absWorkingDir: packageRoot,
    bundle: true,
    outdir: 'dist',
    logLevel: 'warning',
    ...options,
    metafile: true,
  })
  return Object.values(metafile.outputs).flatMap(({ inputs }) =>
    Object.keys(inputs).filter((path) => inputs[path]?.bytesInOutput),
  )
}

/** These packages load binaries or other files from their own directories. */
const EXTERNAL_PACKAGES = [
  'esbuild',
  'isolated-vm',
  'glass-easel-template-compiler',
  'playwright-core',
  'open',
]

/**
 * In a chunk of its own, a CommonJS package would lose the named exports that Node gives it. So a lazily imported
 * package in `dependencies` stays external. All bundled packages are in `devDependencies`.
 */
const externalizeLazyPackages: Plugin = {
  name: 'leave-lazy-packages',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^[@a-z]/ }, ({ kind, path }) =>
      kind === 'dynamic-import' && path in manifest.dependencies ? { external: true } : null,
    ),
}

/** An `import` of a Node module evaluates all its lazy members: for `node:http` that loads undici, in 60 ms. */
const requireBuiltIns: Plugin = {
  name: 'require-built-ins',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:/ }, ({ kind, path }) =>
      kind === 'import-statement' ? { path, namespace: 'built-in', sideEffects: false } : null,
    )
    onLoad({ filter: /./, namespace: 'built-in' }, ({ path }) => ({
      contents: `module.exports = process.getBuiltinModule('${path}')`,
    }))
  },
}

function bundleForNode(name: string, entry: string, target = 'node24') {
  removePath(getDistPath('chunks', name))
  return bundle({
    entryPoints: { [name]: entry },
    chunkNames: `chunks/${name}/[name]-[hash]`,
    platform: 'node',
    target,
    format: 'esm',
    splitting: true,
    external: EXTERNAL_PACKAGES,
    plugins: [externalizeLazyPackages, requireBuiltIns],
    // jsonc-parser's `main` is a UMD file whose requires a bundler cannot follow.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    // Bundled CommonJS packages still require Node's own modules.
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  })
}

function bundleForIsolate(name: string) {
  return bundle({
    entryPoints: { [`guest/${name}`]: `sandbox/guest/${name}.ts` },
    platform: 'neutral',
    mainFields: ['module', 'main'],
    target: 'es2024',
    format: 'iife',
    inject: ['sandbox/guest/view/framework-timer.ts'],
    define: { 'process.env.NODE_ENV': '"production"' },
  })
}

async function bundleWeb() {
  const vite = await import('vite')
  const result = await vite.build({
    root: join(packageRoot, 'web'),
    logLevel: 'warn',
    build: { outDir: getDistPath('web'), emptyOutDir: true, reportCompressedSize: false },
  })
  const outputs = [result].flat().flatMap((it) => ('output' in it ? it.output : []))
  return (
    outputs
      .flatMap((output) =>
        output.type === 'chunk'
          ? output.moduleIds
          : output.originalFileNames.map((name) => join('web', name)),
      )
      // The virtual modules of Vite and Rolldown are their runtime helpers.
      .map((id) => id.replace(/^\0(vite|rolldown)\/.*/, 'node_modules/$1/package.json'))
  )
}

async function bundlePlayer() {
  const inputs = await bundle({
    entryPoints: { player: 'web/features/demo/player/main.tsx' },
    inject: ['web/features/demo/player/storage.ts'],
    // An export must also run in older mobile browsers.
    target: ['chrome111', 'safari16.4', 'firefox115'],
    format: 'iife',
    charset: 'utf8',
    minify: true,
  })
  writeFileSync(getDistPath('player-notice.js'), formatShortNotice(packageRoot, inputs))
  return inputs
}

function copyLibraryTypes() {
  cpSync(join(packageRoot, 'server/library/api.d.ts'), getDistPath('index.d.ts'))
  return []
}

/** unpdf omits PDF.js's character maps, and pdfjs-dist is many times the size of this package. */
function copyCharacterMaps() {
  const directory = join(packageRoot, 'node_modules/pdf.js-extract/lib/cmaps')
  cpSync(directory, getDistPath('cmaps'), { recursive: true })
  return readdirSync(directory).map((name) => join(directory, name))
}

/** The steps of each target. A step returns the input files that it bundled or copied, for the notices. */
const BUILDS: Record<Target, () => (string[] | Promise<string[]>)[]> = {
  cli: () => [
    bundleForNode('cli', 'server/cli/main.ts'),
    bundleForNode('checker', 'server/features/check/worker.ts'),
  ],
  sandbox: () => [
    bundleForNode('sandbox', 'sandbox/host/main.ts'),
    bundleForNode('compiler', 'server/project/compile/worker.ts', 'node20.19'),
    ...['interfaces', 'cards', 'app', 'cloud'].map(bundleForIsolate),
  ],
  library: () => [bundleForNode('index', 'server/library/index.ts', 'node20.19'), copyLibraryTypes()],
  knowledge: () => [
    bundleForNode('knowledge', 'server/knowledge/worker.ts', 'node20.19'),
    copyCharacterMaps(),
  ],
  web: () => [
    bundleWeb(),
    bundlePlayer(),
    bundle({
      entryPoints: {
        'contact-sheet': 'web/features/check/contact-sheet.ts',
        visibility: 'web/features/demo/visibility/main.ts',
      },
      format: 'iife',
      minify: true,
    }),
  ],
}

async function buildTarget(target: Target) {
  updateNotices(packageRoot, target, (await Promise.all(BUILDS[target]())).flat())
}

const requestedTargets = process.argv.slice(2)
const unknownTarget = requestedTargets.find((name) => !Object.hasOwn(BUILDS, name))
if (unknownTarget) {
  console.error(`There is no build target "${unknownTarget}". Choose from: ${TARGET_NAMES.join(', ')}.`)
  process.exit(2)
}

// The test runner sets this to "test", which would make Vite bundle React's development build.
process.env.NODE_ENV = 'production'
const targets = TARGET_NAMES.filter(
  (name) => requestedTargets.length === 0 || requestedTargets.includes(name),
)
await Promise.all(targets.map((target) => buildAndStamp(packageRoot, target, () => buildTarget(target))))
