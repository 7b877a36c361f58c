import { expect, test } from 'vitest'
import { examplesPath } from '../../server/install.ts'
import { writeProject } from '../support/project.ts'
import { runCliJson } from './run.ts'

const SHELL_HINT_PATTERN = /shell .* double quotes.*cmd\.exe.*PowerShell/s

test.each([
  [['chek', 'my-app'], /^"chek" is not a command\. The commands are chat, call, check, .*init, chats\./],
  [['eval', 'my-app'], /'cases'\.\nUsage: mpsim eval \[options\] <project> <cases\.\.\.>/],
  [['check', 'my', 'app'], /Put quotes around .*\nUsage: mpsim check /],
  [['check', 'skills-examples'], `does not exist. Copy the examples from ${examplesPath}`],
  [['check', 'my-app'], 'does not exist. Specify the directory of a Mini Program.'],
  [['call', examplesPath, 'getWeather', '--args', '{city:上海}'], SHELL_HINT_PATTERN],
  [['call', examplesPath, 'getWeather', '--args', "'{city:上海}'"], SHELL_HINT_PATTERN],
  [['call', examplesPath, 'getWeather', '--args', '{"city":'], /Expected a JSON object, such as [^\n]*$/],
])('%j exits with 2 and a usage hint', async (args, expectedHint) => {
  const { status, error } = await runCliJson(args, { cwd: writeProject({}) })
  expect(status).toBe(2)
  expect(error.message).toMatch(expectedHint)
})
