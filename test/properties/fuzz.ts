import * as fc from 'fast-check'
import { expect } from 'vitest'
import { getPropertyOptions } from './property-options.ts'

const nestBrackets = (open: string, close: string, depth: number) =>
  `${open.repeat(depth)}1${close.repeat(depth)}`

/** As JSON text, since some are too deep to stringify. */
const EDGE_CASE_JSON = [
  ...[
    'null',
    'true',
    'false',
    '0',
    '-1',
    '1.5',
    '1e15',
    '1e300',
    '1e999',
    '[]',
    '[null]',
    '[[]]',
    '{}',
    '[{}]',
  ],
  ...['', ' ', '__proto__', 'constructor', 'toString', '\0', '\ud800', '%', '../..', '/', '(', '拿铁😀'].map(
    (it) => JSON.stringify(it),
  ),
  '{"__proto__":{"polluted":true}}',
  '{"toString":1,"valueOf":1,"length":1e9}',
  JSON.stringify('x'.repeat(200_000)),
  JSON.stringify(' '.repeat(200_000).concat('x')),
  JSON.stringify(Array(150_000).fill(0)),
  JSON.stringify(nestBrackets('[', ']', 20_000)),
  ...[90, 20_000].flatMap((depth) => [nestBrackets('[', ']', depth), nestBrackets('{"a":', '}', depth)]),
]

const listLocations = (value, path, shape = '') => [
  { path, value, shape },
  ...Object.entries(typeof value === 'object' && value ? value : {}).flatMap(([key, child]) =>
    listLocations(
      child,
      [...path, key],
      `${typeof value.type === 'string' ? value.type : shape}.${Array.isArray(value) ? '' : key}`,
    ),
  ),
]

const getJsonType = (json: string) => json.charAt(0).replace(/[-\d]/, '0').replace('f', 't')

const VALUE_MARKER = '<hole>'

const CHANGES = {
  replace: (parent, key) => Object.assign(parent, { [key]: VALUE_MARKER }),
  remove: (parent, key) => (Array.isArray(parent) ? parent.splice(key, 1) : delete parent[key]),
  add: (parent, key, name) =>
    Array.isArray(parent)
      ? parent.splice(key, 0, VALUE_MARKER)
      : Object.defineProperty(parent, name, { value: VALUE_MARKER, enumerable: true, configurable: true }),
}

interface Mutant {
  text: string
  change: string
}

/**
 * Generates the JSON of `valid` with one mutation. The inserted value is an edge case, or comes from another field
 * of the same name. A string that contains JSON is mutated recursively.
 */
