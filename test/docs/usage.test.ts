import { Command } from 'commander'
import { expect, test, vi } from 'vitest'
import { runCliProgram } from '../../server/cli/program.ts'
import { DOC_PAGES, listDocSteps, readDocPage, readDocProse } from './pages.ts'

// The real CLI parses each command line, with its actions and hooks stubbed.
const { action } = Command.prototype
vi.spyOn(Command.prototype, 'hook').mockReturnThis()
vi.spyOn(Command.prototype, 'action').mockImplementation(function () {
  return action.call(this, () => {})
})
const parseSpy = vi.spyOn(Command.prototype, 'parseAsync')
await runCliProgram([])
const [program] = parseSpy.mock.contexts

const listCommandOptions = (command) => ['--help', ...command.options.flatMap(({ long }) => long ?? [])]
const ALL_OPTIONS = [...new Set([program, ...program.commands].flatMap(listCommandOptions))]
const findOptions = (text) => text.match(/(?<![\w-])--[a-z][a-z-]*/g) ?? []

/** Options of llama.cpp's server. */
const THIRD_PARTY_OPTIONS = ['--jinja']

const COMMAND_LINES = DOC_PAGES.flatMap((page) =>
  listDocSteps(page).flatMap(({ line, args }) => (args ? [[page, line, args]] : [])),
)

test.each(COMMAND_LINES)('%s: %s', async (_page, _line, args) => {
  await expect(runCliProgram(args)).resolves.toBe(0)
})

test.each([
  [['chat', '.', '--tpa', 'x'], '--tpa'],
  [['call', '.'], "argument 'api'"],
  [['chta', '.'], '"chta" is not a command'],
  [['--profile', 'none'], "'none' is invalid"],
])('an invalid command line such as %j is rejected', (args, message) =>
  expect(runCliProgram(args)).rejects.toThrow(message),
)

test.each(DOC_PAGES)('every command and option in the prose of %s exists', (page) => {
  const unknown = [...readDocProse(page).matchAll(/`((?:mpsim |--)[^`\n]*)`/g)].flatMap(([, code]) => {
    const [, name] = code.match(/^mpsim ([a-z]+)(?: |$)/) ?? []
    const command = program.commands.find((it) => it.name() === name)
    if (name && !command) return [code]
    const known = command ? listCommandOptions(command) : [...ALL_OPTIONS, ...THIRD_PARTY_OPTIONS]
    return findOptions(code).filter((option) => !known.includes(option))
  })
  expect(unknown).toEqual([])
})

test('docs/cli.md has every command, and the manual has every option', () => {
  const commands = program.commands.map((command) => `\`mpsim ${command.name()}`)
  expect(commands.filter((command) => !readDocPage('docs/cli.md').includes(command))).toEqual([])
  const documented = findOptions(DOC_PAGES.map(readDocPage).join('\n'))
  expect(ALL_OPTIONS.filter((option) => !documented.includes(option))).toEqual([])
})
