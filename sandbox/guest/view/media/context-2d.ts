import type { JsonObject } from '../../../../protocol/json.ts'
import {
  CANVAS_LIMITS,
  type CanvasCommand,
  DEFAULT_CANVAS_STATE,
  DRAW_METHODS,
  PATH_METHODS,
} from '../../../../protocol/view/canvas.ts'
import { reportRealmDiagnostic } from '../../bridge.ts'

type Matrix = [a: number, b: number, c: number, d: number, e: number, f: number]

const IDENTITY_MATRIX: Matrix = [1, 0, 0, 1, 0, 0]

interface CanvasState {
  properties: JsonObject
  matrix: Matrix
  dash: number[]
  clipped: boolean
}

const createInitialState = (): CanvasState => ({
  properties: { ...DEFAULT_CANVAS_STATE },
  matrix: IDENTITY_MATRIX,
  dash: [],
  clipped: false,
})

const toStateCommands = ({ properties, matrix, dash }: CanvasState): CanvasCommand[] => [
  ...Object.entries(properties),
  ['setLineDash', dash],
  ['setTransform', ...matrix],
]

interface CanvasRecorderListener {
  onChange(): void
  onOverflow(): void
}

/** The commands that redraw a canvas, and the resulting context state. */
export class CanvasRecorder {
  commands: CanvasCommand[] = []
  state = createInitialState()
  /** The current path persists across a clear. Each segment stores the transform at the time it was added. */
  path: { matrix: Matrix; command: CanvasCommand }[] = []
  stateStack: CanvasState[] = []
  readonly #listener: CanvasRecorderListener

  constructor(listener: CanvasRecorderListener) {
    this.#listener = listener
  }

  recordCommand(...command: CanvasCommand): void {
    if (this.commands.length < CANVAS_LIMITS.commands) this.commands.push(command)
    else this.#listener.onOverflow()
    this.#listener.onChange()
  }

  reset(): void {
    this.commands = []
    this.state = createInitialState()
    this.path = []
    this.stateStack = []
    this.#listener.onChange()
  }

  /** Whether the rectangle covers every pixel of `canvas` under the current transform and clip. */
  coversCanvas(
    [x = 0, y = 0, width = 0, height = 0]: number[],
    canvas: { width: number; height: number },
  ): boolean {
    const [a, b, c, d, e, f] = this.state.matrix
    const spansDimension = (from: number, to: number, length: number) =>
      Math.min(from, to) < 0.5 && Math.max(from, to) > length - 0.5
    return (
      !(b || c || this.state.clipped) &&
      spansDimension(a * x + e, a * (x + width) + e, canvas.width) &&
      spansDimension(d * y + f, d * (y + height) + f, canvas.height)
    )
  }

  /** Discards draw commands and preserves the state, so that an animation's command list stays bounded. */
  discardDrawCommands(): void {
    this.commands = [
      ...this.path.flatMap(({ matrix, command }): CanvasCommand[] => [['setTransform', ...matrix], command]),
      ...this.stateStack.flatMap((state): CanvasCommand[] => [...toStateCommands(state), ['save']]),
      ...toStateCommands(this.state),
    ].slice(0, CANVAS_LIMITS.commands)
  }
}

