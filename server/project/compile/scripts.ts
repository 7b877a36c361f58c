import { posix } from 'node:path'
import { compileFunction } from 'node:vm'
import { createDiagnostic, type Diagnostic } from '../../../protocol/diagnostics/index.ts'
import type { Resource, Resources } from '../../../protocol/realm/resources.ts'
import { MODULE_COLUMN_OFFSET, toSourceUrl } from '../../../protocol/realm/resources.ts'
import { findIndependentSubpackage, type ProjectSources } from '../app.ts'
import { parseJsonFile } from '../json/file.ts'
import { isUnderDirectory, listModuleCandidates } from '../paths.ts'
import type { SourcePosition } from '../project.ts'

const MODULE_SUFFIXES = ['', '.js', '.ts', '.json', '/index.js', '/index.ts', '/index.json']
const MODULE_FILE = /\.([cm]?js|ts|json)$/
const THIRD_PARTY_FILE = /(^|\/)miniprogram_npm\/|\.d\.ts$/

const createFailure = (reason: Diagnostic) => ({ diagnostics: [reason] })

/** The syntax error of `code` as a function body, if any. The function is compiled and never called. */
export function findSyntaxError(code: string): string | undefined {
  try {
    compileFunction(code, ['require', 'module', 'exports'])
    return undefined
  } catch (error) {
    if (error instanceof RangeError) return 'its expressions are nested too deep. Flatten them.'
    return (error as Error).message
  }
}

function createSourceMapUrl(path: string, source: string, json: string): string {
  const map = { ...JSON.parse(json), sources: [toSourceUrl(path)], sourcesContent: [source] }
  const shifted = { version: 3, sections: [{ offset: { line: 0, column: MODULE_COLUMN_OFFSET }, map }] }
  return `data:application/json;charset=utf-8;base64,${Buffer.from(JSON.stringify(shifted)).toString('base64')}`
}

/** Replaces `__dirname` in `createSkill(__dirname)`, which skills that also target Node use. */
function replaceDirname(path: string, code: string, diagnostics: Diagnostic[]): string {
  const index = code.search(/createSkill\(\s*__dirname\s*\)/)
  if (index < 0) return code
  const directory = JSON.stringify(`/${posix.dirname(path)}`.replace(/\.$/, ''))
  const message = `A device has no __dirname, and would throw here. Give createSkill the skill's path, as app.json has it.`
  diagnostics.push(
    createDiagnostic('node-global', message, { file: path, line: code.slice(0, index).split('\n').length }),
  )
  return code.slice(0, index) + code.slice(index).replace('__dirname', () => directory)
}

/** Resolves `require` as a Mini Program does, and turns each module into CommonJS. */
export class ScriptCompiler {
  readonly #sources: ProjectSources
  readonly #compiled = new Map<string, Promise<Resource<'script'>>>()
  readonly #locators = new Map<string, (position: SourcePosition) => SourcePosition>()
  readonly #sourceMaps: boolean

  constructor(sources: ProjectSources, sourceMaps = false) {
    this.#sourceMaps = sourceMaps
    this.#sources = sources
  }

  async load({ from, specifier }: Resources['script']['query']): Promise<Resource<'script'>> {
    const { app, snapshot } = this.#sources
    const candidates = listModuleCandidates(from, specifier, MODULE_SUFFIXES)
      .filter((file) => MODULE_FILE.test(file))
      .flatMap((file) => [file, file.replace(/\.js$/, '.ts')])
    const path = candidates.find((file) => snapshot.has(file))
    if (!path) {
      const message = `module '${candidates[0]}' is not defined, require args is '${specifier}'.`
      return createFailure(
        createDiagnostic('module-not-found', message + snapshot.explainAbsence(candidates), { file: from }),
      )
    }
    const subpackageRoot = findIndependentSubpackage(app, from)
    if (subpackageRoot !== undefined && !isUnderDirectory(subpackageRoot, path)) {
      const message =
        `module '${path}' is not defined, require args is '${specifier}'. The independent subpackage ${subpackageRoot} ` +
        `is loaded without the rest of the Mini Program. Move or copy the module into ${subpackageRoot}.`
      return createFailure(createDiagnostic('module-outside-subpackage', message, { file: from }))
    }
    const compiled = this.#compiled.get(path) ?? this.#compile(path)
    this.#compiled.set(path, compiled)
    // A rejection is a failure of the compiler, so the next load tries again.
    compiled.catch(() => this.#compiled.delete(path))
    return compiled
  }

  /** The project's own scripts, excluding npm packages and declaration files. */
  listScripts(): string[] {
    return this.#sources.snapshot.files.filter(
      (file) => /\.([cm]?js|ts)$/.test(file) && !THIRD_PARTY_FILE.test(file),
    )
  }

  locate(position: SourcePosition): SourcePosition {
    return this.#locators.get(position.file)?.(position) ?? position
  }

  async #compile(path: string): Promise<Resource<'script'>> {
    const source = this.#sources.snapshot.read(path)
    if (typeof source !== 'string') return createFailure(source)
    const diagnostics: Diagnostic[] = []
    if (path.endsWith('.json')) {
      const json = parseJsonFile(path, source, diagnostics)
      // In an object literal, a key named __proto__ would set the prototype.
      const code = json && `module.exports = JSON.parse(${JSON.stringify(JSON.stringify(json.value))})`
      return { ...(code && { value: { path, code } }), diagnostics }
    }
    // A hashbang is valid at the start of a file, but not in the function that a realm wraps the module in.
    const code = replaceDirname(path, source.replace(/^#!/, '//'), diagnostics)
    if (!path.endsWith('.ts') && !findSyntaxError(code)) return { value: { path, code }, diagnostics }
    return this.#transform(path, code)
  }

  async #transform(path: string, source: string): Promise<Resource<'script'>> {
    const [{ transformScript, isTransformFailure }, { TraceMap, originalPositionFor }] = await Promise.all([
      import('./esbuild.ts'),
      import('@jridgewell/trace-mapping'),
    ])
    const createSyntaxFailure = (reason: string, line?: number) =>
      createFailure(
        createDiagnostic('syntax-error', `${path} cannot be parsed: ${reason}`, { file: path, line }),
      )
    try {
      const { code, map } = await transformScript(source, {
        loader: path.endsWith('.ts') ? 'ts' : 'js',
        format: 'cjs',
        target: 'es2022',
        charset: 'utf8',
        sourcefile: path,
        sourcemap: 'external',
        sourcesContent: false,
        logLevel: 'silent',
      })
      // esbuild does not detect every syntax error, such as an invalid regular expression.
      const engineError = findSyntaxError(code)
      if (engineError) return createSyntaxFailure(engineError)
      const trace = new TraceMap(map)
      this.#locators.set(path, (position) => {
        const generated = { line: Math.max(position.line, 1), column: Math.max(position.column - 1, 0) }
        const { line, column } = originalPositionFor(trace, generated)
        return line === null ? position : { file: path, line, column: column + 1 }
      })
      return {
        value: { path, code, ...(this.#sourceMaps && { map: createSourceMapUrl(path, source, map) }) },
        diagnostics: [],
      }
    } catch (error) {
      if (!isTransformFailure(error)) throw error
      const [first] = error.errors
      return createSyntaxFailure(first?.text ?? String(error), first?.location?.line)
    }
  }
}
