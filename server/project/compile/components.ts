import { createDiagnostic, type Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { isObject, type JsonObject } from '../../../protocol/json.ts'
import type { CompiledApp, Resource } from '../../../protocol/realm/resources.ts'
import { findIndependentSubpackage, getHomePagePath, type ProjectSources } from '../app.ts'
import { type JsonField, parseJsonFile } from '../json/file.ts'
import { isUnderDirectory, listModuleCandidates, toProjectPath } from '../paths.ts'
import type { Skill } from '../project.ts'

const readObjectField = (field: JsonField | undefined) => field?.optional('object') ?? {}

const readPathField = (field: JsonField) => toProjectPath(field.optional('text') ?? '').replace(/\.html$/, '')

/** Compiles app.json, app.js and app.wxss for the app realm. */
export async function compileApp(sources: ProjectSources): Promise<Resource<'app'>> {
  const { app, snapshot } = sources
  const { json, pages, subpackages } = app
  const { compileStyles } = await import('./styles.ts')
  const diagnostics: Diagnostic[] = []
  const value: CompiledApp = {
    script: ['app.js', 'app.ts'].find((file) => snapshot.has(file)),
    css: await compileStyles(snapshot, 'app', { isCard: false, inCard: false }, diagnostics),
    pages,
    home: toProjectPath(getHomePagePath(app)),
    independentRoots: subpackages.filter(({ independent }) => independent).map(({ root }) => root),
    window: readObjectField(json.at('window')),
    tabBar: readObjectField(json.at('tabBar')),
    tabs: json
      .at('tabBar', 'list')
      .listItems()
      .map((tab) => ({ ...readObjectField(tab), pagePath: readPathField(tab.at('pagePath')) })),
    themes: readThemes(sources, diagnostics),
    renderers: [
      { root: '', renderer: json.at('renderer').optional('text') },
      ...subpackages.flatMap(({ root, renderer }) => (renderer ? { root: `${root}/`, renderer } : [])),
    ],
    skyline: readObjectField(json.at('rendererOptions', 'skyline')),
  }
  return { value, diagnostics }
}

function readThemes({ app, snapshot }: ProjectSources, diagnostics: Diagnostic[]): CompiledApp['themes'] {
  if (app.json.at('darkmode').value !== true) return undefined
  const location = app.json.at('themeLocation')
  const file = readPathField(location)
  const themes = file ? parseJsonFile(file, snapshot.read(file, location.location), diagnostics) : undefined
  return { light: readObjectField(themes?.at('light')), dark: readObjectField(themes?.at('dark')) }
}

export async function compileComponent(
  sources: ProjectSources,
  skills: Skill[],
  path: string,
  inPage: boolean,
): Promise<Resource<'component'>> {
  const { snapshot } = sources
  const script = [`${path}.js`, `${path}.ts`].find((file) => snapshot.has(file))
  if (!script || !snapshot.has(`${path}.wxml`)) {
    const file = `${path}.${snapshot.has(`${path}.wxml`) ? 'js' : 'wxml'}`
    const message = `The component ${path} needs ${file}, which does not exist.${snapshot.explainAbsence([file])}`
    return { diagnostics: [createDiagnostic('component-not-found', message, { file })] }
  }

  const [{ compileTemplate }, { compileStyles }] = await Promise.all([
    import('./template.ts'),
    import('./styles.ts'),
  ])
  const diagnostics: Diagnostic[] = []
  const config = readComponentConfig(sources, path, diagnostics)
  const template = config && (await compileTemplate(snapshot, path, diagnostics))
  if (!config || !template) {
    const getErrorRank = ({ severity }: Diagnostic) => Number(severity === 'error')
    return { diagnostics: diagnostics.toSorted((a, b) => getErrorRank(b) - getErrorRank(a)) }
  }

  const isCard = !inPage && skills.some(({ cards }) => cards.some((card) => card.path === path))
  const inCard = isCard || (!inPage && skills.some((skill) => isUnderDirectory(skill.path, path)))
  const css = await compileStyles(snapshot, path, { isCard, inCard }, diagnostics)
  const isPage = inPage && sources.app.pages.includes(path)
  return { value: { path, isPage, config, script, template, css }, diagnostics }
}

function readComponentConfig(
  sources: ProjectSources,
  path: string,
  diagnostics: Diagnostic[],
): JsonObject | undefined {
  const { app, snapshot } = sources
  const file = `${path}.json`
  const json = parseJsonFile(
    file,
    snapshot.has(file) ? snapshot.read(file) : '{ "component": true }',
    diagnostics,
  )
  const config = json?.required('object')
  if (!json || !config) return undefined

  const reportSkipped = (field: JsonField, message: string) =>
    diagnostics.push(createDiagnostic('component-skipped', message, field.location))
  // An independent subpackage cannot use the main package's global components.
  const owners = findIndependentSubpackage(app, path) === undefined ? [app.json, json] : [json]
  const used = owners.flatMap((owner) =>
    resolveUsingComponents(sources, owner.at('usingComponents'), reportSkipped),
  )
  const generics = json
    .at('componentGenerics')
    .listKeys()
    .map((tag) => {
      const generic = json.at('componentGenerics', tag)
      const fallback =
        isObject(generic.value) &&
        new Map(resolveUsingComponents(sources, generic, reportSkipped)).get('default')
      return [tag, fallback ? { default: fallback } : true]
    })
  return {
    ...config,
    usingComponents: Object.fromEntries(used),
    componentGenerics: Object.fromEntries(generics),
  }
}

function resolveUsingComponents(
  { snapshot }: ProjectSources,
  using: JsonField,
  reportSkipped: (field: JsonField, message: string) => void,
) {
  return using.listKeys().flatMap((tag) => {
    const specifier = using.at(tag).value
    if (typeof specifier !== 'string') {
      reportSkipped(using.at(tag), `<${tag}> is a placeholder: its path must be a string.`)
      return []
    }
    const candidates = listModuleCandidates(using.location.file, specifier, ['.wxml', '/index.wxml'])
    const found = candidates.find((file) => snapshot.has(file))
    if (found) return [[tag, `/${found.replace(/\.wxml$/, '')}`] as const]
    const reason = specifier.startsWith('plugin')
      ? ' mpsim does not run plugins.'
      : `${snapshot.explainAbsence(candidates)} An npm component must first be built into miniprogram_npm.`
    reportSkipped(using.at(tag), `<${tag}> is a placeholder: there is no component at ${specifier}.${reason}`)
    return []
  })
}
