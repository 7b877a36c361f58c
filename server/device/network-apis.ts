import { posix } from 'node:path'
import { isEncodedBytes, isObject, type JsonObject } from '../../protocol/json.ts'
import { type Device, getDeviceNetworkType, isWeakNetwork } from '../../protocol/wx/device.ts'
import { FILE_LIMITS, isLocalPath } from '../../protocol/wx/local-files.ts'
import { appendQuery, encodeQuery } from '../../protocol/wx/page-url.ts'
import type { OfficialResult } from '../../protocol/wx/typings.ts'
import { WxFailure } from './failure.ts'
import type { DeviceContext, DeviceHandlers } from './handlers.ts'
import type { HttpRequest, HttpResponse } from './network.ts'
import { readPackagedFile } from './packaged-files.ts'

const NETWORK_API_PATTERN = /^(request|uploadFile|downloadFile|connectSocket|login|checkSession|cloud\..+)$/

export function requireConnection(api: string, device: Device): void {
  if (getDeviceNetworkType(device) !== 'none' || !NETWORK_API_PATTERN.test(api)) return
  throw new WxFailure('net::ERR_INTERNET_DISCONNECTED', {
    code: 'device-offline',
    message: `wx.${api} failed, since the device's networkType is "none".`,
  })
}

export const networkStateHandlers: DeviceHandlers = {
  getNetworkType(_, { device }) {
    const networkType = getDeviceNetworkType(device)
    const signal = networkType !== 'none' && { signalStrength: isWeakNetwork(networkType) ? -105 : -55 }
    return { networkType, hasSystemProxy: false, weakNet: isWeakNetwork(networkType), ...signal }
  },

  /** A placeholder, so that project code does not learn the computer's address. */
  getLocalIPAddress: (_, { device }) => ({
    localip: getDeviceNetworkType(device) === 'none' ? 'unknown' : '192.0.2.2',
    netmask: '255.255.255.0',
  }),
}

function encodeRequestBody(data: unknown, contentType: string): HttpRequest['body'] {
  if (data === undefined || data === null) return undefined
  if (typeof data === 'string') return data
  if (isEncodedBytes(data)) return Buffer.from(data.$bytes, 'latin1')
  return contentType.includes('x-www-form-urlencoded') && isObject(data)
    ? encodeQuery(data)
    : JSON.stringify(data)
}

/** Turns the options of `wx.request` into what a device sends. */
export function toHttpRequest(options: JsonObject, appId: string): HttpRequest {
  const { data, header } = options
  const url = String(options.url ?? '').replace(/#.*/s, '')
  const method = String(options.method ?? 'GET').toUpperCase()
  const headerEntries = Object.entries(isObject(header) ? header : {})
  const headers = {
    'content-type': 'application/json',
    ...Object.fromEntries(headerEntries.map(([name, value]) => [name.toLowerCase(), String(value)])),
    referer: `https://servicewechat.com/${encodeURIComponent(appId)}/0/page-frame.html`,
  }
  const request = { method, headers, timeoutMs: Math.max(0, Math.round(Number(options.timeout))) }
  if (method !== 'GET' && method !== 'HEAD')
    return { ...request, url, body: encodeRequestBody(data, headers['content-type']) }
  return {
    ...request,
    url: appendQuery(url, isObject(data) ? encodeQuery(data) : typeof data === 'string' ? data : ''),
  }
}

function decodeResponseBody(body: Buffer, { responseType, dataType = 'json' }: JsonObject): unknown {
  if (responseType === 'arraybuffer') return { $bytes: body.toString('latin1') }
  const text = new TextDecoder().decode(body)
  try {
    return dataType === 'json' ? JSON.parse(text) : text
  } catch {
    return text
  }
}

/** Turns a response into what `success` receives. */
export function toRequestResult(
  { status, headers, cookies, body }: HttpResponse,
  options: JsonObject,
): JsonObject {
  const head = {
    statusCode: status,
    header: headers,
    cookies,
    exception: { retryCount: 0, reasons: [] },
    useHttpDNS: false,
  } satisfies OfficialResult<WechatMiniprogram.RequestSuccessCallbackResult, 'data' | 'profile'>
  return { ...head, data: decodeResponseBody(body, options) }
}

type DownloadResult = OfficialResult<
  WechatMiniprogram.DownloadFileSuccessCallbackResult,
  'profile' | 'filePath'
>
type UploadResult = OfficialResult<WechatMiniprogram.UploadFileSuccessCallbackResult, 'profile'>

function requireStringOption(options: JsonObject, name: string): string {
  const value = options[name]
  if (typeof value === 'string' && value) return value
  throw new WxFailure(`parameter error: parameter.${name} should be String`)
}

/** Builds a request like `wx.request`, but with no `content-type` unless `header` sets one. */
export function toBodilessRequest({ url, header, timeout }: JsonObject, appId: string) {
  const request = toHttpRequest({ url, header, timeout }, appId)
  const hasContentType = Object.keys(Object(header)).some((name) => name.toLowerCase() === 'content-type')
  if (!hasContentType) delete request.headers?.['content-type']
  return request
}

async function getFileExtension({ url, headers }: HttpResponse): Promise<string> {
  const { default: mime } = await import('mime')
  const urlExtension = /\.([a-z\d]{1,10})$/i.exec(new URL(url).pathname)?.[1]
  const declared = mime.getExtension(headers['content-type'] ?? '') ?? 'bin'
  return urlExtension && ['bin', 'txt'].includes(declared) ? urlExtension : declared
}

async function readUpload(path: string, { files, project, network, signal }: DeviceContext): Promise<Blob> {
  const bytes = isLocalPath(path) ? files.read(path)?.bytes : await readPackagedFile(project, path)
  if (!bytes || Array.isArray(bytes)) throw new WxFailure('file not found')
  network.budget.reserveBytes(bytes.length, signal)
  const { default: mime } = await import('mime')
  return new Blob([new Uint8Array(bytes)], { type: mime.getType(path) ?? '' })
}

/** Each result also has the data for its task's listeners: the headers and the byte count. */
export const transferHandlers: DeviceHandlers = {
  async downloadFile(options, { device, network, files, signal }) {
    const request = toBodilessRequest(options, device.appId)
    const response = await network.fetch({ ...request, signal, maxBytes: FILE_LIMITS.fileBytes })
    const { path, size } = await files.add(`download.${await getFileExtension(response)}`, response.body)
    const result = { statusCode: response.status, tempFilePath: path } satisfies DownloadResult
    return { ...result, header: response.headers, cookies: response.cookies, dataLength: size }
  },

  async uploadFile(options, context) {
    const { device, network, signal } = context
    const path = requireStringOption(options, 'filePath')
    const fields = isObject(options.formData) ? options.formData : {}
    const form = new FormData()
    for (const [name, value] of Object.entries(fields)) form.append(name, String(value))
    form.append(requireStringOption(options, 'name'), await readUpload(path, context), posix.basename(path))

    const encoded = new Response(form)
    const request = toBodilessRequest(options, device.appId)
    // Project code often sets `content-type` without a boundary. A phone overrides it.
    const headers = { ...request.headers, 'content-type': String(encoded.headers.get('content-type')) }
    const body = new Uint8Array(await encoded.arrayBuffer())
    const response = await network.fetch({ ...request, method: 'POST', headers, body, fields, signal })
    const data = new TextDecoder().decode(response.body)
    const result = { statusCode: response.status, data } satisfies UploadResult
    return { ...result, header: response.headers, cookies: response.cookies, dataLength: body.length }
  },
}
