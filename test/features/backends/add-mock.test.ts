import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'jsonc-parser'
import { expect, test } from 'vitest'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { addMock } from '../../../server/project/config/add-mock.ts'
import { writeProject } from '../../support/project.ts'

const MOCK = '{ "api": "login" }'

function addMockToText(text, mock = MOCK) {
  const path = join(writeProject({ '配 置.json': text }), '配 置.json')
  addMock(path, mock)
  return readFileSync(path, 'utf8')
}

test("a mock is inserted first, preserving the file's formatting", () => {
  const createConfigText = (added) =>
    `\ufeff{\r\n\t"mocks": [ // 假的\r\n${added}\t\t{ "url": "*", "body": 1 }, /* rest */\r\n\t],\r\n}`
  expect(addMockToText(createConfigText(''))).toBe(
    createConfigText('\t\t{\r\n\t\t\t"api": "login"\r\n\t\t},\r\n'),
  )
})

test.each(['{}', '// note\n{ "name": "a" }', '{"mocks":[]}', '{ "mocks": [ // none\n] }', '{ /* a */ }'])(
  '%j gains the mock, once',
  (text) => {
    const once = addMockToText(text)
    expect(parse(once)).toEqual({ ...parse(text), mocks: [{ api: 'login' }] })
    expect(addMockToText(once)).toBe(once)
  },
)

test.each([
  ['{ "name": ', MOCK],
  ['{}', '{ "url": "*" }'],
  ['{}', '{ "url"'],
  ['{ "mocks": [], "mocks": [] }', MOCK],
])('%j and %j are refused', (text, mock) => expect(() => addMockToText(text, mock)).toThrow(MpsimError))

test('a config that is a symlink out of its directory is not modified', () => {
  const directory = writeProject({ 'other.json': '{}', 'app/a': '' })
  symlinkSync(join(directory, 'other.json'), join(directory, 'app/mpsim.config.json'))
  expect(() => addMock(join(directory, 'app/mpsim.config.json'), MOCK)).toThrow(
    expect.objectContaining({ code: 'config-not-editable' }),
  )
})
