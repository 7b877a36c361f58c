import { posix } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import {
  createDiagnostic,
  type Diagnostic,
  type DiagnosticCode,
} from '../../../../protocol/diagnostics/index.ts'
import { readPackOptions } from '../../../project/pack-options.ts'
import { isUnderDirectory, toProjectPath } from '../../../project/paths.ts'
import type { Project } from '../../../project/project.ts'
import { readProjectJson } from '../parsed-skill.ts'
import { ProgramReader } from '../syntax/program.ts'

/** The diagnostics of a compilation that say that a file is malformed or absent. */
const MALFORMED_CODES: DiagnosticCode[] = [
  'syntax-error',
  'json-invalid',
  'file-unreadable',
  'file-missing',
  'component-not-found',
  'template-error',
  'template-warning',
  'style-invalid',
  'style-not-compiled',
]

const THIRD_PARTY_FILE = /(^|\/)miniprogram_npm\/|\.d\.ts$/
/** It also matches in comments and strings, so a match that resolves to nothing is confirmed by parsing. */
const REQUIRE_CALL = /\brequire(?:\.async)?\(\s*["']([^"'\n]+)["']/g

const listMalformed = ({ diagnostics }: { diagnostics: Diagnostic[] }) =>
  diagnostics.filter(({ code }) => MALFORMED_CODES.includes(code))

/** Compiles scripts, JSON files and components with all that they refer to, each once. */
class SourceCompiler {
  /** The paths of the modules, and those of the components without an extension. */
  readonly #visited = new Set<string>()
  readonly #project: Project

  constructor(project: Project) {
    this.#project = project
  }

  async *compileModule(specifier: string, from = ''): AsyncGenerator<Diagnostic> {
    const resource = await this.#project.loadResource('script', { from, specifier })
    const [failure] = resource.diagnostics
    if (failure?.code === 'module-not-found' && specifier.startsWith('.')) {
      const program = await new ProgramReader(this.#project).readProgram(from)
      return yield* program.diagnostics.filter(({ message }) => message === failure.message)
    }
    const path = resource.value?.path ?? listMalformed(resource)[0]?.file
    if (!path || this.#visited.has(path) || THIRD_PARTY_FILE.test(path)) return
    this.#visited.add(path)
    yield* listMalformed(resource)
    await setImmediate()
    for (const [, required = ''] of resource.value?.code.matchAll(REQUIRE_CALL) ?? [])
      yield* this.compileModule(required, path)
  }

  /** Compiles a script, a JSON file, or a template, wxs module or stylesheet that no compiled component owns. */
  async *compileFile(file: string): AsyncGenerator<Diagnostic> {
    if (/\.(js|ts|json)$/.test(file)) return yield* this.compileModule(file)
    const [, stem = '', extension] = /^(.*)\.(wxml|wxss|wxs)$/.exec(file) ?? []
    if (!extension || THIRD_PARTY_FILE.test(file) || (extension !== 'wxs' && this.#visited.has(stem))) return
    await setImmediate()
    yield* listMalformed({ diagnostics: await this.#project.validateViewFile(file) })
  }

  async *compileComponent(path: string): AsyncGenerator<Diagnostic> {
    if (this.#visited.has(path) || THIRD_PARTY_FILE.test(path)) return
    this.#visited.add(path)
    const { pages, skills, digests } = this.#project
    // A card's compilation is cached by `inPage`, and the card rules have already requested it.
    const inPage = pages.includes(path) || !skills.some((skill) => isUnderDirectory(skill.path, path))
    const resource = await this.#project.loadResource('component', { path, inPage })
    yield* listMalformed(resource)
    for (const file of [`${path}.js`, `${path}.ts`, `${path}.json`])
      if (digests.has(file)) yield* this.compileModule(file)
    for (const used of Object.values(resource.value?.config.usingComponents ?? {}))
      yield* this.compileComponent(toProjectPath(used))
  }
}

/** Compiles the app, the pages, the skills and the cloud functions. */
async function* compileEntries(project: Project, compiler: SourceCompiler): AsyncGenerator<Diagnostic> {
  const { pages, skills, digests, cloud } = project
  const app = readProjectJson(project, 'app.json')
  const sitemap = toProjectPath(app?.at('sitemapLocation').optional('text') ?? 'sitemap.json')
  const entries = [
    ...(app ? ['app.js', 'app.ts', 'ext.json', sitemap] : []),
    ...skills.flatMap(({ path }) => [toProjectPath('index.js', path), toProjectPath('index.ts', path)]),
    ...cloud.entries.values(),
  ]
  if (app) yield* listMalformed(await project.loadResource('app', {}))
  for (const file of entries) if (digests.has(file)) yield* compiler.compileModule(file)
  const tabBar = digests.has('custom-tab-bar/index.wxml') ? ['custom-tab-bar/index'] : []
  for (const path of [...pages, ...tabBar, ...skills.flatMap(({ cards }) => cards.map(({ path }) => path))])
    if (pages.includes(path) || digests.has(`${path}.wxml`)) yield* compiler.compileComponent(path)
}

/** Compiles every source file that DevTools would upload. One that it would omit as unused gets a warning. */
export async function* validateSources(project: Project): AsyncGenerator<Diagnostic> {
  const { skills, digests, cloud } = project
  const compiler = new SourceCompiler(project)
  const entryDiagnostics = await Array.fromAsync(compileEntries(project, compiler))
  const malformedFiles = new Set(entryDiagnostics.map(({ file }) => file))
  yield* entryDiagnostics
  // The other files of an unbuilt project are input to its own build.
  if (!digests.has('app.json')) return

  const options = readPackOptions(project)
  const cloudDirectories = Array.from(cloud.entries.values(), (entry) => posix.dirname(entry))
  const unselectedSkills = [...digests.keys()]
    .filter((file) => file.endsWith('/mcp.json'))
    .map((file) => posix.dirname(file))
    .filter((directory) => !skills.some(({ path }) => isUnderDirectory(directory, path)))
  const isUploaded = (file: string) =>
    cloudDirectories.some((directory) => isUnderDirectory(directory, file)) ||
    (!options.hasUnevaluatedRules && (options.isIncluded(file) || !options.omitsUnusedFiles))
  const remaining = [...digests.keys()].filter(
    (file) =>
      !options.findIgnoreRule(file) &&
      !unselectedSkills.some((directory) => isUnderDirectory(directory, file)),
  )
  // Uploaded files come first, since what they require is uploaded too.
  for (const file of [...remaining.filter(isUploaded), ...remaining.filter((file) => !isUploaded(file))]) {
    const stem = file.replace(/\.wxml$/, '')
    const isComponent = stem !== file && (digests.has(`${stem}.js`) || digests.has(`${stem}.ts`))
    const diagnostics = isComponent ? compiler.compileComponent(stem) : compiler.compileFile(file)
    for await (const found of diagnostics) {
      if (found.code === 'module-not-found' || malformedFiles.has(found.file)) continue
      const message = `${found.message} Nothing refers to this file. Fix it, or add it to packOptions.ignore.`
      yield isUploaded(file) ? found : createDiagnostic('unused-file-invalid', message, found)
    }
  }
}
