import { existsSync } from 'node:fs'
import { join } from 'node:path'
import type { Diagnostic } from '../../protocol/diagnostics/index.ts'
import { type JsonField, parseJsonFile } from './json/file.ts'
import { isUnderDirectory, toProjectPath } from './paths.ts'
import { ProjectError } from './project.ts'
import { readSourceInRoots, type SourceSnapshot } from './snapshot.ts'

/** The parsed app.json. */
export interface AppJson {
  json: JsonField
  /** Whether app.json exists. If not, pages and subpackages are unknown and are not validated. */
  built: boolean
  pages: string[]
  subpackages: { root: string; independent: boolean; renderer?: string }[]
}

/** The input shared by all loaders and compilers. */
export interface ProjectSources {
  app: AppJson
  snapshot: SourceSnapshot
  /** The `agent` block, wherever it was found. */
  agent: JsonField
}

export function readAppJson(root: string, diagnostics: Diagnostic[]): AppJson {
  const path = join(root, 'app.json')
  const built = existsSync(path)
  const json = parseJsonFile(
    'app.json',
    built ? readSourceInRoots([root], path, 'app.json') : '{}',
    diagnostics,
  )
  if (!json?.required('object')) throw new ProjectError(diagnostics)

  const readPages = (parent: JsonField, directory: string) =>
    parent
      .at('pages')
      .listItems()
      .flatMap((page) => page.required('text') ?? [])
      .map((page) => toProjectPath(`${directory}/${page}`))

  const app: AppJson = { json, built, pages: readPages(json, ''), subpackages: [] }
  for (const entry of [...json.at('subPackages').listItems(), ...json.at('subpackages').listItems()]) {
    const directory = entry.at('root').required('text')
    if (!directory) continue
    app.subpackages.push({
      root: toProjectPath(directory),
      independent: entry.at('independent').value === true,
      renderer: entry.at('renderer').optional('text'),
    })
    app.pages = app.pages.concat(readPages(entry, directory))
  }
  return app
}

export const getHomePagePath = ({ json, pages }: AppJson): string =>
  json.at('entryPagePath').optional('text') ?? pages[0] ?? ''

/** The root of the independent subpackage that holds `path`. */
export const findIndependentSubpackage = ({ subpackages }: AppJson, path: string): string | undefined =>
  subpackages.find(({ root, independent }) => independent && isUnderDirectory(root, path))?.root

/** Reads a field that names a page, with or without a query. */
export function readPagePath({ pages, built }: AppJson, field: JsonField): string | undefined {
  const pageUrl = field.optional('text')
  if (pageUrl && built && !pages.includes(toProjectPath(pageUrl.replace(/\?.*/s, ''))))
    field.report('page-unknown', `${pageUrl} is not a page. Correct the path, or add the page to app.json.`)
  return pageUrl
}
