/** Each read advances the clock by this amount, so that a busy-wait loop terminates. */
const STEP_MS = 0.01

let clock = 0
let offset = 0
let randomState = 0

/** Unaffected by the device's clock offset, so timers and throttles use it. */
export function readMonotonicClock(): number {
  clock += STEP_MS
  return Math.floor(clock)
}

const readWallClock = (): number => readMonotonicClock() + offset

export function setClockOffset(ms = 0): void {
  offset = ms
}

/** Mulberry32. */
function generateRandom(): number {
  randomState = (randomState + 0x6d2b79f5) | 0
  let mixed = Math.imul(randomState ^ (randomState >>> 15), randomState | 1)
  mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61)
  return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32
}

/** Unlike `Date.now()`, does not advance the clock. */
export const peekClock = (): number => clock

export function advanceClock(time: number): void {
  clock = Math.max(clock, time)
}

export function seedRandom(seed: number): void {
  randomState = seed
}

function installClock(): void {
  Date.now = readWallClock
  globalThis.Date = new Proxy(Date, {
    apply: (RealDate) => String(new RealDate(readWallClock())),
    construct: (RealDate, args, target) =>
      Reflect.construct(RealDate, args.length ? args : [readWallClock()], target),
  })
  Date.prototype.constructor = Date

  // Without a date argument, a formatter reads the real clock.
  const formats = Intl.DateTimeFormat.prototype
  const { formatToParts } = formats
  const boundFormat = Object.getOwnPropertyDescriptor(formats, 'format')?.get
  formats.formatToParts = function (date: Date | number = readWallClock()) {
    return formatToParts.call(this, date)
  }
  Object.defineProperty(formats, 'format', {
    get() {
      return (date = readWallClock()) => boundFormat?.call(this)(date)
    },
  })
}

/** Makes deliveries the realm's only source of time and randomness. */
export function installDeterminism(): void {
  installClock()
  Math.random = generateRandom
  // These expose the real clock or garbage collection, and could run code after their realm has ended.
  for (const name of ['Temporal', 'WeakRef', 'FinalizationRegistry']) Reflect.deleteProperty(globalThis, name)
}
