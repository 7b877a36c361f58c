import { setTimeout as wait } from 'node:timers/promises'
import { connectClient, startServerProcess } from './launch.ts'
import type { BenchmarkRow } from './measure.ts'
import { measureMemoryMb } from './measure.ts'
import { generateProject } from './project.ts'

const TURNS_PER_CHAT = 100

export async function* benchmarkMemory(): AsyncGenerator<BenchmarkRow> {
  const project = generateProject(3)
  let server = await startServerProcess(project)
  await wait(2000)
  const idle = { name: 'idle', ms: measureMemoryMb(server.pid) }
  const createRow = (title: string, baseline: BenchmarkRow['baseline'], targetMs?: number): BenchmarkRow => ({
    title: `Memory: ${title}`,
    ms: measureMemoryMb(server.pid),
    unit: 'MB',
    baseline,
    targetMs,
  })
  yield createRow('idle', idle, 150)

  const tabs = []
  while (tabs.length < 100) {
    const tab = await connectClient(server.url)
    await tab.startNewChat()
    await tab.runTurns(2)
    tabs.push(tab)
  }
  yield createRow('100 conversations, each with two live cards', idle, 1000)
  await Promise.all([...tabs.map((tab) => tab.close()), server.stop()])

  server = await startServerProcess(project)
  const tab = await connectClient(server.url)
  async function runTurns(turnCount: number) {
    for (let completedCount = 0; completedCount < turnCount; completedCount += TURNS_PER_CHAT) {
      await tab.startNewChat()
      await tab.runTurns(TURNS_PER_CHAT)
    }
  }
  await runTurns(1000)
  const early = { name: 'after 1,000', ms: measureMemoryMb(server.pid) }
  await runTurns(4000)
  yield createRow(`after 5,000 turns, in chats of ${TURNS_PER_CHAT}`, early)
  const middle = { name: 'after 5,000', ms: measureMemoryMb(server.pid) }
  await runTurns(5000)
  yield createRow('after 10,000', middle)
  await Promise.all([tab.close(), server.stop()])
}
