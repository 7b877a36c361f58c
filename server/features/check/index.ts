import { setImmediate } from 'node:timers/promises'
import type { Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { PROFILES } from '../../../protocol/platform/profiles.ts'
import type { Project } from '../../project/project.ts'
import { type CheckRule, parseSkill } from './parsed-skill.ts'
import { PLATFORM_REJECTED_CODES, PROJECT_RULES, SKILL_RULES } from './rules/index.ts'
import { ProgramReader } from './syntax/program.ts'

const compareByLocation = (a: Diagnostic, b: Diagnostic) =>
  (a.file ?? '').localeCompare(b.file ?? '', 'en') || (a.line ?? 0) - (b.line ?? 0)

function isRejectedByPlatform({ code, message }: Diagnostic, { config, pages }: Project): boolean {
  // glass-easel recovers from an unbalanced tag, and WeChat's WXML compiler does not.
  if (code === 'template-warning') return message.includes('end tag')
  if (code === 'related-page-missing') return PROFILES[config.profile].cards
  // The build of an unbuilt project may supply variables and imports.
  if (code === 'style-not-compiled') return pages.length > 0
  return PLATFORM_REJECTED_CODES.includes(code)
}

/**
 * Returns the load diagnostics of `project` and those of every static rule. Yields to the event loop between rules,
 * since a server runs it between the turns of a conversation.
 */
export async function checkProject(project: Project, signal?: AbortSignal): Promise<Diagnostic[]> {
  const diagnosticsByKey = new Map<string, Diagnostic>()
  const addDiagnostic = (reported: Diagnostic) => {
    const { code, file, line, message } = reported
    diagnosticsByKey.set(
      JSON.stringify([code, file, line, message]),
      isRejectedByPlatform(reported, project) ? { ...reported, severity: 'error' } : reported,
    )
  }
  async function runRules<Input>(rules: CheckRule<Input>[], subject: Input) {
    for (const rule of rules) {
      await setImmediate(undefined, { signal })
      for await (const reported of rule(subject)) addDiagnostic(reported)
    }
  }

  project.diagnostics.forEach(addDiagnostic)
  const programs = new ProgramReader(project)
  for (const skill of project.skills) {
    const subject = await parseSkill(project, programs, skill)
    subject?.diagnostics.forEach(addDiagnostic)
    if (subject) await runRules(SKILL_RULES, subject)
  }
  await runRules(PROJECT_RULES, project)
  return [...diagnosticsByKey.values()].sort(compareByLocation)
}
