import { type JsonObject, listArrayObjects } from '../../../../protocol/json.ts'
import { parseNumberAttribute } from '../../../../protocol/view/controls.ts'
import {
  getMetersPerPixel,
  type MapCamera,
  type MapPoint,
  type MapPosition,
  type MapSize,
  parseMapPosition,
  parseMapPositions,
  projectPosition,
} from '../../../../protocol/view/map.ts'

interface SvgShape {
  tag: string
  attributes: Record<string, string | number>
}

export const createShape = (tag: string, attributes: SvgShape['attributes']): SvgShape => ({
  tag,
  attributes,
})

export function drawShape(document: Document, { tag, attributes }: SvgShape): SVGElement {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag)
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value))
  return element
}

/** Only a plain colour passes: `fill` and `background` would also take a URL. */
export const parseColor = (value: unknown, fallback: string): string =>
  typeof value === 'string' && CSS.supports('color', value) && !/var\(/i.test(value) ? value : fallback

/** A deterministic number from 0 to 1 for a cell, so that the background is stable while the map moves. */
function hashCell(column: number, row: number): number {
  const wave = Math.sin((column % 4096) * 127.1 + (row % 4096) * 311.7) * 43758.5453
  return wave - Math.floor(wave)
}

/** A placeholder pattern of blocks that shows movement and scale. It is not map data. */
export function createBackgroundShapes(camera: MapCamera, { width, height }: MapSize): SvgShape[] {
  const cellSize = 28 * 2 ** (camera.scale % 1)
  const centre = projectPosition(camera, camera.scale)
  const left = centre.x - width / 2
  const top = centre.y - height / 2
  const getEdge = (index: number, axis: number) => (index + hashCell(index, axis) * 0.5) * cellSize
  const getGap = (index: number) => (index % 4 === 0 ? 3 : 1.25)
  const blocks: SvgShape[] = []
  for (
    let column = Math.floor(left / cellSize) - 1;
    column * cellSize < left + Math.min(width, 2000);
    column++
  ) {
    for (let row = Math.floor(top / cellSize) - 1; row * cellSize < top + Math.min(height, 2000); row++) {
      const x = getEdge(column, 1) + getGap(column)
      const y = getEdge(row, 2) + getGap(row)
      const cellHash = hashCell(column, row)
      blocks.push(
        createShape('rect', {
          class: cellHash < 0.09 ? 'map-park' : cellHash < 0.3 ? 'map-dense' : 'map-block',
          x: x - left,
          y: y - top,
          width: getEdge(column + 1, 1) - getGap(column + 1) - x,
          height: getEdge(row + 1, 2) - getGap(row + 1) - y,
          rx: 3,
        }),
      )
    }
  }
  return blocks
}

/** A map's `polygons`, `circles` and `polyline`, from the bottom up. */
export function createOverlayShapes(
  attrs: JsonObject,
  scale: number,
  toViewPoint: (position: MapPosition) => MapPoint,
): SvgShape[] {
  const formatPoints = (list: unknown) =>
    parseMapPositions(list)
      .map(toViewPoint)
      .map(({ x, y }) => `${x},${y}`)
      .join(' ')
  const getAreaStyle = (fill: unknown, createStroke: unknown, width: unknown) => ({
    fill: parseColor(fill, '#07c16022'),
    stroke: parseColor(createStroke, '#07c160'),
    'stroke-width': parseNumberAttribute(width, 1),
  })

  const polygons = listArrayObjects(attrs.polygons).map(({ points, fillColor, strokeColor, strokeWidth }) =>
    createShape('polygon', {
      points: formatPoints(points),
      ...getAreaStyle(fillColor, strokeColor, strokeWidth),
    }),
  )
  const circles = listArrayObjects(attrs.circles).flatMap((circle) => {
    const centre = parseMapPosition(circle)
    if (!centre) return []
    const { x, y } = toViewPoint(centre)
    const r = Math.max(parseNumberAttribute(circle.radius, 0), 0) / getMetersPerPixel(centre.latitude, scale)
    return createShape('circle', {
      cx: x,
      cy: y,
      r,
      ...getAreaStyle(circle.fillColor, circle.color, circle.strokeWidth),
    })
  })
  const lines = listArrayObjects(attrs.polyline).flatMap((line) => {
    const width = parseNumberAttribute(line.width, 4)
    const border = parseNumberAttribute(line.borderWidth, 0)
    const lineAttributes = {
      points: formatPoints(line.points),
      fill: 'none',
      'stroke-dasharray': line.dottedLine ? `${width} ${width * 2}` : 'none',
    }
    const createStroke = (color: string, thickness: number) =>
      createShape('polyline', { ...lineAttributes, stroke: color, 'stroke-width': thickness })
    const borderStrokes =
      border > 0 ? [createStroke(parseColor(line.borderColor, '#fff'), width + 2 * border)] : []
    return [...borderStrokes, createStroke(parseColor(line.color, '#07c160'), width)]
  })
  return [...polygons, ...circles, ...lines]
}
