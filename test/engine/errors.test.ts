import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { GUEST_ERRORS } from '../../protocol/errors/guest.ts'
import { hasErrorCode, isGuestVisibleError, MpsimError } from '../../protocol/errors/index.ts'

const ROOT = join(import.meta.dirname, '../..')
const readSources = (pattern: string) =>
  globSync(pattern, { cwd: ROOT }).map((file) => ({ file, text: readFileSync(join(ROOT, file), 'utf8') }))

test('an error has a code, its parameters and a message that names their values', () => {
  const error = new MpsimError('message-too-long', { length: 11, max: 10 })
  expect(error).toMatchObject({ code: 'message-too-long', params: { length: 11, max: 10 } })
  expect(error.message).toBe('Message length 11 exceeds the maximum of 10 characters.')
  expect(error).not.toHaveProperty('cause')
  expect([hasErrorCode(error, 'message-too-long'), hasErrorCode(error, 'message-empty')]).toEqual([
    true,
    false,
  ])
})

test.each(['Unexpected end', 'Unexpected end.'])(
  'the cause %j is attached, and quoted as a sentence',
  (text) => {
    const cause = new SyntaxError(text)
    const error = new MpsimError('transcript-json-invalid', { cause })
    expect(error.cause).toBe(cause)
    expect(error.message).toBe('The transcript is not valid JSON: Unexpected end.')
  },
)

test('only an error with a listed code is visible to a guest', () => {
  expect(Object.keys(GUEST_ERRORS).filter((code) => !code.startsWith('guest-'))).toEqual([
    'message-empty',
    'message-too-long',
    'message-queue-full',
    'too-many-attachments',
    'attachment-not-found',
    'owner-only',
  ])
  expect(isGuestVisibleError(new MpsimError('message-empty'))).toBe(true)
  expect(isGuestVisibleError(new MpsimError('recording-not-found', { file: '/home/a.json' }))).toBe(false)
  expect(isGuestVisibleError(Object.assign(new RangeError('/home'), { code: 'message-empty' }))).toBe(false)
})

test('the server throws no RangeError', () => {
  const sources = readSources('{server,protocol}/**/*.ts')
  expect(sources.length).toBeGreaterThan(100)
  expect(sources.filter(({ text }) => /\bRangeError\(/.test(text)).map(({ file }) => file)).toEqual([])
})

test('each code is defined once, and used', () => {
  const codes = readSources('protocol/errors/*.ts').flatMap(
    ({ text }) => text.match(/(?<=^ {2})'[\w-]+'(?=:)/gm) ?? [],
  )
  const source = readSources('{server,protocol/features}/**/*.ts')
    .map(({ text }) => text)
    .join('\n')
  expect(codes.length).toBeGreaterThan(50)
  expect(codes.filter((code, index) => codes.indexOf(code) < index || !source.includes(code))).toEqual([])
})
