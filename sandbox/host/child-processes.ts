import type { ChildProcess } from 'node:child_process'

const children = new Set<ChildProcess>()

export function killChildProcesses(): void {
  for (const child of children) child.kill('SIGKILL')
}

/** A blocked child would not detect that its parent has exited, and would be orphaned. */
export function killOnExit(child: ChildProcess): void {
  if (children.size === 0) process.on('exit', killChildProcesses)
  children.add(child)
  const untrack = () => {
    if (children.delete(child) && children.size === 0) process.off('exit', killChildProcesses)
  }
  child.on('exit', untrack).on('error', untrack)
}
