import { createDiagnostic } from '../../../../protocol/diagnostics/index.ts'
import type { JsonObject } from '../../../../protocol/json.ts'
import { PLATFORM_LIMITS } from '../../../../protocol/platform/limits.ts'
import type { JsonField } from '../../../project/json/file.ts'
import { isUnderDirectory, toProjectPath } from '../../../project/paths.ts'
import { serializeCountedMcpJson } from '../../../project/skills.ts'
import { type ParsedSkill, readProjectJson } from '../parsed-skill.ts'
import { formatNameList } from '../summaries.ts'
import { getNodeLocation, getNodeModule } from '../syntax/tree.ts'

const MCP_SIZE_WARNING_RATIO = 0.9

/** The field of `mcp` that names the card at `cardPath`. */
function findCardField(mcp: JsonField, cardPath: string): JsonField {
  const fields = [
    ...mcp
      .at('components')
      .listItems()
      .map((entry) => entry.at('path')),
    ...mcp
      .at('apis')
      .listItems()
      .map((entry) => entry.at('_meta', 'ui', 'componentPath')),
  ]
  const isCardPath = ({ value }: JsonField) =>
    `/${cardPath}/`.includes(`/${toProjectPath(String(value)).replace(/^(\.\.\/)+|\.\w+$/g, '')}/`)
  return fields.find(isCardPath) ?? mcp
}

export function* checkSingleSubpackage({ project, skill, mcp }: ParsedSkill) {
  const app = readProjectJson(project, 'app.json')
  const packages = ['subPackages', 'subpackages']
    .flatMap((key) => app?.at(key).listItems() ?? [])
    .map((entry) => ({ root: toProjectPath(String(entry.at('root').value)), location: entry.location }))
  const [subpackage, secondSubpackage] = packages.filter(
    ({ root }) => isUnderDirectory(root, skill.path) || isUnderDirectory(skill.path, root),
  )
  const advice = 'A skill must be in one subpackage.'
  if (subpackage && secondSubpackage) {
    const message = `The subpackages ${subpackage.root} and ${secondSubpackage.root} both hold files of ${skill.name}. ${advice} Remove one.`
    yield createDiagnostic('skill-split', message, secondSubpackage.location)
  }
  for (const { path } of skill.cards)
    if (subpackage && !secondSubpackage && !isUnderDirectory(subpackage.root, path))
      yield createDiagnostic(
        'skill-split',
        `The card ${path} is outside ${subpackage.root}. ${advice} Move it there.`,
        findCardField(mcp, path).location,
      )
}

export function* checkCrossSkillImports({ project, skill, program, components }: ParsedSkill) {
  const otherSkills = project.skills.filter(
    ({ path }) => !isUnderDirectory(path, skill.path) && !isUnderDirectory(skill.path, path),
  )
  for (const call of [program, ...components.map((each) => each.program)].flatMap(({ calls }) => calls)) {
    const { file, required } = getNodeModule(call)
    const target = required.get(call)?.file
    const owner =
      target &&
      isUnderDirectory(skill.path, file) &&
      otherSkills.find(({ path }) => isUnderDirectory(path, target))
    if (owner)
      yield createDiagnostic(
        'import-from-skill',
        `${target} belongs to the skill ${owner.name}. Move what they share to a separate directory in the subpackage.`,
        getNodeLocation(call),
      )
  }
}

export function* checkComponentFiles({ project, components }: ParsedSkill) {
  const EXTENSION_GROUPS = [['json'], ['wxss', 'scss', 'sass', 'less']]
  for (const { path } of components.filter((each) => each.path === each.card.path)) {
    const missing = EXTENSION_GROUPS.filter((extensions) =>
      extensions.every((extension) => project.readText(`${path}.${extension}`) === undefined),
    )
    if (missing.length)
      yield createDiagnostic(
        'card-file-missing',
        `The platform's validator requires four files for a card. Add ${formatNameList(missing.map(([extension]) => `${path}.${extension}`))}.`,
        { file: `${path}.wxml` },
      )
  }
}

export function* checkMcpJsonSize({ mcp }: ParsedSkill) {
  const { length } = serializeCountedMcpJson(mcp.value as JsonObject)
  const limit = PLATFORM_LIMITS.mcpJsonLength
  if (length >= limit * MCP_SIZE_WARNING_RATIO && length <= limit)
    yield createDiagnostic(
      'mcp-json-nearly-full',
      `mcp.json uses ${length} of its ${limit} characters. Split the skill before it grows.`,
      mcp.location,
    )
}

export function* checkPagePaths({ mcp, apis }: ParsedSkill) {
  const fields = [
    ...apis.map(({ entry }) => entry.at('_meta', 'ui', 'pagePath')),
    ...mcp
      .at('components')
      .listItems()
      .map((entry) => entry.at('relatedPage')),
  ]
  for (const { value, label, location } of fields) {
    if (typeof value !== 'string') continue
    if (!value.startsWith('/'))
      yield createDiagnostic(
        'page-path-form',
        `${label} must start with a slash, as in /${value || 'pages/…'}.`,
        location,
      )
    else if (value.includes('?') && label.endsWith('pagePath'))
      yield createDiagnostic(
        'page-path-form',
        `${label} must have no query. Return it as handoff.query.`,
        location,
      )
  }
}

export function* checkRealtimeKey({ mcp }: ParsedSkill) {
  for (const field of mcp
    .at('components')
    .listItems()
    .map((entry) => entry.at('realtime')))
    if (field.present)
      yield createDiagnostic(
        'key-not-real',
        `The platform ignores ${field.label}. A card that needs requests or timers declares permissions["scope.dynamic"].`,
        field.location,
      )
}
