import { glassEasel } from 'glass-easel-miniprogram-adapter'
import { isObject } from '../../../protocol/json.ts'
import { onBeforeDrain, realm } from '../realm.ts'
import type { ViewSurface } from './surface.ts'

/** These warnings are expected: every template renders once before its data arrives. */
const UNSET_DATA_WARNING_PATTERN = /^The for-list data .* "(undefined|null)"|but get null value/

/** The realm's open surfaces, by id. */
export const surfacesById = new Map<string, ViewSurface>()

/** Initial stylesheets of every new surface: the fonts loaded with `global: true`. */
export const sharedStyles = new Set<string>()

/** Includes closed surfaces: their components may still run, and must not be attributed to another surface. */
export const surfacesByBackend = new WeakMap<object, ViewSurface>()

/** The top page: the default surface for calls without a component, whichever page started the code. */
export const foreground: { surface?: ViewSurface } = {}

/** Returns the glass-easel component for `instance`, the `this` of project code. */
export function unwrapComponent(instance: unknown): glassEasel.GeneralComponent | undefined {
  const inner = isObject(instance) ? (instance._$ ?? instance) : undefined
  return inner instanceof glassEasel.Component ? inner : undefined
}

/** Returns the surface of `instance`, or else the foreground surface, or else that of `realm.owner`. */
export function findSurface(instance?: unknown): ViewSurface | undefined {
  const backend = unwrapComponent(instance)?.getBackendContext()
  return (backend && surfacesByBackend.get(backend)) || foreground.surface || surfacesById.get(realm.owner)
}

/** Paints after each delivery, and reports the errors and warnings that glass-easel would suppress. */
export function installSurfaceHooks(): void {
  onBeforeDrain(() => {
    for (const surface of surfacesById.values()) surface.flush()
  })
  glassEasel.addGlobalErrorListener((error, _method, component) => {
    findSurface(component)?.reportError(error)
    return false
  })
  glassEasel.addGlobalWarningListener((message, component) => {
    if (UNSET_DATA_WARNING_PATTERN.test(message)) return false
    const path = typeof component === 'string' ? component : component.is
    const location = { file: path ? `${path}.wxml` : undefined }
    findSurface(component)?.warn('component-warning', `glass-easel: ${message}`, location)
    return false
  })
}
