import { join } from 'node:path'
import type { Diagnostic, DiagnosticCode } from '../../protocol/diagnostics/index.ts'
import type { ReloadFailure } from '../../protocol/wire.ts'
import type { Project } from './project.ts'
import { readSourceInRoots } from './snapshot.ts'

const FRAME_CONTEXT_LINES = 2
const MAX_FRAME_LINE_LENGTH = 200

/** Codes for a file that cannot be read or parsed, as opposed to one with an invalid reference. */
const PARSE_FAILURE_CODES: DiagnosticCode[] = [
  'syntax-error',
  'json-invalid',
  'template-error',
  'file-unreadable',
  'style-not-compiled',
]

async function findParseFailure(project: Project, file: string): Promise<Diagnostic | undefined> {
  const path = file.replace(/\.\w+$/, '')
  const compiled = /\.([cm]?js|ts|json)$/.test(file)
    ? await project.loadResource('script', { from: '', specifier: `/${file}` })
    : /\.(wxml|s[ac]ss|less)$/.test(file) &&
      (await project.loadResource('component', { path, inPage: project.pages.includes(path) }))
  const diagnostics = [...(compiled ? compiled.diagnostics : []), ...project.diagnostics]
  return diagnostics.find((it) => it.file === file && PARSE_FAILURE_CODES.includes(it.code))
}

export function addCodeFrame(root: string, diagnostic: Diagnostic): ReloadFailure {
  const { file = '', line } = diagnostic
  const path = join(root, file)
  const source = line && readSourceInRoots([root], path, file)
  if (typeof source !== 'string' || !line) return { diagnostic, frame: [] }
  const lines = source
    .split('\n')
    .map((text, index) => ({ line: index + 1, text: text.slice(0, MAX_FRAME_LINE_LENGTH) }))
  return {
    diagnostic,
    frame: lines.slice(Math.max(0, line - 1 - FRAME_CONTEXT_LINES), line + FRAME_CONTEXT_LINES),
  }
}

/**
 * Finds a file that parses in `before` and not in `after`. New and already malformed files do not block a reload.
 */
export async function findReloadFailure(before: Project, after: Project): Promise<ReloadFailure | undefined> {
  for (const [file, digest] of after.digests) {
    if ((before.digests.get(file) ?? digest) === digest) continue
    const failure = await findParseFailure(after, file)
    if (failure && !(await findParseFailure(before, file))) return addCodeFrame(after.root, failure)
  }
}
