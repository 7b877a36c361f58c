import { crc32, deflateSync } from 'node:zlib'
import { createProjectFiles, type Files } from './project.ts'

function encodePngChunk(type: string, data: Buffer): Buffer {
  const framed = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)])
  framed.writeUInt32BE(data.length)
  framed.writeUInt32BE(crc32(framed.subarray(4, -4)), framed.length - 4)
  return framed
}

/** Returns a PNG gradient of `width` by `height` pixels. */
export function createPng(width = 3, height = 2): Buffer {
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 2, 0, 0, 0])
  header.writeUInt32BE(width)
  header.writeUInt32BE(height, 4)
  const createRow = (y) => [
    0,
    ...Array.from({ length: width }, (_, x) => [(x * 255) / width, (y * 255) / height, 200]).flat(),
  ]
  const pixels = Buffer.from(Array.from({ length: height }, (_, y) => createRow(y)).flat())
  const signature = Buffer.from('89504e470d0a1a0a', 'hex')
  return Buffer.concat([
    signature,
    encodePngChunk('IHDR', header),
    encodePngChunk('IDAT', deflateSync(pixels)),
    encodePngChunk('IEND', Buffer.alloc(0)),
  ])
}

const image = { type: 'string', format: 'image', description: '本地图片路径' }
const createObjectSchema = (properties) => ({ type: 'object', properties, required: Object.keys(properties) })
const echo = `async (args) => ({ content: [{ type: 'text', text: '好了' }], structuredContent: args })`

/** A photo studio, whose interfaces take attachments. */
export const createPhotoStudioFiles = (files: Files = {}) =>
  createProjectFiles({
    apis: {
      editPhoto: {
        description: '帮用户 P 图，修改照片',
        inputSchema: createObjectSchema({
          imagePath: image,
          query: { type: 'string', description: '用户的 P 图需求' },
        }),
        card: 'photo',
        code: `async ({ imagePath }) => ({
          content: [{ type: 'text', text: '修好了' }],
          structuredContent: await wx.getImageInfo({ src: imagePath }),
        })`,
      },
      collage: {
        description: '拼图',
        inputSchema: createObjectSchema({ photos: { type: 'array', items: image } }),
        code: echo,
      },
      printDocument: {
        description: '打印文档',
        inputSchema: createObjectSchema({
          job: createObjectSchema({ document: { type: 'string', format: 'file' } }),
        }),
        code: echo,
      },
      prices: { description: '查询价格', code: echo },
    },
    components: {
      photo: {
        wxml: '<image src="{{path}}" style="width: 100%; height: 120px" /><view>{{width}} by {{height}}</view>',
        js: `Component({ lifetimes: { created() {
          const { getContext, NotificationType } = wx.modelContext
          getContext(this).on(NotificationType.Result, ({ result }) => this.setData(result.structuredContent))
        } } })`,
      },
    },
    files: {
      'skills/demo/SKILL.md':
        '# 照相馆\n\n用户原话：\n\n- 「查询价格」\n- 「看看价格表」\n- 「帮我打印文档」\n- **修图**："帮我修改照片"、"帮我拼图"\n',
      ...files,
    },
  })
