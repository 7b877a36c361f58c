import { setImmediate } from 'node:timers/promises'
import { createDiagnostic } from '../../../../protocol/diagnostics/index.ts'
import { ACTION_TERMS, extractTerms } from '../../../models/offline/terms.ts'
import type { Project } from '../../../project/project.ts'
import { readProjectJson } from '../parsed-skill.ts'

/** The ratio of shared terms at which two descriptions overlap. */
const MIN_OVERLAP_RATIO = 0.65

const hasOwnAction = (terms: Set<string>, other: Set<string>) =>
  !ACTION_TERMS.intersection(terms).isSubsetOf(other)

/** "Delete a task" and "Finish a task" share most terms, but do not overlap, since each has its own verb. */
const areOverlapping = (a: Set<string>, b: Set<string>) =>
  (2 * a.intersection(b).size) / (a.size + b.size) >= MIN_OVERLAP_RATIO &&
  !(hasOwnAction(a, b) && hasOwnAction(b, a))

export async function* checkDescriptionOverlap({ skills }: Project) {
  const previousApis: { name: string; skill: string; terms: Set<string> }[] = []
  for (const { name, skill, description, location } of skills.flatMap(({ apis }) => apis)) {
    await setImmediate()
    const terms = extractTerms(description)
    const similar = previousApis.find((other) => other.name !== name && areOverlapping(terms, other.terms))
    previousApis.push({ name, skill, terms })
    if (similar)
      yield createDiagnostic(
        'descriptions-overlap',
        `${name} and ${similar.skill}/${similar.name} are described in nearly the same words, so a model may pick either. Say in each first sentence what sets it apart.`,
        location,
      )
  }
}

export function* checkPageMetadataKey(project: Project) {
  const field = readProjectJson(project, 'app.json')?.at('pageMetadata')
  if (field?.present)
    yield createDiagnostic(
      'key-not-real',
      'The platform ignores a top-level pageMetadata. Move it into "agent".',
      field.location,
    )
}
