import { findNodeAtLocation, type Node, parseTree, stripComments } from 'jsonc-parser'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { PLATFORM_LIMITS } from '../../../protocol/platform/limits.ts'
import type { JsonField } from '../json/file.ts'
import { isUnderDirectory, toProjectPath } from '../paths.ts'

/** Appends `text` to `parent`. jsonc-parser's `modify` would separate the last item from its comment. */
function appendJsonItem(json: string, parent: Node, text: string, indentUnit: string): string {
  const newline = json.match(/\r\n?|\n/)?.[0] ?? '\n'
  const lineStart = newline + json.slice(json.lastIndexOf('\n', parent.offset) + 1).match(/^[ \t]*/)?.[0]
  const last = parent.children?.at(-1)
  const [end, close] = [
    last ? last.offset + last.length : parent.offset + 1,
    parent.offset + parent.length - 1,
  ]
  const tail = json.slice(end, close).trimEnd()
  const comma = last && !stripComments(tail).includes(',') ? ',' : ''
  const added = `\n${text}`.replaceAll('\n', lineStart + indentUnit)
  return json.slice(0, end) + comma + tail + added + lineStart + json.slice(close)
}

/** Applies a patch with the file's formatting, and creates missing parent objects and arrays. */
export function applyAppJsonPatch(json: string, { path, value }: AppJsonPatch): string {
  const [parentPath, key] = [path.slice(0, -1), path.at(-1) as string | -1]
  const parent = findNodeAtLocation(parseTree(json) as Node, parentPath)
  if (!parent?.children)
    return applyAppJsonPatch(json, { path: parentPath, value: key === -1 ? [value] : { [key]: value } })
  const indentUnit = json.match(/^[ \t]+(?=")/m)?.[0] ?? '  '
  const text = JSON.stringify(value, null, indentUnit)
  return appendJsonItem(json, parent, key === -1 ? text : `${JSON.stringify(key)}: ${text}`, indentUnit)
}

const SKILL_DESCRIPTION = '找书：按书名或类别搜索图书。Search for books.'

/** An addition to app.json. A `path` that ends in -1 appends to an array. */
export interface AppJsonPatch {
  path: (string | -1)[]
  value: unknown
}

/** The additions that app.json needs for the skill `name`. Throws if an existing entry conflicts. */
export function listAppJsonPatches(app: JsonField, name: string): AppJsonPatch[] {
  const [path, page] = [`skills/${name}`, `pages/${name}/index`]
  const readPath = (field: JsonField) => toProjectPath(field.required('text') ?? '')
  const packagesKey = app.at('subpackages').present ? 'subpackages' : 'subPackages'
  const findSubpackage = (file: string) =>
    ['subPackages', 'subpackages']
      .flatMap((key) => app.at(key).listItems())
      .find((it) => isUnderDirectory(readPath(it.at('root')), file))
  const [skillSubpackage, pageSubpackage] = [findSubpackage(`${path}/index`), findSubpackage(page)]
  if (skillSubpackage && skillSubpackage.at('independent').value !== true)
    throw new MpsimError('init-subpackage-not-independent', { path, field: skillSubpackage.label })
  if (pageSubpackage) throw new MpsimError('init-page-in-subpackage', { page, field: pageSubpackage.label })

  app.at('agent').optional('object')
  const skills = app.at('agent', 'skills').listItems()
  const duplicate = skills.find((it) => it.at('name').value === name || readPath(it.at('path')) === path)
  if (duplicate && (duplicate.at('name').value !== name || readPath(duplicate.at('path')) !== path))
    throw new MpsimError('init-skill-duplicate', { field: duplicate.label })
  if (!duplicate && skills.length >= PLATFORM_LIMITS.skills)
    throw new MpsimError('init-too-many-skills', { count: skills.length })

  const patches: [present: unknown, AppJsonPatch][] = [
    [app.at('pages').listItems().map(readPath).includes(page), { path: ['pages', -1], value: page }],
    [skillSubpackage, { path: [packagesKey, -1], value: { root: path, independent: true, pages: [] } }],
    [app.at('lazyCodeLoading').present, { path: ['lazyCodeLoading'], value: 'requiredComponents' }],
    [duplicate, { path: ['agent', 'skills', -1], value: { name, description: SKILL_DESCRIPTION, path } }],
  ]
  return patches.flatMap(([present, patch]) => (present ? [] : patch))
}
