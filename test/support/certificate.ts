import { generateKeyPairSync, sign, X509Certificate } from 'node:crypto'

const decodeHex = (text: string) => Buffer.from(text, 'hex')

/** One DER value of under 256 bytes. */
function encodeDer(tag: number, ...parts: Buffer[]): Buffer {
  const body = Buffer.concat(parts)
  return Buffer.from([tag, ...(body.length < 128 ? [] : [0x81]), body.length, ...body])
}
const encodeSequence = (...parts: Buffer[]) => encodeDer(0x30, ...parts)

const ED25519 = encodeSequence(decodeHex('06032b6570'))
const COMMON_NAME = decodeHex('0603550403')
const ALTERNATIVE_NAME = decodeHex('0603551d11')
const VERSION_3_SERIAL_1 = decodeHex('a003020102020101')

/** Creates a key and a self-signed certificate for 127.0.0.1. */
export function createSelfSignedCertificate() {
  const { publicKey, privateKey } = generateKeyPairSync('ed25519')
  const name = encodeSequence(
    encodeDer(0x31, encodeSequence(COMMON_NAME, encodeDer(0x0c, Buffer.from('test')))),
  )
  const address = encodeDer(0x04, encodeSequence(encodeDer(0x87, decodeHex('7f000001'))))
  const signed = encodeSequence(
    VERSION_3_SERIAL_1,
    ED25519,
    name,
    encodeSequence(
      encodeDer(0x17, Buffer.from('000101000000Z')),
      encodeDer(0x18, Buffer.from('99991231235959Z')),
    ),
    name,
    publicKey.export({ type: 'spki', format: 'der' }),
    encodeDer(0xa3, encodeSequence(encodeSequence(ALTERNATIVE_NAME, address))),
  )
  const certificate = encodeSequence(
    signed,
    ED25519,
    encodeDer(0x03, decodeHex('00'), sign(null, signed, privateKey)),
  )
  return {
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }),
    cert: new X509Certificate(certificate).toString(),
  }
}
