// Runs in a worker thread. It reads only the sources that it is given, and runs no plugin.
import { posix } from 'node:path'
import { resolveFromFile } from '../paths.ts'

export interface PreprocessJob {
  file: string
  /** Every stylesheet of the project, by its path. */
  sources: Record<string, string>
}

export type PreprocessResult = { css: string } | { error: { message: string; file: string; line?: number } }

const SCHEME = 'project:/'
const toFilePath = (url: string) => decodeURIComponent(url.slice(SCHEME.length))
const toProjectUrl = (file: string) => new URL(SCHEME + file.split('/').map(encodeURIComponent).join('/'))

/** Keeps `.wxss` imports out of Sass. `compileStylesheet` resolves them afterwards. */
const preserveWxssImports = (source: string) =>
  source.replace(/@import\s+(["'][^"'\n]+\.wxss["'])/g, '@import url($1)')

async function compileSass({ file, sources }: PreprocessJob): Promise<string> {
  const { compileString, Logger } = await import('sass')
  const getSyntax = (name: string) => (name.endsWith('.sass') ? 'indented' : 'scss')
  function resolveImport(stem: string): string | undefined {
    const names = [stem, `${posix.dirname(stem)}/_${posix.basename(stem)}`, `${stem}/_index`, `${stem}/index`]
    return names
      .flatMap((name) => ['', '.scss', '.sass', '.css'].map((extension) => posix.normalize(name + extension)))
      .find((name) => Object.hasOwn(sources, name))
  }
  return compileString(preserveWxssImports(sources[file] ?? ''), {
    url: toProjectUrl(file),
    syntax: getSyntax(file),
    charset: false,
    logger: Logger.silent,
    importers: [
      {
        canonicalize(url, { containingUrl }) {
          const found = resolveImport(
            url.startsWith(SCHEME)
              ? toFilePath(url)
              : resolveFromFile(toFilePath(containingUrl?.href ?? ''), decodeURIComponent(url)),
          )
          return found ? toProjectUrl(found) : null
        },
        load: ({ href }) => ({
          contents: preserveWxssImports(sources[toFilePath(href)] ?? ''),
          syntax: getSyntax(href),
        }),
      },
    ],
  }).css
}

async function compileLess({ file, sources }: PreprocessJob): Promise<string> {
  const { default: less } = await import('less')
  // Less tries the last registered file manager first, and this one accepts every path.
  class ProjectFileManager extends less.FileManager {
    override supports = () => true
    override supportsSync = () => true
    override loadFile = async (...query: Parameters<ProjectFileManager['loadFileSync']>) =>
      this.loadFileSync(...query)
    override loadFileSync(name: string, directory: string, ..._rest: unknown[]) {
      const path = resolveFromFile(`${directory}x`, name)
      const filename = [path, `${path}.less`].find((it) => Object.hasOwn(sources, it))
      if (!filename)
        throw Object.assign(new Error(`${name} is not a stylesheet of the project`), { type: 'File' })
      return { filename, contents: prepareSource(sources[filename] ?? '') }
    }
  }
  function prepareSource(source: string): string {
    if (/@plugin\b|@import\s*\([^)]*\b(inline|plugin)/i.test(source))
      throw new Error('mpsim runs no Less plugins')
    return source.replace(/@import\s+(?=["'][^"'\n]+\.wxss["'])/g, '@import (css) ')
  }
  // These Less functions read files without using a file manager.
  for (const name of ['image-size', 'image-width', 'image-height'])
    Object(less).functions.functionRegistry.add(name, () => undefined)
  const plugin: Less.Plugin = { install: (_, manager) => manager.addFileManager(new ProjectFileManager()) }
  const options = { filename: file, plugins: [plugin], javascriptEnabled: false, disablePluginRule: true }
  return (await less.render(prepareSource(sources[file] ?? ''), options)).css
}

export async function preprocessStylesheet(job: PreprocessJob): Promise<PreprocessResult> {
  try {
    return { css: await (job.file.endsWith('.less') ? compileLess(job) : compileSass(job)) }
  } catch (error) {
    const { sassMessage, message, span, filename = job.file, line } = Object(error)
    const location = span
      ? { file: toFilePath(span.url.href), line: span.start.line + 1 }
      : { file: filename, line }
    return { error: { message: sassMessage ?? message, ...location } }
  }
}
