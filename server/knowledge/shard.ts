import type { KnowledgeSection } from '../../protocol/knowledge.ts'
import { stemWord } from '../stem.ts'

/**
 * `strong` is true for a word, a Chinese bigram or an isolated Chinese character. A single character within a run
 * has less weight.
 */
type TermVisitor = (term: number, start: number, end: number, strong: boolean) => void

const RUNS = /([\u3400-\u9fff\uf900-\ufaff]+)|(?:(?![\u3400-\u9fff\uf900-\ufaff])[\p{L}\p{N}\p{M}]){1,64}/gu

/** FNV-1a. */
function hashWord(word: string): number {
  let hash = 0x811c9dc5
  for (let offset = 0; offset < word.length; offset++)
    hash = Math.imul(hash ^ word.charCodeAt(offset), 0x01000193)
  return hash >>> 0
}

/** Terms are 32-bit numbers. Bigrams need no dictionary, so they also match project-specific words. */
export function visitTerms(text: string, visit: TermVisitor): void {
  for (const { 0: run, 1: chinese, index } of text.matchAll(RUNS)) {
    if (!chinese) {
      visit(hashWord(stemWord(run.normalize('NFKC').toLowerCase())), index, index + run.length, true)
      continue
    }
    for (let offset = 0; offset < run.length; offset++) {
      const code = run.charCodeAt(offset)
      visit(code, index + offset, index + offset + 1, run.length === 1)
      if (offset)
        visit(run.charCodeAt(offset - 1) * 0x10000 + code, index + offset - 1, index + offset + 1, true)
    }
  }
}

const QUERY_STOP_WORDS =
  /请问|[你我]们|可不可以|可以|能不能|有没有|是不是|为什么|什么|怎么样?|怎样|如何|哪些|多少|一下|[吗呢吧呀啊]|\b(an?|the|is|are|do|does|can|i|my|me|we|you|your|it|to|of|for|in|on|at|and|or|what|how|when|where|why|which|there|have|please|s)\b/gi

/** Maps each term of `query` to whether it is strong. Stop words are omitted. */
export function extractQueryTerms(query: string): Map<number, boolean> {
  const strong = new Set<number>()
  visitTerms(query, (term, _start, _end, isStrong) => isStrong && strong.add(term))
  const terms = new Map<number, boolean>()
  const addTerm: TermVisitor = (term) => terms.set(term, strong.has(term))
  visitTerms(query.replace(QUERY_STOP_WORDS, ' '), addTerm)
  if (!terms.size) visitTerms(query, addTerm)
  // Of 茶呢 only one character is left.
  return terms.values().some(Boolean) ? terms : new Map(terms.keys().map((term) => [term, true]))
}

/** One file's passages and inverted index. It is all in shared memory, so it passes between threads uncopied. */
export interface Shard {
  /** Sorted. The postings of `terms[n]` run from `starts[n]` to `starts[n + 1]`. */
  terms: Uint32Array
  starts: Uint32Array
  /** Passage indexes in ascending order, each repeated once per occurrence of the term. */
  postings: Uint32Array
  /** How many terms each passage has. */
  lengths: Uint32Array
  /** The passages as JSON, each of which runs from `offsets[n]` to `offsets[n + 1]`. */
  json: Uint8Array
  offsets: Uint32Array
}

/** A term and a passage index together fit exactly in a double. */
export const MAX_PASSAGES = 2 ** 20

const createSharedArray = (length: number) => new Uint32Array(new SharedArrayBuffer(length * 4))

/** A heading counts twice: in a list of questions, it is the question. */
const getSearchableText = ({ heading = '', sheet = '', text }: KnowledgeSection) =>
  `${heading}\n${heading}\n${sheet}\n${text}`

function buildSortedPairs(
  passages: KnowledgeSection[],
  lengths: Uint32Array,
  onProgress: (progress: number) => void,
) {
  const pairs = new Float64Array(passages.reduce((sum, it) => sum + 2 * getSearchableText(it).length, 0))
  let count = 0
  for (const [passageIndex, passage] of passages.entries()) {
    const first = count
    visitTerms(getSearchableText(passage), (term) => {
      pairs[count++] = term * MAX_PASSAGES + passageIndex
    })
    lengths[passageIndex] = count - first
    onProgress((0.6 * passageIndex) / passages.length)
  }
  return pairs.subarray(0, count).sort()
}

export function buildShard(passages: KnowledgeSection[], onProgress: (progress: number) => void): Shard {
  const lengths = createSharedArray(passages.length)
  const pairs = buildSortedPairs(passages, lengths, onProgress)
  const postings = createSharedArray(pairs.length)
  const terms: number[] = []
  const starts: number[] = []
  for (let index = 0; index < pairs.length; index++) {
    const term = Math.floor((pairs[index] as number) / MAX_PASSAGES)
    postings[index] = (pairs[index] as number) - term * MAX_PASSAGES
    if (term === terms[terms.length - 1]) continue
    terms.push(term)
    starts.push(index)
  }
  starts.push(pairs.length)

  const texts = passages.map((passage) => JSON.stringify(passage))
  const json = Buffer.from(
    new SharedArrayBuffer(texts.reduce((sum, text) => sum + Buffer.byteLength(text), 0)),
  )
  const offsets = createSharedArray(texts.length + 1)
  for (const [passageIndex, text] of texts.entries()) {
    const start = offsets[passageIndex] as number
    offsets[passageIndex + 1] = start + json.write(text, start)
  }
  const shard = {
    terms: createSharedArray(terms.length),
    starts: createSharedArray(starts.length),
    postings,
    lengths,
    json,
    offsets,
  }
  shard.terms.set(terms)
  shard.starts.set(starts)
  return shard
}

export function getPostings({ terms, starts, postings }: Shard, term: number): Uint32Array {
  let low = 0
  for (let high = terms.length; low < high; ) {
    const middle = (low + high) >>> 1
    if ((terms[middle] as number) < term) low = middle + 1
    else high = middle
  }
  return terms[low] === term ? postings.subarray(starts[low], starts[low + 1]) : postings.subarray(0, 0)
}

export const getPassage = ({ json, offsets }: Shard, passageIndex: number): KnowledgeSection =>
  JSON.parse(new TextDecoder().decode(json.slice(offsets[passageIndex], offsets[passageIndex + 1])))
