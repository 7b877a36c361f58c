import { posix } from 'node:path'
import type { LocalFile } from '../../../protocol/wx/local-files.ts'
import { WxFailure } from '../failure.ts'
import { readImageMetadata } from '../files.ts'
import type { DeviceContext, DeviceHandlers } from '../handlers.ts'
import { createSheetField, requireParameters, requireSheetConfirmation } from './sheet.ts'

/** The files that a picker returns when the user selects none. */
const SAMPLE_FILES = {
  /** Hills and a sun, 240 by 180. */
  image: {
    name: 'sample.png',
    bytes: Buffer.from(
      'iVBORw0KGgoAAAANSUhEUgAAAPAAAAC0AgMAAADX8kl7AAAACVBMVEXP6PcHwWD/wwC56KlqAAAB6klEQVR42u2Wy3HDMAxEg8zw4jubcBVKBzgQ/bgUHzOqMrasH2UJCXaT+EKc+cR9hAjp7a1Vq1atWrX69Xrv+x6Gzzf4SmwMb30a4AsGD2z/SaQGc59G+PLv8HmEr/h5gSfGwNNhQ8dNwacZvjS4wQ1+/ZV83Rjipufrhj71raK+ktz3mfozoP5JuL+hVn9QogScCgFnI2CzDlc2w6WTWSGUzQhlXFrusBKp4dwDC+aWB6xoo+5VCGVQemQhaZlgxZUx6UkZkZ5TI7nTAhciNZB7xYabJWtYceW49Fo5LF2xQWmpYSVSB3Nv2FBu2cKKNirarK1ySPqJDUjLM6y4ckT6WXkjnbpI6k3urJHUm9yOxV7qKrc4rdtl183Kx6cv+7BWTy8R5fVycV65feXV8uS8cgfsstx5a+QI1npBKPW8PDlX5ZCdlufjqyLHsNYLft6o5YySc8WPlce9snPFHfaxl3PFxYO11uoCyo+9sjOaPOVB2hlNbur7XuLM4+TDpU6mkdS3vbyR+g1rH85IFYtVF1D2R2oOwhZR9nJLGFYi9Tp3nF1yCwAr2qiqWYDykhthp9wCwQVXnpuVjciNsWNuEDYK7hi4MLBRcMfAysBGwR0DKwMXBr7lNia3MbkJ2Brc4AY3uMFIfQHd5Qn0uPBVNgAAAABJRU5ErkJggg==',
      'base64',
    ),
  },
  /** The header of an MP4, with no frames. */
  video: { name: 'sample.mp4', bytes: Buffer.from('\0\0\0\x14ftypisom\0\0\0\0isom', 'latin1') },
  file: { name: 'sample.txt', bytes: Buffer.from('A sample file from mpsim.\n') },
}

type MediaKind = keyof typeof SAMPLE_FILES

interface PickOptions {
  /** The first kind selects the sample file. */
  kinds: [MediaKind, ...MediaKind[]]
  count?: unknown
  extensions?: string[]
}

const DEFAULT_FILE_COUNT = 9

const TITLES = {
  image: { zh: '选择图片', en: 'Choose photos' },
  video: { zh: '选择视频', en: 'Choose a video' },
  file: { zh: '选择文件', en: 'Choose files' },
}

const getMediaKind = ({ type }: LocalFile): MediaKind =>
  (['image', 'video'] as const).find((kind) => type.startsWith(`${kind}/`)) ?? 'file'

/** A script has no file dialog, so `path` may also name an image in the project. */
async function resolveFile(path: string, { files, project }: DeviceContext): Promise<LocalFile> {
  const existing = files.find(path)
  if (existing) return existing
  const asset = await project.readAsset(path)
  if (!asset) throw new WxFailure(`file not found: ${path}`)
  return files.add(posix.basename(path), asset.bytes)
}

