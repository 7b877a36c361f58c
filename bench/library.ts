import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { getDistPath } from '../server/install.ts'
import type * as Api from '../server/library/api.d.ts'
import { measureNodeStartup, runNodeProcess } from './launch.ts'
import { type BenchmarkRow, computeMedian, measureDuration, sampleMedian } from './measure.ts'
import { generateProject } from './project.ts'

/** A directory in which miniprogram-simulate and jsdom are installed. */
const { SIMULATE } = process.env
const MOUNT_COUNT = 100

const MPSIM_SCRIPT = `
  import { loadProject } from '${pathToFileURL(getDistPath('index.js'))}'
  const phone = (await loadProject(process.argv[1])).start()
  const times = []
  while (times.length < process.argv[2]) {
    const started = performance.now()
    const { card } = await phone.call('list0x0')
    if (!card.text.includes('Item 4')) throw new Error('The card was not rendered')
    times.push(performance.now() - started)
  }
  console.log(JSON.stringify(times.slice(1)))
  process.exit()`

type MountRunner = (mountCount: number) => Promise<{ stdout: string }>

const measureColdMount = (mount: MountRunner) => sampleMedian(5, () => measureDuration(() => mount(1)))
const measureWarmMount = (mount: MountRunner) =>
  sampleMedian(3, async () => computeMedian(JSON.parse((await mount(MOUNT_COUNT)).stdout)))

/** mpsim and the peer both run the interface, mount its card and read the card's text. */
export async function* benchmarkCards(): AsyncGenerator<BenchmarkRow> {
  const root = generateProject(3)
  const mountWithMpsim: MountRunner = (mountCount) =>
    runNodeProcess('--input-type=module', '-e', MPSIM_SCRIPT, root, String(mountCount))
  const script = join(import.meta.dirname, 'peer-card.ts')
  for (const [title, measure] of [
    ['from cold', measureColdMount],
    ['warm', measureWarmMount],
  ] as const) {
    const peerMs =
      SIMULATE &&
      (await measure((mountCount) =>
        runNodeProcess(script, SIMULATE, join(root, 'skills/shelf0'), String(mountCount)),
      ))
    yield {
      title: `Headless card, ${title}`,
      ms: await measure(mountWithMpsim),
      baseline: { name: peerMs ? 'miniprogram-simulate' : 'SIMULATE is not set', ms: peerMs || 0 },
      targetMs: peerMs ? Number((peerMs / 3).toFixed(1)) : undefined,
    }
  }
}

const LIBRARY_URL = pathToFileURL(getDistPath('index.js')).href

export async function* benchmarkLibrary(): AsyncGenerator<BenchmarkRow> {
  const baseline = await measureNodeStartup()
  const root = generateProject(3)
  const measureColdRun = (code: string) =>
    sampleMedian(5, () =>
      measureDuration(() =>
        runNodeProcess(
          '--input-type=module',
          '-e',
          `import { loadProject } from '${LIBRARY_URL}'; ${code}`,
          root,
        ),
      ),
    )
  const renderSource = `const { card } = await (await loadProject(process.argv[1])).start().call('list0x0'); process.exitCode = card.text ? 0 : 1`
  yield { title: 'Library, from cold: the import alone', ms: await measureColdRun(''), baseline }
  yield {
    title: "Library, from cold: the first card's text",
    ms: await measureColdRun(renderSource),
    baseline,
  }

  const project = await ((await import(LIBRARY_URL)) as typeof Api).loadProject(root)
  await using phone = project.start()
  const measureCall = (name: string) => sampleMedian(30, () => measureDuration(() => phone.call(name)))
  const noCardBaseline = { name: 'a call with no card', ms: await measureCall('list0x1') }
  yield {
    title: 'Library, warm: a call and its card',
    ms: await measureCall('list0x0'),
    baseline: noCardBaseline,
  }
  const callOnNewPhone = async () => {
    await using fresh = project.start()
    await fresh.call('list0x0')
  }
  yield {
    title: 'Library, warm: the same on a fresh phone',
    ms: await sampleMedian(30, () => measureDuration(callOnNewPhone)),
    baseline: noCardBaseline,
  }
}
