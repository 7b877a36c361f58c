import { expect, test } from 'vitest'
import { locateReplies, openChat, sendChatMessage, waitForCard } from '../support/chat-page.ts'
import { startTestModelServer } from '../support/loopback.ts'

test('the picker lists live models and explains a failed connection test in Chinese', async () => {
  const delta = { tool_calls: [{ id: 'a', function: { name: 'get_test_code', arguments: '{}' } }] }
  const provider = await startTestModelServer({
    models: [{ id: 'doubao-lite' }, { id: 'doubao-pro' }],
    faults: [
      { status: 401, message: 'The API key in the request is missing or invalid.' },
      { events: [{ choices: [{ delta, finish_reason: 'tool_calls' }] }] },
    ],
  })
  const { page } = await openChat({ browser: { locale: 'zh-CN' } })
  await page.getByRole('button', { name: 'openai/scripted' }).click()
  const dialog = page.getByRole('dialog')
  await dialog.getByRole('option', { name: 'scripted' }).waitFor({ state: 'attached' })

  await dialog.getByRole('radio', { name: 'Doubao' }).check()
  await dialog.getByLabel('接口地址').fill(provider.baseUrl)
  await dialog.getByLabel('API 密钥').fill('sk-mistyped')
  await dialog.getByLabel('API 密钥').fill('sk-expired')
  await dialog.getByRole('button', { name: '获取模型列表' }).click()
  await dialog.getByLabel('可用模型').selectOption('doubao-pro')
  await dialog.getByRole('button', { name: '测试连接' }).click()
  await dialog.getByText('API 密钥缺失、无效或没有权限').waitFor()

  await dialog.getByLabel('API 密钥').fill('sk-valid')
  expect(await dialog.getByRole('status').textContent()).toBe('')
  await dialog.getByRole('button', { name: '测试连接' }).click()
  await dialog.getByText('连接成功').waitFor()
  expect(provider.listRequests.map(({ authorization }) => authorization)).toEqual(['Bearer sk-expired'])
  expect(provider.requests.at(-1)).toMatchObject({
    headers: { authorization: 'Bearer sk-valid' },
    body: { model: 'doubao-pro' },
  })
})

test('a model error leads to the picker, and a key entered there reaches only the model', async () => {
  const { page, model } = await openChat({ model: { faults: [{ status: 401 }] } })
  await sendChatMessage(page, 'hello')
  await page.getByRole('button', { name: 'Change model' }).click()
  const received = []
  page.on('websocket', (socket) => socket.on('framereceived', ({ payload }) => received.push(payload)))

  await page.getByRole('radio', { name: 'Anthropic' }).check()
  await page.getByLabel('Model name').fill('scripted')
  await page.getByLabel('Base URL').fill(`${model.url}?wrong`)
  await page.getByLabel('API key').fill('sk-made-up')
  await page.getByRole('button', { name: 'Use this model' }).click()
  expect(await page.getByRole('dialog').getByRole('alert').textContent()).toContain('base URL')
  await page.getByLabel('Base URL').fill(model.url)
  await page.getByRole('button', { name: 'Use this model' }).click()
  await page.getByRole('dialog').waitFor({ state: 'hidden' })

  await page.reload()
  await page.getByRole('button', { name: 'anthropic/scripted' }).waitFor()
  await sendChatMessage(page, 'say welcome')
  await locateReplies(page).waitFor()
  expect(model.requests.at(-1).headers['x-api-key']).toBe('sk-made-up')
  expect(received.join()).toContain('anthropic/scripted')
  expect(received.join()).not.toContain('sk-made-up')

  await page.getByRole('button', { name: 'anthropic/scripted' }).click()
  await page.getByRole('radio', { name: 'Offline' }).check()
  await page.getByRole('button', { name: 'Use this model' }).click()
  await page.getByRole('button', { name: 'offline not an LLM' }).waitFor()
})

test('a retry is announced with its reason', async () => {
  const { page } = await openChat({ model: { faults: [{ status: 429, retryAfter: 1 }] } })
  await sendChatMessage(page, 'say at last')
  await page.getByText('Trying again in').waitFor()
  expect(await locateReplies(page).textContent()).toBe('at last')
})

test('language and theme start from the system, are remembered, and the theme reaches cards', async () => {
  const { page } = await openChat({ browser: { locale: 'zh-CN', colorScheme: 'dark' } })
  await sendChatMessage(page, 'call menu {}')
  const { content } = await waitForCard(page, 1)
  const isCardDark = () =>
    content.locator('body').evaluate(() => matchMedia('(prefers-color-scheme: dark)').matches)
  expect(await page.locator('html').getAttribute('data-theme')).toBe('dark')
  await page.emulateMedia({ colorScheme: null })
  await page.getByRole('button', { name: '切换到深色模式' }).click()
  await page.getByRole('button', { name: 'Switch to English' }).click()

  await page.reload()
  await expect.poll(isCardDark).toBe(true)
  await page.getByRole('button', { name: 'Switch to light theme' }).click()
  await expect.poll(isCardDark).toBe(false)
})

test('in a narrow window the phone fills the screen, and the panel is a sheet', async () => {
  const viewport = { width: 390, height: 844 }
  const { page, log } = await openChat({ browser: { viewport } })
  expect(await page.getByRole('region', { name: 'Simulated phone' }).boundingBox()).toMatchObject(viewport)
  await sendChatMessage(page, 'call menu {}')
  await log.getByRole('button', { name: /Succeeded menu/ }).click()
  await page.getByRole('dialog').getByText('trade secret').waitFor()
  await page.keyboard.press('Escape')
  await page.getByRole('button', { name: 'Open tools' }).click()
  await page.getByRole('dialog').getByText('The demo skill').waitFor()

  await page.setViewportSize({ width: 1440, height: 900 })
  await log.getByRole('button', { name: /Succeeded menu/ }).click()
  await page.setViewportSize(viewport)
  await page.getByRole('button', { name: 'Open tools' }).click({ trial: true })
  expect(await page.getByRole('dialog').count()).toBe(0)
})
