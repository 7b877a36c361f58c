import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { checkProject } from '../../server/features/check/index.ts'
import { checkWithoutBlocking, listCaveatsWithoutBlocking } from '../../server/features/check/thread.ts'
import { TRANSFORM_TIMEOUT_MS, transformScript } from '../../server/project/compile/esbuild.ts'
import { MAX_INLINE_CHARACTERS } from '../../server/project/compile/inline.ts'
import { loadProject } from '../../server/project/load.ts'
import {
  createResultSource,
  getDiagnosticCodes,
  getResultText,
  startConversation,
} from '../support/conversation.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'
import { findChildPid, isProcessRunning, suspendProcess } from './sandbox-process.ts'

const CARD = 'skills/demo/components/card/index'
const PADDING = ' '.repeat(MAX_INLINE_CHARACTERS)
const hasSignals = process.platform !== 'win32'

afterEach(() => {
  vi.useRealTimers()
  vi.restoreAllMocks()
})

const createCardFiles = (card, files = {}) =>
  createProjectFiles({
    apis: { show: { code: `() => ${createResultSource(1)}`, card: 'card' } },
    components: { card },
    files,
  })

const loadCardProject = (...args) => loadProject(writeProject(createCardFiles(...args)))

function spyOnWorkerJobs() {
  const spy = vi.spyOn(Worker.prototype, 'postMessage')
  return () => spy.mock.calls.map(([{ job }]) => job)
}

test('large imports are compiled in a worker, with the result that small ones have inline', async () => {
  const listJobs = spyOnWorkerJobs()
  async function compileCard(padding) {
    const project = await loadCardProject(
      {
        wxml: '<import src="/row.wxml"/><view bindtap="a" bindtap="b"><template is="row"/></view>',
        wxss: '@import "/row.wxss"; @import "/Row.wxss"; .a { transition: all 1s }',
      },
      {
        'row.wxml': `<wxs module="m" src="/m.wxs"/><template name="row">行 {{m.n}}</template>${padding}`,
        'm.wxs': 'exports.n = 1',
        'row.wxss': `/*${padding}*/.row { color: red }`,
      },
    )
    return project.loadResource('component', { path: CARD })
  }
  const inline = await compileCard('')
  expect(listJobs()).toEqual([])
  expect(inline.value.css).toContain('color: red')
  expect(JSON.stringify(inline.diagnostics)).toContain('upper and lower case must match')
  const threaded = await compileCard(PADDING)
  expect(listJobs()).toEqual(['template', 'stylesheet'])
  expect([threaded.value.css, threaded.diagnostics]).toEqual([inline.value.css, inline.diagnostics])
  // The compiler emits imported templates in no fixed order.
  expect([...threaded.value.template].sort()).toEqual([...inline.value.template].sort())
})

test('a selector with 120,000 parts compiles within the deadline', async () => {
  const project = await loadCardProject({ wxml: '<view/>', wxss: `${'.a'.repeat(120_000)} { color: red }` })
  expect((await project.loadResource('component', { path: CARD })).value.css).toContain('color: red')
})

test('a template that passes its deadline is reported, and the next one compiles', async () => {
  const project = await loadCardProject({ wxml: `<view/>${PADDING}` })
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  vi.spyOn(Worker.prototype, 'postMessage').mockImplementationOnce(() => vi.advanceTimersByTime(60_000))
  expect((await project.loadResource('component', { path: CARD })).diagnostics).toMatchObject([
    { code: 'template-error', file: `${CARD}.wxml`, message: expect.stringContaining('over 60 s') },
  ])
  vi.useRealTimers()
  const chat = await startConversation(createCardFiles({ wxml: `<view>Large</view>${PADDING}` }))
  await chat.callInterface('show')
  expect(chat.visibleText()).toContain('Large')
})

test("a worker that exits is mpsim's failure, and that is not cached", async () => {
  const project = await loadCardProject({ wxml: `<view/>${PADDING}` })
  vi.spyOn(Worker.prototype, 'postMessage').mockImplementationOnce(function () {
    this.terminate()
  })
  expect(getDiagnosticCodes(await project.loadResource('component', { path: CARD }))).toEqual([
    'compile-failed',
  ])
  expect((await project.loadResource('component', { path: CARD })).value).toBeDefined()
})

test('the live check of a large project runs in a worker, with the same diagnostics, and can be aborted', async () => {
  const listJobs = spyOnWorkerJobs()
  const { signal } = new AbortController()
  const card = { wxml: '<view/>', js: 'Component({ attached() { wx.request({}) } })' }
  await checkWithoutBlocking(await loadCardProject(card), signal)
  expect(listJobs()).toEqual([])

  const project = await loadCardProject(card, { 'vendor.js': PADDING.repeat(4) })
  const diagnostics = await checkWithoutBlocking(project, signal)
  expect(getDiagnosticCodes({ diagnostics })).toContain('api-not-in-context')
  expect(diagnostics).toEqual(await checkProject(project))
  const caveats = await listCaveatsWithoutBlocking([{ type: 'start', profile: '2026-06' }], project, signal)
  expect(caveats).toEqual([{ kind: 'other-cards', names: ['show'] }])
  expect(listJobs()).toEqual(['check', 'caveats'])

  const controller = new AbortController()
  const checking = checkWithoutBlocking(project, controller.signal)
  controller.abort()
  await expect(checking).rejects.toMatchObject({ name: 'AbortError' })
})

async function startEsbuild() {
  await transformScript('1', {})
  return findChildPid(process.pid, 'esbuild')
}

const compileTypeScript = async () => (await transformScript('let a: 1', { loader: 'ts' })).code

test.runIf(hasSignals)('esbuild is restarted after it dies, also under concurrent transforms', async () => {
  process.kill(await startEsbuild(), 'SIGKILL')
  expect(await Promise.all([1, 2, 3].map(compileTypeScript))).toEqual(Array(3).fill('let a;\n'))
})

test.runIf(hasSignals)('a stalled esbuild is killed at the deadline, and restarted', async () => {
  const pid = await startEsbuild()
  suspendProcess(pid)
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  const compiling = compileTypeScript()
  vi.advanceTimersByTime(TRANSFORM_TIMEOUT_MS)
  expect(await compiling).toBe('let a;\n')
  await expect.poll(() => isProcessRunning(pid)).toBe(false)
})

test.runIf(hasSignals)(
  "an esbuild that dies on each start is mpsim's failure, and that is not cached",
  async () => {
    const apis = {
      run: { code: `() => ${createResultSource("require('./typed').text")}` },
      ok: { code: `() => ${createResultSource(1)}` },
    }
    const chat = await startConversation(
      createProjectFiles({ apis, files: { 'skills/demo/typed.ts': "export const text: string = 'typed'" } }),
    )
    await chat.callInterface('ok')
    process.kill(await startEsbuild(), 'SIGKILL')
    const killOnSpawn = ({ process: child }) => once(child, 'spawn').then(() => child.kill('SIGKILL'))
    subscribe('child_process', killOnSpawn)
    onTestFinished(() => unsubscribe('child_process', killOnSpawn))
    const failed = await chat.callInterface('run')
    expect(getDiagnosticCodes(failed)).toContain('compile-failed')
    expect(getDiagnosticCodes(failed)).not.toContain('syntax-error')
    expect(getResultText(failed)).toContain("mpsim's esbuild process failed")
    unsubscribe('child_process', killOnSpawn)
    expect(getResultText(await chat.callInterface('run'))).toBe('typed')
  },
)
