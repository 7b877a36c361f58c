import { cbc, ctr, ecb, gcm } from '@noble/ciphers/aes.js'
import { hmac } from '@noble/hashes/hmac.js'
import { md5, sha1 } from '@noble/hashes/legacy.js'
import { pbkdf2 } from '@noble/hashes/pbkdf2.js'
import { sha224, sha256, sha384, sha512 } from '@noble/hashes/sha2.js'
import type { CHash } from '@noble/hashes/utils.js'
import { Buffer } from 'buffer/'
import { throwUnsupportedError } from './unsupported.ts'

/** Uses the realm's seeded generator, so that replays are deterministic. Not cryptographically secure. */
export const randomBytes = (size: number): Buffer =>
  Buffer.from(Buffer.alloc(size).map(() => Math.random() * 256))

export function randomUUID(): string {
  const hex = randomBytes(16).toString('hex')
  return hex.replace(/(.{8})(.{4}).(.{3}).(.{3})/, '$1-$2-4$3-a$4-')
}

function randomInt(min: number, exclusiveMax?: number): number {
  return exclusiveMax === undefined
    ? randomInt(0, min)
    : min + Math.floor(Math.random() * (exclusiveMax - min))
}

type Data = string | Uint8Array

const HASHES = new Map<string, CHash>(Object.entries({ md5, sha1, sha224, sha256, sha384, sha512 }))
const TAG_BYTES = 16

const toBuffer = (data: Data, encoding?: string) =>
  typeof data === 'string' ? Buffer.from(data, encoding) : Buffer.from(data)

function encodeOutput(bytes: Uint8Array, encoding?: string): Buffer | string {
  const buffer = Buffer.from(bytes)
  if (encoding === 'base64url')
    return buffer.toString('base64').replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '')
  return encoding && encoding !== 'buffer' ? buffer.toString(encoding) : buffer
}

const getHashAlgorithm = (name: string) =>
  HASHES.get(name.toLowerCase().replace(/^rsa-|-/g, '')) ?? throwUnsupportedError(`the hash ${name}`)

function createDigester(state: { update(bytes: Uint8Array): unknown; digest(): Uint8Array }) {
  return {
    update(data: Data, encoding?: string) {
      state.update(toBuffer(data, encoding))
      return this
    },
    digest: (encoding?: string) => encodeOutput(state.digest(), encoding),
  }
}

/** `update` returns no bytes and `final` returns all, which is equivalent once the outputs are concatenated. */
const createCipherFactory =
  (direction: 'encrypt' | 'decrypt') => (algorithm: string, secret: Data, vector: Data | null) => {
    const [, bits, mode = ''] =
      /^aes-(128|192|256)-(cbc|ecb|ctr|gcm)$/.exec(algorithm.toLowerCase()) ??
      throwUnsupportedError(`the cipher ${algorithm}`)
    const [key, iv] = [toBuffer(secret), toBuffer(vector ?? '')]
    if (key.length * 8 !== Number(bits)) throw new RangeError('Invalid key length')
    const parts: Uint8Array[] = []
    const padding = { disablePadding: false }
    let tag: Uint8Array = Buffer.alloc(0)
    let associatedData: Uint8Array | undefined
    const modes = {
      cbc: () => cbc(key, iv, padding),
      ecb: () => ecb(key, padding),
      ctr: () => ctr(key, iv),
      gcm: () => gcm(key, iv, associatedData),
    }
    return {
      setAutoPadding(autoPadding = true) {
        padding.disablePadding = !autoPadding
        return this
      },
      setAAD(data: Data) {
        associatedData = toBuffer(data)
        return this
      },
      setAuthTag(data: Data, encoding?: string) {
        tag = toBuffer(data, encoding)
        return this
      },
      getAuthTag: () => Buffer.from(tag),
      update(data: Data, inputEncoding?: string, outputEncoding?: string) {
        parts.push(toBuffer(data, inputEncoding))
        return encodeOutput(Buffer.alloc(0), outputEncoding)
      },
      final(encoding?: string) {
        const input = Uint8Array.from(Buffer.concat([...parts, tag]))
        const output = modes[mode as keyof typeof modes]()[direction](input)
        if (mode !== 'gcm' || direction === 'decrypt') return encodeOutput(output, encoding)
        tag = output.subarray(-TAG_BYTES)
        return encodeOutput(output.subarray(0, -TAG_BYTES), encoding)
      },
    }
  }

export const crypto = {
  createHash: (name: string) => createDigester(getHashAlgorithm(name).create()),
  createHmac: (name: string, key: Data) => createDigester(hmac.create(getHashAlgorithm(name), toBuffer(key))),
  createCipheriv: createCipherFactory('encrypt'),
  createDecipheriv: createCipherFactory('decrypt'),
  pbkdf2Sync: (password: Data, salt: Data, c: number, dkLen: number, name: string) =>
    Buffer.from(pbkdf2(getHashAlgorithm(name), toBuffer(password), toBuffer(salt), { c, dkLen })),
  timingSafeEqual(first: Uint8Array, second: Uint8Array) {
    if (first.length !== second.length) throw new RangeError('Input buffers must have the same byte length')
    return Buffer.from(first).equals(Buffer.from(second))
  },
  randomBytes(size: number, callback?: (error: null, bytes: Buffer) => void) {
    if (!callback) return randomBytes(size)
    void Promise.resolve().then(() => callback(null, randomBytes(size)))
  },
  randomInt,
  randomUUID,
}
