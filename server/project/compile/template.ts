import { createDiagnostic, type Diagnostic } from '../../../protocol/diagnostics/index.ts'
import type { SourceSnapshot } from '../snapshot.ts'
import { tryCompileInline } from './inline.ts'
import { compileTemplateGroup } from './template-group.ts'
import type { CompileResult } from './worker.ts'

async function compileTemplateInWorker(snapshot: SourceSnapshot, path: string): Promise<CompileResult> {
  const { compilerThread, describeExceededLimit } = await import('./threads.ts')
  const file = `${path}.wxml`
  return compilerThread
    .run('template', { sources: snapshot.selectFiles(/\.(wxml|wxs)$/i), input: path })
    .catch((error) => {
      const message = `${file} cannot be compiled. ${describeExceededLimit(error)}. Split it.`
      return { diagnostics: [createDiagnostic('template-error', message, { file })] }
    })
}

/** Returns an expression for the template groups of `path` and its imports, or `undefined` after an error. */
export async function compileTemplate(
  snapshot: SourceSnapshot,
  path: string,
  diagnostics: Diagnostic[],
): Promise<string | undefined> {
  const result =
    tryCompileInline(snapshot, (sources) => compileTemplateGroup(sources, path)) ??
    (await compileTemplateInWorker(snapshot, path))
  for (const item of result.diagnostics) diagnostics.push(item)
  return result.code
}
