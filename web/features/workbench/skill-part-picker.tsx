import type { SkillParts } from '../../../protocol/features/workbench/procedures.ts'
import { useProcedureResult } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { usePersistedText } from './persisted-text.ts'

/**
 * Loads the project's current atomic interfaces or cards, by `kind`. Returns the selected one and the picker
 * element.
 */
export function useSkillPartPicker<Kind extends 'apis' | 'cards'>(kind: Kind, label: string) {
  const project = chatStore.use('project')
  // The chat reports a lost connection, and reconnecting updates `project`, which repeats the call.
  const skills = useProcedureResult('workbench/list-skills', project && {}, { version: project }).output
  const [id, setSelectedId] = usePersistedText(kind)

  const parts = skills?.flatMap((skill): SkillParts[Kind][number][] => skill[kind])
  const selectedPart = parts?.find((part) => part.id === id) ?? parts?.[0]
  const picker = (
    <select
      className="workbench-field workbench-grow"
      aria-label={label}
      value={selectedPart?.id}
      onChange={({ target }) => setSelectedId(target.value)}
    >
      {skills
        ?.filter((skill) => skill[kind].length > 0)
        .map((skill) => (
          <optgroup key={skill.name} label={skill.name}>
            {skill[kind].map((part) => (
              <option key={part.id} value={part.id}>
                {part.name} · {skill.name}
              </option>
            ))}
          </optgroup>
        ))}
    </select>
  )
  return { selectedPart, picker, isEmpty: parts?.length === 0 }
}