const OPAQUE_COLOR_PATTERN = /^(#[\da-f]{3}|#[\da-f]{6}|white|black|rgb\([^,/]+,[^,]+,[^,]+\))$/i

/** Advance widths in em, near those of a system sans-serif. Any other character is a full em wide. */
const ADVANCE_WIDTHS: [RegExp, number][] = [
  [/[ijlft.,:;'|!I ()]/, 0.28],
  [/[mwMW%@]/, 0.85],
  [/[A-Z]/, 0.67],
  [/[ -\u052f]/, 0.55],
]

/** An estimate, because a realm has no fonts and browser measurements would differ between replays. */
function estimateTextMetrics(text: string, font: string) {
  const size = Number(/([\d.]+)px/.exec(font)?.[1] ?? 10)
  let width = 0
  for (const character of text)
    width += size * (ADVANCE_WIDTHS.find(([kind]) => kind.test(character))?.[1] ?? 1)
  const [ascent, descent] = [size * 0.8, size * 0.2]
  return {
    width,
    actualBoundingBoxLeft: 0,
    actualBoundingBoxRight: width,
    actualBoundingBoxAscent: ascent,
    actualBoundingBoxDescent: descent,
    fontBoundingBoxAscent: ascent,
    fontBoundingBoxDescent: descent,
  }
}

/** Recorded by reference, so stops added after it is assigned to a style still apply. */
function createGradient(kind: string, args: number[]) {
  const stops: [number, string][] = []
  return {
    kind,
    args,
    stops,
    addColorStop: (offset: number, color: string) => void stops.push([offset, color]),
  }
}

const createUnsupportedMethod = (name: string) => () => {
  reportRealmDiagnostic(
    'api-not-simulated',
    `mpsim does not simulate a canvas's ${name}, since a realm holds no pixels.`,
  )
  throw new Error(`${name}:fail not simulated by mpsim`)
}

function createTransformMethods(recorder: CanvasRecorder) {
  function setMatrix(matrix: number[]): void {
    if (matrix.length < 6 || !matrix.every(Number.isFinite)) return
    recorder.state.matrix = matrix as Matrix
    recorder.recordCommand('setTransform', ...matrix)
  }
  function transform(...[g, h, i, j, k, l]: Matrix): void {
    const [a, b, c, d, e, f] = recorder.state.matrix
    setMatrix([
      a * g + c * h,
      b * g + d * h,
      a * i + c * j,
      b * i + d * j,
      a * k + c * l + e,
      b * k + d * l + f,
    ])
  }
  return {
    transform,
    translate: (x: number, y: number) => transform(1, 0, 0, 1, x, y),
    scale: (x: number, y: number) => transform(x, 0, 0, y, 0, 0),
    rotate: (angle: number) =>
      transform(Math.cos(angle), Math.sin(angle), -Math.sin(angle), Math.cos(angle), 0, 0),
    resetTransform: () => setMatrix(IDENTITY_MATRIX),
    setTransform(...args: unknown[]) {
      const { a = 1, b = 0, c = 0, d = 1, e = 0, f = 0 } = Object(args[0])
      setMatrix((args.length > 1 ? args : [a, b, c, d, e, f]).map(Number))
    },
    getTransform() {
      const [a, b, c, d, e, f] = recorder.state.matrix
      return { a, b, c, d, e, f }
    },
  }
}

function overwritesPixels(name: string, { fillStyle, globalAlpha, globalCompositeOperation }: JsonObject) {
  const opaque =
    OPAQUE_COLOR_PATTERN.test(`${fillStyle}`) &&
    globalAlpha === 1 &&
    globalCompositeOperation === 'source-over'
  return name === 'clearRect' || (name === 'fillRect' && opaque)
}

/** JSON turns non-finite numbers into null, which a browser draws as 0 instead of ignoring the call. */
const hasNonFiniteNumber = (args: unknown[]) =>
  args.some((arg) => typeof arg === 'number' && !Number.isFinite(arg))

/** Creates a CanvasRenderingContext2D that records commands in `recorder` instead of drawing. */
export function createContext2d(
  recorder: CanvasRecorder,
  canvas: { width: number; height: number },
): JsonObject {
  const context: JsonObject = {
    canvas,
    ...createTransformMethods(recorder),
    save() {
      const { state, stateStack } = recorder
      stateStack.push({ ...state, properties: { ...state.properties } })
      recorder.recordCommand('save')
    },
    restore() {
      recorder.state = recorder.stateStack.pop() ?? recorder.state
      recorder.recordCommand('restore')
    },
    beginPath() {
      recorder.path = []
      recorder.recordCommand('beginPath')
    },
    clip(...args: unknown[]) {
      recorder.state.clipped = true
      recorder.recordCommand('clip', ...args)
    },
    setLineDash(dash: number[]) {
      recorder.state.dash = Array.from(dash ?? [])
      recorder.recordCommand('setLineDash', recorder.state.dash)
    },
    getLineDash: () => [...recorder.state.dash],
    reset: () => recorder.reset(),
    measureText: (text: unknown) => estimateTextMetrics(String(text), String(recorder.state.properties.font)),
    createLinearGradient: (...args: number[]) => createGradient('linear', args),
    createRadialGradient: (...args: number[]) => createGradient('radial', args),
    createConicGradient: (...args: number[]) => createGradient('conic', args),
    createPattern: (image: unknown, repeat: unknown) => ({ kind: 'pattern', src: Object(image).src, repeat }),
  }
  for (const name of [
    'getImageData',
    'putImageData',
    'createImageData',
    'isPointInPath',
    'isPointInStroke',
  ]) {
    context[name] = createUnsupportedMethod(name)
  }
  for (const name of PATH_METHODS) {
    context[name] = (...args: unknown[]) => {
      if (hasNonFiniteNumber(args)) return
      const { path, state } = recorder
      if (path.length < CANVAS_LIMITS.commands) path.push({ matrix: state.matrix, command: [name, ...args] })
      recorder.recordCommand(name, ...args)
    }
  }
  for (const name of DRAW_METHODS) {
    context[name] = (...args: unknown[]) => {
      if (name === 'drawImage' && typeof args[0] !== 'string') args[0] = Object(args[0]).src
      if (name.endsWith('Text')) args[0] = String(args[0])
      if (hasNonFiniteNumber(args)) return
      if (
        overwritesPixels(name, recorder.state.properties) &&
        recorder.coversCanvas(args.map(Number), canvas)
      ) {
        recorder.discardDrawCommands()
      }
      // An undefined `maxWidth` would be serialized as null, and scale the text to zero width.
      recorder.recordCommand(name, ...args.slice(0, args.findLastIndex((arg) => arg !== undefined) + 1))
    }
  }
  for (const name of Object.keys(DEFAULT_CANVAS_STATE)) {
    Object.defineProperty(context, name, {
      get: () => recorder.state.properties[name],
      set(value) {
        if (value === undefined || value === recorder.state.properties[name] || hasNonFiniteNumber([value]))
          return
        recorder.state.properties[name] = value
        recorder.recordCommand(name, value)
      },
    })
  }
  return context
}
