import { isChinese, splitIdentifier } from '../../../models/offline/terms.ts'
import { toProjectPath } from '../../../project/paths.ts'
import type { ParsedSkill } from '../parsed-skill.ts'
import { listSchemaFields } from '../schema-fields.ts'
import { summarizeByFile } from '../summaries.ts'
import { getNodeLocation } from '../syntax/tree.ts'
import { resolvePartialString, resolveShapes, resolveValue, UNKNOWN_TEXT } from '../syntax/values.ts'

const VALUE_SOURCE_PATTERN = /来源|来自|返回|用户|原话|上游|取自|获取|\b(source|from|returned|user)/i
const IMAGE_NAME =
  /\b(image|img|picture|pic|photo|cover|avatar|thumb|thumbnail|poster|banner|logo|icon(?= ur))s?( (url|uri|src)s?)?$/
const IMAGE_URL = /^https?:\/\/\S+\.(png|jpe?g|gif|webp)(\?|$)/i
const DESTRUCTIVE_NAME_PATTERN =
  /^(delete|remove|cancel|clear|close|log ?(out|off)|unbind|unsubscribe|dissolve|kick|quit|exit)\b/
const CONFIRMATION_PATTERN = /确认|同意|明确|confirm|explicit/i
/** Matches a single sentence that instructs the model to show or call something. */
const BARE_INSTRUCTION =
  /^(接下来|现在|下一步|请|务必|必须|立即)[^。！；，\n]*(展示|显示|调用)[^。！；\n]*[。！]?$|^(now|next|please|you must)\b[^.!;\n]*\b(show|display|call)\b[^.!;\n]*[.!]?$/i
const MAX_INSTRUCTION_LENGTH = 200

export function* checkInputFields({ apis }: ParsedSkill) {
  const allFields = listSchemaFields(apis, 'inputSchema')
  const fields = allFields.filter(({ siblings }) => siblings)
  yield* summarizeByFile(
    'field-undescribed',
    fields.filter(({ schema }) => !schema.description && !schema.properties && !schema.$ref),
    (list) =>
      `The input fields ${list} have no description, so a model must guess their values. Give each a description: its meaning, where its value comes from, and what to do without one.`,
  )
  yield* summarizeByFile(
    'field-source-unstated',
    fields.filter(
      ({ schema: { description, enum: choices, properties } }) =>
        description && !choices && !properties && !VALUE_SOURCE_PATTERN.test(String(description)),
    ),
    (list) =>
      `A model may invent ${list}. Say in each description where the value comes from: the user's words, or a field that another interface returns.`,
  )
  yield* summarizeByFile(
    'enum-not-english',
    allFields.filter(({ schema }) => Array.isArray(schema.enum) && isChinese(schema.enum.join())),
    (list) =>
      `The platform's guide asks for English enum values, and there are Chinese ones in ${list}. Put the Chinese labels in the description.`,
  )
}

export function checkImageUrls({ apis }: ParsedSkill) {
  const declared = listSchemaFields(apis, 'outputSchema').filter(
    ({ key, schema }) =>
      schema.type === 'string' &&
      IMAGE_NAME.test(splitIdentifier(key)) &&
      !/emoji/i.test(String(schema.description)),
  )
  const returned = apis.flatMap(({ name, handler }) =>
    (handler?.contents ?? [])
      .flatMap(({ fields }) => [...fields])
      .filter(([, value]) => IMAGE_URL.test(resolvePartialString(value)))
      .map(([key, { node }]) => ({ name: `${name}.${key}`, location: getNodeLocation(node) })),
  )
  return summarizeByFile(
    'image-url-visible',
    [...declared, ...returned],
    (list) =>
      `The model reads structuredContent, and may copy an image's URL into its reply: ${list}. Return images in _meta.`,
  )
}

export function checkBareInstructions({ apis }: ParsedSkill) {
  const occurrences = apis.flatMap(({ name, handler }) =>
    (handler?.results ?? [])
      .flatMap(({ fields }) => fields.get('content') ?? [])
      .flatMap((content) => resolveValue(content))
      .flatMap(({ node, bindings }) =>
        node.type === 'ArrayExpression' && node.elements.length === 1 && node.elements[0]
          ? resolveShapes({ node: node.elements[0], bindings })
          : [],
      )
      .flatMap(({ fields }) => fields.get('text') ?? [])
      .filter((value) => {
        const text = resolvePartialString(value)
        return (
          text.length <= MAX_INSTRUCTION_LENGTH && !text.includes(UNKNOWN_TEXT) && BARE_INSTRUCTION.test(text)
        )
      })
      .flatMap((value) => resolveValue(value))
      .map(({ node }) => ({ name, location: getNodeLocation(node) })),
  )
  return summarizeByFile(
    'bare-instruction',
    occurrences,
    (list) =>
      `The content of ${list} is an instruction with no fact, so a model may not wait for the user. Say what happened, and then what to do.`,
  )
}

export const checkDestructiveInterfaces = ({ apis }: ParsedSkill) =>
  summarizeByFile(
    'destructive-unconfirmed',
    apis.filter(
      ({ name, description }) =>
        DESTRUCTIVE_NAME_PATTERN.test(splitIdentifier(name)) && !CONFIRMATION_PATTERN.test(description),
    ),
    (list) =>
      `These interface names suggest an irreversible action: ${list}. Say in the description that the user must confirm it first.`,
  )

export function* checkSkillMarkdown({ project, skill }: ParsedSkill) {
  const file = toProjectPath('SKILL.md', skill.path)
  const lines = project.readText(file)?.split('\n') ?? []
  const findMatches = (pattern: RegExp) =>
    lines.flatMap((text, index) =>
      Array.from(text.matchAll(pattern), ([match, name = match]) => ({
        name,
        location: { file, line: index + 1 },
      })),
    )
  const linked = findMatches(
    /(?:\]\(|^\[[^\]]+\]:\s)<?([^\s()<>#:]{1,200}\.(?:md|markdown|txt|json))(?=[\s)>#]|$)/gi,
  )
  const named = findMatches(/(?<![\w./:-])[\w./-]{1,200}\.md\b/g).filter(
    ({ name }) =>
      !/(^|\/)(SKILL|AGENTS)\.md$/.test(name) &&
      project.readText(toProjectPath(name, skill.path)) !== undefined,
  )
  yield* summarizeByFile(
    'skill-md-link',
    [...linked, ...named],
    (list) =>
      `The platform reads SKILL.md alone, so the model never sees ${list}. Move what it needs into this file.`,
  )
  yield* summarizeByFile(
    'skill-md-url',
    findMatches(/https?:\/\/[\w-]+\.[\w./?=&%#:~-]+/g),
    (list) =>
      `A model copies URLs from SKILL.md into its replies and arguments: ${list}. Return them from an interface.`,
  )
}
