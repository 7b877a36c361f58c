import { join } from 'node:path'
import { expect, test } from 'vitest'
import { addMock } from '../../../server/project/config/add-mock.ts'
import { runFileWrite } from '../../../server/project/write.ts'
import { writeProject } from '../../support/project.ts'

test('a read-only mount is named as the cause', () => {
  const write = () => {
    throw Object.assign(new Error('open .tmp'), { code: 'EROFS' })
  }
  expect(() => runFileWrite('cases.yaml', write)).toThrow(/^cases.yaml cannot be written.*read-only mount/)
})

test('the error names a config file that cannot be created', () => {
  const path = join(writeProject({}), 'gone', 'mpsim.config.json')
  expect(() => addMock(path, '{ "api": "login", "fail": "no" }')).toThrow(
    /^mpsim.config.json cannot be written/,
  )
})
