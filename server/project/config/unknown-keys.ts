import * as z from 'zod/mini'
import { isObject } from '../../../protocol/json.ts'
import { listAvailableApis } from '../../../protocol/platform/apis.ts'
import { SCOPE_NAMES } from '../../../protocol/platform/scopes.ts'
import type { JsonField } from '../json/file.ts'
import { findIntendedName } from '../misspelling.ts'
import { configSchema } from './schema.ts'

type JsonSchema = z.core.JSONSchema.JSONSchema

/** A cloned project must not choose where prompts and keys go, who may connect, or where files are written. */
const USER_ONLY_KEY =
  /^(model|provider|endpoint|base-?url|(api-?)?key|host|port|share|data-?dir|env(ironment)?)$/i

const CONFIG_JSON_SCHEMA = z.toJSONSchema(configSchema, { io: 'input', unrepresentable: 'any' })

/** Returns whether `key` of `parent` misspells one of `validKeys`, and reports an error if it does. */
function reportMisspelling(parent: JsonField, key: string, validKeys: string[]): boolean {
  const intended = findIntendedName(key, validKeys)
  const field = parent.at(key)
  if (intended) field.report('config-invalid', `${field.label} is not a config key. Write "${intended}".`)
  return intended !== undefined
}

function reportUnknownKey(parent: JsonField, key: string, validKeys: string[]): void {
  const field = parent.at(key)
  // "environment" with an object value misspells "environments".
  if (USER_ONLY_KEY.test(field.label) && !(isObject(field.value) && findIntendedName(key, validKeys)))
    field.report(
      'config-ignored',
      `${field.label} is ignored: a project cannot set the model, its endpoint or key, the host, the data directory or the environment. Use mpsim's command-line options.`,
    )
  else if (!reportMisspelling(parent, key, validKeys))
    field.report('config-ignored', `${field.label} is ignored: it is not one of ${validKeys.join(', ')}.`)
}

function visitField(field: JsonField, schema: JsonSchema | boolean | undefined): void {
  if (typeof schema !== 'object') return
  const { properties, additionalProperties, propertyNames, items, anyOf = [] } = schema
  for (const branch of anyOf) visitField(field, branch)
  const keyEnum: string[] | undefined = Object(propertyNames).enum
  const validKeys = properties ? Object.keys(properties) : keyEnum
  // Free-form data, such as `storage`, has no keys to misspell.
  const hasShape = (child: unknown) => isObject(child) && Object.keys(child).length > 0
  if (hasShape(items) && Array.isArray(field.value))
    for (const item of field.listItems()) visitField(item, items as JsonSchema)
  if (!(validKeys || hasShape(additionalProperties)) || !isObject(field.value)) return
  for (const key of field.listKeys()) {
    if (validKeys && !validKeys.includes(key)) reportUnknownKey(field, key, validKeys)
    else visitField(field.at(key), properties?.[key] ?? additionalProperties)
  }
}

/** Reports each key of `config`, at any depth, that the schema lacks. A misspelled key is an error. */
export function reportUnknownKeys(config: JsonField): void {
  visitField(config, CONFIG_JSON_SCHEMA)
  const answers = config.at('answers')
  if (!isObject(answers.value)) return
  const validKeys = [...listAvailableApis('page', 'latest'), ...SCOPE_NAMES]
  for (const key of answers.listKeys())
    if (!validKeys.includes(key)) reportMisspelling(answers, key, validKeys)
}
