import { isObject, listArrayObjects } from '../../../protocol/json.ts'
import type { BuiltIn } from './built-in.ts'

/** Well under what a tab may send, so that a page cannot have the chat disconnected. */
const BRIDGE_LIMITS = { characters: 100_000, callsPerSecond: 20 }

export const webView: BuiltIn = {
  isLeaf: true,
  css: `
    wx-web-view { display: block; position: fixed; inset: 0; z-index: 2147483647; background: light-dark(#f7f7f7, #191919) }
    wx-web-view > iframe { display: block; width: 100%; height: 100%; border: 0; background: #fff; color-scheme: light }
    wx-web-view[unloaded] { display: grid; place-content: center; gap: 8px; padding: 32px; text-align: center; color: #888 }
    wx-web-view[unloaded] > iframe { display: none }
    wx-web-view[unloaded]::before { content: '<web-view>'; font: 15px monospace }
    wx-web-view[unloaded]::after { content: attr(unloaded); font-size: 13px; overflow-wrap: anywhere }`,

  create(element, host) {
    const document = element.ownerDocument
    let frame: HTMLIFrameElement | undefined
    let previousSrc: unknown
    let src = ''
    let calls = { second: 0, count: 0 }

    function showLoadError(): void {
      element.setAttribute('unloaded', src)
      queueMicrotask(() => host.emitEvent('error', { src, url: src, fullUrl: src }))
    }

    /** Each page gets a new frame, which adds nothing to the tab's history. */
    function loadPage(pageUrl: string): void {
      const url = URL.parse(pageUrl)
      src = pageUrl
      frame?.remove()
      element.removeAttribute('unloaded')
      if (!url || !/^https?:$/.test(url.protocol) || !host.webPageUrl) return showLoadError()
      frame = document.createElement('iframe')
      frame.title = url.host
      frame.sandbox.add('allow-scripts')
      frame.src = host.webPageUrl(url.href)
      element.append(frame)
    }

    function onMessage({ source, data }: MessageEvent): void {
      if (!source || source !== frame?.contentWindow || !isObject(data)) return
      const second = Math.floor(Date.now() / 1000)
      calls = { second, count: calls.second === second ? calls.count + 1 : 1 }
      const { type, id, name, json, url } = data
      // A tap in the frame activates the windows around it too, and the page cannot fake that.
      const tapped = navigator.userActivation.isActive
      const size = [id, name, json, url].join('').length
      if (calls.count > BRIDGE_LIMITS.callsPerSecond || size > BRIDGE_LIMITS.characters) {
        const errMsg = 'invokeMiniProgramAPI:fail too large or too frequent'
        frame.contentWindow?.postMessage({ id, result: { errMsg, err_msg: errMsg } }, '*')
      } else if (type === 'invoke')
        host.emitEvent('bridge', { id: String(id), name: String(name), json: String(json), tapped })
      else if (type === 'navigate' && /^https?:/.test(String(url))) loadPage(String(url))
      else if (type === 'load') host.emitEvent('load', { src })
      else if (type === 'error') showLoadError()
    }

    document.defaultView?.addEventListener('message', onMessage, { signal: host.signal })
    return (attrs) => {
      if (attrs.src && attrs.src !== previousSrc) loadPage(String(attrs.src).trim())
      previousSrc = attrs.src
      for (const reply of listArrayObjects(attrs.replies)) frame?.contentWindow?.postMessage(reply, '*')
    }
  },
}
