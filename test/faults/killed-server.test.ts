import { setTimeout as sleep } from 'node:timers/promises'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { startCli } from '../cli/run.ts'
import { openTab } from '../http/client.ts'
import { startTestModelServer } from '../support/loopback.ts'
import { startOrderServer } from '../support/order-server.ts'
import { writeProject } from '../support/project.ts'

const KILL_COUNT = process.env.MPSIM_LONG_TESTS ? 100 : 6
/** A little more than the messages that a tab gets in the turn below. */
const MAX_MESSAGE_COUNT = 22

/** The server is killed `ms` milliseconds after the tab's `nth` message. */
const killPoints = await fc.sample(
  fc.record({ nth: fc.noBias(fc.nat(MAX_MESSAGE_COUNT)), ms: fc.noBias(fc.nat(6)) }),
  {
    seed: 7,
    numRuns: KILL_COUNT,
  },
)

const createTurnScript = (id) =>
  `call order {"id":"${id}a"} && order {"id":"${id}b"}\ncall order {"id":"${id}c"}\nsay All three are ordered.`

test(`a server killed in a turn, ${KILL_COUNT} times, loses nothing that a tab was sent`, {
  timeout: 60_000 + KILL_COUNT * 10_000,
}, async () => {
  const [orderServer, models] = [await startOrderServer(), await startTestModelServer({ delay: 1 })]
  const args = [writeProject(orderServer.files), '--port', '0', '--json', '--data-dir', writeProject({})]
  /** The events that each conversation's tab had received when it was last disconnected. */
  const sent = new Map()
  const outcomes = new Set()

  async function startServer() {
    const run = startCli([
      ...args,
      '--network',
      'live',
      '--model',
      'openai/test',
      '--base-url',
      models.baseUrl,
    ])
    await expect.poll(() => run.output.stdout, { interval: 10, timeout: 50_000 }).toMatch(/\}\n$/)
    return { ...run, url: JSON.parse(run.output.stdout).url }
  }

  async function reopenAndVerify(url, conversation) {
    const tab = await openTab(url, { conversation })
    const before = sent.get(conversation)
    expect(tab.hello.conversation).toBe(conversation)
    expect(tab.events.slice(0, before.length)).toEqual(before)
    expect(tab.transcript.busy).toBe(false)
    expect(
      tab
        .listEvents('result')
        .map(({ call }) => call)
        .sort(),
    ).toEqual(
      tab
        .listEvents('call')
        .map(({ id }) => id)
        .sort(),
    )
    outcomes.add(tab.listEvents('turn-end').at(-1)?.outcome)

    const listPaintedSurfaces = () =>
      tab.received.flatMap((it) => it.paints ?? it.paint ?? []).map((it) => it.surface)
    await expect
      .poll(listPaintedSurfaces, { interval: 5 })
      .toEqual(expect.arrayContaining(tab.listEvents('card').map(({ id }) => id)))
    const storedIds = JSON.parse(await tab.runTurn('call list'))
    expect(tab.listEvents('turn-end').at(-1).outcome).toBe('done')
    // Storage is written before the request is sent, so it holds every order that the backend received.
    const requestedIds = tab.listEvents('call').map((call) => call.arguments.id)
    expect(storedIds).toEqual(
      expect.arrayContaining(orderServer.orders.filter((id) => requestedIds.includes(id))),
    )
    expect(storedIds).toEqual([...new Set(storedIds)])
    return tab
  }

  let conversation = ''
  for (const [round, { nth, ms }] of killPoints.entries()) {
    const { url, child, ended } = await startServer()
    const tab = await (conversation ? reopenAndVerify(url, conversation) : openTab(url))
    if (round % 4 === 3) {
      sent.set(conversation, [...tab.events])
      await tab.callProcedure('tab/start-conversation')
    }
    conversation = tab.hello.conversation
    const [from, turns] = [tab.received.length, tab.listEvents('turn-end').length]
    const isKillDue = () => tab.received.length - from >= nth || tab.listEvents('turn-end').length > turns
    tab.callProcedure('tab/send-message', { text: createTurnScript(round) })
    while (!isKillDue()) await new Promise((resolve) => tab.socket.once('message', resolve))
    if (ms) await sleep(ms)
    child.kill('SIGKILL')
    await tab.closed
    expect((await ended).stderr).toBe('')
    sent.set(conversation, tab.events)
  }

  const { url } = await startServer()
  for (const id of sent.keys()) await reopenAndVerify(url, id)
  expect(outcomes).toContain('interrupted')
  expect(orderServer.orders.length).toBeGreaterThan(0)
  expect(orderServer.orders).toEqual([...new Set(orderServer.orders)])
  expect(models.requests.filter(({ rejected }) => rejected)).toEqual([])
})
