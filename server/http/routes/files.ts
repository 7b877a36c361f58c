import { hash } from 'node:crypto'
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify'
import { FILE_LIMITS } from '../../../protocol/wx/local-files.ts'
import { WxFailure } from '../../device/failure.ts'

type AssetRequest = FastifyRequest<{ Params: { conversation: string }; Querystring: { src?: unknown } }>

/** An SVG opened in its own tab is a document. This policy disables its scripts and makes its origin opaque. */
const ASSET_CSP = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; sandbox"

const MEDIA_TYPE_PATTERN = /^(?:image|font|video)\/[\w.+-]+(?=\s*(?:;|$))/i

export const serveAsset = async (request: AssetRequest, reply: FastifyReply) => {
  const { src } = request.query
  if (typeof src !== 'string') return reply.code(400).send('Name one image or font in "src".')
  const asset = await request.sessions.find(request.params.conversation)?.conversation.assets.loadAsset(src)
  const type = asset && MEDIA_TYPE_PATTERN.exec(asset.type)?.[0]
  if (!type) return reply.code(404).send('No such image or font.')

  const etag = `"${hash('sha256', asset.bytes, 'base64url')}"`
  // Project files may be edited at any time, and revalidating them is cheap.
  const cacheDirective = /^(https?:)?\/\//i.test(src) ? 'max-age=3600' : 'no-cache'
  reply.headers({ 'content-security-policy': ASSET_CSP, 'cache-control': `private, ${cacheDirective}`, etag })
  // As an attachment, an SVG still renders as an image but never opens as a document.
  if (/xml$/i.test(type)) reply.header('content-disposition', 'attachment')
  if (request.headers['if-none-match'] === etag) return reply.code(304).send()
  return reply.type(type).send(asset.bytes)
}

interface UploadRoute {
  Params: { conversation: string }
  Querystring: { name?: unknown }
  Body?: Buffer
}

/** Each request body is one file. An error response is JSON with a `message`, like Fastify's. */
export const registerUploadRoute = async (app: FastifyInstance) => {
  app.removeAllContentTypeParsers()
  app.addContentTypeParser('application/octet-stream', { parseAs: 'buffer' }, (_request, body, done) =>
    done(null, body),
  )
  app.post<UploadRoute>(
    '/upload/:conversation',
    { bodyLimit: FILE_LIMITS.fileBytes },
    async (request, reply) => {
      const { name } = request.query
      const conversation = request.sessions.find(request.params.conversation)?.conversation
      if (!conversation)
        return reply.code(404).send({ message: 'This conversation is not open. Reload the page.' })
      if (typeof name !== 'string')
        return reply.code(400).send({ message: 'Give the file one name in "name".' })
      try {
        return await conversation.files.add(name, request.body ?? Buffer.alloc(0))
      } catch (error) {
        if (error instanceof WxFailure) return reply.code(400).send({ message: error.message })
        throw error
      }
    },
  )
}

type PageRequest = FastifyRequest<{ Params: { conversation: string } }>

/** Allows the page's inline scripts, with an opaque origin and no network access. */
const WEB_VIEW_CSP = [
  'sandbox allow-scripts',
  "default-src 'none'",
  "script-src 'unsafe-inline' 'unsafe-eval' data:",
  "style-src 'unsafe-inline' data:",
  'img-src data: blob:',
  'font-src data:',
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'self'",
].join('; ')

/** An empty list blocks what CSP does not govern: WebRTC, `preconnect` and DNS prefetching, in nested frames too. */
const CONNECTION_ALLOWLIST = '(); webrtc=block'

const LOAD_ERROR_HTML = `<!doctype html><script>parent.postMessage({ type: 'error' }, '*')</script>`

export const getWebPageUrl = ({ url }: FastifyRequest): string => url.split('/').slice(3).join('/')

export const serveWebPage = async (request: PageRequest, reply: FastifyReply) => {
  // As a top-level document, the page could navigate to any URL.
  if (request.headers['sec-fetch-dest'] === 'document')
    return reply.code(403).send('This page opens only in a web-view.')
  const html = await request.sessions
    .find(request.params.conversation)
    ?.conversation.assets.loadWebPage(getWebPageUrl(request))
  return reply
    .headers({
      'content-security-policy': WEB_VIEW_CSP,
      'connection-allowlist': CONNECTION_ALLOWLIST,
      'x-dns-prefetch-control': 'off',
    })
    .type('text/html; charset=utf-8')
    .send(html ?? LOAD_ERROR_HTML)
}
