import { isObject, type JsonObject } from '../../../../protocol/json.ts'
import { parse, stringify } from '../../bridge.ts'

/** A value that queries and updates treat as a unit, whereas a plain object is expanded field by field. */
export class DatabaseLiteral {
  readonly #json: JsonObject

  constructor(json: JsonObject) {
    this.#json = json
  }

  toJSON(): JsonObject {
    return this.#json
  }
}

export const createRegExpLiteral = (pattern: string, options = '') =>
  new DatabaseLiteral({ $regularExpression: { pattern, options } })

export const hasPlainPrototype = (value: unknown): value is JsonObject =>
  isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value))

function replaceExtendedValue(this: JsonObject, key: string, value: unknown): unknown {
  const original = this[key]
  if (original instanceof Date) return { $date: original.toISOString() }
  return original instanceof RegExp ? createRegExpLiteral(original.source, original.flags).toJSON() : value
}

const REVIVERS: Record<string, (value: never) => unknown> = {
  $date: (iso: string) => new Date(iso),
  $serverDate: (offset: number) => new Date(Date.now() + offset),
  // With the `g` or `y` flag, `lastIndex` would carry over from the previous document.
  $regularExpression: ({ pattern, options }: Record<'pattern' | 'options', string>) =>
    new RegExp(pattern, options.replace(/[gy]/g, '')),
}

function reviveExtendedValue(_key: string, value: unknown): unknown {
  const [typeKey = '', ...otherKeys] = isObject(value) ? Object.keys(value) : []
  if (otherKeys.length || !Object.hasOwn(REVIVERS, typeKey)) return value
  return REVIVERS[typeKey]?.((value as JsonObject)[typeKey] as never)
}

export const stringifyDatabaseJson = (value: object): string => stringify(value, replaceExtendedValue)

/** Returns a JSON copy of `value` that preserves dates and regular expressions. */
export const encodeDatabaseJson = (value: object): JsonObject => parse(stringifyDatabaseJson(value))

export const decodeDatabaseJson = <Value = JsonObject>(json: object): Value =>
  parse(stringify(json), reviveExtendedValue)

/** Maps each comparison command to its MongoDB operator. */
const COMPARISONS: Record<string, string> = {
  eq: '$eq',
  neq: '$ne',
  gt: '$gt',
  gte: '$gte',
  lt: '$lt',
  lte: '$lte',
  in: '$in',
  nin: '$nin',
  exists: '$exists',
  size: '$size',
  mod: '$mod',
  expr: '$expr',
}

const QUERY_COMMANDS = [...Object.keys(COMPARISONS), 'and', 'or', 'nor', 'not', 'all', 'elemMatch']

/** The value that a `db.command` method returns. */
class DatabaseCommand {
  readonly name: string
  readonly operands: unknown[]

  constructor(name: string, operands: unknown[]) {
    this.name = name
    this.operands = operands
  }

  /** Commands accept either an array or variadic operands. */
  get list(): unknown[] {
    return Array.isArray(this.operands[0]) ? this.operands[0] : this.operands
  }

  toJSON(): never {
    throw new Error(`-501007 invalid parameters. db.command.${this.name} cannot be used here`)
  }
}

for (const name of QUERY_COMMANDS) {
  Reflect.set(DatabaseCommand.prototype, name, function (this: DatabaseCommand, ...operands: unknown[]) {
    const next = new DatabaseCommand(name, operands)
    return /^(and|or|nor)$/.test(name)
      ? new DatabaseCommand(name, [this, ...next.list])
      : new DatabaseCommand('and', [this, next])
  })
}

const joinFieldPath = (path: string, key: string) => (path ? `${path}.${key}` : key)
const listDefinedEntries = (object: JsonObject) =>
  Object.entries(object).filter(([, value]) => value !== undefined)

/** Merges into one object if no key repeats, because `$elemMatch` and `$pull` reject `$and` of bare operators. */
function mergeFilters(filters: JsonObject[]): JsonObject {
  const entries = filters.flatMap(Object.entries)
  const merged = Object.fromEntries(entries)
  return Object.keys(merged).length === entries.length ? merged : { $and: filters }
}

