import { expect, test } from 'vitest'
import { loadProject } from '../../../server/project/load.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const loadWithConfig = (config: object) =>
  loadProject(writeProject(createProjectFiles({ files: { 'mpsim.config.json': config } })))

test.each<[object, string]>([
  [{ Network: 'off' }, 'network'],
  [{ netwrok: 'off' }, 'network'],
  [{ 'ｎｅｔｗｏｒｋ ': 'off' }, 'network'],
  [{ mock: [] }, 'mocks'],
  [{ max_steps: 3 }, 'maxSteps'],
  [{ environment: { test: { rewrite: {} } } }, 'environments'],
  [{ device: { timezone: 'UTC' } }, 'timeZone'],
  [{ device: { user: { address: { cityname: 'a' } } } }, 'cityName'],
  [{ device: { permissions: { 'scope.userlocation': true } } }, 'scope.userLocation'],
  [{ agent: { skills: [], instructions: 'a.md' } }, 'instruction'],
  [{ mocks: [{ url: '*', body: 1, staus: 500 }] }, 'status'],
  [{ environments: { test: { rewrite: {}, header: {} } } }, 'headers'],
  [{ answers: { showmodal: 'cancel' } }, 'showModal'],
])('%j stops the load and names %s', async (config, key) => {
  await expect(loadWithConfig(config)).rejects.toMatchObject({
    diagnostics: [
      { code: 'config-invalid', severity: 'error', message: expect.stringContaining(`Write "${key}"`) },
    ],
  })
})

test('an unrelated key is a warning, and free-form data has no keys to misspell', async () => {
  const { diagnostics } = await loadWithConfig({
    comment: 'a',
    environment: 'test',
    storage: { Network: 1 },
    mocks: [{ url: '*', body: { staus: 1 } }],
    answers: { '*': 'confirm', showModal: 'cancel' },
  })
  expect(diagnostics.map(({ code }) => code)).toEqual(['config-ignored', 'config-ignored'])
})
