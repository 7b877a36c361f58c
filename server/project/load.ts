import { hash } from 'node:crypto'
import { readFile, stat } from 'node:fs/promises'
import { basename, extname } from 'node:path'
import { unescape as percentDecode } from 'node:querystring'
import { createDiagnostic, type Diagnostic } from '../../protocol/diagnostics/index.ts'
import type { ProfileName } from '../../protocol/platform/profiles.ts'
import type { Resource, ResourceKind, Resources } from '../../protocol/realm/resources.ts'
import { getHomePagePath, type ProjectSources, readAppJson } from './app.ts'
import { readCloudCollections } from './cloud/exports.ts'
import { readCloudFunctions } from './cloud/functions.ts'
import { compileApp, compileComponent } from './compile/components.ts'
import { ScriptCompiler } from './compile/scripts.ts'
import { applyConfigDefaults, getConfigPath, readConfig } from './config/config.ts'
import { locateProject } from './discovery/locate.ts'
import { findProjectSources } from './discovery/sources.ts'
import { type KnowledgeOptions, listKnowledge } from './knowledge.ts'
import { isVisibleInRoot, resolveProjectFile, toProjectPath } from './paths.ts'
import type { Project, Skill } from './project.ts'
import {
  findDuplicateApiNames,
  readInstruction,
  readPageMetadata,
  readPageTitle,
  readSkill,
  readSkillDeclarations,
  selectSkills,
} from './skills.ts'
import { READ_LIMITS } from './snapshot.ts'
import { findStarters } from './starters.ts'

const PROMPT_FILE = /\.(md|markdown|txt)$|(^|\/)(mcp|page-meta|mpsim\.config)\.json$/i
const STYLESHEET = /\.(wxss|css|scss|sass|less)$/i

const hashDigests = (entries: [string, string][]) =>
  hash('sha256', entries.map(([, digest]) => digest).join())

/**
 * A realm keeps its state while its hash is unchanged. `viewHash` excludes prompt text and stylesheets, and
 * `codeHash` also excludes the files of cards and pages.
 */
export function computeStateHashes(digests: ReadonlyMap<string, string>) {
  const all = [...digests]
  const code = all.filter(([file]) => !PROMPT_FILE.test(file) && !STYLESHEET.test(file))
  const isView = ([file]: [string, string]) =>
    file.endsWith('.wxs') || digests.has(file.replace(/\.\w+$/, '.wxml'))
  return {
    hash: hashDigests(all),
    viewHash: hashDigests(code),
    codeHash: hashDigests(code.filter((entry) => !isView(entry))),
  }
}

const ASSET_MIME_TYPES: Record<string, string> = {
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
  '.gif': 'image/gif',
  '.webp': 'image/webp',
  '.avif': 'image/avif',
  '.svg': 'image/svg+xml',
  '.mp4': 'video/mp4',
  '.webm': 'video/webm',
  '.ttf': 'font/ttf',
  '.otf': 'font/otf',
  '.woff': 'font/woff',
  '.woff2': 'font/woff2',
}

export async function readAsset(root: string, path: string) {
  try {
    const realPath = await resolveProjectFile(root, path)
    // The type is that of the link's target, so a link named a.png exposes no other kind of file.
    const type = ASSET_MIME_TYPES[extname(realPath).toLowerCase()]
    if (!type || !isVisibleInRoot(root, realPath)) return undefined
    const stats = await stat(realPath)
    return stats.isFile() && stats.size <= READ_LIMITS.fileBytes
      ? { type, bytes: await readFile(realPath) }
      : undefined
  } catch {
    return undefined
  }
}

export { isMiniProgram } from './discovery/locate.ts'

export interface LoadOptions extends KnowledgeOptions {
  /** The path of a config file to read instead of the project's mpsim.config.json. */
  config?: string
  profile?: ProfileName
  /** The names of the skills to load. By default all are loaded. */
  skills?: string[]
  /** Whether to generate source maps, for a debugger. */
  sourceMaps?: boolean
}

