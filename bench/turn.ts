import { Conversation } from '../server/conversation/conversation.ts'
import type { Model } from '../server/models/model.ts'
import { loadProject } from '../server/project/load.ts'
import { Store } from '../server/store/store.ts'
import { type BenchmarkRow, computeMedian, measureDuration } from './measure.ts'
import { createTemporaryDirectory, generateProject } from './project.ts'

/** A model that calls the tool `name` and then replies, without delay, so that only mpsim's overhead is measured. */
export const createInstantModel = (name: string): Model => ({
  id: 'instant',
  respond: async ({ messages }) =>
    messages.at(-1)?.role === 'user'
      ? { text: '', calls: [{ id: 'c', name, arguments: '{"keyword":"tea"}' }] }
      : { text: 'Here they are.', calls: [] },
})

async function timeTurns(
  skillCount: number,
  resultKb: number,
  tool: string,
  turnCount: number,
): Promise<number[]> {
  const config = { 'mpsim.config.json': '{ "skillLoading": "all" }' }
  const project = await loadProject(generateProject(skillCount, resultKb, config))
  const store = new Store(createTemporaryDirectory())
  const conversation = Conversation.start({ project, store, network: 'off' })
  conversation.model = createInstantModel(tool)
  const times: number[] = []
  for (let turn = 0; turn < turnCount; turn++)
    times.push(await measureDuration(() => conversation.sendMessage('Tea, please')))
  if (conversation.events.some((event) => event.type === 'result' && event.failed))
    throw new Error('A call failed')
  await conversation.close()
  store.close()
  return times
}

export async function* benchmarkTurn(): AsyncGenerator<BenchmarkRow> {
  await timeTurns(3, 2, 'list0x0', 100)
  const timesWithoutCard = await timeTurns(3, 2, 'list0x1', 200)
  const timesWithCard = await timeTurns(3, 2, 'list0x0', 200)
  const baseline = { name: 'a turn with no card', ms: computeMedian(timesWithoutCard.slice(1, 21)) }
  const createRow = (title: string, times: number[], targetMs?: number) => ({
    title: `Own share of a turn: ${title}`,
    ms: computeMedian(times),
    baseline,
    targetMs,
  })
  yield createRow('one call, 2 KB', timesWithoutCard.slice(1, 21), 5)
  yield createRow('with a card', timesWithCard.slice(1, 21), 5)
  yield createRow('with a card, at turn 200', timesWithCard.slice(-20), 10)
  yield createRow('with a card, 30 skills', await timeTurns(30, 2, 'list0x0', 20), 5)
  yield createRow('with a card, 20 KB', await timeTurns(3, 20, 'list0x0', 20))
  yield createRow('with a card, 200 KB', await timeTurns(3, 200, 'list0x0', 20))
}
