import { BEHAVIOR_WARNINGS, CARD_CHOICE_DIAGNOSTICS } from './behavior-warnings.ts'
import type { Severity } from './catalog.ts'
import { CHECK_RUN_DIAGNOSTICS, STATIC_CHECK_DIAGNOSTICS } from './check.ts'
import {
  BACKEND_DIAGNOSTICS,
  CLOUD_DIAGNOSTICS,
  DEVICE_DIAGNOSTICS,
  DIALOG_DIAGNOSTICS,
  FILE_DIAGNOSTICS,
} from './device.ts'
import { COMPILE_DIAGNOSTICS, KNOWLEDGE_DIAGNOSTICS, PROJECT_DIAGNOSTICS } from './project.ts'
import { REALM_DIAGNOSTICS, RUNTIME_DIAGNOSTICS, WORKBENCH_DIAGNOSTICS } from './runtime.ts'
import {
  CARD_DIAGNOSTICS,
  CONTROL_DIAGNOSTICS,
  ENTRY_POINT_DIAGNOSTICS,
  LAYOUT_DIAGNOSTICS,
  MEDIA_DIAGNOSTICS,
  PAGE_DIAGNOSTICS,
} from './view.ts'

export const DIAGNOSTICS = {
  ...PROJECT_DIAGNOSTICS,
  ...COMPILE_DIAGNOSTICS,
  ...CHECK_RUN_DIAGNOSTICS,
  ...ENTRY_POINT_DIAGNOSTICS,
  ...STATIC_CHECK_DIAGNOSTICS,
  ...RUNTIME_DIAGNOSTICS,
  ...REALM_DIAGNOSTICS,
  ...WORKBENCH_DIAGNOSTICS,
  ...CARD_DIAGNOSTICS,
  ...LAYOUT_DIAGNOSTICS,
  ...PAGE_DIAGNOSTICS,
  ...MEDIA_DIAGNOSTICS,
  ...FILE_DIAGNOSTICS,
  ...DEVICE_DIAGNOSTICS,
  ...KNOWLEDGE_DIAGNOSTICS,
  ...CLOUD_DIAGNOSTICS,
  ...CONTROL_DIAGNOSTICS,
  ...DIALOG_DIAGNOSTICS,
  ...BACKEND_DIAGNOSTICS,
  ...BEHAVIOR_WARNINGS,
  ...CARD_CHOICE_DIAGNOSTICS,
}

export type DiagnosticCode = keyof typeof DIAGNOSTICS

export interface SourceLocation {
  /** Relative to the Mini Program's root, with forward slashes. */
  file?: string
  /** One-based. */
  line?: number
}

/** `message` states the cause and the fix. `file` and `line` give the location. */
export interface Diagnostic extends SourceLocation {
  code: DiagnosticCode
  severity: Severity
  message: string
}

export const listGuessDiagnostics = (diagnostics: readonly Diagnostic[]): Diagnostic[] =>
  diagnostics.filter(({ code }) => code === 'guessed')

export function createDiagnostic(
  code: DiagnosticCode,
  message: string,
  { file, line }: SourceLocation = {},
): Diagnostic {
  return { code, severity: DIAGNOSTICS[code][0], message, ...(file && { file }), ...(line && { line }) }
}
