import type { Delivery } from '../../protocol/realm/realm.ts'
import { emitEffect, invokeSafely } from './bridge.ts'
import { advanceClock, readMonotonicClock } from './determinism.ts'

const MAX_PENDING_CALLBACKS = 1000

type CallbackDelivery = Extract<Delivery, { type: 'timer' | 'settle' }>

const pendingCallbacks = new Map<number, (delivery: CallbackDelivery) => void>()
let lastId = 0

/** Registers the `callback` of a timer or request. A later delivery with the same `id` invokes it. */
export function registerCallback(callback: (delivery: CallbackDelivery) => void, id = ++lastId): number {
  if (pendingCallbacks.size >= MAX_PENDING_CALLBACKS) {
    throw new RangeError(
      `More than ${MAX_PENDING_CALLBACKS} timers and requests are pending. Clear those that are done.`,
    )
  }
  pendingCallbacks.set(id, callback)
  return id
}

export function cancelCallback(id: number): boolean {
  const wasPending = pendingCallbacks.delete(id)
  if (wasPending) emitEffect({ type: 'cancel', id })
  return wasPending
}

export function dispatchCallback(delivery: CallbackDelivery): void {
  const callback = pendingCallbacks.get(delivery.id)
  pendingCallbacks.delete(delivery.id)
  callback?.(delivery)
}

const MAX_DELAY_MS = 2 ** 31 - 1

const activeTimerIds = new Set<unknown>()

function createTimerFunction(repeats: boolean) {
  return (callback: unknown, ms?: unknown, ...args: unknown[]): number => {
    const delay = Math.min(Math.max(Number(ms) || 0, 0), MAX_DELAY_MS)
    let dueTime = readMonotonicClock() + delay
    const id = registerCallback(runTimer)
    activeTimerIds.add(id)
    emitEffect({ type: 'timer', id, delay, repeats })
    return id

    function runTimer(): void {
      // A frozen clock would otherwise show that no time has passed.
      advanceClock(dueTime)
      dueTime += delay
      if (repeats) emitEffect({ type: 'timer', id: registerCallback(runTimer, id), delay, repeats })
      else activeTimerIds.delete(id)
      invokeSafely(callback, ...args)
    }
  }
}

function clearTimer(id: unknown): void {
  if (activeTimerIds.delete(id)) cancelCallback(id as number)
}

export const timers = {
  setTimeout: createTimerFunction(false),
  setInterval: createTimerFunction(true),
  clearTimeout: clearTimer,
  clearInterval: clearTimer,
}
