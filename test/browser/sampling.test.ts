import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { locateReplies, openChat, sendChatMessage } from '../support/chat-page.ts'

test('a decision is sampled, reworded in memory, compared, and written back', async () => {
  const { page, model, server } = await openChat()
  const file = join(server.sessions().options.project.root, 'skills/demo/mcp.json')
  const original = readFileSync(file, 'utf8')
  const getButton = (name) => page.locator('.sampling').getByRole('button', { name, exact: true })
  const getRow = (name) => page.getByRole('region', { name: 'openai/scripted' }).getByRole('figure', { name })
  await sendChatMessage(page, 'pick menu order order order {"name":"Latte"}')
  await locateReplies(page).getByText('done').waitFor()

  await page.locator('.tabs').getByRole('button', { name: 'Sample' }).click()
  await page.getByLabel('Times').fill('8')
  await getButton('Sample').click()
  await getRow('order').getByText('6/8').waitFor()
  expect(await getRow('order').innerText()).toMatch(/75%\s+6\/8\s+41–93%\s+6× {"name":"Latte"}/)

  await getButton('order').click()
  await page.getByLabel('demo/order description').fill('Orders <b>one</b> drink')
  const requestCount = model.requests.length
  await getButton('Sample with edits').click()
  await getRow('order').getByText('6/8').nth(1).waitFor()
  expect(await getRow('order').innerText()).toContain('0 pts')
  expect(model.requests.length - requestCount).toBe(8)
  expect(JSON.stringify(model.requests.at(-1).body.tools)).toContain('Orders <b>one</b> drink')
  expect(readFileSync(file, 'utf8')).toBe(original)

  await getButton('Preview changes').click()
  await page.locator('[data-line="added"]').getByText('Orders <b>one</b> drink').waitFor()
  writeFileSync(file, `// Meanwhile\n${original}`)
  await getButton('Write to files').click()
  await page.getByRole('alert').getByText('has changed since').waitFor()
  await getButton('Reload the files').click()
  await page.getByText('has changed since').waitFor({ state: 'detached' })
  await getButton('Preview changes').click()
  await getButton('Write to files').click()
  await page.getByText('Written to skills/demo/mcp.json').waitFor()
  expect(readFileSync(file, 'utf8')).toBe(
    `// Meanwhile\n${original.replace('Runs order', 'Orders <b>one</b> drink')}`,
  )
  expect(server.sessions().options.project.skills[0].apis[1].description).toBe('Orders <b>one</b> drink')

  model.faults.push('none', ...Array(4).fill('stall'))
  await getButton('Sample').click()
  await page.getByText('1 of 8 answers').waitFor()
  await getButton('Stop').click()
  await getButton('Sample').waitFor()
  expect(await page.getByText('1 of 8 answers').count()).toBe(1)

  await page.locator('.tabs').getByRole('button', { name: 'Inspector' }).click()
  await page.locator('.panel-body').getByText('openai/scripted').last().click()
  await page.locator('.panel-body').getByRole('button', { name: 'Sample' }).click()
  await page.locator('.sampling > header').getByText('Step 2').waitFor()
  expect(await page.locator('.sampling > header').innerText()).toContain('chose text')
  expect(await page.locator('.choice').count()).toBe(0)
})

test('"After" is hidden once the text changes, and the editors follow the files without losing an edit', async () => {
  const { page, server } = await openChat({ browser: { locale: 'zh-CN' } })
  const file = join(server.sessions().options.project.root, 'skills/demo/mcp.json')
  const getButton = (name) => page.locator('.sampling').getByRole('button', { name, exact: true })
  const afterLabel = page.locator('.sampling-charts').getByText('修改后').first()
  const [orderEditor, menuEditor] = ['order', 'menu'].map((name) => page.getByLabel(`demo/${name} 描述`))
  async function replaceOnDisk(text: string, replacement: string) {
    writeFileSync(file, readFileSync(file, 'utf8').replace(text, replacement))
    await server.sessions().reload()
  }
  await sendChatMessage(page, 'call order')
  await locateReplies(page).getByText('done').waitFor()
  await page.locator('.tabs').getByRole('button', { name: '采样' }).click()
  await page.getByLabel('次数').fill('2')
  await orderEditor.fill('下单一杯')
  await getButton('用修改后的文字采样').dblclick()
  await afterLabel.waitFor()

  await orderEditor.fill('下单两杯')
  await page.getByText('“修改后”的结果已过期').waitFor()
  await orderEditor.fill('下单一杯')
  await afterLabel.waitFor()
  await getButton('放弃修改').click()
  await afterLabel.waitFor({ state: 'detached' })

  await orderEditor.fill('未保存的修改')
  await page.getByLabel('编辑…').selectOption('demo/menu')
  await replaceOnDisk('Runs menu', '显示菜单')
  await expect.poll(() => menuEditor.inputValue()).toBe('显示菜单')
  await page.getByText('文件在采样之后有改动').waitFor()
  await getButton('预览改动').click()
  await page.locator('[data-line="added"]').getByText('未保存的修改').waitFor()

  await replaceOnDisk('Runs order', '磁盘上的修改')
  await page.locator('.prompt-text-conflict').getByText('磁盘上的修改').waitFor()
  expect(await orderEditor.inputValue()).toBe('未保存的修改')
  expect(await getButton('写入文件').count()).toBe(0)
})
