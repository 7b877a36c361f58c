import { type JsonObject, listArrayItems } from '../../../protocol/json.ts'
import type { LayoutBox } from '../../../protocol/view/layout.ts'
import { invokeSafely } from '../bridge.ts'
import { createCanvasContext, getOrCreateCanvas } from '../view/media/canvas.ts'
import { createMapContext } from '../view/media/map-context.ts'
import { toEventTarget, type ViewNode } from '../view/node.ts'
import { scheduleMicrotask } from '../view/scheduler.ts'
import type { ViewSurface } from '../view/surface.ts'
import {
  getSelectorScope,
  requestLayout,
  type SelectorScope,
  selectNodes,
  sendNodeCommand,
} from './node-requests.ts'

type HandleFactory = (node: ViewNode, surface: ViewSurface) => unknown

const createScrollViewContext: HandleFactory = (node, surface) => ({
  scrollTo: (options?: JsonObject) => sendNodeCommand(surface, node.id, 'scrollTo', { ...options }),
  scrollIntoView: (selector: unknown) =>
    sendNodeCommand(surface, node.id, 'scrollIntoView', { id: String(selector).replace(/^#/, '') }),
})

const VIDEO_COMMANDS = [
  'play',
  'pause',
  'stop',
  'seek',
  'playbackRate',
  'requestFullScreen',
  'exitFullScreen',
]

/** A context can be created before its video is rendered, so each method calls `findNode`. */
export function createVideoContext(findNode: () => ViewNode | undefined, surface?: ViewSurface): object {
  const createMethod = (name: string) => (value?: unknown) => {
    const node = findNode()
    if (node && surface) sendNodeCommand(surface, node.id, name, { value })
  }
  return Object.fromEntries(VIDEO_COMMANDS.map((name) => [name, createMethod(name)]))
}

/** Factories for a selector query's `node` and `context` fields, by tag. */
const HANDLE_FACTORIES: Record<'node' | 'context', Map<string | undefined, HandleFactory>> = {
  node: new Map([
    ['scroll-view', createScrollViewContext],
    ['canvas', getOrCreateCanvas],
  ]),
  context: new Map<string, HandleFactory>([
    ['map', (node, surface) => createMapContext(() => node, surface)],
    ['canvas', (node) => createCanvasContext(() => node)],
    ['video', (node, surface) => createVideoContext(() => node, surface)],
  ]),
}

const MEASUREMENT_FIELDS = {
  rect: ['left', 'top', 'right', 'bottom'],
  size: ['width', 'height'],
  scrollOffset: ['scrollLeft', 'scrollTop', 'scrollWidth', 'scrollHeight'],
} as const

interface SelectorRequest {
  surface?: ViewSurface
  findNodes(): ViewNode[]
  all: boolean
  fields: JsonObject
  callback: unknown
}

const toStringList = (list: unknown): string[] => listArrayItems(list).map(String)

const needsLayout = (fields: JsonObject): boolean =>
  Object.keys(MEASUREMENT_FIELDS).some((field) => fields[field]) ||
  toStringList(fields.computedStyle).length > 0

function collectNodeFields(
  node: ViewNode,
  surface: ViewSurface,
  fields: JsonObject,
  box?: LayoutBox,
): JsonObject {
  const result: JsonObject = {}
  const { id, dataset } = toEventTarget(node)
  if (fields.id) result.id = id
  if (fields.dataset) result.dataset = dataset
  if (fields.mark) result.mark = node.element?.collectMarks() ?? {}
  for (const [field, measures] of Object.entries(MEASUREMENT_FIELDS)) {
    if (fields[field]) for (const measure of measures) result[measure] = box?.[measure] ?? 0
  }
  for (const name of toStringList(fields.computedStyle)) result[name] = box?.styles?.[name] ?? ''
  for (const name of toStringList(fields.properties)) {
    const attribute = name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)
    result[name] = node.element?.asGeneralComponent()?.data[name] ?? node.attrs.get(attribute)
  }
  for (const [field, handles] of Object.entries(HANDLE_FACTORIES)) {
    if (fields[field]) result[field] = handles.get(node.tag)?.(node, surface) ?? null
  }
  return result
}

function executeRequest({ surface, findNodes, all, fields }: SelectorRequest): Promise<unknown> {
  const nodes = findNodes()
  if (!surface || nodes.length === 0) return Promise.resolve(all ? [] : null)
  return new Promise((resolve) => {
    const handleResponse = ({ boxes }: JsonObject) => {
      const results = nodes.map((node, index) =>
        collectNodeFields(node, surface, fields, Object(boxes)[index]),
      )
      resolve(all ? results : results[0])
    }
    const ids = nodes.map(({ id }) => id)
    if (!needsLayout(fields)) handleResponse({})
    else
      requestLayout(
        surface,
        { type: 'measure', nodes: ids, styles: toStringList(fields.computedStyle) },
        handleResponse,
      )
  })
}

export function createSelectorQuery(instance?: unknown) {
  const requests: SelectorRequest[] = []
  let scopeInstance = instance

  function createNodesRef(find: (scope?: SelectorScope) => ViewNode[], all = false) {
    const scope = getSelectorScope(scopeInstance)
    const fields = (requestedFields: unknown, callback?: unknown): object => {
      requests.push({
        surface: scope?.surface,
        findNodes: () => find(scope),
        all,
        fields: Object(requestedFields),
        callback,
      })
      return query
    }
    const createFieldsShorthand = (requestedFields: JsonObject) => (callback?: unknown) =>
      fields(requestedFields, callback)
    return {
      fields,
      boundingClientRect: createFieldsShorthand({ id: true, dataset: true, rect: true, size: true }),
      scrollOffset: createFieldsShorthand({ id: true, dataset: true, scrollOffset: true }),
      node: createFieldsShorthand({ node: true }),
      context: createFieldsShorthand({ context: true }),
    }
  }

  const query = {
    in(component: unknown): object {
      scopeInstance = component
      return query
    },
    select: (selector: unknown) => createNodesRef((scope) => selectNodes(scope, selector)),
    selectAll: (selector: unknown) => createNodesRef((scope) => selectNodes(scope, selector, true), true),
    selectViewport: () => createNodesRef((scope) => (scope ? [scope.surface.root] : [])),
    exec(callback?: unknown): object {
      const pendingRequests = [...requests]
      // Deferred, so that a later `setData` in the same script is included, as on a device.
      scheduleMicrotask(() => {
        void Promise.all(pendingRequests.map(executeRequest)).then((results) => {
          for (const [index, request] of pendingRequests.entries())
            invokeSafely(request.callback, results[index])
          invokeSafely(callback, results)
        })
      })
      return query
    },
  }
  return query
}
