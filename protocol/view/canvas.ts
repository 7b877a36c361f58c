/** The initial state of a 2d context. A drawing can set only these properties. */
export const DEFAULT_CANVAS_STATE = {
  fillStyle: '#000000',
  strokeStyle: '#000000',
  lineWidth: 1,
  lineCap: 'butt',
  lineJoin: 'miter',
  miterLimit: 10,
  lineDashOffset: 0,
  font: '10px sans-serif',
  textAlign: 'start',
  textBaseline: 'alphabetic',
  globalAlpha: 1,
  globalCompositeOperation: 'source-over',
  shadowBlur: 0,
  shadowColor: 'rgba(0, 0, 0, 0)',
  shadowOffsetX: 0,
  shadowOffsetY: 0,
  imageSmoothingEnabled: true,
}

export const PATH_METHODS =
  'moveTo lineTo arc arcTo ellipse rect roundRect bezierCurveTo quadraticCurveTo closePath'.split(' ')

export const DRAW_METHODS = 'fill stroke fillRect strokeRect clearRect fillText strokeText drawImage'.split(
  ' ',
)

/** The only methods that a drawing can call. */
export const CANVAS_METHODS = new Set([
  ...PATH_METHODS,
  ...DRAW_METHODS,
  ...'beginPath clip save restore setTransform setLineDash'.split(' '),
])

export const CANVAS_LIMITS = { commands: 20_000, side: 4096 } as const

/** A method with its arguments, or a property with its value. */
export type CanvasCommand = [name: string, ...args: unknown[]]

/** A canvas node's `drawing` attribute. Without `width` and `height`, its units are the element's own pixels. */
export interface CanvasDrawing {
  width?: number
  height?: number
  commands: CanvasCommand[]
}
