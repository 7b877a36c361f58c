import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { imageSize } from 'image-size'
import { expect, test, vi } from 'vitest'
import { claimConversation } from '../../server/store/leases.ts'
import { openTab } from '../http/client.ts'
import { createResultSource } from '../support/conversation.ts'
import { createDialogProjectFiles } from '../support/dialogs.ts'
import { startTestModelServer } from '../support/loopback.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'
import { runCli, runCliJson, startCli } from './run.ts'

vi.setConfig({ testTimeout: 90_000 })

const createCounterFiles = () =>
  createProjectFiles({
    apis: { count: { code: `() => ${createResultSource("'v1 ' + ++calls")}`, card: 'counter' } },
    index: 'var calls = 0',
    components: {
      counter: {
        wxml: '<view bindtap="add">Taps {{taps}}</view>',
        js: 'Component({ data: { taps: 0 }, methods: { add() { this.setData({ taps: this.data.taps + 1 }) } } })',
      },
    },
  })

const createDialogFiles = () =>
  createDialogProjectFiles({ Rename: `wx.showModal({ title: 'Name', editable: true })` })

async function setUpConversation(files, { name = '演示', dataDir = writeProject({}) } = {}) {
  const root = writeProject(files)
  const { baseUrl } = await startTestModelServer()
  const args = ['chat', root, '--conversation', name, '--data-dir', dataDir, '--network', 'off']
  args.push('--model', 'openai/test', '--base-url', baseUrl)
  return {
    root,
    dataDir,
    args,
    runChat: (...steps) => runCliJson([...args, ...steps]),
    serve: () => serveProject(root, { dataDir, model: 'openai/test', baseUrl }),
    editFile: (file, from, to) =>
      writeFileSync(join(root, file), readFileSync(join(root, file), 'utf8').replace(from, to)),
  }
}

const getLastResultText = ({ turns }) => turns.at(-1).calls[0].result.content[0].text

test('module and card state persist between commands, and edited code is used', async () => {
  const { runChat, editFile, args } = await setUpConversation(createCounterFiles())
  expect(await runChat('-m', 'call count', '--tap', 'Taps')).toMatchObject({
    status: 0,
    conversation: '演示',
    resumed: false,
  })
  const second = await runChat('--tap', 'Taps', '-m', 'call count')
  expect(second).toMatchObject({
    resumed: true,
    turns: [{ tap: 'Taps' }, { user: 'call count', cards: [{ id: 'card-2' }] }],
    screen: { cards: [{ text: 'Taps 2' }, { text: 'Taps 0' }] },
  })
  expect(getLastResultText(second)).toBe('v1 2')
  const { stdout, stderr } = await runCli([...args, '--tap', 'Taps'])
  expect(stdout.match(/Taps \d/g)).toEqual(['Taps 1'])
  expect(stderr).toContain('--conversation 演示 --network off --data-dir')

  editFile('skills/demo/index.js', 'v1', 'v2')
  editFile('skills/demo/components/counter/index.wxml', 'Taps', 'Presses')
  const edited = await runChat('-m', 'call count')
  expect(getLastResultText(edited)).toBe('v2 1')
  expect(edited.screen.cards.map(({ text }) => text)).toEqual(Array(3).fill('Presses 0'))
  const listCodes = ({ diagnostics }) => diagnostics.map(({ code }) => code)
  expect(listCodes(edited)).toContain('state-lost')
  expect(listCodes(await runChat())).not.toContain('state-lost')
})

test("a page, its modal and the modal's input persist until the next command", async () => {
  const { runChat, editFile, root } = await setUpConversation(createDialogFiles())
  expect(await runChat('--open', '--tap', 'Rename')).toMatchObject({
    screen: { prompts: [{ title: 'Name' }] },
  })
  await runChat('--type', 'Bo')
  expect(await runChat('--tap', 'No such button')).toMatchObject({
    status: 2,
    screen: { prompts: [{ input: { value: 'Bo' } }] },
  })
  const record = join(writeProject({}), 'chat.json')
  const { screen } = await runChat('--tap', '确定', '--record', record)
  expect(screen).toMatchObject({ prompts: [], page: { text: expect.stringContaining('"content":"Bo"') } })
  expect(await runCli(['replay', record, '--project', root])).toMatchObject({ status: 0 })

  await runChat('--tap', 'Rename')
  editFile('pages/index/index.wxml', 'Rename', 'Edited')
  expect((await runChat()).screen).toMatchObject({ prompts: [], page: { text: 'Edited' } })
})

test('a call that waits on a dialog gets its response from the next command or the browser', async () => {
  const { runChat, serve } = await setUpConversation(createDialogFiles())
  const asked = await runChat('-m', 'call login')
  expect(asked).toMatchObject({ status: 0, turns: [{ outcome: 'asking' }] })
  const [agree, refuse] = asked.screen.prompts[0].choices
  const refused = await runChat('--tap', refuse)
  expect(refused).toMatchObject({ status: 0, turns: [{ outcome: 'done' }], screen: { prompts: [] } })
  expect(getLastResultText(refused)).toBe('false')

  const { screen } = await runChat('-m', 'call login')
  const { url } = await serve()
  const tab = await openTab(url, { conversation: '演示' })
  expect(tab.transcript.prompts.map(({ id }) => id)).toEqual([screen.prompts[0].id])
  expect(getLastResultText(await runChat('--tap', agree))).toBe('true')
})

