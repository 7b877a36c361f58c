import { expect, test } from 'vitest'
import { FILE_LIMITS } from '../../protocol/wx/local-files.ts'
import { typeText } from '../../server/driver/headless-driver.ts'
import { openHomeInBrowser } from '../sandbox/pages/home-page.ts'
import { openApp } from '../support/browser.ts'
import { sendChatMessage, waitForCard } from '../support/chat-page.ts'
import { createPhotoStudioFiles, createPng } from '../support/photo-studio.ts'
import { writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'

const photo = { name: '<b>猫.png', mimeType: 'image/png', buffer: createPng(40, 30) }
const getNaturalWidth = (image) => image.evaluate((element) => element.naturalWidth)
const getDraftAttachments = (page) => page.getByRole('list', { name: 'Attachments' }).getByRole('listitem')

async function openStudio() {
  const page = await openApp((await serveProject(writeProject(createPhotoStudioFiles()))).url)
  return page
}

async function chooseFiles(page, button, files) {
  const [chooser] = await Promise.all([
    page.waitForEvent('filechooser'),
    page.getByRole('button', { name: button }).click(),
  ])
  await chooser.setFiles(files)
}

test('a request is answered by its button, and the image reaches the bubble and the card', async () => {
  const page = await openStudio()
  await sendChatMessage(page, '帮我修改照片，背景换成蓝色')
  await chooseFiles(page, 'Upload image', photo)
  await expect.poll(() => getNaturalWidth(getDraftAttachments(page).getByAltText(photo.name))).toBe(40)
  await page.keyboard.press('Enter')
  const { content } = await waitForCard(page, 1)
  await content.getByText('40 by 30').waitFor()
  await expect.poll(() => getNaturalWidth(content.locator('img'))).toBe(40)
  expect(await getDraftAttachments(page).count()).toBe(0)
  await page.reload()
  await expect.poll(() => getNaturalWidth(page.locator('.user').getByAltText(photo.name))).toBe(40)
})

test('a page shows a local path and reads its size', async () => {
  const { frame, getConversation } = await openHomeInBrowser({
    wxml: '<input placeholder="Path" bindinput="show" /><image src="{{path}}" /><view>Width {{width}}</view>',
    js: 'Page({ async show({ detail }) { this.setData(await wx.getImageInfo({ src: detail.value })) } })',
  })
  await typeText(getConversation(), (await getConversation().files.add(photo.name, photo.buffer)).path)
  await frame.getByText('Width 40').waitFor()
  await expect.poll(() => getNaturalWidth(frame.locator('img'))).toBe(40)
})

test('files come by paste and by drop, and one that is removed is not sent', async () => {
  const page = await openStudio()
  const createDataTransfer = (name) =>
    page.evaluateHandle((name) => {
      const data = new DataTransfer()
      data.items.add(new File(['text'], name))
      return data
    }, name)
  await page
    .locator('textarea')
    .evaluate(
      (input, clipboardData) =>
        input.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true })),
      await createDataTransfer('pasted.txt'),
    )
  const dataTransfer = await createDataTransfer('<i>dropped.pdf')
  await page.locator('.thread').dispatchEvent('dragover', { dataTransfer })
  await page.getByText('Drop to attach').dispatchEvent('drop', { dataTransfer })
  await expect
    .poll(() => getDraftAttachments(page).locator('bdi').allTextContents())
    .toEqual(['pasted.txt', '<i>dropped.pdf'])

  await page.getByRole('button', { name: 'Remove pasted.txt' }).click()
  await sendChatMessage(page, '打印文档')
  await page.getByRole('log').getByText('printDocument').waitFor()
  expect(await page.locator('.user bdi').allTextContents()).toEqual(['<i>dropped.pdf'])
})

test('limits are explained, and a failed upload returns the message to the composer', async () => {
  const page = await openStudio()
  await chooseFiles(page, 'Attach images or files', Array(10).fill(photo))
  await page.getByRole('alert').getByText('9 attachments').waitFor()
  expect(await getDraftAttachments(page).count()).toBe(9)
  await chooseFiles(page, 'Attach images or files', {
    ...photo,
    buffer: Buffer.alloc(FILE_LIMITS.fileBytes + 1),
  })
  await page.getByRole('alert').getByText('over 25 MB').waitFor()

  await page.route('**/upload/**', (route) => route.fulfill({ status: 400, json: { message: 'No room.' } }))
  await sendChatMessage(page, '帮我拼图')
  await page.getByRole('alert').getByText('No room.').waitFor()
  expect(await page.locator('textarea').inputValue()).toBe('帮我拼图')
  expect(await getDraftAttachments(page).count()).toBe(9)
})
