/**
 * The build injects this for each global `setTimeout` in the bundle. glass-easel uses it only to defer a callback,
 * and a real global would be visible to static cards, which have no timers.
 */
export function setTimeout(task: () => void): void {
  void Promise.resolve().then(task)
}
