import { createContext, Script } from 'node:vm'
import { Ajv, type ErrorObject, type ValidateFunction } from 'ajv'
import { Ajv2020 } from 'ajv/dist/2020.js'
import type { SchemaValidationResult } from './messages.ts'

const VALIDATION_TIMEOUT_MS = 250
/** Well under the heartbeat timeout, since validation blocks the main thread. */
const MAX_RETRY_TIMEOUT_MS = 2000
const MAX_ERROR_COUNT = 10
const MAX_CACHED_SCHEMAS = 2000
/** Compilation cannot be interrupted safely, and its duration grows with the schema's length. */
export const MAX_SCHEMA_LENGTH = 100_000
/** Up to this product of schema length and value length, validating is faster than setting up the timeout. */
const MAX_UNTIMED_COST = 1e7

/** Only these keywords can make validation much slower than the product of schema size and value size. */
const SLOW_KEYWORD_PATTERN = /"(pattern|patternProperties|\$ref|\$dynamicRef|\$recursiveRef|uniqueItems)"/

const AJV_OPTIONS = {
  strict: false,
  allErrors: true,
  validateFormats: false,
  validateSchema: false,
  meta: false,
  unicodeRegExp: false,
  addUsedSchema: false,
  inlineRefs: false,
  logger: false,
  code: { optimize: false },
} as const

/** Draft 7 differs from 2020-12 in its tuples, which a schema may use without naming its draft. */
const compilers = { tuples: new Ajv(AJV_OPTIONS), current: new Ajv2020(AJV_OPTIONS) }

/** By schema JSON: its validator, or its error message. */
const validators = new Map<string, ValidateFunction | string>()

const timedRunner = { context: createContext(), script: new Script('run()') }

/**
 * A script's timeout is the only way to interrupt a regular expression. It counts wall time, so a run that had under
 * half of a core is repeated once, with the timeout scaled to its share.
 */
function runWithTimeout<Value>(run: () => Value): Value {
  timedRunner.context.run = run
  const usageBefore = process.threadCpuUsage()
  try {
    return timedRunner.script.runInContext(timedRunner.context, { timeout: VALIDATION_TIMEOUT_MS })
  } catch (error) {
    const { user, system } = process.threadCpuUsage(usageBefore)
    const cpuShare = (user + system) / 1000 / VALIDATION_TIMEOUT_MS
    if (Object(error).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT' || cpuShare >= 0.5) throw error
    const timeout = Math.ceil(Math.min(VALIDATION_TIMEOUT_MS / cpuShare, MAX_RETRY_TIMEOUT_MS))
    return timedRunner.script.runInContext(timedRunner.context, { timeout })
  }
}

function compileSchema(json: string): ValidateFunction {
  if (json.length > MAX_SCHEMA_LENGTH) throw new RangeError(`it has over ${MAX_SCHEMA_LENGTH} characters`)
  const { $schema: _draft, $async: _async, ...schema } = JSON.parse(json)
  return (json.includes('"items":[') ? compilers.tuples : compilers.current).compile(schema)
}

function formatValidationError({ instancePath, message, params }: ErrorObject): string {
  const detail = params.allowedValues ?? params.additionalProperty
  const subject = instancePath.slice(1).replaceAll('/', '.')
  return [subject, message, detail !== undefined && `(${JSON.stringify(detail)})`].filter(Boolean).join(' ')
}

/** A project's schema is compiled to code, so it runs in the sandbox process and not in the server. */
export function validateAgainstSchema(schema: string, value: unknown): SchemaValidationResult {
  if (validators.size > MAX_CACHED_SCHEMAS) validators.clear()
  try {
    const validator = validators.get(schema) ?? compileSchema(schema)
    validators.set(schema, validator)
    if (typeof validator === 'string') return { errors: [], schemaError: validator }
    const needsTimeout =
      SLOW_KEYWORD_PATTERN.test(schema) ||
      schema.length * String(JSON.stringify(value)).length > MAX_UNTIMED_COST
    const isValid = needsTimeout ? runWithTimeout(() => validator(value)) : validator(value)
    return {
      errors: isValid ? [] : (validator.errors ?? []).slice(0, MAX_ERROR_COUNT).map(formatValidationError),
    }
  } catch (error) {
    const { code, message } = Object(error)
    const schemaError =
      code === 'ERR_SCRIPT_EXECUTION_TIMEOUT' ? `a check took over ${VALIDATION_TIMEOUT_MS} ms` : message
    validators.set(schema, schemaError)
    return { errors: [], schemaError }
  }
}
