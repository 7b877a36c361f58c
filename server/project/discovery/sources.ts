import { existsSync } from 'node:fs'
import { basename, join, posix } from 'node:path'
import { createDiagnostic, type Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { isObject, type JsonObject } from '../../../protocol/json.ts'
import type { AppJson, ProjectSources } from '../app.ts'
import { type JsonField, parseJsonFile } from '../json/file.ts'
import type { Knowledge } from '../knowledge.ts'
import type { ProjectLocation } from '../location.ts'
import { getRelativePath, isUnderDirectory, toProjectPath } from '../paths.ts'
import { FRONT_MATTER } from '../skills.ts'
import { readSourceInRoots, SourceSnapshot } from '../snapshot.ts'

const MAX_DESCRIPTION_LENGTH = 200

const toAgentField = (file: string, agent: JsonObject, diagnostics: Diagnostic[]) =>
  (parseJsonFile(file, JSON.stringify({ agent }), diagnostics) as JsonField).at('agent')

/** Finds an `agent` block in a file such as uni-app's manifest.json, or a development copy of app.json. */
function findAgentBlockInJsonFiles(
  snapshot: SourceSnapshot,
  diagnostics: Diagnostic[],
): JsonField | undefined {
  for (const [file, text] of snapshot.entries.toSorted(
    ([a], [b]) => a.split('/').length - b.split('/').length,
  )) {
    if (!file.endsWith('.json') || !text.includes('"skills"')) continue
    for (const path of [['agent'], ['mp-weixin', 'agent'], []]) {
      const { skills } = Object(parseJsonFile(file, text, [])?.at(...path).value)
      const names = (skill: unknown) =>
        isObject(skill) && snapshot.has(toProjectPath('mcp.json', toProjectPath(String(skill.path))))
      if (Array.isArray(skills) && skills.some(names))
        return parseJsonFile(file, text, diagnostics)?.at(...path)
    }
  }
}

const findStringProperty = (code: string, key: string) =>
  new RegExp(`\\b${key}['"]?\\s*:\\s*(['"\`])(.*?)\\1`).exec(code)?.[2]

/** Taro generates app.json from a script, which mpsim must not execute. Only its string literals are read. */
function readTaroSkillMetadata(code: string, path: string): { name?: string; description?: string } {
  const entry = code
    .match(/\{[^{}]*\}/g)
    ?.find((object) => toProjectPath(findStringProperty(object, 'path') ?? '?') === path)
  return entry
    ? { name: findStringProperty(entry, 'name'), description: findStringProperty(entry, 'description') }
    : {}
}

function readMarkdownSkillMetadata(text: string): { name?: string; description?: string } {
  const [frontMatter = ''] = text.match(FRONT_MATTER) ?? []
  const said = (key: string) =>
    new RegExp(`^${key}:[ \\t]*['"]?([^|>'"\\n].*?)['"]?[ \\t]*$`, 'm').exec(frontMatter)?.[1]
  const lines = text.slice(frontMatter.length).split('\n')
  const firstParagraph =
    lines.find((line) => /^\p{L}/u.test(line)) ?? lines.find((line) => line.trim())?.replace(/^#+\s*/, '')
  return {
    name: said('name'),
    description: said('description') ?? firstParagraph?.slice(0, MAX_DESCRIPTION_LENGTH),
  }
}

interface DiscoveryHints {
  /** The directories that contain an mcp.json. */
  skillPaths: string[]
  /** The name for a skill whose directory is the root. */
  rootName: string
  taroConfig?: { file: string; code: string }
}

function buildAgentBlock(
  snapshot: SourceSnapshot,
  { skillPaths, rootName, taroConfig }: DiscoveryHints,
): JsonObject {
  const code = taroConfig?.code ?? ''
  const names = new Set<string>()
  const skills = skillPaths.map((path) => {
    const markdown = snapshot.read(toProjectPath('SKILL.md', path))
    const said = [
      readTaroSkillMetadata(code, path),
      readMarkdownSkillMetadata(typeof markdown === 'string' ? markdown : ''),
    ]
    const preferredName = said.find(({ name }) => name)?.name ?? (posix.basename(path) || rootName)
    const name = names.has(preferredName) ? path : preferredName
    names.add(name)
    return { name, description: said.find((it) => it.description)?.description ?? name, path: path || '/' }
  })

  const filterExisting = (file?: string) => (file && snapshot.has(toProjectPath(file)) ? file : undefined)
  const metadata = snapshot.entries.flatMap(([file, text]) =>
    posix.basename(file) === 'page-meta.json' &&
    Array.isArray(parseJsonFile(file, text, [])?.at('pages').value)
      ? file
      : [],
  )
  const pageMetadata =
    filterExisting(findStringProperty(code, 'pageMetadata')) ??
    (metadata.length === 1 ? metadata[0] : undefined)
  // An AGENTS.md at the root is usually written for coding agents.
  const siblingInstruction = pageMetadata?.includes('/')
    ? filterExisting(`${posix.dirname(pageMetadata)}/AGENTS.md`)
    : undefined
  return {
    skills,
    pageMetadata,
    instruction: filterExisting(findStringProperty(code, 'instruction')) ?? siblingInstruction,
  }
}

/** Infers the `agent` block if app.json has none. The result is sent to the model, so it is reported. */
function inferAgentBlock(
  snapshot: SourceSnapshot,
  hints: DiscoveryHints,
  diagnostics: Diagnostic[],
): JsonField | undefined {
  const reportInference = (message: string, file?: string) =>
    diagnostics.push(
      createDiagnostic(
        'guessed',
        `${message} To decide this yourself, put an "agent" block in mpsim.config.json.`,
        { file },
      ),
    )
  const declaredBlock = findAgentBlockInJsonFiles(snapshot, diagnostics)
  if (declaredBlock)
    reportInference(
      `The agent block was taken from ${declaredBlock.location.file}.`,
      declaredBlock.location.file,
    )
  if (declaredBlock || !hints.skillPaths.length) return declaredBlock

  const agent = buildAgentBlock(snapshot, hints)
  const skills = (agent.skills as JsonObject[]).map(({ name, description }) => `${name} ("${description}")`)
  const documents = [agent.instruction, agent.pageMetadata].filter(Boolean).join(' and ')
  const source = hints.taroConfig?.code.includes('agent')
    ? `${hints.taroConfig.file} and their directories`
    : 'their directories'
  reportInference(
    `No agent block was found, so the skills were guessed from ${source}: ${skills.join(', ')}.${documents && ` Also used: ${documents}.`}`,
  )
  return toAgentField(toProjectPath('mcp.json', hints.skillPaths[0]), agent, diagnostics)
}

function readTaroConfig({ directory, root }: ProjectLocation): DiscoveryHints['taroConfig'] {
  const path = [root, directory]
    .flatMap((candidate) =>
      ['ts', 'js'].map((extension) => join(candidate, 'src', `app.config.${extension}`)),
    )
    .find(existsSync)
  const code = path && readSourceInRoots([root, directory], path, path)
  return path && typeof code === 'string' ? { file: getRelativePath(directory, path), code } : undefined
}

/** Reads the project's files and its `agent` block: the config's, else app.json's, else an inferred one. */
export function findProjectSources(
  location: ProjectLocation,
  app: AppJson,
  configured: JsonField | undefined,
  knowledge: Knowledge,
  diagnostics: Diagnostic[],
): ProjectSources {
  const { root, cloudFunctions, skillPaths = [] } = location
  const appAgent = app.json.at('agent')
  const declaredAgent = [configured, appAgent].find((agent) => agent?.at('skills').listItems().length)

  // Some projects keep cloud functions inside their skills, and set cloudfunctionRoot to the skills' directory.
  const declared =
    declaredAgent
      ?.at('skills')
      .listItems()
      .map((skill) => toProjectPath(String(skill.at('path').value))) ?? skillPaths
  const containsClientCode = [...declared, ...app.pages].some((path) =>
    isUnderDirectory(cloudFunctions ?? '', path),
  )
  // Knowledge files may total 100 MB, so the snapshot skips them unless they are also instructions.
  const instruction = toProjectPath(String(declaredAgent?.at('instruction').value))
  const documents = knowledge.files
    .map(({ path }) => getRelativePath(root, path))
    .filter((file) => /(?<!SKILL|AGENTS)\.(md|txt)$/i.test(file) && file !== instruction)
  const snapshot = new SourceSnapshot(root, documents.concat((!containsClientCode && cloudFunctions) || []))

  if (declaredAgent) return { app, snapshot, agent: declaredAgent }
  const hints: DiscoveryHints = { skillPaths, rootName: basename(root), taroConfig: readTaroConfig(location) }
  return { app, snapshot, agent: inferAgentBlock(snapshot, hints, diagnostics) ?? appAgent }
}
