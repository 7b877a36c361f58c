import { type DefaultTreeAdapterTypes as Html, parse, parseFragment, serialize } from 'parse5'
import { createDiagnostic, type Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { MEGABYTE } from '../../../protocol/wx/local-files.ts'
import { WxFailure } from '../failure.ts'
import type { HttpResponse, Network } from '../network.ts'

const LIMITS = { files: 100, bytes: 30 * MEGABYTE, timeoutMs: 15_000, diagnostics: 5 }

/** Pages detect WeChat by this user agent. */
const USER_AGENT = 'Mozilla/5.0 (iPhone) AppleWebKit/605.1.15 Mobile MicroMessenger/8.0.70 miniProgram'

/** Fetches and caches the resources for one load of a web page. */
class PageResourceLoader {
  readonly diagnostics: Diagnostic[] = []
  readonly #network: Network
  readonly #fetched = new Map<string, Promise<HttpResponse | undefined>>()
  #totalBytes = 0

  constructor(network: Network) {
    this.#network = network
  }

  /**
   * On failure, adds a diagnostic and returns undefined. Each call counts against the byte limit, since each use
   * is inlined.
   */
  async loadResource(url: string): Promise<HttpResponse | undefined> {
    if (!this.#fetched.has(url) && this.#fetched.size < LIMITS.files)
      this.#fetched.set(url, this.#fetchResource(url))
    const response = await this.#fetched.get(url)
    this.#totalBytes += response?.body.length ?? 0
    if (this.#fetched.has(url) && this.#totalBytes <= LIMITS.bytes) return response
    return this.#reportLoadFailure(
      url,
      `A page can have ${LIMITS.files} files and ${LIMITS.bytes / MEGABYTE} MB.`,
    )
  }

  async #fetchResource(url: string): Promise<HttpResponse | undefined> {
    try {
      const headers = { 'user-agent': USER_AGENT }
      const response = await this.#network.fetch({ url, headers, timeoutMs: LIMITS.timeoutMs })
      return response.status < 400
        ? response
        : this.#reportLoadFailure(url, `The answer had status ${response.status}.`)
    } catch (error) {
      if (!(error instanceof WxFailure)) throw error
      if (error.message !== 'network is off')
        return this.#reportLoadFailure(url, error.advice?.message ?? `${error.message}.`)
      const { origin, pathname } = new URL(url)
      const file = `mocks/${/[^/]+\.\w+$/.exec(pathname)?.[0] ?? 'page.html'}`
      const mock = `{ "url": "${origin}${pathname}", "file": "${file}" }`
      return this.#reportLoadFailure(
        url,
        `The network is off. Add ${mock} to "mocks" in mpsim.config.json, or use --network live.`,
      )
    }
  }

  #reportLoadFailure(url: string, advice: string): undefined {
    if (this.diagnostics.length >= LIMITS.diagnostics) return
    this.diagnostics.push(
      createDiagnostic('web-view-not-loaded', `A web-view could not load ${url.slice(0, 200)}. ${advice}`),
    )
  }
}

/** A value as source that is safe inside a `<script>`. */
const toScriptLiteral = (value: unknown) => JSON.stringify(value).replaceAll('<', '\\u003c')

/** What WeChat gives a page in a web-view, and the part of its JS-SDK that reaches the Mini Program. */
const buildBridgeScript = (base: string) => `<script>(() => {
  const tell = (message) => parent.postMessage(message, '*')
  const callbacks = new Map()
  addEventListener('message', ({ source, data }) => {
    // The renderer's script runs in the chat's window, around the page's.
    if (source !== parent.parent) return
    const callback = callbacks.get(data.id)
    callbacks.delete(data.id)
    callback?.(data.result)
  })

  function invoke(method, options, callback) {
    if (method !== 'invokeMiniProgramAPI') return void setTimeout(() => callback?.({ err_msg: method + ':fail not simulated by mpsim' }))
    const id = Math.random().toString(36).slice(2)
    callbacks.set(id, callback)
    tell({ type: 'invoke', id, name: options?.name, json: JSON.stringify(options?.arg ?? {}) })
  }
  const viaBridge = (name, toArg = (options) => options) => (options = {}) =>
    invoke('invokeMiniProgramAPI', { name, arg: toArg(options) }, (result) => {
      options[result.errMsg.endsWith(':ok') ? 'success' : 'fail']?.(result)
      options.complete?.(result)
    })
  const miniProgram = {
    getEnv: (callback) => void setTimeout(callback, 0, { miniprogram: true }),
    postMessage: viaBridge('postMessage', ({ data }) => ({ data })),
  }
  for (const name of ['navigateTo', 'navigateBack', 'redirectTo', 'switchTab', 'reLaunch']) miniProgram[name] = viaBridge(name)
  const sdk = { miniProgram, config() {}, error() {}, ready: (callback) => void setTimeout(callback) }
  Object.assign(window, { wx: sdk, jWeixin: sdk, WeixinJSBridge: { invoke, call: invoke, on() {} }, __wxjs_environment: 'miniprogram' })
  Object.defineProperty(navigator, 'userAgent', { value: ${toScriptLiteral(USER_AGENT)} })

  // A frame with no origin throws on any access to these.
  for (const name of ['localStorage', 'sessionStorage']) {
    const items = new Map()
    Object.defineProperty(window, name, { value: {
      getItem: (key) => items.get(String(key)) ?? null,
      setItem: (key, value) => void items.set(String(key), String(value)),
      removeItem: (key) => void items.delete(String(key)),
      clear: () => items.clear(),
    } })
  }
  Object.defineProperty(document, 'cookie', { get: () => '', set() {} })
  // For browsers without the Connection-Allowlist header.
  delete window.RTCPeerConnection
  delete window.webkitRTCPeerConnection

  addEventListener('click', (event) => {
    const href = event.target.closest?.('a[href]')?.getAttribute('href')
    if (!href || event.defaultPrevented || /^(#|javascript:)/i.test(href)) return
    event.preventDefault()
    tell({ type: 'navigate', url: new URL(href, ${toScriptLiteral(base)}).href })
  })
  addEventListener('DOMContentLoaded', () => document.dispatchEvent(new Event('WeixinJSBridgeReady')))
  addEventListener('load', () => tell({ type: 'load' }))
})()</script>`

