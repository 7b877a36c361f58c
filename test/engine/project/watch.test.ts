import { writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { watch } from 'chokidar'
import { expect, onTestFinished, test, vi } from 'vitest'
import { watchFiles } from '../../../server/project/watch.ts'
import { writeProject } from '../../support/project.ts'

vi.mock('chokidar', () => ({ watch: vi.fn() }))

const IGNORED_FILES = ['.git/objects/a1', 'node_modules/a/a2.js', 'pages/node_modules/a3.js', 'pages/.a4.swp']

test('with the recursive backend of Windows and macOS, only files that are not ignored cause a reload', async () => {
  const chokidar = await vi.importActual<typeof import('chokidar')>('chokidar')
  vi.mocked(watch).mockImplementation((paths, options) =>
    chokidar.watch(paths, { ...options, backend: 'native-recursive' }),
  )
  const sources = ['pages/index.js', '.knowledge/guides/faq.md']
  const files = [...IGNORED_FILES, ...sources].map((file) => [`.work/app/${file}`, ''])
  const root = join(writeProject(Object.fromEntries(files)), '.work', 'app')
  const onChange = vi.fn(async () => {})
  onTestFinished(await watchFiles(root, [join(root, '.knowledge')], onChange))
  const watcher = vi.mocked(watch).mock.results[0].value
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
  onTestFinished(() => void vi.useRealTimers())

  async function countReloads(file) {
    onChange.mockClear()
    const rawEvent = Promise.withResolvers()
    watcher.on('raw', (_event, name) => name?.endsWith(basename(file)) && rawEvent.resolve())
    writeFileSync(join(root, file), 'edited')
    await rawEvent.promise
    await vi.runOnlyPendingTimersAsync()
    return onChange.mock.calls.length
  }

  for (const file of IGNORED_FILES) expect(await countReloads(file), file).toBe(0)
  for (const file of sources) expect(await countReloads(file), file).toBeGreaterThan(0)
})
