import type { Delivery, DeliveryPayload, RealmSetup } from '../../protocol/realm/realm.ts'
import type { Device } from '../../protocol/wx/device.ts'
import { drainEffects, handshake, invokeSafely, parse } from './bridge.ts'
import { createConsole } from './console.ts'
import { advanceClock, installDeterminism, seedRandom, setClockOffset } from './determinism.ts'
import { installDefaultLocale, setDefaultLocale } from './locale.ts'
import { dispatchCallback } from './pending-callbacks.ts'

const MAX_STACK_FRAMES = 30

/** Removes the globals with which project code could bypass the isolate's limits. */
export function confineRealm(): void {
  // WebAssembly memory, shared buffers and resizable buffers are not counted against the memory limit.
  for (const name of ['WebAssembly', 'SharedArrayBuffer', 'Atomics']) Reflect.deleteProperty(globalThis, name)
  globalThis.ArrayBuffer = new Proxy(ArrayBuffer, {
    construct: (RealBuffer, [length], target) => Reflect.construct(RealBuffer, [length], target),
  })
  ArrayBuffer.prototype.constructor = ArrayBuffer

  // A custom stack formatter can access each frame's receiver, one of which is a reference into the host.
  Object.defineProperty(Error, 'prepareStackTrace', { get: () => undefined, set: () => {} })
  Object.assign(Error, { stackTraceLimit: MAX_STACK_FRAMES })
}

export type DeliveryHandlers = {
  [Type in DeliveryPayload['type']]?: (delivery: Extract<Delivery, { type: Type }>) => void
}

/** The state of the current delivery. It must not be read before the `start` delivery. */
export const realm = {} as { setup: RealmSetup; device: Device; owner: string }

const drainCallbacks: (() => void)[] = []

/** Registers `callback` to run at the end of each delivery, after its microtasks. */
export function onBeforeDrain(callback: () => void): void {
  drainCallbacks.push(callback)
}

const deviceListeners: ((previous: Device) => void)[] = []

export function onDeviceChange(listener: (previous: Device) => void): void {
  deviceListeners.push(listener)
}

/** The entry point of a realm. `start` runs on the first delivery and returns the handlers for later ones. */
export function runRealm(start: (setup: RealmSetup) => DeliveryHandlers): void {
  confineRealm()
  installDefaultLocale()
  installDeterminism()
  Object.assign(globalThis, { console: createConsole(() => realm.owner), global: globalThis })

  let handlers: DeliveryHandlers = {
    start({ setup }) {
      realm.setup = setup
      seedRandom(setup.seed)
      handlers = { timer: dispatchCallback, settle: dispatchCallback, ...start(setup) }
    },
  }

  handshake.guest = {
    deliver(json) {
      const delivery: Delivery = parse(json)
      advanceClock(delivery.time)
      realm.owner = delivery.owner
      const previous = realm.device
      realm.device = delivery.device ?? previous
      setClockOffset(realm.device.clockOffsetMs)
      setDefaultLocale(realm.device.language)
      if (delivery.device && previous)
        for (const listener of deviceListeners) invokeSafely(listener, previous)
      invokeSafely(handlers[delivery.type], delivery)
    },
    drain() {
      for (const callback of drainCallbacks) invokeSafely(callback)
      return drainEffects()
    },
  }
}
