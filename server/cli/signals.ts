import { constants } from 'node:os'
import { killChildProcesses } from '../../sandbox/host/child-processes.ts'
import { SandboxProcess } from '../../sandbox/host/process.ts'

const SIGNALS = ['SIGINT', 'SIGTERM'] as const
/** npm and the launcher both pass a signal on, so one Ctrl-C can arrive more than once. */
const DUPLICATE_SIGNAL_WINDOW_MS = 500
const SHUTDOWN_PING_TIMEOUT_MS = 750

const quitListeners: (() => void)[] = []
let quitTime = Number.NEGATIVE_INFINITY

function terminateProcess(signal: NodeJS.Signals): void {
  killChildProcesses()
  process.off(signal, handleSignal)
  // Playwright's listener would intercept the signal. It kills its browser on exit.
  if (process.listenerCount(signal) > 0) process.exit(128 + constants.signals[signal])
  process.kill(process.pid, signal)
}

function handleSignal(signal: NodeJS.Signals): void {
  if (performance.now() - quitTime < DUPLICATE_SIGNAL_WINDOW_MS) return
  if (quitListeners.length === 0) return terminateProcess(signal)
  quitTime = performance.now()
  SandboxProcess.killUnresponsive(SHUTDOWN_PING_TIMEOUT_MS)
  for (const listener of quitListeners.splice(0)) listener()
}

/** With no `onQuit` listener, SIGINT and SIGTERM end the process at once, and its child processes with it. */
export function installSignalHandlers(): void {
  for (const signal of SIGNALS) process.on(signal, handleSignal)
}

/** Calls `listener` on the first SIGINT or SIGTERM. A second signal ends the process at once. */
export function onQuit(listener: () => void): void {
  quitListeners.push(listener)
}
