import { isObject, type JsonObject } from '../../protocol/json.ts'

export const formatIndentedJson = (value: unknown): string => JSON.stringify(value, null, 2)

/** Throws `errorMessage` unless `text` is a JSON object, and appends the parser's error if there is one. */
export function parseJsonObjectText(text: string, errorMessage: string): JsonObject {
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (error) {
    throw new Error(`${errorMessage} ${Object(error).message}`)
  }
  if (!isObject(value)) throw new Error(errorMessage)
  return value
}

/** Returns the result of `parse`, or the message of the error that it throws. */
export function tryParseInput<Value>(parse: () => Value): { value?: Value; errorMessage?: string } {
  try {
    return { value: parse() }
  } catch (error) {
    return { errorMessage: Object(error).message }
  }
}