export function createJsonMutants(valid: unknown): fc.Arbitrary<Mutant> {
  const locations = listLocations(JSON.parse(JSON.stringify(valid)), ['root'])
  const known = new Set(locations.map(({ path }) => path.at(-1)))
  const names = fc.oneof(
    fc.constantFrom('__proto__', 'constructor', 'toString', 'then', 'text'),
    fc.constantFrom(...known),
  )
  const kinds = fc.constantFrom('replace', 'replace', 'replace', 'remove', 'add')
  // A log is repetitive, so each distinct `shape` of location gets the same probability.
  const shapes = Object.values(Object.groupBy(locations, ({ shape }) => shape))
  return fc.oneof(...shapes.map((similar) => fc.constantFrom(...similar))).chain(({ path, value }) => {
    const similar = locations
      .filter((it) => it.path.at(-1) === path.at(-1))
      .map((it) => JSON.stringify(it.value))
    const sameType = EDGE_CASE_JSON.filter((json) => getJsonType(json) === getJsonType(JSON.stringify(value)))
    const lists = [EDGE_CASE_JSON, sameType, sameType, similar].map((list) => fc.constantFrom(...list))
    const isJsonText = typeof value === 'string' && /^(\{"|\[\{).*[\]}]$/.test(value)
    const inner = isJsonText
      ? createJsonMutants(JSON.parse(value)).map(({ text }) => JSON.stringify(text))
      : undefined
    const values = fc.oneof(...lists, ...(inner ? [{ arbitrary: inner, weight: 12 }] : []))
    return fc.tuple(kinds, names, values).map(([kind, name, json]) => {
      const holder = { root: JSON.parse(JSON.stringify(valid)) }
      CHANGES[kind](
        path.slice(0, -1).reduce((parent, key) => parent[key], holder),
        path.at(-1),
        name,
      )
      const text = (JSON.stringify(holder.root) ?? '').replace(`"${VALUE_MARKER}"`, () => json)
      return {
        text,
        change: `${kind} ${path.join('.')} ${kind === 'add' ? name : ''} ${json.slice(0, 80)} (${json.length})`,
      }
    })
  })
}

/** Generates `valid` with a range deleted, or with one of `tokens` inserted once or many times. */
export const createTextMutants = (valid: string, tokens: string[]): fc.Arbitrary<Mutant> =>
  fc
    .tuple(
      fc.nat(valid.length),
      fc.constantFrom(0, 0, 1, 20, valid.length),
      fc.constantFrom('', '\0', ' ', '\n', ...tokens),
      fc.constantFrom(1, 1, 20_000),
    )
    .map(([offset, deleteCount, token, repeatCount]) => ({
      text: valid.slice(0, offset) + token.repeat(repeatCount) + valid.slice(offset + deleteCount),
      change: `at ${offset}, cut ${deleteCount}, put ${JSON.stringify(token)} × ${repeatCount}`,
    }))

/** Picks a mutant from one of `subjects`, and prefixes `change` with that subject's name. */
export const combineMutants = (subjects: [name: string, fc.Arbitrary<Mutant>][]) =>
  fc.oneof(
    ...subjects.map(([name, mutants]) =>
      mutants.map(({ text, change }) => ({ name, text, change: `${name}: ${change}` })),
    ),
  )

const FUZZ_LIMITS = { runMs: 20_000, kilobytes: 1.5 * 1024 * 1024 }

export const FUZZ_TIMEOUT = { timeout: 120_000 * getPropertyOptions(0, 1).numRuns }

/** Messages of the JavaScript engine, Node and SQLite. They indicate a bug in mpsim, not a deliberate rejection. */
const INTERNAL_ERROR_PATTERNS = [
  /Cannot (read|set|convert|destructure|use 'in')|is not (a function|iterable)|call stack/,
  /Invalid (\w+ length|time value|count value)|ERR_INVALID_ARG|argument (must|')/,
  /SQLite|constraint failed|could not be cloned|URI malformed|allocation failed|\[object Object\]/,
]
const INTERNAL_ERROR = new RegExp(INTERNAL_ERROR_PATTERNS.map(({ source }) => source).join('|'))

/** Resolves to undefined if `operation` throws a deliberate error. Rethrows internal errors. */
export const ignoreRejection = <Value>(operation: () => Value): Promise<Awaited<Value> | undefined> =>
  Promise.try(operation).catch((error) => {
    if (error instanceof TypeError || INTERNAL_ERROR.test(error.message)) throw error
    return undefined
  })

/** Runs `count` seeded mutants within `FUZZ_LIMITS`, and reports each distinct failure once, with its mutation. */
export async function runFuzzTest<Input extends Mutant>(
  mutants: fc.Arbitrary<Input>,
  count: number,
  run: (mutant: Input) => Promise<unknown>,
) {
  const failures = new Map<string, string>()
  const { seed: first, numRuns } = getPropertyOptions(0, count)
  for (let seed = first; seed < first + numRuns; seed++) {
    const [mutant] = await fc.sample(mutants, { seed, numRuns: 1, unbiased: true })
    const startTime = performance.now()
    const { promise: timeout, reject } = Promise.withResolvers()
    const timer = setTimeout(
      reject,
      FUZZ_LIMITS.runMs,
      new Error(`The mutant timed out after ${FUZZ_LIMITS.runMs} ms`),
    )
    try {
      await Promise.race([run(mutant), timeout])
      expect(performance.now() - startTime, 'The mutant blocked the event loop').toBeLessThan(
        FUZZ_LIMITS.runMs,
      )
    } catch (error) {
      const reason = `${error.message.slice(0, 300)} ${/\n\s+(at .*)/.exec(error.stack)?.[1]}`
      if (!failures.has(reason)) failures.set(reason, `${mutant.change}: ${reason}`)
    } finally {
      clearTimeout(timer)
    }
  }
  expect([...failures.values()]).toEqual([])
  expect({}).not.toHaveProperty('polluted')
  expect(process.resourceUsage().maxRSS).toBeLessThan(FUZZ_LIMITS.kilobytes)
}

/** Throws if `message` indicates an internal error. A message about nesting depth may quote the compiler's error. */
export function expectNoInternalError(message = ''): void {
  if (INTERNAL_ERROR.test(message) && !message.includes('nested too deep')) throw new Error(message)
}
