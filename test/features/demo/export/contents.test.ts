import { spawnSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { exportDemo } from '../../../../server/features/demo/export/index.ts'
import { Redaction } from '../../../../server/features/demo/storyboard/redaction.ts'
import { packageRoot } from '../../../../server/install.ts'
import { writeProject } from '../../../support/project.ts'
import { recordShop } from './shop.ts'

const extractDemoJson = (html) => /id="demo">(.*?)<\/script>/s.exec(html)[1]

test('contains all displayed content, in order, in under 1 MB', async () => {
  const { html, profile, missingImages } = exportDemo(await recordShop())
  const { storyboard, assets } = JSON.parse(extractDemoJson(html))
  expect(storyboard.frames.map(({ kind }) => kind).join(' ')).toBe(
    'start user reply card screen screen user expiry reply entry screen',
  )
  for (const text of ['Latte', 'Unfolded', 'Too late', 'Pay here', 'Dear Ada'])
    expect(extractDemoJson(html)).toContain(text)
  expect(Object.values(assets)).toEqual([expect.stringMatching(/^data:image\/png;base64,/)])
  expect({ profile, missingImages }).toEqual({ profile: 'latest', missingImages: 1 })
  expect(Buffer.byteLength(html)).toBeLessThan(1_000_000)
})

test('credits the third-party packages of its player', async () => {
  const { html } = exportDemo(await recordShop())
  expect(html).toContain('@license React')
  expect(html).toMatch(/^react-markdown@[\d.]+ \(MIT\) Copyright /m)
})

test('contains nothing that was not displayed', async () => {
  const recording = await recordShop()
  const { html } = exportDemo(recording)
  expect(new Set(JSON.stringify(recording).match(/UNSEEN-\w+/g)).size).toBeGreaterThan(15)
  expect(html.match(/.{0,30}UNSEEN.{0,20}/g)).toBeNull()
  for (const text of [recording.project.root, 'scripted', 'skills/demo', 'pages/', '<'])
    expect(extractDemoJson(html)).not.toContain(text)
})

test('redacts across nodes, Markdown, entities, styles and attributes', async () => {
  const { html, unmatched } = exportDemo(await recordShop(), ['Ada Lovelace', 'Grace', ' '])
  expect(extractDemoJson(html).match(/.{0,30}(\bada\b|love|lace\b).{0,20}/gi)).toBeNull()
  expect(html).toContain('Done, **███** ████████')
  expect(unmatched).toEqual(['Grace'])
})

test('redacting a term that is also an event type leaves the events unchanged', async () => {
  const listEventTypes = (html) =>
    JSON.parse(extractDemoJson(html)).storyboard.frames.flatMap(({ events }) =>
      events.map(({ type }) => type),
    )
  const recording = await recordShop()
  expect(listEventTypes(exportDemo(recording, ['card', 'user', 'e']).html)).toEqual(
    listEventTypes(exportDemo(recording).html),
  )
})

test.each([
  [['13800138000'], '电话 138 0013 8000。', '电话 ███ ████ ████。'],
  [['13800138000'], '[138]()-0013-8000', '[███]()-████-████'],
  [['a.b*'], 'axb a.b*', 'axb ████'],
  [['张三', '三丰'], '张三丰', '███'],
  [['𠮷田'], '𠮷田さん', '███さん'],
])('redacting %j in %s', (terms, text, expected) =>
  expect(new Redaction(terms).redactText(text)).toBe(expected),
)

test('a card with a delayed paint does not produce a blank frame', async () => {
  const recording = await recordShop()
  const slow = {
    ...recording,
    events: recording.events.map((event) => ({ ...event, time: event.seq * 2000 })),
  }
  const card = JSON.parse(extractDemoJson(exportDemo(slow).html)).storyboard.frames.find(
    ({ kind }) => kind === 'card',
  )
  expect(JSON.stringify(card.paints)).toContain('Latte')
})

test('redacts the text of an SVG image', async () => {
  const recording = await recordShop()
  const base64 = btoa('<svg><text>Ada <tspan>Lovelace</tspan></text></svg>')
  const assets = recording.assets.map(({ src }) => ({ src, type: 'image/svg+xml', base64 }))
  const [url] = Object.values(
    JSON.parse(extractDemoJson(exportDemo({ ...recording, assets }, ['Ada Lovelace']).html)).assets,
  )
  expect(await (await fetch(url)).text()).toContain('><text>███ <tspan>████████</tspan></text></svg>')
})

test('compresses a long conversation, and rejects one that exceeds the size limit', async () => {
  const recording = await recordShop()
  const createRecordingWithMessage = (text) => ({
    ...recording,
    events: recording.events.map((event) => (event.type === 'user' ? { ...event, text } : event)),
  })
  const { html } = exportDemo(createRecordingWithMessage('拿铁'.repeat(200_000)))
  expect(Buffer.byteLength(html)).toBeLessThan(1_000_000)
  expect(String(gunzipSync(Buffer.from(JSON.parse(extractDemoJson(html)).storyboard, 'base64')))).toContain(
    'Pay here',
  )
  expect(() => exportDemo(createRecordingWithMessage(randomBytes(500_000).toString('hex')))).toThrow(
    'too long to export',
  )
})

test('the command writes demo.html, and overwrites a file only when -o names it', async () => {
  const cwd = writeProject({ '录制 1.json': await recordShop() })
  const runExport = (...args) =>
    spawnSync(process.execPath, [join(packageRoot, 'bin/mpsim.js'), 'export', '录制 1.json', ...args], {
      cwd,
      encoding: 'utf8',
    })
  expect(JSON.parse(runExport('--json').stdout)).toMatchObject({
    file: join(cwd, 'demo.html'),
    profile: 'latest',
    caveats: expect.arrayContaining([expect.stringContaining('shows no atomic cards')]),
  })
  expect(runExport()).toMatchObject({ status: 2, stderr: expect.stringContaining('exists') })
  expect(runExport('-o', '录制 1.json')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('the recording itself'),
  })
  expect(runExport('-o', 'demo.html', '--redact', 'Latte', '--redact', 'Mocha').stdout).toContain(
    '"Mocha" is nowhere',
  )
  expect(readFileSync(join(cwd, 'demo.html'), 'utf8')).not.toContain('Latte')
})
