import MiniSearch from 'minisearch'
import { MpsimError } from '../../protocol/errors/index.ts'
import type { Project } from './project.ts'

const MAX_SUGGESTIONS = 5
const MAX_LISTED_NAMES = 20
/** The memory use of a fuzzy search is quadratic in a word's length. */
const MAX_NAME_LENGTH = 200

const splitWords = (name: string): string[] => name.split(/[^\p{L}\p{N}]+|(?<=\p{Ll})(?=\p{Lu})/u)

/** The error lists similar interface names, and the load errors that may have excluded a skill. */
export function createUnknownApiError({ skills, diagnostics }: Project, requestedName: string): MpsimError {
  const query = requestedName.slice(0, MAX_NAME_LENGTH)
  const names = skills.flatMap(({ apis }) => apis.map(({ skill, name }) => `${skill}/${name}`))
  const index = new MiniSearch({ fields: ['name'], tokenize: splitWords })
  index.addAll(names.map((name, id) => ({ id, name })))
  const suggestions = index.search(query, { fuzzy: 0.4, prefix: true }).flatMap(({ id }) => names[id] ?? [])
  return new MpsimError('api-not-found', {
    name: query,
    suggestions: suggestions.slice(0, MAX_SUGGESTIONS),
    names: names.slice(0, MAX_LISTED_NAMES),
    nameCount: names.length,
    diagnostics: diagnostics.filter(({ severity }) => severity === 'error'),
  })
}