/** The attribute that holds each tag's resource URL. */
const URL_ATTRIBUTES = new Map(Object.entries({ script: 'src', link: 'href', img: 'src', video: 'poster' }))
/** WeChat's JS-SDK, which the bridge script replaces. */
const JSSDK = /^https?:\/\/res2?\.wx\.qq\.com\/open\/js\/jweixin/
const CSS_REFERENCE =
  /(@import\s*)(?:url\(\s*)?["']?([^"'()\s;]+)["']?(?:\s*\))?|\burl\(\s*["']?([^"'()\s]+)["']?\s*\)/gi
const MAX_IMPORT_DEPTH = 3

const decodeBody = ({ body }: HttpResponse) => new TextDecoder().decode(body)

const createDataUrl = (type: string, content: string | Buffer) =>
  `data:${type};base64,${Buffer.from(content).toString('base64')}`

type ResourceKind = 'script' | 'style' | 'media'

/** Converts `reference` to a `data:` URL, or to `about:invalid` if it cannot be loaded. */
async function inlineResource(
  reference: string,
  kind: ResourceKind,
  base: string,
  loader: PageResourceLoader,
  depth = 0,
): Promise<string> {
  const url = URL.parse(reference, base)?.href
  if (!url || !/^https?:/.test(url) || /^\s*(#|$)/.test(reference)) return reference
  if (JSSDK.test(url)) return createDataUrl('text/javascript', '')
  const response = depth <= MAX_IMPORT_DEPTH ? await loader.loadResource(url) : undefined
  if (!response) return 'about:invalid'
  if (kind === 'script') return createDataUrl('text/javascript;charset=utf-8', response.body)
  if (kind === 'style') {
    return createDataUrl(
      'text/css;charset=utf-8',
      await inlineCss(decodeBody(response), response.url, loader, depth + 1),
    )
  }
  const [type = 'application/octet-stream'] =
    /^[\w.+-]+\/[\w.+-]+/.exec(response.headers['content-type'] ?? '') ?? []
  return createDataUrl(type, response.body)
}

async function inlineCss(css: string, base: string, loader: PageResourceLoader, depth = 0): Promise<string> {
  const replacements = await Promise.all(
    Array.from(css.matchAll(CSS_REFERENCE), async ([match, rule = '', sheet, media]) => {
      const reference = sheet ?? media ?? ''
      const url = await inlineResource(reference, sheet ? 'style' : 'media', base, loader, depth)
      return url === reference ? match : `${rule}url(${url})`
    }),
  )
  let index = 0
  return css.replace(CSS_REFERENCE, () => replacements[index++] ?? '')
}

const findAttribute = (element: Html.Element | undefined, name?: string) =>
  element?.attrs.find((attribute) => attribute.name === name)

function listElements(document: Html.Document): Html.Element[] {
  const nodes = [...document.childNodes]
  for (const node of nodes) if ('childNodes' in node) for (const child of node.childNodes) nodes.push(child)
  return nodes.filter((node) => 'tagName' in node)
}

async function inlineElement(element: Html.Element, base: string, loader: PageResourceLoader): Promise<void> {
  const { tagName, childNodes } = element
  const isSheet = /\bstylesheet\b/i.test(findAttribute(element, 'rel')?.value ?? '')
  const source = findAttribute(element, URL_ATTRIBUTES.get(tagName))
  // A hint such as preconnect would bypass the frame's policy. The other attributes would break a data: URL.
  const removedAttributes =
    tagName === 'link' && !isSheet ? /^/ : /^(srcset|integrity|crossorigin|http-equiv)$/
  element.attrs = element.attrs.filter(({ name }) => !removedAttributes.test(name))
  if (source && element.attrs.includes(source)) {
    source.value = await inlineResource(
      source.value,
      tagName === 'script' ? 'script' : isSheet ? 'style' : 'media',
      base,
      loader,
    )
  }
  for (const style of [findAttribute(element, 'style'), tagName === 'style' ? childNodes[0] : undefined]) {
    if (style && 'value' in style) style.value = await inlineCss(style.value, base, loader)
  }
}

/** Returns the HTML of `page` with every resource of its markup and styles inlined. */
async function inlinePage(
  page: HttpResponse,
  loader: PageResourceLoader,
  buildPrelude: (base: string) => string,
) {
  const document = parse(decodeBody(page))
  const elements = listElements(document)
  const findElement = (tag: string) => elements.find(({ tagName }) => tagName === tag)
  const base = URL.parse(findAttribute(findElement('base'), 'href')?.value ?? '', page.url)?.href ?? page.url
  await Promise.all(elements.map((element) => inlineElement(element, base, loader)))
  findElement('head')?.childNodes.unshift(...parseFragment(buildPrelude(base)).childNodes)
  return serialize(document)
}

/** The document for a web-view's frame. Without `html`, the diagnostics say why the page did not load. */
export async function loadWebPage(
  url: string,
  network: Network,
): Promise<{ html?: string; diagnostics: Diagnostic[] }> {
  const loader = new PageResourceLoader(network)
  const page = await loader.loadResource(url)
  return {
    html: page && (await inlinePage(page, loader, buildBridgeScript)),
    diagnostics: loader.diagnostics,
  }
}