async function pickFiles({ kinds, count, extensions = [] }: PickOptions, context: DeviceContext) {
  const maxCount = Math.max(1, Math.floor(Number(count)) || DEFAULT_FILE_COUNT)
  const types = kinds.includes('file') ? extensions.map((it) => `.${it}`) : kinds.map((kind) => `${kind}/*`)
  const { files: paths = '' } = await requireSheetConfirmation(context, {
    title: TITLES[kinds[0]],
    content: { zh: '不选择文件，则使用内置示例。', en: 'Without a file, a built-in sample is used.' },
    fields: [
      {
        ...createSheetField('files', { zh: '文件', en: 'Files' }),
        type: 'files',
        accept: types.join(),
        most: maxCount,
      },
    ],
    failures: ['system permission denied', 'privacy permission is not authorized'],
  })
  const chosen: LocalFile[] = []
  for (const path of paths.split('\n').filter(Boolean).slice(0, maxCount)) {
    const file = await resolveFile(path, context)
    if (!kinds.includes(getMediaKind(file))) throw new WxFailure(`${file.name} is no ${kinds.join(' or ')}`)
    chosen.push(file)
  }
  if (chosen.length) return chosen
  const { name, bytes } = SAMPLE_FILES[kinds[0]]
  return [await context.files.add(extensions[0] ? `sample.${extensions[0]}` : name, bytes)]
}

/** mpsim does not decode video, so a video's dimensions and duration are 0. */
async function getMediaInfo(file: LocalFile, { files }: DeviceContext) {
  const bytes = (await files.readImageFile(file.path))?.bytes
  const { width = 0, height = 0 } = (bytes && (await readImageMetadata(bytes))) ?? {}
  return { tempFilePath: file.path, size: file.size, duration: 0, width, height }
}

const KINDS: Record<string, PickOptions['kinds']> = { image: ['image'], video: ['video'], file: ['file'] }

const parseMediaKinds = (name: unknown) =>
  Object.hasOwn(KINDS, String(name)) ? KINDS[String(name)] : undefined

export const mediaHandlers: DeviceHandlers = {
  async chooseMedia({ count, mediaType }, context) {
    const kinds = parseMediaKinds(mediaType) ?? ['image', 'video']
    const chosen = await pickFiles({ kinds, count }, context)
    const tempFiles = await Promise.all(
      chosen.map(async (file) => ({
        ...(await getMediaInfo(file, context)),
        fileType: getMediaKind(file),
        ...(getMediaKind(file) === 'video' && { thumbTempFilePath: '' }),
      })),
    )
    const [type, other] = new Set(chosen.map(getMediaKind))
    return { tempFiles, type: other ? 'mix' : type }
  },

  async chooseImage({ count }, context) {
    const chosen = await pickFiles({ kinds: ['image'], count }, context)
    return {
      tempFilePaths: chosen.map(({ path }) => path),
      tempFiles: chosen.map(({ path, size }) => ({ path, size })),
    }
  },

  async chooseVideo(_, context) {
    const [file] = await pickFiles({ kinds: ['video'], count: 1 }, context)
    return getMediaInfo(file as LocalFile, context)
  },

  async chooseMessageFile(options, context) {
    requireParameters(options, { count: 'Number' })
    const { count, type, extension } = options
    const listed = type === 'file' && Array.isArray(extension) ? extension : []
    const extensions = listed.map((each) => String(each).replace(/^\./, ''))
    const kinds = parseMediaKinds(type) ?? ['file', 'image', 'video']
    const chosen = await pickFiles({ kinds, count, extensions }, context)
    const time = Math.floor(context.now() / 1000)
    const toFileInfo = (file: LocalFile) => ({
      name: file.name,
      path: file.path,
      size: file.size,
      type: getMediaKind(file),
      time,
    })
    return { tempFiles: chosen.map(toFileInfo) }
  },

  /** Not a `wx` API: it is a button's `open-type`. */
  async chooseAvatar(_, context) {
    const [file] = await pickFiles({ kinds: ['image'], count: 1 }, context)
    return { avatarUrl: file?.path }
  },
}
