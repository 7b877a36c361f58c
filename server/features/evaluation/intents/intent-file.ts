import { posix } from 'node:path'
import * as z from 'zod/mini'
import { MpsimError } from '../../../../protocol/errors/index.ts'
import { isObject, listArrayObjects } from '../../../../protocol/json.ts'
import { validateShape } from '../../../project/json/shape.ts'
import type { Project } from '../../../project/project.ts'
import { describeIssue, findNearestName } from '../cases/file.ts'

const nonEmptyText = z.string().check(z.trim(), z.minLength(1))

// WeChat defines the format and may extend it, so unknown keys are accepted.
const entity = z.object({ type: nonEmptyText, content: z.record(z.string(), z.unknown()) })

const intent = z.object({
  intent: nonEmptyText,
  tags: z.optional(z.array(z.string())),
  checklist: z.optional(z.unknown()),
})

const fileSchema = z.object({
  cases: z.array(intent),
  entities: z.optional(z.array(entity)),
  /** `skills`, `skillName` and `checklist` come from the discontinued `wxa-skills-eval`. */
  skills: z.optional(z.array(z.string())),
  skillName: z.optional(z.string()),
})

export type IntentEntity = z.infer<typeof entity>
export type Intent = z.infer<typeof intent>

export interface IntentFile {
  path: string
  cases: Intent[]
  entities: IntentEntity[]
  /** The skills under evaluation. An empty list means all skills. */
  skills: string[]
}

export const isIntentFile = (value: unknown): boolean =>
  isObject(value) && listArrayObjects(value.cases).some((it) => 'intent' in it && !('turns' in it))

export function parseIntents(value: unknown, path: string): IntentFile {
  const { data, error } = validateShape(fileSchema, value)
  if (!data) {
    const issue = describeIssue(error.issues[0] as z.core.$ZodIssue)
    throw new MpsimError('intent-file-invalid', { path, cause: issue })
  }
  const { cases, entities = [], skillName, skills = skillName ? [skillName] : [] } = data
  return { path, cases, entities, skills }
}

/** With no skill of the project in `skills`, coverage and defects would be measured on no interface. */
export function validateSkillNames({ path, skills }: IntentFile, project: Project): void {
  const names = project.skills.flatMap(({ name, path }) => [name, posix.basename(path)])
  const unknown = skills.find((name) => !names.includes(name))
  if (unknown !== undefined) {
    throw new MpsimError('intent-skill-not-found', {
      path,
      skill: unknown,
      nearestName: findNearestName(unknown, names),
    })
  }
}

export const hasTag = ({ tags }: Intent, tag: string): boolean => Boolean(tags?.includes(tag))

const listLeafValues = (value: unknown): string[] =>
  typeof value === 'object' ? Object.values(value ?? {}).flatMap(listLeafValues) : [String(value)]

/** Lists the non-blank leaf values of an entity's `content`. */
export const listEntityValues = ({ content }: IntentEntity): string[] =>
  listLeafValues(content).filter((it) => it.trim())
