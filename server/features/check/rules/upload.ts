import { readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { createDiagnostic, type Diagnostic } from '../../../../protocol/diagnostics/index.ts'
import { PLATFORM_LIMITS } from '../../../../protocol/platform/limits.ts'
import { readPackOptions } from '../../../project/pack-options.ts'
import { isUnderDirectory, toProjectPath } from '../../../project/paths.ts'
import type { Project } from '../../../project/project.ts'
import { readProjectJson } from '../parsed-skill.ts'
import { formatNameList } from '../summaries.ts'

/** The file types that DevTools uploads, as its documentation lists them, and the sources that it compiles. */
const UPLOADED_FILE =
  /\.(js|ts|json|wxml|wxss|wxs|less|scss|sass|png|jpe?g|gif|svg|webp|cer|mp3|aac|m4a|mp4|wav|ogg|silk|wasm|br|cert)$|\/SKILL\.md$/i
const MINIFIED_FILE = /\.(js|ts|wxml|wxss|wxs|less|scss|sass)$/i

export function* validateSkillUpload(project: Project): Generator<Diagnostic> {
  const options = readPackOptions(project)
  if (!options.includeLocation || !project.pages.length) return
  const omittedPaths: string[] = []
  for (const { name, path } of project.skills) {
    const files = ['mcp.json', 'SKILL.md', 'index.js'].map((file) => toProjectPath(file, path))
    const ignoredFile = files.find(options.findIgnoreRule)
    if (ignoredFile)
      yield createDiagnostic(
        'skill-ignored',
        `This rule of packOptions.ignore excludes ${ignoredFile}, which the skill ${name} needs. Remove the rule, or add ${path} to packOptions.include.`,
        options.findIgnoreRule(ignoredFile),
      )
    else if (!files.every(options.isIncluded) && !options.hasUnevaluatedRules) omittedPaths.push(path)
  }
  if (!omittedPaths.length) return
  const consequence = options.omitsUnusedFiles
    ? 'DevTools may omit its files as unused'
    : 'its files are uploaded only while ignoreUploadUnusedFiles is false'
  const rules = omittedPaths.map(
    (path) => `{ "type": "folder", "value": ${JSON.stringify(path.split('/')[0])} }`,
  )
  const message = `packOptions.include lacks ${formatNameList(omittedPaths)}, so ${consequence}. Add ${formatNameList(rules)}.`
  // The official demos have no such rule, and turn the filter off.
  yield {
    ...createDiagnostic('skill-not-included', message, options.includeLocation),
    ...(!options.omitsUnusedFiles && { severity: 'info' }),
  }
}

/** Lists the uploadable files under `directory`, without following links. */
async function listUploadableFiles(root: string, directory = ''): Promise<string[]> {
  const entries = await readdir(join(root, directory), { withFileTypes: true }).catch(() => [])
  const lists = entries.map((entry) => {
    const path = directory ? `${directory}/${entry.name}` : entry.name
    if (entry.name.startsWith('.') || entry.name === 'node_modules') return []
    if (entry.isDirectory()) return listUploadableFiles(root, path)
    return entry.isFile() && UPLOADED_FILE.test(path) && !path.endsWith('.d.ts') ? [path] : []
  })
  return (await Promise.all(lists)).flat()
}

const formatKilobytes = (byteCount: number) => `${Math.ceil(byteCount / 1024)} KB`

/**
 * A subpackage's size is an error if neither minification nor the omission of unused files could bring it under the
 * limit. The main package's is a warning, since its directory often holds a repository's other files.
 */
export async function* validatePackageSizes(project: Project): AsyncGenerator<Diagnostic> {
  const app = readProjectJson(project, 'app.json')
  if (!app) return
  const options = readPackOptions(project)
  const subpackages = ['subPackages', 'subpackages']
    .flatMap((key) => app.at(key).listItems())
    .map((entry) => ({
      root: toProjectPath(entry.at('root').optional('text') ?? '?'),
      location: entry.location,
    }))
  const cloudDirectories = Array.from(project.cloud.entries.values(), (entry) => toProjectPath('..', entry))
  const files = (await listUploadableFiles(project.root)).filter(
    (file) => !options.findIgnoreRule(file) && !cloudDirectories.some((path) => isUnderDirectory(path, file)),
  )
  const sizedFiles = await Promise.all(
    files.map(async (file) => {
      const stats = await stat(join(project.root, file)).catch(() => undefined)
      return { file, size: stats?.size ?? 0 }
    }),
  )
  const packages = Map.groupBy(sizedFiles, ({ file }) =>
    subpackages.find(({ root }) => isUnderDirectory(root, file)),
  )
  for (const [subpackage, members] of packages) {
    const sumSizes = (list: typeof members) => list.reduce((sum, { size }) => sum + size, 0)
    const byteCount = sumSizes(members)
    if (byteCount <= PLATFORM_LIMITS.packageBytes) continue
    const fixedSizeFiles = members.filter(
      ({ file }) => !MINIFIED_FILE.test(file) && (!options.omitsUnusedFiles || options.isIncluded(file)),
    )
    const isCertain =
      subpackage && sumSizes(fixedSizeFiles) > PLATFORM_LIMITS.packageBytes && !options.hasUnevaluatedRules
    const largest = members.toSorted((a, b) => b.size - a.size).slice(0, 3)
    const message =
      `${subpackage ? `The subpackage ${subpackage.root}` : 'The main package'} is ${formatKilobytes(byteCount)} on disk, ` +
      `and the platform accepts ${formatKilobytes(PLATFORM_LIMITS.packageBytes)}${isCertain ? '' : ' as uploaded'}. ` +
      `Shrink, move or ignore its largest files: ${largest.map(({ file, size }) => `${file} (${formatKilobytes(size)})`).join(', ')}.`
    yield {
      ...createDiagnostic('package-too-large', message, subpackage?.location ?? app.location),
      ...(!isCertain && { severity: 'warning' }),
    }
  }
}
