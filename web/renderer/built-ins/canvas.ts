import { isObject, type JsonObject, listArrayItems } from '../../../protocol/json.ts'
import { CANVAS_LIMITS, CANVAS_METHODS, DEFAULT_CANVAS_STATE } from '../../../protocol/view/canvas.ts'
import { type BuiltIn, resolveImageUrl } from './built-in.ts'

type CanvasContext = CanvasRenderingContext2D
type ImageLoader = (src: unknown) => HTMLImageElement

const GRADIENTS = new Map([
  ['linear', 'createLinearGradient'],
  ['radial', 'createRadialGradient'],
  ['conic', 'createConicGradient'],
])

function createFillStyle(
  context: CanvasContext,
  { kind, args, stops, src, repeat }: JsonObject,
  getImage: ImageLoader,
) {
  const factory = GRADIENTS.get(String(kind))
  if (!factory) return context.createPattern(getImage(src), String(repeat ?? ''))
  const gradient: CanvasGradient = Reflect.get(context, factory).apply(context, listArrayItems(args))
  for (const [offset, color] of listArrayItems(stops).map(listArrayItems))
    gradient.addColorStop(Number(offset), String(color))
  return gradient
}

function runCanvasCommands(
  context: CanvasContext,
  commands: unknown,
  getImage: ImageLoader,
  density: number,
): void {
  context.scale(density, density)
  for (const [name, ...args] of listArrayItems(commands)
    .slice(0, CANVAS_LIMITS.commands)
    .map(listArrayItems)) {
    if (typeof name !== 'string') continue
    try {
      const [first] = args
      if (name === 'drawImage') args[0] = getImage(first)
      if (CANVAS_METHODS.has(name)) {
        const values = name === 'setTransform' ? args.map((value) => Number(value) * density) : args
        Reflect.get(context, name).apply(context, values)
      } else if (Object.hasOwn(DEFAULT_CANVAS_STATE, name)) {
        Reflect.set(context, name, isObject(first) ? createFillStyle(context, first, getImage) : first)
      }
    } catch {
      // An invalid command, such as a negative radius, does not affect later commands.
    }
  }
}

const clampCanvasSide = (value: unknown) => Math.min(Math.max(Number(value) || 0, 0), CANVAS_LIMITS.side)

export const canvas: BuiltIn = {
  isLeaf: true,
  css: `
    wx-canvas { position: relative; display: block; width: 300px; height: 150px }
    wx-canvas > canvas { position: absolute; inset: 0; width: 100%; height: 100%; border-radius: inherit }`,

  create(element, host) {
    const bitmap = element.appendChild(element.ownerDocument.createElement('canvas'))
    const images = new Map<unknown, HTMLImageElement>()
    const pendingSources = new Set<unknown>()
    let drawing: JsonObject = {}

    function getImage(src: unknown): HTMLImageElement {
      const cached = images.get(src)
      if (cached) return cached
      const image = element.ownerDocument.createElement('img')
      images.set(src, image)
      image.addEventListener('load', drawCanvas)
      image.src = resolveImageUrl(String(src), host)
      return image
    }

    function drawCanvas(): void {
      const density = drawing.width === undefined ? devicePixelRatio : 1
      bitmap.width = clampCanvasSide(drawing.width ?? element.offsetWidth * density)
      bitmap.height = clampCanvasSide(drawing.height ?? element.offsetHeight * density)
      const context = bitmap.getContext('2d')
      if (context) runCanvasCommands(context, drawing.commands, getImage, density)
    }

    async function emitImageLoad(src: unknown): Promise<void> {
      const image = getImage(src)
      pendingSources.add(src)
      await image.decode().catch(() => {})
      pendingSources.delete(src)
      host.emitEvent('imageload', { src, width: image.naturalWidth, height: image.naturalHeight })
    }

    new ResizeObserver(() => drawing.width === undefined && drawCanvas()).observe(element)
    return (attrs) => {
      drawing = isObject(attrs.drawing) ? attrs.drawing : {}
      for (const src of listArrayItems(attrs['awaited-images']))
        if (!pendingSources.has(src)) emitImageLoad(src)
      drawCanvas()
    }
  },
}
