import { expect, test, vi } from 'vitest'
import { openApp } from '../support/browser.ts'
import { locateReplies, sendChatMessage, waitForCard } from '../support/chat-page.ts'
import { startTestModelServer } from '../support/loopback.ts'
import { createOrderingFiles } from '../support/ordering.ts'
import { writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'

async function openOrderingChat() {
  const model = await startTestModelServer()
  const root = writeProject(createOrderingFiles())
  const server = await serveProject(root, { model: 'openai/scripted', baseUrl: model.baseUrl })
  const page = await openApp(server.url, { locale: 'zh-CN' })
  const getButton = (name) => page.getByRole('button', { name, exact: true })
  const adoptSpy = vi.spyOn(server.sessions(), 'addConversation')
  const countConversations = () => 1 + adoptSpy.mock.calls.length
  return { page, model, root, server, getButton, countConversations }
}

/** Clicks `locator`, and makes the second click of a double click once `waitBetween` has resolved. */
async function doubleClick(locator, waitBetween) {
  await locator.click()
  await waitBetween()
  const { mouse } = locator.page()
  await mouse.down({ clickCount: 2 })
  await mouse.up({ clickCount: 2 })
}

test('a double click, a held Enter or a repeat before the response acts once', async () => {
  const { page, getButton, countConversations } = await openOrderingChat()
  await page.locator('textarea').fill('call menu\ncall login')
  await doubleClick(getButton('发送'), () => getButton('停止').waitFor())
  await page.locator('.dialog-cancel').dblclick()
  await locateReplies(page).getByText('done').waitFor()
  const { content } = await waitForCard(page, 1)
  expect(await page.locator('.bubble.user').count()).toBe(1)
  expect(await page.locator('.notice, .composer-error').count()).toBe(0)

  await content.getByText('空白').click({ clickCount: 3 })
  await content.getByText('点击 3 次').waitFor()

  const retry = page.locator('.for-text').getByRole('button', { name: '从这里重试' })
  await locateReplies(page).hover()
  await retry.dblclick()
  await getButton('打开原对话').waitFor()
  await waitForCard(page, 1)
  expect(countConversations()).toBe(2)

  const clickTwice = (button) => [button.click(), button.click()]
  const forkUrl = page.url()
  await retry.evaluate(clickTwice)
  await page.waitForURL((url) => url.href !== forkUrl)
  await getButton('新对话').first().evaluate(clickTwice)
  await page.locator('.welcome').waitFor()
  expect(countConversations()).toBe(4)

  const previousUrl = page.url()
  await getButton('新对话').first().focus()
  await page.keyboard.down('Enter')
  await page.waitForURL((url) => url.href !== previousUrl)
  await getButton('新对话').first().focus()
  await page.keyboard.down('Enter')
  await page.keyboard.up('Enter')
  await sendChatMessage(page, 'say 你好')
  await locateReplies(page).getByText('你好').waitFor()
  expect(countConversations()).toBe(5)
})

test('queued work is shown, and a restart names the server and resumes a countdown', async () => {
  const { page, root, server } = await openOrderingChat()
  await sendChatMessage(page, 'call countdown && menu')
  const [countdown, menu] = [await waitForCard(page, 1), await waitForCard(page, 2)]
  await sendChatMessage(page, 'call login')
  await page.locator('.dialog-cancel').waitFor()
  await menu.content.getByText('下单', { exact: true }).click()
  writeProject({ 'skills/demo/SKILL.md': '# Edited' }, root)
  await server.sessions().reload()
  await page.reload()
  await page.locator('.queued').getByText('下单 1 杯').waitFor()
  await page.getByText('文件改动待生效').waitFor()

  await server.restart()
  await page.getByText('mpsim 服务已停止').first().waitFor()
  expect(await page.locator('.notice.stopped, .queued').count()).toBe(0)
  const readCountdown = () => countdown.content.getByText('剩余').innerText()
  const textAfterRestart = await readCountdown()
  await expect.poll(readCountdown).not.toBe(textAfterRestart)
})

test('a silent model is named, and picking another continues the turn', async () => {
  const { page, model, getButton } = await openOrderingChat()
  model.faults.push({ status: 503, retryAfter: 0 }, 'stall')
  await sendChatMessage(page, 'say 你好')
  await page.getByText(/正在等待 openai\/scripted · 已等 [1-9]\d* 秒 · 第 2 次尝试/).waitFor()
  await getButton('更换模型').click()
  await page.getByLabel('模型名称').fill('other')
  await getButton('使用此模型').click()
  await getButton('发送').waitFor()
  expect(await locateReplies(page).allInnerTexts()).toEqual(['你好'])
  expect(model.requests.map(({ body }) => body.model)).toEqual(['scripted', 'scripted', 'other'])
  expect(await page.locator('.bubble.user').count()).toBe(1)
})

test('a message sent before New chat is acknowledged runs once, in the new chat, and leaves the composer', async () => {
  const { page, getButton } = await openOrderingChat()
  const previousUrl = page.url()
  await page.locator('textarea').fill('call menu')
  // Both clicks are made in one task, so that no response arrives between them.
  const buttons = [await getButton('新对话').elementHandle(), await getButton('发送').elementHandle()]
  await page.evaluate((elements) => elements.map((element) => element.click()), buttons)
  await waitForCard(page, 1)
  expect(page.url()).not.toBe(previousUrl)
  expect(await page.locator('.bubble.user').count()).toBe(1)
  expect(await page.locator('textarea').inputValue()).toBe('')
})
