import type { JSONPath } from 'jsonc-parser'
import { MpsimError } from '../../protocol/errors/index.ts'
import {
  type FileDiff,
  PROMPT_TEXT_LIMITS,
  type PromptText,
  type PromptTextEdit,
} from '../../protocol/features/sampling/prompt-text.ts'
import { isObject, type JsonObject } from '../../protocol/json.ts'
import { PLATFORM_LIMITS } from '../../protocol/platform/limits.ts'
import {
  createDiffHunks,
  type EditableFile,
  readEditableFile,
  rewriteDescription,
  rewriteDocument,
} from './editable-file.ts'
import { type JsonField, parseJsonFile } from './json/file.ts'
import { toProjectPath } from './paths.ts'
import type { Project, Skill } from './project.ts'
import { FRONT_MATTER, serializeCountedMcpJson } from './skills.ts'
import { replaceFiles } from './write.ts'

/** A prompt text, with its location on disk and a setter for the project that it was found in. */
export interface LocatedPromptText {
  wording: PromptText
  file: EditableFile
  /** In JSON, the path of the object with the `description`. In a document, the preceding front matter. */
  location: { path: JSONPath } | { head: string }
  /** Mutates the project in memory. */
  setText(text: string): void
}

type PromptTextKey = Pick<PromptText, 'kind' | 'skill' | 'api' | 'argument'>

export const isEditableText = (text: string): boolean =>
  text.length <= PROMPT_TEXT_LIMITS.characters && text.split('\n').length <= PROMPT_TEXT_LIMITS.lines

function createPromptText(
  textKey: PromptTextKey,
  file: EditableFile,
  text: string,
  size?: PromptText['size'],
): PromptText {
  return {
    id: JSON.stringify(Object.values(textKey)),
    ...textKey,
    text,
    file: file.name,
    version: file.version,
    size,
  }
}

const parseEditableFile = (file?: EditableFile) => file && parseJsonFile(file.name, file.source, [])

const findIndexByName = (list: JsonField, name: string) =>
  list.listItems().findIndex((it) => it.at('name').value === name)

function locateDescription(
  textKey: PromptTextKey,
  owner: { description?: unknown },
  { file, path, size }: { file: EditableFile; path: JSONPath; size?: PromptText['size'] },
): LocatedPromptText {
  const wording = createPromptText(
    textKey,
    file,
    typeof owner.description === 'string' ? owner.description : '',
    size,
  )
  return {
    wording,
    file,
    location: { path },
    setText: (description) => Object.assign(owner, { description }),
  }
}

function locateDocument(
  textKey: PromptTextKey,
  file: EditableFile,
  limit: number,
  setText: LocatedPromptText['setText'],
  head = '',
): LocatedPromptText {
  const size = { used: Buffer.byteLength(file.raw), limit }
  return {
    wording: createPromptText(textKey, file, file.source.slice(head.length), size),
    file,
    location: { head },
    setText,
  }
}

function* listArguments(
  { properties, items }: JsonObject,
  path: JSONPath,
  label = '',
): Generator<{ argument: string; schema: JsonObject; path: JSONPath }> {
  for (const [key, schema] of Object.entries(isObject(properties) ? properties : {})) {
    if (!isObject(schema)) continue
    const found = { argument: label ? `${label}.${key}` : key, schema, path: [...path, 'properties', key] }
    yield found
    yield* listArguments(schema, found.path, found.argument)
  }
  if (isObject(items)) yield* listArguments(items, [...path, 'items'], `${label}[]`)
}

function* findInMcpJson(root: string, skill: Skill): Generator<LocatedPromptText> {
  const file = readEditableFile(root, toProjectPath('mcp.json', skill.path), 'json')
  const json = parseEditableFile(file)
  if (!file || !json?.at('apis').required('array')) return
  const size = {
    used: serializeCountedMcpJson(json.value as JsonObject).length,
    limit: PLATFORM_LIMITS.mcpJsonLength,
  }
  for (const api of skill.apis) {
    const names = { skill: skill.name, api: api.name }
    const index = findIndexByName(json.at('apis'), api.name)
    if (index < 0) continue
    yield locateDescription({ kind: 'api', ...names }, api, { file, path: ['apis', index], size })
    for (const { argument, schema, path } of listArguments(api.inputSchema, ['apis', index, 'inputSchema']))
      yield locateDescription({ kind: 'argument', ...names, argument }, schema, { file, path, size })
  }
}

