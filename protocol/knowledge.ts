import type { Diagnostic } from './diagnostics/index.ts'
import { defineTranslations, type Language, localize } from './i18n.ts'
import { isObject, type JsonObject } from './json.ts'
import { MEGABYTE } from './wx/local-files.ts'

/**
 * The name of the built-in tool `search_knowledge({ query })`, which is available when the knowledge base has
 * files.
 */
export const SEARCH_KNOWLEDGE_TOOL = 'search_knowledge'

/** The platform's limits. */
export const KNOWLEDGE_LIMITS = { files: 10, fileBytes: 10 * MEGABYTE }
export const KNOWLEDGE_FORMATS = ['pdf', 'doc', 'docx', 'ppt', 'pptx', 'txt', 'md', 'xlsx'] as const
export type KnowledgeFormat = (typeof KNOWLEDGE_FORMATS)[number]

const MIN_SCORE = 0.15
export const MAX_MODEL_PASSAGES = 5

/** A section of a file's text, with its location in the file. */
export interface KnowledgeSection {
  text: string
  page?: number
  slide?: number
  sheet?: string
  heading?: string
}

export interface Passage extends KnowledgeSection {
  file: string
  /** From 0 to 1: the approximate fraction of the query that matches, with rare words weighted higher. */
  score: number
}

/** `marks` are the start and end offsets of the query's words in `text`. */
export type SearchHit = Passage & { marks: [number, number][] }

export interface KnowledgeStatus {
  name: string
  bytes: number
  uploaded: boolean
  state: 'waiting' | 'reading' | 'ready' | 'failed'
  /** From 0 to 1. */
  progress: number
  passages: number
  /** May also be present in the state `ready`. */
  problem?: Diagnostic
}

/**
 * Whether the hit at `index` is sent to the model: it ranks high enough, and scores at least `MIN_SCORE` and half
 * the best score.
 */
export const isRelevantHit = ({ score }: Passage, index: number, hits: Passage[]): boolean =>
  index < MAX_MODEL_PASSAGES && score >= Math.max(MIN_SCORE, (hits[0]?.score ?? 0) / 2)

/** Validates each passage, since `result` may have been edited or come from a recording. */
export function listResultPassages(result: JsonObject | undefined): Passage[] {
  const isPassage = (candidate: unknown): candidate is Passage =>
    isObject(candidate) &&
    typeof candidate.file === 'string' &&
    typeof candidate.text === 'string' &&
    Object.values(candidate).every((value) => typeof value !== 'object')
  return Array.isArray(result?.passages) ? result.passages.filter(isPassage) : []
}

const POSITION_TRANSLATIONS = defineTranslations({
  page: { en: (page: number) => `page ${page}`, zh: (page: number) => `第 ${page} 页` },
  slide: { en: (slide: number) => `slide ${slide}`, zh: (slide: number) => `第 ${slide} 页` },
})

/** Such as `faq.pdf · page 3 · Refunds`. */
export function formatPassageSource(
  { file, page, slide, sheet, heading }: Passage,
  language: Language = 'en',
): string {
  const translations = localize(POSITION_TRANSLATIONS, language)
  return [file, page && translations.page(page), slide && translations.slide(slide), sheet, heading]
    .filter(Boolean)
    .join(' · ')
}
