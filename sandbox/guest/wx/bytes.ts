const BASE64_ALPHABET = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'

/** The number of bytes passed as arguments to one `String.fromCharCode` call. */
const BATCH_SIZE = 8192

/** Returns a string with one character per byte. */
export function toByteString(buffer: ArrayBuffer): string {
  const all = new Uint8Array(buffer)
  let bytes = ''
  for (let index = 0; index < all.length; index += BATCH_SIZE)
    bytes += String.fromCharCode(...all.subarray(index, index + BATCH_SIZE))
  return bytes
}

export const toArrayBuffer = (bytes: string): ArrayBuffer =>
  new Uint8Array(bytes.length).map((_, index) => bytes.charCodeAt(index)).buffer

/** Regroups bits, padding the last group with zeros. An isolate has no `btoa`. */
function regroupBits(values: Uint8Array, fromBits: number, toBits: number): Uint8Array<ArrayBuffer> {
  const groups = new Uint8Array(
    (toBits < fromBits ? Math.ceil : Math.floor)((values.length * fromBits) / toBits),
  )
  let accumulator = 0
  let bitCount = 0
  let index = 0
  for (const value of values) {
    accumulator = ((accumulator << fromBits) | value) & 0xffff
    for (bitCount += fromBits; bitCount >= toBits; bitCount -= toBits)
      groups[index++] = (accumulator >> (bitCount - toBits)) & (2 ** toBits - 1)
  }
  if (index < groups.length) groups[index] = (accumulator << (toBits - bitCount)) & (2 ** toBits - 1)
  return groups
}

export function encodeBase64(buffer: ArrayBuffer): string {
  const digits = regroupBits(new Uint8Array(buffer), 8, 6).map((digit) => BASE64_ALPHABET.charCodeAt(digit))
  return toByteString(digits.buffer).padEnd(Math.ceil(digits.length / 4) * 4, '=')
}

export function decodeBase64(text: string): ArrayBuffer {
  const digits = String(text).replace(/[^A-Za-z\d+/]/g, '')
  const values = new Uint8Array(digits.length).map((_, index) =>
    BASE64_ALPHABET.indexOf(digits.charAt(index)),
  )
  return regroupBits(values, 6, 8).buffer
}
