import { memo } from 'react'
import type { Diagnostic } from '../../../protocol/diagnostics/index.ts'
import type { ProjectInfo } from '../../../protocol/wire.ts'
import { Icon } from '../../components/icon.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { countErrorsAndWarnings } from '../../phone/chat/chip.tsx'
import { chatStore } from '../../state/chat.ts'
import { projectCheckStore, useProjectDiagnostics } from '../../state/project-diagnostics.ts'
import { DiagnosticList } from './diagnostics.tsx'
import { PanelSection } from './section.tsx'

export function DiagnosticBadge({ diagnostics }: { diagnostics: Diagnostic[] }) {
  const translations = useTranslations()
  const count = countErrorsAndWarnings(diagnostics)
  if (count === 0) return null
  return (
    <span className="badge" role="img" aria-label={translations.diagnosticCount(count)}>
      {count}
    </span>
  )
}

/** With more skills than this, all start collapsed. */
const MAX_EXPANDED_SKILLS = 4

const ProjectDetails = memo(({ project: { skills } }: { project: ProjectInfo }) => {
  const translations = useTranslations()
  const checking = projectCheckStore.use('checking')
  const diagnostics = useProjectDiagnostics()
  const errors = diagnostics.filter(({ severity }) => severity === 'error')
  const nonErrors = diagnostics.filter(({ severity }) => severity !== 'error')
  // Errors come first, since one may explain a missing skill. The other diagnostics can be long, and come last.
  return [
    errors.length > 0 && (
      <PanelSection key="errors" title={translations.errors} note={errors.length}>
        <DiagnosticList diagnostics={errors} />
      </PanelSection>
    ),
    <PanelSection key="skills" title={translations.skills} note={skills.length}>
      {skills.length === 0 && <p className="empty">{translations.noSkills}</p>}
      {skills.map(({ name, description, apis }) => (
        <details key={name} className="skill" open={skills.length <= MAX_EXPANDED_SKILLS}>
          <summary>
            <Icon name="forward" />
            <strong>{name}</strong>
            <span className="skill-description">{description}</span>
            <span className="muted">{translations.interfaceCount(apis.length)}</span>
          </summary>
          <dl>
            {apis.map((api) => (
              <div key={api.name}>
                <dt>{api.name}</dt>
                <dd title={api.description}>{api.description}</dd>
              </div>
            ))}
          </dl>
        </details>
      ))}
    </PanelSection>,
    (nonErrors.length > 0 || errors.length === 0) && (
      <PanelSection key="diagnostics" title={translations.diagnostics} note={nonErrors.length}>
        {nonErrors.length === 0 && (
          <p className="empty">{checking ? translations.checking : translations.noDiagnostics}</p>
        )}
        <DiagnosticList diagnostics={nonErrors} />
      </PanelSection>
    ),
  ]
})

export const ProjectBadge = () => <DiagnosticBadge diagnostics={useProjectDiagnostics()} />

export function ProjectTab() {
  const translations = useTranslations()
  const project = chatStore.use('project')
  return (
    <>
      {project && <ProjectDetails project={project} />}
      <p className="panel-hint">{translations.selectHint}</p>
    </>
  )
}
