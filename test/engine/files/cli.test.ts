import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runCli, runCliJson } from '../../cli/run.ts'
import { createPhotoStudioFiles, createPng } from '../../support/photo-studio.ts'
import { writeProject } from '../../support/project.ts'

const local = expect.stringMatching(/^wxfile:\/\/tmp\/\w+\.png$/)

function createFixture() {
  const cwd = writeProject({ '我的 猫.png': createPng(8, 6), 'b.png': createPng() })
  return { project: writeProject(createPhotoStudioFiles()), cwd, cat: join(cwd, '我的 猫.png') }
}

test('--attach applies to the next message', async () => {
  const { project, cat } = createFixture()
  const { status, turns } = await runCliJson([
    'chat',
    project,
    '-m',
    '帮我修改照片，背景换成蓝色',
    '--attach',
    cat,
    '-m',
    '这张',
  ])
  expect(status).toBe(0)
  expect(turns).toMatchObject([
    { wants: 'image', calls: [] },
    {
      attached: [cat],
      calls: [{ arguments: { imagePath: local } }],
      cards: [{ text: expect.stringContaining('8 by 6') }],
    },
  ])
})

test('/attach answers a request', async () => {
  const { project, cwd } = createFixture()
  const { stdout } = await runCli(['chat', project], {
    cwd,
    input: '帮我修改照片，背景换成蓝色\n/attach 我的 猫.png\n',
  })
  expect(stdout).toMatch(/To upload.*8 by 6/s)
})

test('call attaches files from disk, and reports a missing file by name', async () => {
  const { project, cwd, cat } = createFixture()
  const callCollage = (photos) =>
    runCliJson(['call', project, 'collage', '--args', JSON.stringify({ photos })], { cwd })
  expect(await callCollage([cat, 'b.png'])).toMatchObject({
    status: 0,
    result: { structuredContent: { photos: [local, local] } },
  })
  expect(await callCollage(['no.png'])).toMatchObject({
    status: 2,
    error: { message: 'Cannot attach no.png: there is no such file.' },
  })
  const linked = await callCollage(['https://example.test/a.png'])
  expect(linked.status).toBe(0)
  expect(linked.diagnostics.map(({ code }) => code)).toContain('attachment-missing')
})
