import { $ZodError, type $ZodType, safeParse, type util } from 'zod/v4/core'
import en from 'zod/v4/locales/en.js'

const { localeError } = en()

/**
 * Validates untrusted `value` against `schema`. zod spreads an array's issues onto the stack, which 100,000
 * overflow, so validation stops at the first type error unless `reportAllIssues` is true.
 */
export function validateShape<Value>(
  schema: $ZodType<Value>,
  value: unknown,
  reportAllIssues = false,
): util.SafeParseResult<Value> {
  const context = { error: localeError, abortEarly: !reportAllIssues }
  try {
    return safeParse(schema, value, context)
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
    const issue = { code: 'custom' as const, path: [], message: 'It has too many wrong values to list' }
    return { success: false, error: new $ZodError([issue]) as $ZodError<Value> }
  }
}