/** Converts `condition` to a filter on `path`. An empty `path` means the document or an array element. */
export function toMongoFilter(condition: unknown, path = ''): JsonObject {
  const applyToPath = (test: JsonObject) => (path ? { [path]: test } : test)
  if (!(condition instanceof DatabaseCommand)) {
    if (hasPlainPrototype(condition) && (!path || Object.keys(condition).length))
      return mergeFilters(
        listDefinedEntries(condition).map(([key, value]) => toMongoFilter(value, joinFieldPath(path, key))),
      )
    return path ? { [path]: condition } : { $eq: condition }
  }
  const { name, operands, list } = condition
  const convertOperands = () => list.map((operand) => toMongoFilter(operand, path))
  switch (name) {
    case 'and':
      return mergeFilters(convertOperands())
    case 'or':
      return { $or: convertOperands() }
    case 'nor':
    case 'not':
      return { $nor: convertOperands() }
    case 'elemMatch':
      return applyToPath({ $elemMatch: toMongoFilter(operands[0]) })
    case 'all':
      return applyToPath({
        $all: list.map((item) => (item instanceof DatabaseCommand ? toMongoFilter(item) : item)),
      })
  }
  const operator = COMPARISONS[name] ?? condition.toJSON()
  return applyToPath({ [operator]: /^(n?in|mod)$/.test(name) ? list : (operands[0] ?? null) })
}

function toPush({ operands: [first], list }: DatabaseCommand): JsonObject {
  if (!isObject(first) || !Array.isArray(first.each)) return { $each: list }
  return { $each: first.each, $position: first.position, $sort: first.sort, $slice: first.slice }
}

const createPassthroughUpdate = (operator: string) => (command: DatabaseCommand) =>
  [operator, command.operands[0]] as const

const UPDATE_COMMANDS: Record<
  string,
  (command: DatabaseCommand) => readonly [operator: string, operand: unknown]
> = {
  set: createPassthroughUpdate('$set'),
  inc: createPassthroughUpdate('$inc'),
  mul: createPassthroughUpdate('$mul'),
  min: createPassthroughUpdate('$min'),
  max: createPassthroughUpdate('$max'),
  rename: createPassthroughUpdate('$rename'),
  pullAll: createPassthroughUpdate('$pullAll'),
  remove: () => ['$unset', ''],
  pop: () => ['$pop', 1],
  shift: () => ['$pop', -1],
  push: (command) => ['$push', toPush(command)],
  unshift: ({ list }) => ['$push', { $each: list, $position: 0 }],
  addToSet: ({ operands: [value] }) => [
    '$addToSet',
    Object(value).each ? { $each: Object(value).each } : value,
  ],
  pull: ({ operands: [value] }) => [
    '$pull',
    value instanceof DatabaseCommand || hasPlainPrototype(value) ? toMongoFilter(value) : value,
  ],
}

/** Converts `data` to a MongoDB update. A nested object updates only its own fields; `set` replaces the object. */
export function toMongoUpdate(
  data: JsonObject,
  path = '',
  update: Record<string, JsonObject> = {},
): JsonObject {
  for (const [key, value] of listDefinedEntries(data)) {
    const field = joinFieldPath(path, key)
    if (hasPlainPrototype(value) && Object.keys(value).length) {
      toMongoUpdate(value, field, update)
      continue
    }
    const [operator, operand] =
      value instanceof DatabaseCommand
        ? (UPDATE_COMMANDS[value.name]?.(value) ?? value.toJSON())
        : ['$set', value]
    update[operator] ??= {}
    update[operator][field] = operand
  }
  return update
}

/** Aggregation operators have MongoDB's names, except `neq`. */
export function createAggregateOperators(pipeline: () => object): object {
  const operator =
    (name: string) =>
    (...operands: unknown[]) =>
      new DatabaseLiteral({ [COMPARISONS[name] ?? `$${name}`]: operands.length > 1 ? operands : operands[0] })
  return new Proxy({}, { get: (_, name) => (name === 'pipeline' ? pipeline : operator(String(name))) })
}

export const databaseCommands = Object.fromEntries(
  [...QUERY_COMMANDS, ...Object.keys(UPDATE_COMMANDS)].map((name) => [
    name,
    (...operands: unknown[]) => new DatabaseCommand(name, operands),
  ]),
)
