import { expect, test } from 'vitest'
import { createDialogProjectFiles } from '../support/dialogs.ts'
import { startTestModelServer } from '../support/loopback.ts'
import { writeProject } from '../support/project.ts'
import { runCli, runCliJson } from './run.ts'

const writeDialogProject = () =>
  writeProject(
    createDialogProjectFiles({
      Rename: `wx.showModal({ title: 'Name', editable: true }).then((r) => wx.showToast({ title: r.content || 'Kept' }) && 0)`,
    }),
  )

async function createChatArguments() {
  const { baseUrl } = await startTestModelServer()
  return ['chat', writeDialogProject(), '--model', 'openai/test', '--base-url', baseUrl]
}

test('a handoff page is opened, typed into and closed, by options or by stdin lines', async () => {
  const options = [
    '-m',
    'call go',
    '--tap',
    'Read on',
    '--type',
    '张 三',
    '--into',
    'Name',
    '--back',
    '--open',
    '--close',
  ]
  const input = 'call go\n/tap Read on\n/type 张 三 /into Name\n/back\n/open\n/close\n'
  for (const run of [
    await runCliJson([...(await createChatArguments()), ...options]),
    await runCliJson(await createChatArguments(), { input }),
  ]) {
    expect(run).toMatchObject({
      status: 0,
      turns: [
        { entries: [{ kind: 'handoff', title: 'Read on', payload: { n: 1 } }] },
        { page: { form: 'full', url: 'pages/terms/index?v=3' } },
        { type: '张 三', into: 'Name', page: { text: expect.stringContaining('Signed 张 三') } },
        { back: true },
        { open: true },
        { close: true },
      ],
    })
    expect(run.turns.map(({ page }) => Boolean(page))).toEqual([false, true, true, false, true, false])
  }
})

test('a page, its modal and its toast are printed', async () => {
  const { stdout, stderr } = await runCli([
    'chat',
    writeDialogProject(),
    '--open',
    '--tap',
    'Rename',
    '--type',
    'Bo',
    '--tap',
    '确定',
  ])
  expect(stdout).toContain('> /open\n╭─ Demo · page pages/index/index\n│ Rename\n╰─')
  expect(stdout).toContain('╭─ modal · Name\n│ ‹›\n│ [确定] [取消]\n╰─')
  expect(stdout).toContain('· toast: Bo')
  expect(stderr).toBe('')
})

test('a message that a page sends as it closes is printed', async () => {
  const files = createDialogProjectFiles({
    Ask: `wx.openAgent({ followUpMessage: { content: [{ type: 'text', text: 'Hello' }] } })`,
  })
  const { stdout } = await runCli(['chat', writeProject(files), '--open', '--tap', 'Ask'])
  expect(stdout).toContain('· back in the chat\n> Hello (from the page)')
})

test('the privacy card is answered by later steps, which get the result', async () => {
  const { status, turns } = await runCliJson([
    ...(await createChatArguments()),
    '-m',
    'call login',
    '--tap',
    'Terms',
    '--close',
    '--tap',
    '同意',
  ])
  expect(status).toBe(0)
  expect(turns).toMatchObject([
    { outcome: 'asking', prompts: [{ kind: 'consent', choices: ['同意', '拒绝'] }] },
    { page: { form: 'half-screen' } },
    { outcome: 'asking' },
    { outcome: 'done', calls: [{ result: { content: [{ text: 'true' }] } }] },
  ])
})

test('a dialog that the next action does not target is cancelled, with a hint', async () => {
  const { stdout, stderr } = await runCli([
    ...(await createChatArguments()),
    '-m',
    'call login',
    '-m',
    'call login',
    '--json',
  ])
  const refused = { outcome: 'done', calls: [{ result: { content: [{ text: 'false' }] } }] }
  expect(JSON.parse(stdout).turns).toMatchObject([refused, refused])
  expect(stderr).toContain('--tap "同意"')
})

test('call cancels dialogs, and stops an interface that opens them endlessly', async () => {
  expect(await runCliJson(['call', writeDialogProject(), 'login'])).toMatchObject({
    status: 0,
    result: { content: [{ text: 'false' }] },
    prompts: [{ kind: 'consent' }],
  })
  expect((await runCliJson(['call', writeDialogProject(), 'nag'])).status).toBe(1)
})

test("call reports a handoff's target", async () => {
  expect((await runCli(['call', writeDialogProject(), 'go'])).stdout).toContain('→ /pages/terms/index?v=3')
  const { handoff } = await runCliJson(['call', writeDialogProject(), 'go'])
  expect(handoff).toMatchObject({ url: '/pages/terms/index?v=3', payload: { n: 1 } })
})

test('--into needs a --type', async () => {
  const { status, stderr } = await runCli(['chat', writeDialogProject(), '--open', '--into', 'Name'])
  expect([status, stderr]).toEqual([2, expect.stringContaining('directly follow a --type')])
})
