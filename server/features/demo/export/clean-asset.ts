import { parseDocument } from 'htmlparser2'
import { imageSize } from 'image-size'
import { type DemoAsset, parseDataUrlAsset, toDataUrl } from './assets.ts'
import type { CodeRedaction } from './code-redaction.ts'

type XmlNode = ReturnType<typeof parseDocument>['children'][number]

const MAX_SVG_DEPTH = 200
/** These draw nothing in an image. A prefixed name belongs to an editor's namespace. */
const UNDRAWN_ELEMENT = /^(metadata|title|desc|script)$|:/
const UNDRAWN_ATTRIBUTE =
  /^(data-|aria-|on|xmlns|(role|name|title|p-id|t|version)$)|^(?!xlink:href$|xml:space$).*:/
const HIDING_DECLARATION = /(?:^|;)(?:display:none|visibility:hidden|(?:opacity|font-size):0(?:px)?)(?:;|$)/
const DATA_URL = /data:[^\s"')]+/gi
const SVG_NAMESPACES = ' xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'

const escapeXml = (text: string) => text.replace(/[&<"]/g, (character) => `&#${character.charCodeAt(0)};`)

/** Serializes `svg` without comments, metadata and hidden text, and redacts the rest. */
function cleanSvg(svg: string, code: CodeRedaction): string {
  const parts: { text: string; isText?: true }[] = []
  const cleanDataUrl = (url: string) => {
    const asset = parseDataUrlAsset(url)
    return asset && /^(image|font)\//.test(asset.type) ? toDataUrl(cleanAsset(asset, code)) : ''
  }
  /** Redacts `text` with `redact`, except for its data URLs, which are cleaned as assets. */
  const redactAroundDataUrls = (text: string, redact: (rest: string) => string) => {
    const urls: string[] = []
    const redacted = redact(
      text.replace(DATA_URL, (url) => `\ue001${urls.push(cleanDataUrl(url)) - 1}\ue001`),
    )
    return redacted.replace(/\ue001(\d+)\ue001/g, (_, index) => urls[index] ?? '')
  }

  function cleanAttribute(name: string, value: string): string {
    if (name === 'id' || name === 'class') return code.redactNames(value)
    if (name.endsWith('href')) return value.startsWith('#') ? code.redactName(value) : cleanDataUrl(value)
    return redactAroundDataUrls(value, (rest) =>
      name === 'style' ? code.redactCss(rest, name) : code.redactValue(name, rest),
    )
  }

  const getText = (node: XmlNode): string =>
    node.type === 'text' ? node.data : 'children' in node ? node.children.map(getText).join('') : ''

  function addNode(node: XmlNode, depth: number, isHidden: boolean): void {
    if (node.type === 'text' || node.type === 'cdata')
      return void (isHidden || parts.push({ text: getText(node), isText: true }))
    if (!('attribs' in node) || UNDRAWN_ELEMENT.test(node.name) || depth > MAX_SVG_DEPTH) return
    const entries = Object.entries(node.attribs).filter(([name]) => !UNDRAWN_ATTRIBUTE.test(name))
    const declarations = entries
      .map(([name, value]) => (name === 'style' ? value : `${name}:${value}`))
      .join(';')
    const hidesContent = isHidden || HIDING_DECLARATION.test(declarations.replace(/\s/g, ''))
    if (hidesContent && node.name === 'image') return
    const attributes = entries.map(([name, value]) => ` ${name}="${escapeXml(cleanAttribute(name, value))}"`)
    const isHtmlRoot = node.parent && 'name' in node.parent && node.parent.name === 'foreignObject'
    const namespaces =
      depth === 0 ? SVG_NAMESPACES : isHtmlRoot ? ' xmlns="http://www.w3.org/1999/xhtml"' : ''
    parts.push({ text: `<${node.name}${namespaces}${attributes.join('')}>` })
    if (node.name === 'style')
      parts.push({
        text: escapeXml(redactAroundDataUrls(getText(node), (css) => code.redactCss(css, 'styles'))),
      })
    else for (const child of node.children) addNode(child, depth + 1, hidesContent)
    parts.push({ text: `</${node.name}>` })
  }

  for (const node of parseDocument(svg, { xmlMode: true }).children)
    if ('attribs' in node) addNode(node, 0, false)
  code.redaction.redactSegments(parts.filter(({ isText }) => isText))
  return parts.map(({ text, isText }) => (isText ? escapeXml(text) : text)).join('')
}

/** Keeps the first `headerLength` bytes, and each chunk that `readChunk` does not mark as metadata. */
function removeMetadataChunks(
  bytes: Buffer,
  headerLength: number,
  readChunk: (offset: number) => { length: number; isMetadata: boolean },
): Buffer {
  const kept = [bytes.subarray(0, headerLength)]
  for (let offset = headerLength; offset + 8 <= bytes.length; ) {
    const { length, isMetadata } = readChunk(offset)
    if (!isMetadata) kept.push(bytes.subarray(offset, offset + length))
    offset += length
  }
  return Buffer.concat(kept)
}

const cleanPng = (bytes: Buffer) =>
  removeMetadataChunks(bytes, 8, (offset) => ({
    length: bytes.readUInt32BE(offset) + 12,
    isMetadata: /^(tEXt|iTXt|zTXt|eXIf|tIME|caBX)$/.test(bytes.toString('latin1', offset + 4, offset + 8)),
  }))

function cleanWebp(bytes: Buffer): Buffer {
  const cleaned = removeMetadataChunks(bytes, 12, (offset) => ({
    length: 8 + 2 * Math.ceil(bytes.readUInt32LE(offset + 4) / 2),
    isMetadata: /^(EXIF|XMP )$/.test(bytes.toString('latin1', offset, offset + 4)),
  }))
  cleaned.writeUInt32LE(cleaned.length - 8, 4)
  return cleaned
}

function readOrientation(jpeg: Buffer): number | undefined {
  try {
    return imageSize(jpeg).orientation
  } catch {
    return undefined
  }
}

function cleanJpeg(bytes: Buffer): Buffer {
  const [APP1, APP13, COMMENT, START_OF_SCAN] = [0xffe1, 0xffed, 0xfffe, 0xffda]
  const cleaned = removeMetadataChunks(bytes, 2, (offset) => {
    const marker = bytes.readUInt16BE(offset)
    const isLast = marker === START_OF_SCAN || marker < 0xff00 || marker === 0xffff
    const length = isLast ? bytes.length : bytes.readUInt16BE(offset + 2) + 2
    return { length, isMetadata: [APP1, APP13, COMMENT].includes(marker) }
  })
  const orientation = readOrientation(bytes)
  if (!orientation) return cleaned
  // An Exif segment whose only tag is Orientation, which decides how a photo is displayed.
  const exif = Buffer.from('ffe100224578696600004d4d002a00000008000101120003000000010000000000000000', 'hex')
  exif.writeUInt16BE(orientation, 28)
  return Buffer.concat([cleaned.subarray(0, 2), exif, cleaned.subarray(2)])
}

const CLEANERS: [signature: RegExp, clean: (bytes: Buffer) => Buffer][] = [
  [/^\x89PNG/, cleanPng],
  [/^\xff\xd8/, cleanJpeg],
  [/^RIFF.{4}WEBP/s, cleanWebp],
]

/** Removes what `asset` holds and does not display, such as a photo's location, and redacts an SVG. */
export function cleanAsset({ type, base64 }: DemoAsset, code: CodeRedaction): DemoAsset {
  const bytes = Buffer.from(base64, 'base64')
  if (type.includes('svg'))
    return { type, base64: Buffer.from(cleanSvg(bytes.toString(), code)).toString('base64') }
  const clean = CLEANERS.find(([signature]) => signature.test(bytes.toString('latin1', 0, 12)))?.[1]
  return { type, base64: clean ? clean(bytes).toString('base64') : base64 }
}
