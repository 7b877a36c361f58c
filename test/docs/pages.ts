import { globSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { packageRoot } from '../../server/install.ts'

const CODE_FENCE_PATTERN = /^ *```(\w*) ?(.*)\n([\s\S]*?)^ *```$/gm

/** Every page of the manual, by its path from the repository's root. */
export const DOC_PAGES = globSync(['*.md', 'docs/*.md', 'skills-examples/README.md'], { cwd: packageRoot })
  .map((path) => path.replaceAll('\\', '/'))
  .sort()

export const readDocPage = (page) => readFileSync(join(packageRoot, page), 'utf8').replaceAll('\r\n', '\n')

export const readDocProse = (page) => readDocPage(page).replace(CODE_FENCE_PATTERN, '')

/** A block is a `file` when a name follows its language. */
const listCodeBlocks = (page) =>
  [...readDocPage(page).matchAll(CODE_FENCE_PATTERN)].map(([, language, file, text]) => ({
    language,
    file,
    text,
  }))

/** Splits a line as a shell does, up to a comment, a pipe or a redirection. */
function splitShellWords(line) {
  const words = line.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? []
  const end = words.findIndex((word) => /^(#|\||&|\d?>|<$)/.test(word))
  return words.slice(0, end < 0 ? undefined : end).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'))
}

const LAUNCHER_PATTERN = /^(?:[A-Z_]+=\S* )*(?:(?:npx )?mpsim|node bin\/mpsim\.js|npm start(?: --)?)(?= |$)/

const parseCommand = (line) => ({
  line,
  words: splitShellWords(line),
  args: LAUNCHER_PATTERN.test(line) ? splitShellWords(line.replace(LAUNCHER_PATTERN, '')) : undefined,
})

/** Lists the files and shell commands of `page`, in order. A command that starts mpsim has `args`. */
export const listDocSteps = (page) =>
  listCodeBlocks(page).flatMap(({ language, file, text }) => {
    if (file) return [{ file, text }]
    if (language !== 'sh') return []
    const lines = text.replaceAll('\\\n', ' ').split(/\n|&&/)
    return lines.map((line) => parseCommand(line.trim()))
  })