function* findInProject(project: Project): Generator<LocatedPromptText> {
  const { root } = project
  const app = readEditableFile(root, 'app.json', 'json')
  const agent = parseEditableFile(app)?.at('agent')
  if (!app || !agent) return

  const instructionPath = agent.at('instruction').optional('text')
  const instruction = instructionPath && readEditableFile(root, toProjectPath(instructionPath), 'document')
  const setInstruction = (text: string) => Object.assign(project, { instruction: text })
  if (instruction)
    yield locateDocument(
      { kind: 'instruction' },
      instruction,
      PLATFORM_LIMITS.instructionBytes,
      setInstruction,
    )

  for (const skill of project.skills) {
    const index = findIndexByName(agent.at('skills'), skill.name)
    const path = ['agent', 'skills', index]
    if (index >= 0) yield locateDescription({ kind: 'skill', skill: skill.name }, skill, { file: app, path })

    const file = readEditableFile(root, toProjectPath('SKILL.md', skill.path), 'document')
    const setText = (instructions: string) => Object.assign(skill, { instructions })
    const textKey = { kind: 'skill-document', skill: skill.name } as const
    if (file)
      yield locateDocument(
        textKey,
        file,
        PLATFORM_LIMITS.skillMarkdownBytes,
        setText,
        file.source.match(FRONT_MATTER)?.[0],
      )
    yield* findInMcpJson(root, skill)
  }
}

/** Lists every editable prompt text. Nothing else can be written. `project` should be newly loaded. */
export const findPromptTexts = (project: Project): LocatedPromptText[] =>
  [...findInProject(project)].filter(({ wording }) => isEditableText(wording.text))

function locateEdits(
  project: Project,
  edits: PromptTextEdit[],
): (LocatedPromptText & { edit: PromptTextEdit })[] {
  const textsById = new Map(findPromptTexts(project).map((located) => [located.wording.id, located]))
  return edits.map((edit) => {
    const located = textsById.get(edit.id)
    if (!located) throw new MpsimError('prompt-text-not-found', { id: edit.id })
    const { kind, skill, api } = located.wording
    if ((kind === 'skill' || kind === 'api') && !edit.text.trim())
      throw new MpsimError('description-required', { name: api ?? skill })
    const { characters, lines } = PROMPT_TEXT_LIMITS
    if (!isEditableText(edit.text)) throw new MpsimError('prompt-text-too-long', { characters, lines })
    return { ...located, edit }
  })
}

/** Returns a copy of `project` with `edits` applied. `project` and its files are unchanged. */
export function applyPromptEdits(project: Project, edits: PromptTextEdit[]): Project {
  if (!edits.length) return project
  const edited = { ...project, skills: structuredClone(project.skills) }
  for (const { setText, edit } of locateEdits(edited, edits)) setText(edit.text)
  return edited
}

function rewritePromptText(raw: string, { file, location }: LocatedPromptText, text: string): string {
  if ('head' in location) return rewriteDocument(raw, location.head + text)
  const json = rewriteDescription(raw, location.path, text)
  const reread = parseJsonFile(file.name, json.replace(/^\ufeff/, ''), [])
  if (reread?.at(...location.path, 'description').value === text) return json
  throw new MpsimError('description-key-duplicate', { name: file.name })
}

function planFileChanges(project: Project, edits: PromptTextEdit[]): { file: EditableFile; raw: string }[] {
  const changes = new Map<string, { file: EditableFile; raw: string }>()
  for (const located of locateEdits(project, edits)) {
    const { file, edit } = located
    if (edit.version !== file.version) throw new MpsimError('file-changed', { name: file.name })
    const raw = changes.get(file.realPath)?.raw ?? file.raw
    if (edit.text !== located.wording.text)
      changes.set(file.realPath, { file, raw: rewritePromptText(raw, located, edit.text) })
  }
  return [...changes.values()]
}

export const previewPromptEdits = (project: Project, edits: PromptTextEdit[]): FileDiff[] =>
  planFileChanges(project, edits).map(({ file, raw }) => ({
    file: file.name,
    hunks: createDiffHunks(file.raw, raw),
  }))

export const writePromptEdits = (project: Project, edits: PromptTextEdit[]): void =>
  replaceFiles(planFileChanges(project, edits))
