import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { imageSize } from 'image-size'
import { load } from 'js-yaml'
import { expect, test } from 'vitest'
import { examplesPath, packageRoot } from '../../server/install.ts'
import { runCli } from '../cli/run.ts'
import { writeProject } from '../support/project.ts'
import { listDocSteps, readDocPage } from './pages.ts'

const SKILL_PATH = 'agent-skill/mpsim/SKILL.md'
const commands = listDocSteps(SKILL_PATH).flatMap(({ args }) => (args ? [args] : []))

test('the front matter is that of an Agent Skill', () => {
  const { name, description } = load(readDocPage(SKILL_PATH).split(/^---$/m)[1])
  expect(name).toBe('mpsim')
  expect(description.length).toBeLessThanOrEqual(1024)
})

test('every command that runs code has the network off', () => {
  for (const args of commands.filter(([name]) => name !== 'check'))
    expect(args.join(' ')).toContain('--network off')
})

test('every command succeeds in a project that has the skill, and outputs the documented keys', {
  timeout: 180_000,
}, async () => {
  const cwd = writeProject({})
  cpSync(examplesPath, cwd, { recursive: true })
  cpSync(join(packageRoot, 'agent-skill'), join(cwd, '.agents', 'skills'), { recursive: true })
  const env = { MPSIM_DATA_DIR: writeProject({}) }
  const outputs = []
  for (const args of commands) {
    const { status, stdout } = await runCli(args, { cwd, env })
    expect(status, `${args.join(' ')}\n${stdout}`).toBe(0)
    outputs.push(JSON.parse(stdout))
  }

  const expectText = (text) => ({ text: expect.stringContaining(text) })
  expect(outputs).toMatchObject([
    {
      skills: expect.arrayContaining([
        expect.objectContaining({ apis: expect.arrayContaining(['searchDrinks']) }),
      ]),
    },
    {
      result: { isError: false, structuredContent: {} },
      console: expect.any(Array),
      card: expectText('拿铁'),
    },
    {
      resumed: false,
      browser: expect.stringContaining('--conversation try-1'),
      screen: { cards: [expectText('拿铁')] },
    },
    {
      resumed: true,
      turns: [{ outcome: 'done', calls: [{ name: 'selectDrink' }] }, { screenshot: expect.any(String) }],
    },
    { screen: { page: expectText('石磨抹茶'), prompts: [] } },
    { screen: expect.not.objectContaining({ page: expect.anything() }) },
    { turns: [{ user: '来杯拿铁' }, { tap: '拿铁' }] },
    { passed: 1, failed: 0, errors: 0 },
  ])
  for (const name of ['card', 'chat', 'page'])
    expect(imageSize(readFileSync(join(cwd, '.mpsim', `${name}.png`))).type).toBe('png')
})
