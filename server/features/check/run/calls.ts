import type { CallItem } from '../../../../protocol/events/transcript.ts'
import { isObject, type JsonObject } from '../../../../protocol/json.ts'
import { findFileSlots } from '../../../agent/file-arguments.ts'
import type { Conversation } from '../../../conversation/conversation.ts'
import type { AtomicInterface, Skill } from '../../../project/project.ts'
import { generateSampleValue, getSchemaType } from '../../../project/sample-values.ts'

const MAX_INDEXED_ITEMS = 3

const isIdFieldName = (name: string): boolean => /(^id|[a-z]Id|_id|[a-z](No|Code))$/.test(name)

/** Values of earlier results by field name, so that later calls can use real IDs. */
class ResultValueIndex {
  /** Ordered from the newest result to the oldest. */
  #entries: [name: string, value: unknown][] = []

  addResult(data: unknown): void {
    const newEntries: [string, unknown][] = []
    const visitValue = (value: unknown, parentKey: string) => {
      if (Array.isArray(value))
        for (const item of value.slice(0, MAX_INDEXED_ITEMS)) visitValue(item, parentKey)
      if (!isObject(value)) return
      for (const [key, child] of Object.entries(value)) {
        // The `id` of an item of `orders` is also indexed as `orderId`.
        if (/^_?id$/.test(key)) newEntries.push([`${parentKey.replace(/(s|List)$/, '')}Id`, child])
        newEntries.push([key, child])
        visitValue(child, key)
      }
    }
    visitValue(data, '')
    this.#entries = [...newEntries.filter(([, value]) => value !== '' && value !== null), ...this.#entries]
  }

  /** Returns a value for `name` that matches `schema`. `skip` is the number of matches to skip, for a retry. */
  findValue(name: string, schema: JsonObject, skip = 0): unknown {
    const type = getSchemaType(schema)
    const matchesSchema = (value: unknown) =>
      typeof value === (type === 'integer' ? 'number' : type) &&
      type !== 'object' &&
      (!Array.isArray(schema.enum) || schema.enum.includes(value))
    const findEntries = (key: string) =>
      this.#entries.filter(([other, value]) => other === key && matchesSchema(value))
    const found =
      [name, ...(isIdFieldName(name) ? ['id', '_id'] : [])]
        .map(findEntries)
        .find((entries) => entries.length) ?? []
    const values = [...new Set(found.map(([, value]) => value))]
    return values[Math.min(skip, values.length - 1)]
  }
}

const DESTRUCTIVE_NAME_PATTERN = /delete|remove|cancel|clear|close|logo(ut|ff)|unbind|unsubscribe|refund/i
/** A search argument gets a `name` from an earlier result, which is likelier to match than a generated value. */
const SEARCH_TERM = /^(keyword|query|q|search)s?$/i
const SAMPLE_PNG_BASE64 =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=='

/** A call that returns `isError` is retried with its optional arguments, and then with other IDs. */
const CALL_ATTEMPTS = [
  { optional: false },
  { optional: true },
  { optional: false, skip: 1 },
  { optional: true, skip: 1 },
]

const hasSucceeded = (call?: CallItem) => call?.result?.result.isError === false

function lacksRequiredId(
  { inputSchema: { required, properties } }: AtomicInterface,
  resultValues: ResultValueIndex,
): boolean {
  return [required].flat().some((name) => {
    const schema = Object(properties)[String(name)]
    return (
      isIdFieldName(String(name)) &&
      isObject(schema) &&
      resultValues.findValue(String(name), schema) === undefined
    )
  })
}

async function generateArguments(
  conversation: Conversation,
  api: AtomicInterface,
  resultValues: ResultValueIndex,
  { optional, skip }: { optional: boolean; skip?: number },
) {
  const findKnownValue = (name: string, schema: JsonObject) =>
    isIdFieldName(name) || optional
      ? resultValues.findValue(SEARCH_TERM.test(name) ? 'name' : name, schema, skip)
      : undefined
  const args = JSON.parse(
    JSON.stringify(generateSampleValue(api.inputSchema, { optional, findKnownValue }) ?? {}),
  )
  for (const { keys } of findFileSlots(api.inputSchema, args)) {
    const parent = keys.slice(0, -1).reduce((value, key) => value?.[key], args)
    const { path } = await conversation.files.add('sample.png', Buffer.from(SAMPLE_PNG_BASE64, 'base64'))
    if (parent) parent[keys.at(-1) as string] = path
  }
  return args as JsonObject
}

/** Calls each interface, ID producers before ID consumers, and returns the last call of each. */
export async function callAllInterfaces(
  conversation: Conversation,
  { apis }: Skill,
): Promise<Map<AtomicInterface, CallItem>> {
  const resultValues = new ResultValueIndex()
  const lastCalls = new Map<AtomicInterface, CallItem>()
  const attemptedKeys = new Set<string>()

  async function callWithRetries(api: AtomicInterface): Promise<void> {
    for (const attemptOptions of CALL_ATTEMPTS) {
      if (hasSucceeded(lastCalls.get(api)) || lastCalls.get(api)?.result?.failed) return
      const args = await generateArguments(conversation, api, resultValues, attemptOptions)
      // The same arguments may succeed after other calls have succeeded.
      const key = JSON.stringify([api.name, args, [...lastCalls.values()].filter(hasSucceeded).length])
      if (attemptedKeys.has(key)) continue
      attemptedKeys.add(key)
      const call = await conversation.callInterface(`${api.skill}/${api.name}`, args)
      lastCalls.set(api, call)
      if (hasSucceeded(call)) resultValues.addResult(call.result?.result.structuredContent)
    }
  }

  for (const destructive of [false, true]) {
    const group = apis.filter(({ name }) => DESTRUCTIVE_NAME_PATTERN.test(name) === destructive)
    for (const pending = [...group]; pending.length > 0; ) {
      const readyIndex = Math.max(
        0,
        pending.findIndex((api) => !lacksRequiredId(api, resultValues)),
      )
      for (const api of pending.splice(readyIndex, 1)) await callWithRetries(api)
    }
    for (const api of group) await callWithRetries(api)
  }
  return lastCalls
}
