import { BUILT_IN_CSS } from './built-ins/index.ts'

// Making an iframe and its document takes longer than drawing a card in it.

let spareContainer: ShadowRoot | undefined
let spare: HTMLIFrameElement | undefined

function createSpareIframe(): void {
  spare ??= (spareContainer as ShadowRoot).appendChild(document.createElement('iframe'))
  prepareDocument(spare.contentDocument as Document)
}

/** From now on, has an iframe ready for the next surface. Without `moveBefore`, moving one would reload it. */
export function enableSpareIframe(): void {
  if (!('moveBefore' in Element.prototype)) return
  const host = document.body.appendChild(document.createElement('div'))
  host.hidden = true
  spareContainer = host.attachShadow({ mode: 'closed' })
  requestIdleCallback(createSpareIframe)
}

export function appendIframe(container: HTMLElement): HTMLIFrameElement {
  if (spareContainer) requestIdleCallback(createSpareIframe)
  const iframe = container.isConnected && spare
  if (!iframe) return container.appendChild(container.ownerDocument.createElement('iframe'))
  spare = undefined
  container.moveBefore(iframe, null)
  return iframe
}

/** In a layer, so that any rule of the project's outranks it. */
const BASE_CSS = `@layer base {
  html { overflow: hidden; -webkit-text-size-adjust: 100% }
  body {
    margin: 0; color: light-dark(rgb(0 0 0 / 0.9), rgb(255 255 255 / 0.8));
    font: 16px/1.4 -apple-system, BlinkMacSystemFont, 'Helvetica Neue', 'PingFang SC', 'Segoe UI',
      'Microsoft YaHei', 'Noto Sans CJK SC', sans-serif;
    overflow-wrap: break-word; cursor: default; -webkit-user-select: none; user-select: none;
    -webkit-tap-highlight-color: transparent;
  }
  /* In the card engine, static positioning acts as relative. */
  :where(html:not([kind='page']) body) * { position: relative }
  html:not([kind='card']) { overflow-y: auto; scrollbar-width: none; overscroll-behavior: none }
  html[kind='page'] { height: 100% }
  [kind='page'] :is(wx-root, wx-root > *) { display: contents }
  [hidden] { display: none !important }
  [tabindex] { cursor: pointer }
  :where(:focus-visible) { outline: 2px solid #07c160; outline-offset: -2px }
  ${BUILT_IN_CSS}
}`

export function appendStyle(document: Document, css: string): HTMLStyleElement {
  const style = document.createElement('style')
  style.textContent = css
  return document.head.appendChild(style)
}

/** Initializes an iframe's initial blank document, which exists synchronously, so no paint waits for a load. */
export function prepareDocument(document: Document): void {
  if (document.doctype) return
  // A blank document is in quirks mode, and only the parser can take it out.
  document.open()
  document.write('<!doctype html><html lang="zh-CN"><head></head><body></body></html>')
  document.close()
  // An export has no server.
  const served = location.protocol.startsWith('http')
  const sources = served ? `'self' ${location.origin} data: blob:` : 'data: blob:'
  const frames = served ? `${location.origin}/web-view/` : "'none'"
  const policy = document.createElement('meta')
  policy.httpEquiv = 'Content-Security-Policy'
  policy.content = `default-src 'none'; style-src 'unsafe-inline'; img-src ${sources}; font-src ${sources}; frame-src ${frames}; media-src blob:`
  document.head.append(policy)
  appendStyle(document, BASE_CSS)
}
