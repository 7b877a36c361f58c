import { isObject, type JsonObject, listArrayObjects } from '../json.ts'
import { parseNumberAttribute } from './controls.ts'

export interface MapPosition {
  latitude: number
  longitude: number
}

export interface MapCamera extends MapPosition {
  scale: number
}

export interface MapSize {
  width: number
  height: number
}

export interface MapPoint {
  x: number
  y: number
}

export const DEFAULT_MAP_SIZE: MapSize = { width: 300, height: 150 }

const MAP_SCALES = { min: 3, initial: 16, max: 20 }
/** The center of a map that specifies none, as on a device: Beijing. */
const DEFAULT_CENTER: MapPosition = { latitude: 39.92, longitude: 116.46 }
/** Keeps a fitted marker's pin and callout in view. */
const DEFAULT_PADDING = [72, 56, 36, 56]
const RADIANS_PER_DEGREE = Math.PI / 180

const clamp = (value: number, min: number, max: number) => Math.min(Math.max(value, min), max)

export function parseMapPosition(value: unknown): MapPosition | undefined {
  if (!isObject(value)) return undefined
  const latitude = parseNumberAttribute(value.latitude, Number.NaN)
  const longitude = parseNumberAttribute(value.longitude, Number.NaN)
  return Math.abs(latitude) <= 90 && Math.abs(longitude) <= 180 ? { latitude, longitude } : undefined
}

export const parseMapPositions = (list: unknown): MapPosition[] =>
  listArrayObjects(list).flatMap((item) => parseMapPosition(item) ?? [])

/** Web Mercator, in pixels from the world's north-west corner. */
export function projectPosition({ latitude, longitude }: MapPosition, scale: number): MapPoint {
  const side = 256 * 2 ** scale
  const mercatorY = Math.asinh(Math.tan(clamp(latitude, -85.0511, 85.0511) * RADIANS_PER_DEGREE))
  return { x: side * (longitude / 360 + 0.5), y: side * (0.5 - mercatorY / (2 * Math.PI)) }
}

function unprojectPoint({ x, y }: MapPoint, scale: number): MapPosition {
  const side = 256 * 2 ** scale
  const latitude = Math.atan(Math.sinh(Math.PI * (1 - (2 * clamp(y, 0, side)) / side))) / RADIANS_PER_DEGREE
  return { latitude, longitude: clamp((x / side - 0.5) * 360, -180, 180) }
}

/** Returns the position at `x` and `y` pixels from the center of `camera`. */
export function getPositionAtOffset(camera: MapCamera, x: number, y: number): MapPosition {
  const center = projectPosition(camera, camera.scale)
  return unprojectPoint({ x: center.x + x, y: center.y + y }, camera.scale)
}

export const getMetersPerPixel = (latitude: number, scale: number): number =>
  (40_075_016.686 * Math.cos(latitude * RADIANS_PER_DEGREE)) / (256 * 2 ** scale)

export const getMapRegion = (camera: MapCamera, { width, height }: MapSize) => ({
  southwest: getPositionAtOffset(camera, -width / 2, height / 2),
  northeast: getPositionAtOffset(camera, width / 2, -height / 2),
})

export const clampMapScale = (scale: number, attrs: JsonObject): number =>
  clamp(
    clamp(
      scale,
      parseNumberAttribute(attrs['min-scale'], MAP_SCALES.min),
      parseNumberAttribute(attrs['max-scale'], MAP_SCALES.max),
    ),
    MAP_SCALES.min,
    MAP_SCALES.max,
  )

/** Fits all `include-points`. Without any, uses the map's own center and scale. */
export function getMapCamera(attrs: JsonObject, size: MapSize): MapCamera {
  const ownScale = clampMapScale(parseNumberAttribute(attrs.scale, MAP_SCALES.initial), attrs)
  const points = parseMapPositions(attrs['include-points']).map((position) => projectPosition(position, 0))
  if (points.length === 0) return { ...(parseMapPosition(attrs) ?? DEFAULT_CENTER), scale: ownScale }

  const padding: unknown[] = Array.isArray(attrs['include-padding']) ? attrs['include-padding'] : []
  const [top = 0, right = 0, bottom = 0, left = 0] = DEFAULT_PADDING.map((defaultPadding, side) =>
    parseNumberAttribute(padding[side] ?? padding[0], defaultPadding),
  )
  const fitAxis = (axis: keyof MapPoint, availableLength: number) => {
    const values = points.map((point) => point[axis])
    const [min, max] = [Math.min(...values), Math.max(...values)]
    return { middle: (min + max) / 2, scale: Math.log2(Math.max(availableLength, 1) / (max - min)) }
  }
  const horizontal = fitAxis('x', size.width - left - right)
  const vertical = fitAxis('y', size.height - top - bottom)
  const fittedScale = Math.min(horizontal.scale, vertical.scale)
  const scale = Number.isFinite(fittedScale) ? clampMapScale(fittedScale, attrs) : ownScale
  const middle = { ...unprojectPoint({ x: horizontal.middle, y: vertical.middle }, 0), scale }
  return { ...getPositionAtOffset(middle, (right - left) / 2, (bottom - top) / 2), scale }
}

/** Returns the markers that have a valid position. */
export const listMapMarkers = (attrs: JsonObject): (JsonObject & MapPosition)[] =>
  listArrayObjects(attrs.markers).flatMap((marker) => {
    const position = parseMapPosition(marker)
    return position ? [{ ...marker, ...position }] : []
  })

/** The events that a tap on a marker dispatches instead of `tap`. */
export const MARKER_TAP_EVENTS = ['markertap', 'labeltap', 'callouttap']

export const isTapEventName = (event: string): boolean => event === 'tap' || MARKER_TAP_EVENTS.includes(event)
