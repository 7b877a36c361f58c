import { hash } from 'node:crypto'
import * as fs from 'node:fs'
import { extname, join } from 'node:path'
import { diff } from 'node:util'
import { applyEdits, findNodeAtLocation, type JSONPath, modify, parseTree } from 'jsonc-parser'
import type { FileDiff } from '../../protocol/features/sampling/prompt-text.ts'
import { isVisibleInRoot } from './paths.ts'
import { readSourceFile } from './snapshot.ts'

const BOM = '\ufeff'
const CONTEXT_LINES = 2

const splitLines = (text: string): string[] => text.match(/[^\r\n]*(\r\n?|\n)|[^\r\n]+/g) ?? []

const normalizeLineEnding = (line: string) => line.replace(/\r\n?$/, '\n')

export function editPreservingBom(raw: string, change: (text: string) => string): string {
  return raw.startsWith(BOM) ? BOM + change(raw.slice(1)) : change(raw)
}

/** Marks each line as unchanged, removed or added. Unchanged and removed lines keep their line endings. */
function diffLines(before: string, after: string): FileDiff['hunks'][number] {
  // Node's `diff` throws on two empty lists.
  if (!before && !after) return []
  const oldLines = splitLines(before)
  let [oldCount, newCount] = [0, 0]
  return diff(oldLines.map(normalizeLineEnding), splitLines(after).map(normalizeLineEnding)).map(
    ([operation, text]) => {
      if (operation <= 0) newCount++
      if (operation < 0) return { sign: '+', number: newCount, text }
      const line = oldLines[oldCount++] as string
      return { sign: operation ? '-' : ' ', number: oldCount, text: line }
    },
  )
}

/** Sets the `description` of the object at `path`, and changes no other byte. */
export function rewriteDescription(raw: string, path: JSONPath, description: string): string {
  return editPreservingBom(raw, (json) => {
    const tree = parseTree(json)
    const properties = (tree && findNodeAtLocation(tree, path)?.children) ?? []
    const [first] = properties
    if (!first || properties.some(({ children }) => children?.[0]?.value === 'description'))
      return applyEdits(json, modify(json, [...path, 'description'], description, {}))
    // To add a property, `modify` either ignores the layout or reformats the lines around it.
    const indentation = json.slice(first.parent?.offset, first.offset).match(/(\r\n?|\n)[ \t]*$/)?.[0] ?? ' '
    const content = `"description": ${JSON.stringify(description)},${indentation}`
    return applyEdits(json, [{ offset: first.offset, length: 0, content }])
  })
}

/** Unchanged lines keep their bytes. Added lines use the line ending of the first line of `raw`. */
export function rewriteDocument(raw: string, text: string): string {
  const lineEnding = raw.match(/\r\n?|\n/)?.[0] ?? '\n'
  return editPreservingBom(raw, (before) =>
    diffLines(before, text)
      .filter(({ sign }) => sign !== '-')
      .map((line) => (line.sign === '+' ? line.text.replace(/\n$/, lineEnding) : line.text))
      .join(''),
  )
}

export function createDiffHunks(before: string, after: string): FileDiff['hunks'] {
  const lines = diffLines(before, after)
  const hunks: FileDiff['hunks'] = [[]]
  for (const [index, line] of lines.entries()) {
    const contextLines = lines.slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1)
    const displayedLine = { ...line, text: line.text.replace(/^\ufeff|[\r\n]+$/g, '') }
    if (contextLines.some(({ sign }) => sign !== ' ')) hunks.at(-1)?.push(displayedLine)
    else if (hunks.at(-1)?.length) hunks.push([])
  }
  return hunks.filter((hunk) => hunk.length)
}

/** A project file that mpsim may edit, with its content on disk. */
export interface EditableFile {
  /** Relative to the root. */
  name: string
  realPath: string
  /** The text with its BOM removed and its line endings normalized. */
  source: string
  /** With its BOM and its own line endings. */
  raw: string
  version: string
}

/**
 * app.json can name any file as the instruction, and a link can have any target, so only these types are writable.
 */
const EXTENSIONS = { json: /^\.json$/i, document: /^\.(md|markdown|txt)$/i }

/** Returns `undefined` if the file is missing, unreadable, hidden, outside `root` or not of `kind`. */
export function readEditableFile(
  root: string,
  name: string,
  kind: keyof typeof EXTENSIONS,
): EditableFile | undefined {
  const path = join(root, name)
  if (!fs.existsSync(path)) return undefined
  const realPath = fs.realpathSync.native(path)
  if (!isVisibleInRoot(root, realPath) || !EXTENSIONS[kind].test(extname(realPath))) return undefined
  const source = readSourceFile(realPath, name)
  if (typeof source !== 'string') return undefined
  const raw = fs.readFileSync(realPath, 'utf8')
  return { name, realPath, source, raw, version: hash('sha256', raw) }
}
