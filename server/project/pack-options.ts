import { join, posix } from 'node:path'
import type { SourceLocation } from '../../protocol/diagnostics/index.ts'
import type { JsonField } from './json/file.ts'
import { readDevToolsSettings } from './location.ts'
import { getRelativePath, isUnderDirectory, toProjectPath } from './paths.ts'
import type { Project } from './project.ts'

/** What project.config.json says about the files that DevTools uploads. Paths are relative to the project's root. */
export interface PackOptions {
  /** The location of `packOptions.include`. Absent if there is no project.config.json. */
  includeLocation?: SourceLocation
  /** Whether DevTools omits files that nothing refers to, as it does by default. */
  omitsUnusedFiles: boolean
  /** Whether a rule is a `regexp`. A project's regular expressions are not run outside the sandbox. */
  hasUnevaluatedRules: boolean
  isIncluded(file: string): boolean
  /** The location of the `ignore` rule that excludes `file`. An `include` rule takes precedence. */
  findIgnoreRule(file: string): SourceLocation | undefined
}

/** Linear in the product of the lengths, whatever `glob` is. A `*` also matches across directories. */
function matchesGlob(file: string, glob: string): boolean {
  const [first = '', ...parts] = glob.replaceAll('**/', '*').split(/\*+/)
  const last = parts.pop()
  if (last === undefined) return file === first
  let index = file.startsWith(first) ? first.length : -1
  for (const part of parts) {
    const start = index < 0 ? -1 : file.indexOf(part, index)
    index = start < 0 ? -1 : start + part.length
  }
  return index >= 0 && file.slice(index).endsWith(last)
}

const MATCHERS = new Map<unknown, (file: string, value: string) => boolean>([
  ['file', (file, value) => file === toProjectPath(value)],
  ['folder', (file, value) => isUnderDirectory(toProjectPath(value), file)],
  ['prefix', (file, value) => posix.basename(file).startsWith(value)],
  ['suffix', (file, value) => file.endsWith(value)],
  ['glob', (file, value) => matchesGlob(file, toProjectPath(value))],
])

export function readPackOptions({
  root,
  settingsDirectory,
}: Pick<Project, 'root' | 'settingsDirectory'>): PackOptions {
  const settings = settingsDirectory ? readDevToolsSettings(settingsDirectory, []) : undefined
  const getLocation = ({ location }: JsonField) => ({
    file: getRelativePath(root, join(settingsDirectory ?? root, location.file)),
    line: location.line,
  })
  const readRules = (key: string) =>
    (settings?.at('packOptions', key).listItems() ?? []).map((rule) => ({
      type: rule.at('type').value,
      value: rule.at('value').optional('text')?.toLowerCase(),
      location: getLocation(rule),
    }))
  const [include, ignore] = [readRules('include'), readRules('ignore')]
  // DevTools matches without regard to letter case.
  const findRule = (rules: typeof include, file: string) =>
    rules.find(({ type, value }) => value && MATCHERS.get(type)?.(file.toLowerCase(), value))
  return {
    includeLocation: settings && getLocation(settings.at('packOptions', 'include')),
    omitsUnusedFiles: settings?.at('setting', 'ignoreUploadUnusedFiles').value !== false,
    hasUnevaluatedRules: [...include, ...ignore].some(({ type }) => type === 'regexp'),
    isIncluded: (file) => findRule(include, file) !== undefined,
    findIgnoreRule: (file) => (findRule(include, file) ? undefined : findRule(ignore, file)?.location),
  }
}