test("a sheet's typed field reaches the call, and an edit or a message ends a call that waits", async () => {
  const code = `async () => ${createResultSource('(await wx.chooseAddress()).userName')}`
  const files = createProjectFiles({ apis: { address: { code } } })
  files['app.json'].requiredPrivateInfos = ['chooseAddress']
  const { runChat, editFile } = await setUpConversation(files)
  const { screen } = await runChat('-m', 'call address', '--profile', '2026-06')
  await runChat('--type', '小满', '--into', 'userName')
  expect(getLastResultText(await runChat('--tap', screen.prompts[0].choices[0]))).toBe('小满')

  await runChat('-m', 'call address')
  expect(await runChat('-m', 'call address')).toMatchObject({
    status: 0,
    cancelled: { calls: [{ result: { isError: true } }] },
    turns: [{ outcome: 'asking', calls: [{ name: 'address' }] }],
  })

  editFile('skills/demo/index.js', 'userName', 'cityName')
  expect(await runChat()).toMatchObject({ status: 0, screen: { prompts: [] } })
  expect(getLastResultText(await runChat('-m', 'call address', '--answer', 'chooseAddress=confirm'))).toBe(
    '广州市',
  )
})

test('a running server hands the conversation over, and its tab receives every turn', async () => {
  const { runChat, serve, dataDir } = await setUpConversation(createCounterFiles())
  await runChat('-m', 'call count')
  const { url } = await serve()
  const tab = await openTab(url, { conversation: '演示' })
  expect(await tab.runTurn('call count')).toBe('v1 2')
  expect(getLastResultText(await runChat('-m', 'call count'))).toBe('v1 3')
  expect(await tab.closed).toBe(1013)
  const again = await openTab(url, { conversation: '演示' })
  expect(await again.runTurn('call count')).toBe('v1 4')

  const release = await claimConversation(dataDir, '演示', 5000)
  expect(await runChat('-m', 'call count')).toMatchObject({
    status: 2,
    error: { message: expect.stringContaining('in use by another mpsim chat') },
  })
  release()
})

test('mpsim --conversation prints its URL, and rejects an unknown id', async () => {
  const { runChat, root, dataDir } = await setUpConversation(createCounterFiles(), { name: 'demo' })
  await runChat()
  const createServeArguments = (id) => [root, '--data-dir', dataDir, '--port', '0', '--conversation', id]
  expect(await runCliJson(createServeArguments('other'))).toMatchObject({ status: 2 })
  const { output } = startCli(createServeArguments('demo'))
  await expect.poll(() => output.stdout, { timeout: 30_000 }).toContain('&conversation=demo')
})

test('each project has its own names, and a conversation keeps its profile', async () => {
  const one = await setUpConversation(createCounterFiles(), { name: 'demo' })
  const two = await setUpConversation(createCounterFiles(), { name: 'demo', dataDir: one.dataDir })
  await one.runChat('--profile', '2026-06')
  expect(await two.runChat()).toMatchObject({
    resumed: false,
    conversation: expect.stringMatching(/^demo-\w{8}$/),
  })
  expect(await two.runChat()).toMatchObject({ resumed: true })
  expect((await one.runChat('--profile', 'latest')).error.message).toContain('has profile 2026-06')
  expect(await one.runChat('--conversation', '../up')).toMatchObject({ status: 2 })
})

test('each --screenshot captures the phone at its position in the script, and leaves a dialog open', async () => {
  const { runChat } = await setUpConversation(createDialogFiles())
  const directory = writeProject({})
  const [page, modal] = ['页 1.png', 'modal.png'].map((name) => join(directory, name))
  const { status, turns } = await runChat(
    '--open',
    '--screenshot',
    page,
    '--tap',
    'Rename',
    '--screenshot',
    modal,
    '--tap',
    '确定',
  )
  expect(status).toBe(0)
  expect(turns.map(({ screenshot }) => screenshot)).toEqual([undefined, page, undefined, modal, undefined])
  const { width, height } = imageSize(readFileSync(page))
  expect(height / width).toBeGreaterThan(1.7)
  expect(readFileSync(page).equals(readFileSync(modal))).toBe(false)
})

test('an option omitted from a later command neither enables the real backend nor changes the model', async () => {
  const { baseUrl: backendUrl } = await startTestModelServer()
  const code = `() => new Promise((done) => wx.request({ url: '${backendUrl}/order',
    complete: ({ errMsg }) => done(${createResultSource('errMsg')}) }))`
  const environments = { local: { rewrite: { [backendUrl]: `${backendUrl}/staging` } } }
  const files = {
    ...createProjectFiles({ apis: { order: { code } } }),
    'mpsim.config.json': { environments },
  }
  const { runChat, args } = await setUpConversation(files)
  await runChat('--env', 'local', '-m', 'say Hello')
  const omitOptions = (...options) =>
    args.filter((arg, index) => ![arg, args[index - 1]].some((it) => options.includes(it)))

  const { browser } = await runCliJson(omitOptions('--network'))
  expect(browser).toContain('--network off --env local')
  const { diagnostics } = await runCliJson([...omitOptions('--network'), '-m', 'call order'])
  expect(diagnostics.map(({ code }) => code)).toContain('request-refused')
  const { error } = await runCliJson([...omitOptions('--model', '--base-url'), '-m', 'call order'])
  expect(error.message).toContain('last used the model openai/test')
})
