import { join } from 'node:path'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { ProjectError } from '../../project/project.ts'
import { addSkill, type ScaffoldResult } from '../../project/scaffold/add-skill.ts'
import { escapeTerminalText, styleTerminalText } from '../format.ts'
import { printJson, printLine } from '../output.ts'

/** Double quotes work in POSIX shells, cmd and PowerShell alike. */
const quotePath = (path: string) => (/^[\p{L}\p{N}./:_-]+$/u.test(path) ? path : `"${path}"`)

function printScaffoldSummary(
  { folder: directory, created, changed, add }: ScaffoldResult,
  projectDirectory: string,
  name: string,
): void {
  printLine(`Added the skill ${name} to ${escapeTerminalText(directory)}\n`)
  for (const file of created)
    printLine(`  ${styleTerminalText('green', 'created')}  ${escapeTerminalText(file)}`)
  for (const file of changed)
    printLine(`  ${styleTerminalText('yellow', 'changed')}  ${escapeTerminalText(file)}`)
  if (add) {
    printLine(`\nA build writes this project's app.json. Add these entries to its source, write the page`)
    printLine(`pages/${name}/index, and have the build copy skills/${name} as it is:\n`)
    printJson(add)
  }
  const [project, cases] = [projectDirectory, join(projectDirectory, 'cases', `${name}.yaml`)].map((path) =>
    escapeTerminalText(quotePath(path)),
  )
  printLine(`\nNext:\n  mpsim ${project}\n  mpsim check ${project} --run\n  mpsim eval ${project} ${cases}`)
}

export function runInitCommand(
  projectDirectory: string,
  { name, json }: { name: string; json?: boolean },
): void {
  let scaffold: ScaffoldResult
  try {
    scaffold = addSkill(projectDirectory, name)
  } catch (cause) {
    if (cause instanceof ProjectError) throw cause
    throw new MpsimError('init-failed', { cause })
  }
  if (json) printJson(scaffold)
  else printScaffoldSummary(scaffold, projectDirectory, name)
}
