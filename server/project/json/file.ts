import { findNodeAtLocation, type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser'
import {
  createDiagnostic,
  type Diagnostic,
  type DiagnosticCode,
} from '../../../protocol/diagnostics/index.ts'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { isObject, type JsonObject, listUncoercibleObjects } from '../../../protocol/json.ts'
import { createLineFinder } from '../lines.ts'
import type { SourceText } from '../source-table.ts'

/** A JSON Schema in one of the project's files. */
export function readSchemaField(field: JsonField, presence: 'required' | 'optional'): JsonObject | undefined {
  const schema = field[presence]('object')
  if (!listUncoercibleObjects(schema, 'properties').length) return schema
  field.report('field-invalid', `${field.label} has the key "toString" outside properties. Remove it.`)
  return undefined
}

const MAX_FILE_JSON_DEPTH = 100
/** Bounds the work per array or object: each entry may cause a diagnostic or a file lookup. */
const MAX_ENTRIES = 5000

const VALUE_KINDS = {
  text: [
    'a string that is not empty',
    (value): value is string => typeof value === 'string' && /\S/.test(value),
  ],
  boolean: ['true or false', (value): value is boolean => typeof value === 'boolean'],
  object: ['an object', isObject],
  array: ['an array', (value): value is unknown[] => Array.isArray(value)],
} as const satisfies Record<string, readonly [string, (value: unknown) => boolean]>

interface ValueKinds {
  text: string
  boolean: boolean
  object: JsonObject
  array: unknown[]
}

interface JsonOrigin {
  file: string
  getLineNumber(offset: number): number
  diagnostics: Diagnostic[]
}

/** jsonc-parser's own `getNodeValue` gives objects no prototype. */
function toPlainValue({ type, value, children }: Node): unknown {
  if (!children) return value
  const values = children.map(toPlainValue)
  return type === 'object' ? Object.fromEntries(values as [string, unknown][]) : values
}

const propertiesByNode = new WeakMap<Node, Map<unknown, Node | undefined>>()

/** For duplicate keys the last value is used, as in JSON.parse. */
function getProperties(object: Node) {
  const cached =
    propertiesByNode.get(object) ??
    new Map(object.children?.map(({ children }) => [children?.[0]?.value, children?.[1]]))
  propertiesByNode.set(object, cached)
  return cached
}

/** A path in a JSON file, which may have no value. Reading a value of the wrong type reports it, with its line. */
export class JsonField {
  readonly #origin: JsonOrigin
  readonly #node: Node | undefined
  readonly #offset: number
  /** Such as `apis[2].name`. */
  readonly label: string

  constructor(origin: JsonOrigin, node: Node | undefined, offset = 0, label = '') {
    this.#origin = origin
    this.#node = node
    this.#offset = node?.offset ?? offset
    this.label = label
  }

  /** A missing field has the location of its nearest existing ancestor. */
  get location() {
    return { file: this.#origin.file, line: this.#origin.getLineNumber(this.#offset) }
  }

  get value(): unknown {
    return this.#node && toPlainValue(this.#node)
  }

  get present(): boolean {
    return this.#node !== undefined && this.#node.type !== 'null'
  }

  at(...path: (string | number)[]): JsonField {
    return path.reduce<JsonField>((field, key) => field.#getChild(key), this)
  }

  /** The same value, with diagnostics reported at line 1 of `file`. For a value that was derived from `file`. */
  withFile(file: string): JsonField {
    return new JsonField(
      { ...this.#origin, file, getLineNumber: () => 1 },
      this.#node,
      this.#offset,
      this.label,
    )
  }

  #getChild(key: string | number): JsonField {
    const parent = this.#node
    const node =
      parent?.type === 'object' ? getProperties(parent).get(key) : parent && findNodeAtLocation(parent, [key])
    const segment = typeof key === 'number' ? `[${key}]` : `${this.label && '.'}${key}`
    return new JsonField(this.#origin, node, this.#offset, this.label + segment)
  }

  required<Kind extends keyof ValueKinds>(kind: Kind): ValueKinds[Kind] | undefined {
    const [description, isValid] = VALUE_KINDS[kind]
    const { value } = this
    if (isValid(value)) return value as ValueKinds[Kind]
    const requirement = this.present ? 'must be' : 'is missing. It must be'
    this.report('field-invalid', `${this.label || this.#origin.file} ${requirement} ${description}.`)
    return undefined
  }

  optional<Kind extends keyof ValueKinds>(kind: Kind): ValueKinds[Kind] | undefined {
    return this.present && this.#node?.value !== '' ? this.required(kind) : undefined
  }

  listItems(): JsonField[] {
    return this.#listEntries('array').map((_, index) => this.at(index))
  }

  listKeys(): string[] {
    return [...new Set(this.#listEntries('object').map(({ children }) => children?.[0]?.value))]
  }

  #listEntries(kind: 'array' | 'object'): Node[] {
    if (this.#node?.type !== kind) this.optional(kind)
    const entries = (this.#node?.type === kind && this.#node.children) || []
    if (entries.length <= MAX_ENTRIES) return entries
    const name = this.label || this.#origin.file
    this.report('field-invalid', `${name} has over ${MAX_ENTRIES} entries, the most that mpsim reads.`)
    return []
  }

  report(code: DiagnosticCode, message: string) {
    this.#origin.diagnostics.push(createDiagnostic(code, message, this.location))
  }
}

/** Allows comments and trailing commas. Syntax errors, and later errors from field reads, go to `diagnostics`. */
export function parseJsonFile(
  file: string,
  source: SourceText,
  diagnostics: Diagnostic[],
): JsonField | undefined {
  if (typeof source !== 'string') return void diagnostics.push(source)
  const origin: JsonOrigin = { file, diagnostics, getLineNumber: createLineFinder(source) }
  const reportInvalid = (reason: string, offset = 0) =>
    new JsonField(origin, undefined, offset).report('json-invalid', `${file} is not valid JSON: ${reason}.`)

  const errors: ParseError[] = []
  let tree: Node | undefined
  try {
    tree = parseTree(source, errors, { allowTrailingComma: true })
    if (tree) checkDepth(tree, 0)
  } catch {
    return void reportInvalid(`it is nested more than ${MAX_FILE_JSON_DEPTH} deep`)
  }
  const [first] = errors
  if (!first) return new JsonField(origin, tree)
  const description = printParseErrorCode(first.error).replace(/\B[A-Z]/g, ' $&')
  const excerpt = source.slice(first.offset, first.offset + Math.min(first.length, 30))
  return void reportInvalid(
    `${description.toLowerCase()} at ${excerpt ? `\`${excerpt}\`` : 'its end'}`,
    first.offset,
  )
}

function checkDepth(node: Node, depth: number) {
  if (depth > MAX_FILE_JSON_DEPTH) throw new MpsimError('json-too-deep', { max: MAX_FILE_JSON_DEPTH })
  for (const child of node.children ?? []) checkDepth(child, node.type === 'property' ? depth : depth + 1)
}
