import { type JsonObject, listArrayObjects } from '../../../../protocol/json.ts'
import {
  DEFAULT_MAP_SIZE,
  getMapCamera,
  getMapRegion,
  type MapCamera,
  type MapSize,
  parseMapPosition,
  parseMapPositions,
} from '../../../../protocol/view/map.ts'
import { invokeSafely, reportRealmDiagnostic } from '../../bridge.ts'
import { requestLayout } from '../../layout/node-requests.ts'
import { createAsyncApi } from '../../wx/convention.ts'
import { type BuiltInControl, triggerNodeEvent } from '../built-ins/control.ts'
import type { ViewNode } from '../node.ts'
import { scheduleMicrotask } from '../scheduler.ts'
import type { ViewSurface } from '../surface.ts'

interface MapView {
  node: ViewNode
  size: MapSize
  camera: MapCamera
}

/** As on a device, attributes that the template sets later override `camera`. */
function moveCamera(node: ViewNode, camera: MapCamera): void {
  for (const [name, value] of Object.entries(camera)) node.setAttribute(name, value)
  node.removeAttribute('include-points')
}

const getMarkers = (node: ViewNode) => listArrayObjects(node.attrs.get('markers'))

const omitMarkers = (node: ViewNode, ids: unknown[]) => getMarkers(node).filter(({ id }) => !ids.includes(id))

function requirePosition(value: unknown) {
  const position = parseMapPosition(value)
  if (!position) throw new Error('latitude and longitude are required')
  return position
}

function moveMarker(
  { markerId, destination, rotate, animationEnd }: JsonObject,
  { node }: MapView,
): undefined {
  const markers = getMarkers(node)
  if (!markers.some(({ id }) => id === markerId)) throw new Error(`no marker has the id ${markerId}`)
  const change = { ...requirePosition(destination), ...(rotate !== undefined && { rotate }) }
  node.setAttribute(
    'markers',
    markers.map((marker) => (marker.id === markerId ? { ...marker, ...change } : marker)),
  )
  scheduleMicrotask(() => invokeSafely(animationEnd))
}

const METHODS: Record<string, (options: JsonObject, view: MapView) => object | undefined> = {
  getCenterLocation: (_, { camera: { latitude, longitude } }) => ({ latitude, longitude }),
  getScale: (_, { camera: { scale } }) => ({ scale }),
  getRegion: (_, { camera, size }) => getMapRegion(camera, size),
  getRotate: () => ({ rotate: 0 }),
  getSkew: () => ({ skew: 0 }),
  includePoints({ points, padding }, { node }) {
    node.setAttribute('include-points', parseMapPositions(points))
    node.setAttribute('include-padding', padding)
  },
  moveToLocation: (options, { node, camera }) =>
    void moveCamera(node, { ...camera, ...requirePosition(options) }),
  addMarkers({ markers, clear }, { node }) {
    const added = listArrayObjects(markers)
    const remaining = clear
      ? []
      : omitMarkers(
          node,
          added.flatMap(({ id }) => id ?? []),
        )
    node.setAttribute('markers', [...remaining, ...added])
  },
  removeMarkers: ({ markerIds }, { node }) =>
    void node.setAttribute('markers', omitMarkers(node, [markerIds].flat())),
  translateMarker: moveMarker,
  moveAlong: (options, view) =>
    moveMarker({ ...options, destination: parseMapPositions(options.path).at(-1) }, view),
}

const UNSIMULATED_METHODS =
  `addArc addCustomLayer addGroundOverlay addVisualLayer eraseLines executeVisualLayerCommand
  fromScreenLocation initMarkerCluster removeArc removeCustomLayer removeGroundOverlay removeVisualLayer setBoundary
  setCenterOffset setLocMarkerIcon toScreenLocation updateGroundOverlay`.split(/\s+/)

export const createUnsimulatedMapMethod = (name: string) =>
  createAsyncApi(name, () => {
    reportRealmDiagnostic(
      'api-not-simulated',
      `mpsim does not simulate MapContext.${name}, so the call failed. A device has it.`,
    )
    throw new Error('not simulated by mpsim')
  })

/** Populated in the app realm, and empty in card realms. */
export const pageOnlyMapMethods: JsonObject = {}

/** A context can be created before its map is rendered, so each method calls `findNode`. */
export function createMapContext(findNode: () => ViewNode | undefined, surface?: ViewSurface): JsonObject {
  const context: JsonObject = { on() {}, ...pageOnlyMapMethods }
  for (const [name, run] of Object.entries(METHODS)) {
    context[name] = createAsyncApi(name, (options, settle) => {
      const node = findNode()
      if (!node || !surface) throw new Error('no such map')
      requestLayout(surface, { type: 'measure', nodes: [node.id], styles: [] }, ({ boxes }) => {
        const [box] = listArrayObjects(boxes)
        const size = box?.width ? { width: Number(box.width), height: Number(box.height) } : DEFAULT_MAP_SIZE
        try {
          settle(true, {
            ...run(options, { node, size, camera: getMapCamera(Object.fromEntries(node.attrs), size) }),
          })
        } catch (error) {
          settle(false, { reason: Object(error).message })
        }
      })
    })
  }
  for (const name of UNSIMULATED_METHODS) context[name] = createUnsimulatedMapMethod(name)
  return context
}

/** Stores the camera position that results from a gesture. */
export const mapControl: BuiltInControl = {
  eventHandlers: {
    regionchange(node, detail) {
      const center = parseMapPosition(detail.centerLocation)
      if (center) moveCamera(node, { ...center, scale: Number(detail.scale) })
      triggerNodeEvent(node, 'regionchange', detail)
    },
  },
}
