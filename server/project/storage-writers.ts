import { isUnderDirectory, listModuleCandidates } from './paths.ts'
import type { Project } from './project.ts'

export interface StorageWriter {
  file: string
  line: number
  /** Whether `file` is in a skill, or is required by one. */
  inSkill: boolean
}

const STRING = String.raw`'[^'\n]{0,200}'|"[^"\n]{0,200}"|\x60[^\x60\n$]{0,200}\x60`
const KEY = String.raw`(${STRING}|[\w$.]{1,200})`
const STRING_OR_COMMENT = /(['"`])(?:(?!\1)[^\\\n]|\\.){0,2000}\1|\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/g
/** The platform's own calls, and the usual names of a project's wrappers around them. */
const SETTER = String.raw`(?:\b_?set(?:Storage\w{0,20}|Item|Cache)|(?:[sS]torage|[cC]ache)\.(?:set|put|save))`
const WRITE = new RegExp(
  String.raw`${SETTER}\(\s*(?:${KEY}\s*,|\{[^}]{0,400}?\bkey\s*:\s*${KEY}\s*[,}])`,
  'g',
)
const CONSTANT = new RegExp(
  String.raw`(?<![\w$])([\w$]{1,100})\s{0,9}(?:(=)|:\s?string\s?(=)|:)\s*(${STRING})(?!\s*\+)`,
  'g',
)
const IMPORT = new RegExp(String.raw`(?:\brequire\(|\bfrom|\bimport)\s*(${STRING})`, 'g')

const unquote = (literal: string) => literal.slice(1, -1)

/** Scans scripts with regular expressions, which is fast enough to run during a call and also handles TypeScript. */
class StorageWriteIndex {
  readonly writers = new Map<string, StorageWriter[]>()
  readonly #code = new Map<string, string>()
  readonly #constants = new Map<string, { name: string; isProperty: boolean; value: string }[]>()

  constructor(project: Project) {
    for (const file of project.listScripts()) {
      const blankComment = (text: string, quote?: string) => (quote ? text : text.replace(/.+/g, ''))
      this.#code.set(file, (project.readText(file) ?? '').replace(STRING_OR_COMMENT, blankComment))
    }
    const ownFiles = [...this.#code.keys()].filter((file) =>
      project.skills.some(({ path }) => isUnderDirectory(path, file)),
    )
    const skillFiles = this.#listDependencies(ownFiles)
    for (const [file, code] of this.#code) {
      let [line, scannedOffset] = [1, 0]
      for (const { 1: first, 2: named, index } of code.matchAll(WRITE)) {
        line += code.slice(scannedOffset, index).split('\n').length - 1
        scannedOffset = index
        const key = this.#resolveKey(first ?? named ?? '', file)
        if (key === undefined) continue
        if (!this.writers.has(key)) this.writers.set(key, [])
        this.writers.get(key)?.push({ file, line, inSkill: skillFiles.has(file) })
      }
    }
  }

  /** `files` and their transitive dependencies, in breadth-first order. */
  #listDependencies(files: string[]): Set<string> {
    const reached = new Set(files)
    for (const file of reached) {
      for (const [, specifier = ''] of this.#code.get(file)?.matchAll(IMPORT) ?? []) {
        const candidates = listModuleCandidates(file, unquote(specifier), [
          '',
          '.js',
          '.ts',
          '/index.js',
          '/index.ts',
        ])
        const found = candidates.find((it) => this.#code.has(it))
        if (found) reached.add(found)
      }
    }
    return reached
  }

  #resolveKey(expression: string, file: string): string | undefined {
    if (/^['"`]/.test(expression)) return unquote(expression)
    const name = expression.split('.').at(-1)
    // An unqualified `key` is a parameter, and must not resolve to a property such as `key: 'token'`.
    const mayBeProperty = name !== expression || /^[A-Z\d_]+$/.test(expression)
    for (const source of this.#listDependencies([file])) {
      const found = this.#listConstants(source).find(
        (it) => it.name === name && (mayBeProperty || !it.isProperty),
      )
      if (found) return found.value
    }
  }

  #listConstants(file: string) {
    const constants =
      this.#constants.get(file) ??
      [...(this.#code.get(file)?.matchAll(CONSTANT) ?? [])].map(
        ([, name = '', plain, typed, literal = '']) => ({
          name,
          isProperty: !plain && !typed,
          value: unquote(literal),
        }),
      )
    this.#constants.set(file, constants)
    return constants
  }
}

const writersByProject = new WeakMap<Project, StorageWriteIndex['writers']>()

/** The lines that write `key` to storage, as a literal or through a constant. */
export function findStorageWriters(project: Project, key: string): StorageWriter[] {
  const writers = writersByProject.get(project) ?? new StorageWriteIndex(project).writers
  writersByProject.set(project, writers)
  return writers.get(key) ?? []
}
