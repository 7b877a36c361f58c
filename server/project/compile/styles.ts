import {
  createDiagnostic,
  type Diagnostic,
  type SourceLocation,
} from '../../../protocol/diagnostics/index.ts'
import type { SourceSnapshot } from '../snapshot.ts'
import { tryCompileInline } from './inline.ts'
import { compileStylesheet, type StylesheetInput, type StylesheetUsage } from './stylesheet.ts'
import type { CompileResult } from './worker.ts'

function createFailure(file: string, reason: string, location: SourceLocation): CompileResult {
  const message = `${file} cannot be compiled, so its styles are left out: ${reason}`
  return { diagnostics: [createDiagnostic('style-not-compiled', message, location)] }
}

async function compileInWorker(snapshot: SourceSnapshot, input: StylesheetInput): Promise<CompileResult> {
  const { compilerThread, describeExceededLimit } = await import('./threads.ts')
  const { file } = input
  return compilerThread
    .run('stylesheet', { sources: snapshot.selectFiles(/\.(wxss|css)$/i), input })
    .catch((error) => createFailure(file, describeExceededLimit(error), { file }))
}

async function compileFile(
  snapshot: SourceSnapshot,
  file: string,
  usage: StylesheetUsage,
): Promise<CompileResult> {
  const source = snapshot.read(file)
  if (typeof source !== 'string')
    return { diagnostics: [createDiagnostic('style-invalid', source.message, { file })] }
  const preprocessed = file.endsWith('.wxss')
    ? { css: source }
    : await (await import('./threads.ts')).preprocessInWorker(snapshot, file)
  if ('error' in preprocessed) {
    const { message, ...location } = preprocessed.error
    return createFailure(file, message, location)
  }
  const input: StylesheetInput = { file, css: preprocessed.css, usage }
  return (
    tryCompileInline(snapshot, (sources) => compileStylesheet(sources, input), input.css.length) ??
    compileInWorker(snapshot, input)
  )
}

/** Stylesheet errors are reported as warnings, and the card is rendered with the rules that compiled. */
export async function compileStyles(
  snapshot: SourceSnapshot,
  path: string,
  usage: StylesheetUsage,
  diagnostics: Diagnostic[],
) {
  const file = ['wxss', 'scss', 'sass', 'less']
    .map((type) => `${path}.${type}`)
    .find((name) => snapshot.has(name))
  if (!file) return ''
  const result = await compileFile(snapshot, file, usage)
  for (const item of result.diagnostics) diagnostics.push(item)
  return result.code ?? ''
}
