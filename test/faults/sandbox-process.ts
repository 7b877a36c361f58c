import { execFileSync } from 'node:child_process'
import { onTestFinished } from 'vitest'
import { SandboxProcess } from '../../sandbox/host/process.ts'
import { startConversation } from '../support/conversation.ts'
import { startOrderServer } from '../support/order-server.ts'

export const getSandboxChild = (chat) => SandboxProcess.getOrStart(chat.device).child

/** Calls `onMatch` instead of sending the first batch of messages that has one for which `matches` is true. */
export async function interceptMessage(chat, matches, onMatch) {
  const child = await getSandboxChild(chat)
  const send = child.send.bind(child)
  child.send = (messages) => {
    if (!messages.some(matches)) return send(messages)
    child.send = send
    onMatch(child, () => send(messages))
  }
  return child
}

/** A conversation with order "a" placed, and its card tapped once. `orders` lists what reached the backend. */
export async function startChatWithReceipt() {
  const { orders, files } = await startOrderServer()
  const chat = await startConversation(files, { network: 'live' })
  await chat.callInterface('order', { id: 'a' })
  await chat.tap('Receipt a')
  return { chat, orders }
}

const listProcesses = () =>
  execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,state=,args='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => {
      const [pid, parentPid, state, ...args] = line.trim().split(/\s+/)
      return { pid: Number(pid), parentPid: Number(parentPid), state, command: args.join(' ') }
    })
    .filter(({ state }) => !state.startsWith('Z'))

export const isProcessRunning = (pid) => listProcesses().some((it) => it.pid === pid)

export const findChildPid = (parentPid, commandPart) =>
  listProcesses().find((it) => it.parentPid === parentPid && it.command.includes(commandPart))?.pid

/** Sends SIGSTOP to `pid`, a descendant of this test. If it outlives the test, it is resumed so that it can exit. */
export function suspendProcess(pid) {
  process.kill(pid, 'SIGSTOP')
  onTestFinished(() => {
    if (listProcesses().some((it) => it.pid === pid && it.state.startsWith('T'))) process.kill(pid, 'SIGCONT')
  })
}
