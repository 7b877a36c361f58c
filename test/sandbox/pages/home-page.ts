import { openApp } from '../../support/browser.ts'
import { createProjectFiles, type Files, writeProject } from '../../support/project.ts'
import { serveProject } from '../../support/server.ts'

export const createHomeFiles = ({ js = 'Page({})', wxml, wxss = '', json = {} }, files: Files = {}) =>
  createProjectFiles({
    files: {
      'pages/index/index.js': js,
      'pages/index/index.wxml': wxml,
      'pages/index/index.wxss': wxss,
      'pages/index/index.json': json,
      ...files,
    },
  })

export const listConsoleTexts = (conversation) =>
  conversation.events.filter(({ type }) => type === 'console').map(({ text }) => text)

/** Opens a project's home page in a browser. */
export async function openHomeInBrowser(pageSource, files: Files = {}) {
  const server = await serveProject(writeProject(createHomeFiles(pageSource, files)))
  const page = await openApp(server.url, { viewport: { width: 1280, height: 960 } })
  const id = new URL(page.url()).searchParams.get('conversation')
  const getConversation = () => server.sessions().find(id).conversation
  await getConversation().input.openEntryPoint({ kind: 'home' })
  await page.locator('[data-page][data-painted]').waitFor()
  const frame = page.frameLocator('[data-page] iframe')

  async function drag(selector, dx, dy) {
    await frame.locator(selector).hover()
    const { x, y, width, height } = await frame.locator(selector).boundingBox()
    await page.mouse.down()
    await page.mouse.move(x + width / 2 + dx, y + height / 2 + dy, { steps: 4 })
    await page.mouse.up()
  }
  return { server, page, frame, getConversation, drag, getLogs: () => listConsoleTexts(getConversation()) }
}
