import { createDiagnostic, type Diagnostic } from '../../../protocol/diagnostics/index.ts'
import type { SourceSnapshot } from '../snapshot.ts'
import { findSyntaxError } from './scripts.ts'
import { compileStyles } from './styles.ts'
import { compileTemplate } from './template.ts'

/** Compiles a .wxml, .wxss or .wxs `file` outside any component, and returns the diagnostics. */
export async function validateViewFile(snapshot: SourceSnapshot, file: string): Promise<Diagnostic[]> {
  const diagnostics: Diagnostic[] = []
  const source = snapshot.read(file)
  if (typeof source !== 'string') return [source]
  const stem = file.replace(/\.\w+$/, '')
  if (file.endsWith('.wxml')) await compileTemplate(snapshot, stem, diagnostics)
  if (file.endsWith('.wxss'))
    await compileStyles(snapshot, stem, { isCard: false, inCard: false }, diagnostics)
  const reason = file.endsWith('.wxs') && findSyntaxError(source)
  if (reason)
    diagnostics.push(
      createDiagnostic('syntax-error', `The wxs in ${file} cannot be parsed: ${reason}`, { file }),
    )
  return diagnostics
}
