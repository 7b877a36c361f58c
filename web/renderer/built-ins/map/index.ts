import type { JsonObject } from '../../../../protocol/json.ts'
import {
  clampMapScale,
  DEFAULT_MAP_SIZE,
  getMapCamera,
  getMapRegion,
  getMetersPerPixel,
  getPositionAtOffset,
  listMapMarkers,
  type MapCamera,
  type MapPosition,
  projectPosition,
} from '../../../../protocol/view/map.ts'
import type { BuiltIn } from '../built-in.ts'
import { watchGestures } from './gestures.ts'
import { drawMarker, MARKER_CSS } from './marker.ts'
import { createBackgroundShapes, createOverlayShapes, createShape, drawShape } from './shapes.ts'

const CAMERA_ATTRIBUTES = ['latitude', 'longitude', 'scale', 'include-points', 'include-padding']
const GESTURE_ATTRIBUTES = { drag: 'enable-scroll', scale: 'enable-zoom' }

function drawRuler(ruler: HTMLElement, { latitude, scale }: MapCamera): void {
  const perPixel = getMetersPerPixel(latitude, scale)
  const power = 10 ** Math.floor(Math.log10(perPixel * 70))
  const metres = power * ([5, 2].find((step) => step * power <= perPixel * 70) ?? 1)
  ruler.style.width = `${metres / perPixel}px`
  ruler.textContent = metres < 1000 ? `${metres} m` : `${metres / 1000} km`
}

export const map: BuiltIn = {
  css: `
    wx-map { display: block; position: relative; width: ${DEFAULT_MAP_SIZE.width}px; height: ${DEFAULT_MAP_SIZE.height}px; overflow: hidden }
    map-view { position: absolute; inset: 0; z-index: 0; background: light-dark(#fff, #33363b) }
    map-view[movable] { touch-action: none; cursor: grab }
    map-view > svg { position: absolute; width: 100%; height: 100%; stroke-linecap: round; stroke-linejoin: round }
    .map-block { fill: light-dark(#f1f2f0, #222427) }
    .map-dense { fill: light-dark(#e9ebec, #27292d) }
    .map-park { fill: light-dark(#dcefdc, #213129) }
    map-ruler {
      position: absolute; right: 10px; bottom: 8px; border-bottom: 1.5px solid; font-size: 10px; white-space: nowrap;
      color: light-dark(#6b7076, #9a9fa6);
    }
    ${MARKER_CSS}`,
  isLeaf: true,

  create(element, host) {
    const document = element.ownerDocument
    const view = element.appendChild(document.createElement('map-view'))
    const svg = drawShape(document, createShape('svg', {}))
    const ruler = document.createElement('map-ruler')
    let attrs: JsonObject = {}
    let markers: { position: MapPosition; dom: HTMLElement }[] = []
    let selected: unknown
    /** The camera set by a gesture, until the realm changes the camera attributes. */
    let gestureCamera: MapCamera | undefined

    const getSize = () => ({ width: view.offsetWidth, height: view.offsetHeight })
    const getCamera = () => gestureCamera ?? getMapCamera(attrs, getSize())

    function drawMap(): void {
      const { width, height } = getSize()
      const camera = getCamera()
      const centre = projectPosition(camera, camera.scale)
      const toViewPoint = (position: MapPosition) => {
        const { x, y } = projectPosition(position, camera.scale)
        return { x: x - centre.x + width / 2, y: y - centre.y + height / 2 }
      }
      const shapes = [
        ...createBackgroundShapes(camera, { width, height }),
        ...createOverlayShapes(attrs, camera.scale, toViewPoint),
      ]
      svg.replaceChildren(...shapes.map((each) => drawShape(document, each)))
      for (const { position, dom } of markers) {
        const { x, y } = toViewPoint(position)
        Object.assign(dom.style, { left: `${x}px`, top: `${y}px` })
      }
      drawRuler(ruler, camera)
    }

    function selectMarker(key: unknown): void {
      selected = key
      listMapMarkers(attrs).forEach(({ id }, index) => {
        markers[index]?.dom.toggleAttribute('selected', (id ?? index) === key)
      })
    }

    function drawMarkers(): void {
      markers = listMapMarkers(attrs).map((marker, index) => ({
        position: marker,
        dom: drawMarker(document, marker, host, () => selectMarker(marker.id ?? index)),
      }))
      view.replaceChildren(svg, ruler, ...markers.map(({ dom }) => dom))
      selectMarker(selected)
    }

    function moveCamera(to: MapCamera): void {
      gestureCamera = to
      drawMap()
    }

    watchGestures(view, {
      isAllowed: (gesture) => host.surface.kind === 'page' && attrs[GESTURE_ATTRIBUTES[gesture]] !== false,
      onBegin: () => host.emitEvent('regionchange', { type: 'begin', causedBy: 'gesture' }),
      onPan: (x, y) => moveCamera({ ...getCamera(), ...getPositionAtOffset(getCamera(), x, y) }),
      onZoom(levels, x, y) {
        const scale = clampMapScale(getCamera().scale + levels, attrs)
        moveCamera({
          ...getPositionAtOffset({ ...getPositionAtOffset(getCamera(), x, y), scale }, -x, -y),
          scale,
        })
      },
      onEnd(causedBy) {
        const { scale, ...centerLocation } = getCamera()
        const region = getMapRegion(getCamera(), getSize())
        host.emitEvent('regionchange', {
          type: 'end',
          causedBy,
          centerLocation,
          scale,
          region,
          rotate: 0,
          skew: 0,
        })
      },
    })
    view.toggleAttribute('movable', host.surface.kind === 'page')
    view.addEventListener('click', () => selectMarker(undefined))
    new ResizeObserver(drawMap).observe(view)

    return (next) => {
      const previous = attrs
      const hasChanged = (name: string) => JSON.stringify(previous[name]) !== JSON.stringify(next[name])
      attrs = next
      if (CAMERA_ATTRIBUTES.some(hasChanged)) gestureCamera = undefined
      if (hasChanged('markers') || !svg.parentNode) drawMarkers()
      drawMap()
    }
  },
}
