import { useSyncExternalStore } from 'react'

/** Immutable state outside React. A component re-renders only when a field that it uses changes. */
export function createStore<State extends object>(initialState: State) {
  let state = initialState
  const listeners = new Set<() => void>()
  const subscribe = (listener: () => void) => {
    listeners.add(listener)
    return () => void listeners.delete(listener)
  }
  return {
    subscribe,
    get: () => state,
    set(change: Partial<State>): void {
      state = { ...state, ...change }
      for (const listener of listeners) listener()
    },
    use: <Key extends keyof State>(key: Key) => useSyncExternalStore(subscribe, () => state[key]),
  }
}
