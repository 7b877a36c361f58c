import { isObject, type JsonObject, listArrayObjects } from '../../../../protocol/json.ts'
import { describeThrownValue, parse } from '../../bridge.ts'
import { type BuiltInControl, triggerNodeEvent } from '../built-ins/control.ts'
import type { ViewNode } from '../node.ts'
import { findSurface } from '../surface-registry.ts'

const MAX_POSTED_MESSAGES = 1000
/** The renderer forwards each reply when it is painted, so only the latest need to be retained. */
const MAX_RETAINED_REPLIES = 20

const postedMessages = new WeakMap<object, { node: ViewNode; data: unknown[] }>()

function postMessage({ data }: JsonObject, node: ViewNode): void {
  const surface = findSurface()
  if (surface)
    postedMessages.set(surface, {
      node,
      data: [...(postedMessages.get(surface)?.data ?? []), data].slice(-MAX_POSTED_MESSAGES),
    })
}

/** As on a device, messages that a web page posts are buffered until its page unloads. */
export function flushWebViewMessages(surface: object): void {
  const buffered = postedMessages.get(surface)
  if (buffered) triggerNodeEvent(buffered.node, 'message', { data: buffered.data })
}

type Api = (options: JsonObject, node: ViewNode) => unknown

/** The bridge calls the page's own `wx`, so the same restrictions apply. */
const getWx = () => Reflect.get(globalThis, 'wx')

const createContextApiEntry = (name: string): [string, Api] => [
  name,
  (options) => getWx().modelContext.getContext()[name](options),
]

const createRouteApiEntry = (name: string): [string, Api] => [
  name,
  ({ url, delta }) => getWx()[name]({ url, delta }),
]

const BRIDGE_APIS = new Map<unknown, Api>([
  ...['sendFollowUpMessage', 'reapplyApiCall'].map(createContextApiEntry),
  ...['navigateTo', 'navigateBack', 'redirectTo', 'switchTab', 'reLaunch'].map(createRouteApiEntry),
  ['postMessage', postMessage],
])

async function invokeBridgeApi(node: ViewNode, { name, json }: JsonObject): Promise<string> {
  const api = BRIDGE_APIS.get(name)
  if (!api) return `fail a web page cannot call ${name}`
  try {
    const options: unknown = parse(String(json))
    await api(isObject(options) ? options : {}, node)
    return 'ok'
  } catch (error) {
    return `fail ${describeThrownValue(error).message.replace(/^\w+:fail /, '')}`
  }
}

export const webViewControl: BuiltInControl = {
  eventHandlers: {
    async bridge(node, detail) {
      const errMsg = `invokeMiniProgramAPI:${await invokeBridgeApi(node, detail)}`
      const reply = { id: detail.id, result: { errMsg, err_msg: errMsg } }
      node.setAttribute(
        'replies',
        [...listArrayObjects(node.attrs.get('replies')), reply].slice(-MAX_RETAINED_REPLIES),
      )
    },
  },
}
