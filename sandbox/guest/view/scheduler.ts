import { glassEasel } from 'glass-easel-miniprogram-adapter'

/** Runs `task` after the current script, within the same delivery. */
export function scheduleMicrotask(task: () => void): void {
  void Promise.resolve().then(() => glassEasel.safeCallback('Task', task, null, []))
}
