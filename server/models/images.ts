import type { ModelProtocol } from '../../protocol/events/reply.ts'
import type { UserTurn } from './history.ts'
import type { ModelRequest } from './model.ts'

/** The media types that both OpenAI and Anthropic accept. */
const MEDIA_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp']
/** Base64 adds a third: 10 MB per image at DashScope, 5 MB at Anthropic, and 20 MB per request at Gemini. */
const MAX_IMAGE_BYTES = 7_500_000
const MAX_ANTHROPIC_IMAGE_BYTES = 3_750_000
const MAX_TOTAL_BYTES = 14_000_000
/** Anthropic's limits. Above 20 images it lowers the pixel limit. */
const MAX_IMAGE_COUNT = 20
const MAX_SIDE_PIXELS = 8000

export const toDataUrl = ({ mediaType, base64 }: UserTurn['images'][number]): string =>
  `data:${mediaType};base64,${base64}`

async function hasSupportedDimensions(bytes: Uint8Array): Promise<boolean> {
  const { imageSize } = await import('image-size')
  try {
    const { width, height } = imageSize(bytes)
    return Math.max(width, height) <= MAX_SIDE_PIXELS
  } catch {
    // A recording can declare any media type for its bytes.
    return false
  }
}

/** Returns base64 data by path for the attached images that fit the limits, preferring the newest. */
export async function selectImages(
  { messages, readAttachment }: ModelRequest,
  protocol: ModelProtocol,
  excludedPaths: ReadonlySet<string>,
): Promise<Map<string, string>> {
  const maxImageBytes = protocol === 'anthropic' ? MAX_ANTHROPIC_IMAGE_BYTES : MAX_IMAGE_BYTES
  const images = new Map<string, string>()
  let remainingBytes = MAX_TOTAL_BYTES
  const files = messages
    .toReversed()
    .flatMap((message) => (message.role === 'user' && message.attachments) || [])
  for (const file of files) {
    if (images.size === MAX_IMAGE_COUNT) break
    if (!MEDIA_TYPES.includes(file.type) || excludedPaths.has(file.path) || images.has(file.path)) continue
    const bytes = file.size <= Math.min(maxImageBytes, remainingBytes) && readAttachment?.(file)
    if (!bytes || !(await hasSupportedDimensions(bytes))) continue
    images.set(file.path, Buffer.from(bytes).toString('base64'))
    remainingBytes -= bytes.length
  }
  return images
}
