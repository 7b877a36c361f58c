import type { SearchHit } from '../../protocol/knowledge.ts'
import { extractQueryTerms, getPassage, getPostings, type Shard, visitTerms } from './shard.ts'

export interface SearchJob {
  files: { name: string; shard: Shard }[]
  query: string
  maxHits: number
}

/** BM25's usual constants. */
const K1 = 1.2
const B = 0.75
const WEAK_WEIGHT = 0.3
/** Many bigrams of a query span two words, and occur in no passage. */
const UNSEEN_WEIGHT = 0.5
const MAX_QUERY_LENGTH = 500

function visitPassages(postings: Uint32Array, visit: (passage: number, termFrequency: number) => void): void {
  for (let index = 0, first = 0; index < postings.length; index++) {
    if (postings[index + 1] === postings[index]) continue
    visit(postings[index] as number, index + 1 - first)
    first = index + 1
  }
}

function findHighlights(text: string, isMarked: (term: number) => boolean | undefined): SearchHit['marks'] {
  const marks: SearchHit['marks'] = []
  visitTerms(text, (term, start, end) => {
    if (!isMarked(term)) return
    const last = marks.at(-1)
    if (last && start <= last[1]) last[1] = end
    else marks.push([start, end])
  })
  return marks
}

/** BM25 over all files as one. A passage must hold a strong term of the query, or two thirds of its characters. */
export function rankPassages({ files, query, maxHits }: SearchJob): SearchHit[] {
  const terms = extractQueryTerms(query.slice(0, MAX_QUERY_LENGTH))
  const fileScores = files.map((file) => {
    const { length } = file.shard.lengths
    return { ...file, scores: new Float64Array(length), coverage: new Uint32Array(length) }
  })
  const passageCount = fileScores.reduce((sum, { scores }) => sum + scores.length, 0)
  const meanLength = files.reduce((sum, { shard }) => sum + shard.postings.length, 0) / passageCount

  const minCoverage = Math.max(2, Math.ceil(([...terms.values()].filter((strong) => !strong).length * 2) / 3))
  let totalWeight = 0
  for (const [term, strong] of terms) {
    let documentFrequency = 0
    for (const { shard } of files) visitPassages(getPostings(shard, term), () => documentFrequency++)
    const inverseFrequency = Math.log(
      1 + (passageCount - (documentFrequency || 1) + 0.5) / ((documentFrequency || 1) + 0.5),
    )
    const weight = inverseFrequency * (strong ? 1 : WEAK_WEIGHT) * (documentFrequency ? 1 : UNSEEN_WEIGHT)
    totalWeight += weight
    for (const { shard, scores, coverage } of fileScores) {
      visitPassages(getPostings(shard, term), (passage, termFrequency) => {
        const lengthNorm = K1 * (1 - B + (B * (shard.lengths[passage] as number)) / meanLength)
        scores[passage] =
          (scores[passage] as number) + (weight * termFrequency * (K1 + 1)) / (termFrequency + lengthNorm)
        coverage[passage] = (coverage[passage] as number) + (strong ? minCoverage : 1)
      })
    }
  }

  const best: { name: string; shard: Shard; passage: number; sum: number }[] = []
  for (const { name, shard, scores, coverage } of fileScores) {
    scores.forEach((sum, passage) => {
      if ((coverage[passage] as number) < minCoverage || sum <= (best[maxHits - 1]?.sum ?? 0)) return
      best.push({ name, shard, passage, sum })
      best.sort((a, b) => b.sum - a.sum).splice(maxHits)
    })
  }
  return best.map(({ name, shard, passage, sum }) => {
    const section = getPassage(shard, passage)
    const score = Number((1 - Math.exp(-sum / totalWeight)).toFixed(2))
    const strong = findHighlights(section.text, (term) => terms.get(term))
    const marks = strong.length ? strong : findHighlights(section.text, (term) => terms.has(term))
    return { file: name, ...section, score, marks }
  })
}
