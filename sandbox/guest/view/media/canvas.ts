import type { JsonObject } from '../../../../protocol/json.ts'
import {
  CANVAS_LIMITS,
  type CanvasCommand,
  type CanvasDrawing,
  DEFAULT_CANVAS_STATE,
} from '../../../../protocol/view/canvas.ts'
import { invokeSafely, reportRealmDiagnostic } from '../../bridge.ts'
import { readMonotonicClock } from '../../determinism.ts'
import type { ViewNode } from '../node.ts'
import { resolveTemplateUrl } from '../painted-tree.ts'
import { scheduleMicrotask } from '../scheduler.ts'
import { CanvasRecorder, createContext2d } from './context-2d.ts'

const UNKNOWN_SIZE = { width: Number.POSITIVE_INFINITY, height: Number.POSITIVE_INFINITY }

/** The legacy CanvasContext, which has setter methods for its state and renders nothing until `draw`. */
export function createCanvasContext(findNode: () => ViewNode | undefined): JsonObject {
  const onOverflow = createOverflowReporter()
  const recorder = new CanvasRecorder({ onChange() {}, onOverflow })
  const context = createContext2d(recorder, UNKNOWN_SIZE)
  for (const name of Object.keys(DEFAULT_CANVAS_STATE)) {
    context[`set${name.charAt(0).toUpperCase()}${name.slice(1)}`] = (value: unknown) => {
      context[name] = value
    }
  }
  return Object.assign(context, {
    setFontSize(size: number) {
      context.font = String(context.font).replace(/[\d.]+px/, `${size}px`)
    },
    setShadow(shadowOffsetX: number, shadowOffsetY: number, shadowBlur: number, shadowColor: string) {
      Object.assign(context, { shadowOffsetX, shadowOffsetY, shadowBlur, shadowColor })
    },
    createCircularGradient: (x: number, y: number, radius: number) =>
      Object(context).createRadialGradient(x, y, 0, x, y, radius),
    draw(reserve?: boolean, callback?: unknown) {
      const node = findNode()
      const previousDrawing = node?.attrs.get('drawing') as CanvasDrawing | undefined
      const commands: CanvasCommand[] = [
        ...(reserve && previousDrawing ? previousDrawing.commands : []),
        ...recorder.commands,
      ]
      if (commands.length > CANVAS_LIMITS.commands) onOverflow()
      node?.setAttribute('drawing', { commands: commands.slice(0, CANVAS_LIMITS.commands) })
      recorder.reset()
      scheduleMicrotask(() =>
        invokeSafely(callback, { errMsg: node ? 'drawCanvas:ok' : 'drawCanvas:fail no such canvas' }),
      )
    },
  })
}

/** Each frame costs a logged delivery and a paint, so the rate is 30 fps instead of 60. */
const FRAME_INTERVAL_MS = 1000 / 30

const canvases = new WeakMap<ViewNode, object>()

export function createOverflowReporter(): () => void {
  let warned = false
  return () => {
    if (warned) return
    warned = true
    reportRealmDiagnostic(
      'canvas-too-complex',
      `A canvas stores at most ${CANVAS_LIMITS.commands} commands, and later ones are not drawn. Clear the whole canvas before each frame.`,
    )
  }
}

/** The renderer loads each pending image and reports its size, as it does for an `<image>`. */
function createImageFactory(node: ViewNode): () => JsonObject {
  const pendingImages = new Map<JsonObject, string>()
  const publishPendingImages = () => node.setAttribute('awaited-images', [...new Set(pendingImages.values())])
  node.element?.addListener('imageload', ({ detail }) => {
    const { src, width, height } = Object(detail)
    for (const [image] of [...pendingImages].filter(([, each]) => each === src)) {
      pendingImages.delete(image)
      Object.assign(image, { width, height, complete: true })
      const handler = width ? image.onload : image.onerror
      if (typeof handler === 'function')
        invokeSafely(handler.bind(image), { type: width ? 'load' : 'error', target: image })
    }
    publishPendingImages()
  })
  return () => {
    let src = ''
    const image: JsonObject = {
      width: 0,
      height: 0,
      complete: false,
      get src() {
        return src
      },
      set src(value) {
        src = resolveTemplateUrl(node.element, String(value))
        pendingImages.set(image, src)
        publishPendingImages()
      },
    }
    return image
  }
}

function createAnimationFrameMethods(): object {
  const { setTimeout, clearTimeout } = Object(globalThis)
  if (!setTimeout) return {}
  return {
    requestAnimationFrame: (callback: (time: number) => void) =>
      setTimeout(() => callback(readMonotonicClock()), FRAME_INTERVAL_MS),
    cancelAnimationFrame: clearTimeout,
  }
}

function createCanvas(node: ViewNode): object {
  const size = { width: 300, height: 150 }
  const recorder: CanvasRecorder = new CanvasRecorder({
    onChange: () =>
      node.setAttribute('drawing', { ...size, commands: recorder.commands } satisfies CanvasDrawing),
    onOverflow: createOverflowReporter(),
  })
  const canvas = {
    ...size,
    ...createAnimationFrameMethods(),
    createImage: createImageFactory(node),
    getContext(type: unknown) {
      if (type === '2d') return context
      reportRealmDiagnostic(
        'api-not-simulated',
        `mpsim draws only a canvas's 2d context, so getContext('${type}') gave null.`,
      )
      return null
    },
  }
  for (const dimension of ['width', 'height'] as const) {
    Object.defineProperty(canvas, dimension, {
      get: () => size[dimension],
      set(value) {
        size[dimension] = Math.max(Math.trunc(Number(value)) || 0, 0)
        recorder.reset()
      },
    })
  }
  const context = createContext2d(recorder, canvas)
  return canvas
}

/** Returns the `node` field of a selector query for a `<canvas>`. */
export function getOrCreateCanvas(node: ViewNode): object {
  const canvas = canvases.get(node) ?? createCanvas(node)
  canvases.set(node, canvas)
  return canvas
}
