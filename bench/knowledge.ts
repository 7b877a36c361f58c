import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { Conversation } from '../server/conversation/conversation.ts'
import { KnowledgeBase } from '../server/knowledge/knowledge-base.ts'
import { loadProject } from '../server/project/load.ts'
import { type BenchmarkRow, computeMedian, measureDuration, sampleMedian } from './measure.ts'
import { createTemporaryDirectory, generateProject } from './project.ts'
import { createInstantModel } from './turn.ts'

let seed = 1
function nextRandom(): number {
  seed = (seed * 48_271) % 2_147_483_647
  return seed / 2_147_483_647
}

/** Returns an index below `count`. A few are very frequent and most are rare, as in real text. */
const pickSkewedIndex = (count: number) => Math.floor(count ** nextRandom()) - 1
const WORDS = Array.from({ length: 30_000 }, () =>
  String.fromCharCode(...[0, 1].map(() => 0x4e00 + pickSkewedIndex(4000))),
)
const generateSentence = () =>
  `${Array.from({ length: 8 }, () => WORDS[pickSkewedIndex(WORDS.length)]).join('')}。\n`

export async function* benchmarkKnowledge(): AsyncGenerator<BenchmarkRow> {
  const directory = createTemporaryDirectory()
  const sentenceCount = Math.floor((10 * 2 ** 20) / Buffer.byteLength(generateSentence()))
  for (let file = 0; file < 10; file++)
    writeFileSync(
      join(directory, `${file}.txt`),
      Array.from({ length: sentenceCount }, generateSentence).join(''),
    )
  const project = await loadProject(generateProject(3), { knowledge: directory })
  const conversation = Conversation.start({ project, network: 'off' })
  conversation.model = createInstantModel('list0x0')
  const measureTurn = () => measureDuration(() => conversation.sendMessage('Tea, please'))
  const baseline = { name: 'a turn at rest', ms: await sampleMedian(20, measureTurn) }

  const started = performance.now()
  const knowledgeBase = KnowledgeBase.of(project.knowledge)
  const turnDurations: number[] = []
  while (knowledgeBase.files.some(({ state }) => state === 'waiting' || state === 'reading')) {
    // The timer's delay is included, so that a stall between turns is measured.
    turnDurations.push((await measureDuration(() => setTimeout(100))) - 100 + (await measureTurn()))
  }
  const ms = performance.now() - started
  if (knowledgeBase.files.some(({ problem }) => problem)) throw new Error('A knowledge file was not indexed')
  yield { title: 'Index 100 MB of Chinese text', ms, baseline: { name: '10 files', ms: 0 } }
  yield { title: 'A turn meanwhile', ms: computeMedian(turnDurations), baseline }
  yield { title: 'The worst turn meanwhile', ms: Math.max(...turnDurations), baseline, targetMs: 100 }
  const measureSearch = () =>
    measureDuration(() => knowledgeBase.search(generateSentence(), 5, new AbortController().signal))
  yield { title: 'Search 100 MB', ms: await sampleMedian(20, measureSearch), baseline }
  await conversation.close()
}