/** Rejects with a `ProjectError` if the project cannot run at all. Other errors are in `Project.diagnostics`. */
export async function loadProject(path: string, options: LoadOptions = {}): Promise<Project> {
  const diagnostics: Diagnostic[] = []
  const location = locateProject(path, diagnostics)
  const { root, appId, projectName } = location
  const app = readAppJson(root, diagnostics)
  const rawConfig = await readConfig(location, options.config, diagnostics)
  const knowledge = listKnowledge([root, location.directory], rawConfig.knowledge, options, diagnostics)
  const sources = findProjectSources(location, app, rawConfig.json?.at('agent'), knowledge, diagnostics)
  const declarations = readSkillDeclarations(sources).filter(
    ({ path }) => !location.isSingleSkill || location.skillPaths?.includes(path),
  )
  const selected = selectSkills(declarations, options.skills)
  const skills = selected.flatMap((skill) => readSkill(sources, skill, diagnostics) ?? [])
  const instruction = readInstruction(sources, diagnostics)
  const pageMetadata = readPageMetadata(sources, diagnostics)
  const privateInfos = app.json
    .at('requiredPrivateInfos')
    .listItems()
    .flatMap((api) => api.required('text') ?? [])
  const title = app.json.at('window', 'navigationBarTitleText').optional('text')

  const name =
    rawConfig.name ?? title ?? (projectName ? percentDecode(projectName) : basename(location.directory))

  const scripts = new ScriptCompiler(sources, options.sourceMaps)
  const { cloud, digests, getCloudCompiler } = readCloudFunctions(location, sources, options.sourceMaps)
  const collections =
    rawConfig.cloud && readCloudCollections(location, rawConfig.cloud.collections, diagnostics)
  const entryDiagnostics = await Promise.all(skills.map((skill) => validateSkillEntry(scripts, skill)))
  return {
    root,
    settingsDirectory: location.settingsDirectory,
    ...computeStateHashes(digests),
    loadArguments: [path, options],
    digests,
    cloud,
    name,
    ...(rawConfig.icon && { icon: toProjectPath(rawConfig.icon) }),
    instruction,
    skills,
    pages: app.pages,
    homePage: getHomePagePath(app),
    privateInfos: app.built ? privateInfos : undefined,
    getPageTitle: (page) => readPageTitle(sources, page) ?? name,
    pageMetadata,
    starters: rawConfig.starters ?? findStarters(skills),
    knowledge,
    config: {
      ...applyConfigDefaults({ ...rawConfig, profile: options.profile ?? rawConfig.profile }, appId),
      collections,
    },
    configFile: getConfigPath(location, options.config),
    diagnostics: [...diagnostics, ...findDuplicateApiNames(skills), ...entryDiagnostics.flat()],
    loadResource: createResourceLoader(
      sources,
      (query) => (getCloudCompiler(query) ?? scripts).load(query),
      skills,
    ),
    listScripts: () => scripts.listScripts(),
    validateViewFile: async (file) =>
      (await import('./compile/view-file.ts')).validateViewFile(sources.snapshot, file),
    readText(file) {
      const source = sources.snapshot.read(file)
      return typeof source === 'string' ? source : undefined
    },
    mapToSource: (position) =>
      (getCloudCompiler({ from: position.file, specifier: '' }) ?? scripts).locate(position),
    readAsset: (asset) => readAsset(root, asset),
  }
}

async function validateSkillEntry(scripts: ScriptCompiler, { path }: Skill): Promise<Diagnostic[]> {
  const { diagnostics } = await scripts.load({ from: '', specifier: toProjectPath('index.js', path) })
  return diagnostics.map((failure) => ({ file: toProjectPath('index.js', path), ...failure }))
}

function createResourceLoader(
  sources: ProjectSources,
  loadScript: ScriptCompiler['load'],
  skills: Skill[],
): Project['loadResource'] {
  const components = new Map<string, Promise<Resource<'component'>>>()
  const loaders: { [Kind in ResourceKind]: (query: Resources[Kind]['query']) => Promise<Resource<Kind>> } = {
    script: loadScript,
    component: (query) => {
      const path = toProjectPath(query.path)
      const key = `${query.inPage ? 'page' : 'card'} ${path}`
      const compiled = components.get(key) ?? compileComponent(sources, skills, path, Boolean(query.inPage))
      components.set(key, compiled)
      // A rejection is a failure of a compiler, so the next request tries again.
      compiled.catch(() => components.delete(key))
      return compiled
    },
    app: () => compileApp(sources),
  }
  // A realm blocks on the response, so a compiler crash must also produce one.
  return async (kind, query) => {
    try {
      return await loaders[kind](query)
    } catch (error) {
      return {
        diagnostics: [createDiagnostic('compile-failed', `mpsim could not compile the ${kind}: ${error}`)],
      }
    }
  }
}
