import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import { mapStrings } from '../../protocol/json.ts'
import { exportDemo } from '../../server/features/demo/export/index.ts'
import { parseRecording } from '../../server/features/recording/read.ts'
import { createPortableRecording } from '../../server/features/recording/record.ts'
import { getDistPath } from '../../server/install.ts'
import { runCli } from '../cli/run.ts'
import { openApp, openPage } from '../support/browser.ts'
import { sendChatMessage, waitForCard } from '../support/chat-page.ts'
import { attachScriptedModel, startConversation } from '../support/conversation.ts'
import { startTestModelServer } from '../support/loopback.ts'
import { createProjectFiles, writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'
import { expectNoActiveContent, expectNoActiveContentInMedia } from './active-content.ts'
import { createMarkupProject, MARKER_SCRIPT, MARKUP, SCRIPT_URL, SVG } from './markup-project.ts'

const REPLY = `[a](${SCRIPT_URL}) <${SCRIPT_URL}> ![b](${SCRIPT_URL}) [^1] \`${MARKUP}\` ${MARKUP} ${SVG}`
const SCRIPT = `call show ${JSON.stringify({ [MARKUP]: MARKUP })} && fail && hand && <img/src=x/onerror=${MARKER_SCRIPT}>\nsay ${REPLY}`

const clickButton = (page, name) => page.getByRole('button', { name, exact: true }).first().click()

async function serveAndOpen(files, bypassCSP, options) {
  const server = await serveProject(writeProject(files), options)
  const page = await openApp(server.url, { bypassCSP, reducedMotion: 'reduce' })
  return page
}

async function visitAllPanels(page) {
  for (const tab of await page.locator('.tabs button').all()) {
    await tab.click()
    await expectNoActiveContent(page)
  }
  await clickButton(page, 'Inspector')
  const rows = page.getByRole('listbox', { name: 'Timeline' }).getByRole('option')
  await rows.first().waitFor()
  for (const row of await rows.all()) {
    await row.dispatchEvent('click')
    await expectNoActiveContent(page)
  }
}

async function stepThroughPresentation(page) {
  for (let step = 0; step < 8; step++) {
    await page.keyboard.press('ArrowRight')
    await expectNoActiveContent(page)
  }
  await page.locator('[data-page][data-painted]').first().waitFor()
  await expectNoActiveContent(page)
}

async function runPresentation(page) {
  await clickButton(page, 'Present')
  await clickButton(page, 'Start')
  await page.getByText(/Step 0 of/).waitFor()
  await stepThroughPresentation(page)
}

/** A recording with tags, attributes, styles and asset types that no realm or server produces. */
async function createEditedRecording() {
  const chat = await startConversation(createMarkupProject())
  await attachScriptedModel(chat)
  await chat.sendMessage(SCRIPT)
  await chat.input.openEntryPoint({ kind: 'home' })
  await chat.waitUntilInteractive()
  const recording = structuredClone(await createPortableRecording(chat))
  for (const paint of recording.paints) {
    const root = paint.nodes.find(({ id }) => id === 0)
    const attrs = {
      src: '/page.svg',
      href: SCRIPT_URL,
      onclick: MARKER_SCRIPT,
      srcdoc: MARKUP,
      is: MARKUP,
      slot: MARKUP,
      nodes: MARKUP,
    }
    const tags = ['script', 'iframe', 'image', 'video', 'rich-text', 'web-view', 'constructor', '', MARKUP]
    const added = tags.map((tag, index) => ({
      id: 9000 + index,
      tag,
      children: [],
      attrs,
      class: MARKUP,
      style: MARKUP,
      events: [MARKUP],
    }))
    root?.children.push(...added.map(({ id }) => id))
    paint.nodes.push(...(root ? added : []))
    paint.styles?.push(MARKUP, `@import "${SCRIPT_URL}";`)
  }
  const base64 = btoa(SVG)
  recording.assets.push(
    { src: '/page.svg', type: 'text/html', base64 },
    { src: SCRIPT_URL, type: `image/svg+xml;${MARKUP}`, base64 },
  )
  recording.project.root = MARKUP
  recording.masked.push({ placeholder: 'MASKED1xxxxx', where: MARKUP, name: MARKUP })
  recording.events = mapStrings(recording.events, (text) => (text === 'openai/scripted' ? MARKUP : text))
  return JSON.stringify(recording)
}

// The Content Security Policy only adds restrictions, so a test that passes without it also passes with it.
describe.each(process.env.MPSIM_LONG_TESTS ? [true, false] : [true])(
  'with the policy bypassed: %s',
  (bypassCSP) => {
    test('the chat, its panel, pages, a web-view and a presentation show markup as text', {
      timeout: 120_000,
    }, async () => {
      const { baseUrl } = await startTestModelServer()
      const page = await serveAndOpen(createMarkupProject(), bypassCSP, { model: 'openai/scripted', baseUrl })
      await page
        .locator('.phone input[type=file]')
        .first()
        .setInputFiles([
          {
            name: `<img src=x onerror=${MARKER_SCRIPT}>.html`,
            mimeType: 'text/html',
            buffer: Buffer.from(MARKUP),
          },
          { name: 'mark.svg', mimeType: 'image/svg+xml', buffer: Buffer.from(SVG) },
        ])
      await expectNoActiveContent(page)
      await sendChatMessage(page, SCRIPT)
      await (await waitForCard(page, 1)).content.getByText(MARKUP).first().waitFor()
      expect(await page.locator('.reply').textContent()).toContain(MARKUP)
      await page.locator('.entry-card').first().click()
      const home = page.frameLocator('[data-page][data-painted] iframe')
      await home.getByText('Ask', { exact: true }).click()
      await page.getByPlaceholder(MARKUP).waitFor()
      await home.locator('video[src^="blob:"]').waitFor({ state: 'attached' })
      await expectNoActiveContentInMedia(page)
      await page.keyboard.press('Escape')
      await home.getByText('Web', { exact: true }).click()
      await page
        .frameLocator('[data-stack-position="top"] iframe')
        .frameLocator('iframe')
        .getByText('Confined')
        .waitFor()
      await visitAllPanels(page)
      await runPresentation(page)

      await page.evaluate((html) => document.body.insertAdjacentHTML('beforeend', html), MARKUP)
      if (bypassCSP) await page.waitForFunction('window.ran')
      await expect(expectNoActiveContent(page)).rejects.toThrow()
    })

    test('an edited recording shows markup as text when it is opened, presented and exported', {
      timeout: 120_000,
    }, async () => {
      const json = await createEditedRecording()
      const page = await serveAndOpen(createProjectFiles(), bypassCSP)
      await clickButton(page, 'Recordings')
      await page
        .locator('.recording-tools input')
        .setInputFiles({ name: `${MARKUP}.json`, mimeType: 'application/json', buffer: Buffer.from(json) })
      await (await waitForCard(page, 1)).content.locator('wx-constructor').waitFor({ state: 'attached' })
      await expectNoActiveContentInMedia(page)
      await visitAllPanels(page)
      await runPresentation(page)

      const directory = writeProject({ 'demo.html': exportDemo(parseRecording(json, 'edited.json')).html })
      await page.goto(pathToFileURL(join(directory, 'demo.html')).href)
      await page.getByText('profile latest').waitFor()
      await stepThroughPresentation(page)
      expect(await page.locator('.reply').textContent()).toContain(MARKUP)
    })
  },
)

test('an evaluation report and the contact sheet show markup as text, with no policy', async () => {
  const { baseUrl } = await startTestModelServer()
  const cases = [{ name: MARKUP, turns: [{ user: SCRIPT, expect: { card: `no ${MARKUP}` } }] }]
  const root = writeProject({ ...createMarkupProject(), 'cases.yaml': { cases } })
  const report = writeProject({})
  const options = ['--model', `openai/${MARKUP}`, '--base-url', baseUrl, '--report', report]
  expect(await runCli(['eval', root, join(root, 'cases.yaml'), ...options])).toMatchObject({ status: 1 })
  const page = await openPage(undefined, { bypassCSP: true })
  await page.goto(pathToFileURL(join(report, 'report.html')).href)
  expect(await page.locator('.case .name').textContent()).toBe(MARKUP)
  await expectNoActiveContent(page)

  await page.goto('about:blank')
  await page.evaluate(readFileSync(getDistPath('contact-sheet.js'), 'utf8'))
  const [paint] = JSON.parse(await createEditedRecording()).paints
  await page.evaluate((card) => drawSheet([card], 375), { caption: MARKUP, paint })
  expect(await page.locator('p').first().textContent()).toContain(MARKUP)
  await expectNoActiveContent(page)
})
