import type { Diagnostic, DiagnosticCode } from '../../../../protocol/diagnostics/index.ts'
import { MpsimError } from '../../../../protocol/errors/index.ts'
import { Conversation } from '../../../conversation/conversation.ts'
import type { Project } from '../../../project/project.ts'
import type { CaseFixture } from './schema.ts'

/** After these, part of a skill or of the config is missing from the loaded project. */
const LOAD_FAILURES: DiagnosticCode[] = [
  'json-invalid',
  'file-missing',
  'file-unreadable',
  'project-too-large',
  'config-invalid',
  'no-skills',
  'skill-duplicate',
  'too-many-skills',
  'syntax-error',
  'module-not-found',
  'compile-failed',
  'cloud-export-invalid',
]

/** A skill or an interface is dropped when one of these fields is invalid. The field's label starts the message. */
const REQUIRED_FIELD = /^\S*(skills(\[\d+\](\.path)?)?|apis(\[\d+\](\.name)?)?|mcp\.json) /

const isLoadFailure = ({ code, message }: Diagnostic) =>
  LOAD_FAILURES.includes(code) || (code === 'field-invalid' && REQUIRED_FIELD.test(message))

function throwLoadFailure(failure: Diagnostic): never {
  throw new MpsimError('evaluation-load-failed', { diagnostic: failure })
}

/** A skill that is not loaded makes no call, so a case that expects none would pass. */
export function assertProjectLoaded({ diagnostics }: Project): void {
  const failure = diagnostics.find(isLoadFailure)
  if (failure) throwLoadFailure(failure)
}

/** Runs each skill's index.js with the network off, and throws if one fails. */
export async function assertSkillCodeLoads(project: Project, { storage }: CaseFixture): Promise<void> {
  const conversation = Conversation.start({ project, network: 'off', values: storage })
  try {
    for (const skill of project.skills) {
      const [failure] = await conversation.developer.loadSkillCode(skill)
      if (failure) throwLoadFailure(failure)
    }
  } finally {
    await conversation.close()
  }
}
