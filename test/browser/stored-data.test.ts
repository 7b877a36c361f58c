import { expect, test } from 'vitest'
import { storeChat } from '../engine/store/fixture.ts'
import { createCloudFiles, createSeedConfig, runWithCloudClient } from '../sandbox/cloud/fixture.ts'
import { openApp } from '../support/browser.ts'
import { sendChatMessage } from '../support/chat-page.ts'
import { writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'

test('in Chinese, the workbench overwrites nothing without confirmation, and chats are listed and deleted', async () => {
  const server = await serveProject(
    writeProject(createCloudFiles({}, createSeedConfig({ goods: [{ _id: 'tea', price: 1 }] }))),
  )
  const page = await openApp(server.url, { locale: 'zh-CN' })
  const clickButton = (name, scope = page) => scope.getByRole('button', { name, exact: true }).click()
  const openTab = (name) => page.locator('.tabs').getByText(name).click()
  const waitForAlert = (text) => page.getByRole('alert').getByText(text).waitFor()
  await sendChatMessage(page, '你好')
  await page.getByRole('log').locator('.reply').waitFor()
  const [{ conversation }] = server.sessions().all
  const getPrice = () => conversation.cloud.collections.get('goods').get('tea').price

  await openTab('工作台')
  await clickButton('云数据库')
  const editor = page.getByLabel('记录（JSON）')
  await clickButton('添加')
  await editor.fill('{"_id":"tea"}')
  await clickButton('保存')
  await waitForAlert('已有 _id 为 "tea"')
  await clickButton('取消')
  await page.locator('.cloud-documents button').click()
  await editor.fill('{"price":2}')
  await runWithCloudClient(
    conversation,
    `await db.collection('goods').doc('tea').update({ data: { price: 3 } })`,
  )
  await clickButton('保存')
  await waitForAlert('已被修改')
  expect(await editor.inputValue()).toBe('{"price":2}')
  const file = {
    name: 'a.json',
    mimeType: 'application/json',
    buffer: Buffer.from('{"_id":"tea","price":4}'),
  }
  await page.locator('.workbench-bar input[type=file]').setInputFiles(file)
  await waitForAlert('已有 _id')
  expect(getPrice()).toBe(3)
  await clickButton('导入并覆盖 1 条记录')
  await expect.poll(getPrice).toBe(4)

  const { store } = server.sessions().options
  store.runTransaction(() => {
    for (let index = 0; index < 101; index++) storeChat(store, `old-${index}`, { project: '/removed' })
  })
  await openTab('录制')
  const rows = page.locator('.chat-list li')
  await expect.poll(() => rows.allTextContents()).toEqual([expect.stringMatching(/你好.*\d KB/)])
  await page.getByLabel('所有项目').check()
  await clickButton('显示更多（还有 2 个）')
  await expect.poll(() => rows.count()).toBe(102)
  await clickButton('删除', rows.nth(1))
  await clickButton('删除', rows.nth(1))
  await expect.poll(() => rows.count()).toBe(101)
  await clickButton('全部删除')
  await waitForAlert('永久删除所有项目的 101 个对话')
  await clickButton('删除', page.locator('.chat-list-toolbar'))
  await expect.poll(() => rows.allTextContents()).toEqual([expect.stringContaining('（空对话）')])
  expect(await page.getByRole('log').locator('.reply').count()).toBe(0)
  expect(store.getProjectRoot(conversation.id)).toBeUndefined()
})
