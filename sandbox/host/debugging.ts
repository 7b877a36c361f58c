import type { DebugEventMessage } from './messages.ts'
import type { SandboxProcess } from './process.ts'

export interface SandboxDebugger {
  port: number
  handleDebugEvent(process: SandboxProcess, event: DebugEventMessage): void
  /** The isolates of `process` have ended with it. */
  handleProcessExit(process: SandboxProcess): void
}

/** Process-wide, like Node's own `--inspect`. It is set before any sandbox process starts. */
export const debuggerState: { current?: SandboxDebugger } = {}

/** Starts a timeout for project code, except under a debugger, where code may stay paused indefinitely. */
export const startProjectTimeout = (onTimeout: () => void, timeoutMs: number) =>
  debuggerState.current ? undefined : setTimeout(onTimeout, timeoutMs)
