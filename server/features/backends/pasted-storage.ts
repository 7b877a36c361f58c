import type { Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { isObject, isTooDeep } from '../../../protocol/json.ts'
import type { StorageWrite } from '../../../protocol/wx/device.ts'
import { parseJsonFile } from '../../project/json/file.ts'

function tryParseJson(text: unknown): unknown {
  try {
    const value: unknown = typeof text === 'string' ? JSON.parse(text) : undefined
    return isTooDeep(value) ? undefined : value
  } catch {
    return undefined
  }
}

/** DevTools keeps each value as `{ data, dataType }`, and either layer may be JSON text. */
function unwrapStorageValue(value: unknown): unknown {
  const wrapper = tryParseJson(value) ?? value
  if (!isObject(wrapper) || Object.keys(wrapper).sort().join() !== 'data,dataType') return value
  const { data, dataType } = wrapper
  if (typeof dataType !== 'string' || !/^(String|Number|Boolean|Object|Array|Null|Date)$/.test(dataType))
    return value
  return dataType === 'String' ? data : (tryParseJson(data) ?? data)
}

/** A console quotes a string, or prints a script name beside the output. */
function extractJsonObject(text: string): unknown {
  const parsed = tryParseJson(text)
  if (parsed !== undefined) return tryParseJson(parsed) ?? parsed
  const objectText = text.slice(text.indexOf('{'), text.lastIndexOf('}') + 1)
  const diagnostics: Diagnostic[] = []
  const json = text.startsWith("'") ? objectText.replace(/\\([\\'])/g, '$1') : objectText
  const value = json && parseJsonFile('This', json, diagnostics)?.value
  if (diagnostics[0]) throw new MpsimError('pasted-storage-not-json', { diagnostic: diagnostics[0] })
  return value
}

/** Reads storage in the forms in which it is copied out of WeChat DevTools. */
export function readPastedStorage(text: string): StorageWrite[] {
  const storage = extractJsonObject(text.trim())
  if (!isObject(storage)) throw new MpsimError('pasted-storage-not-object')
  if (!Object.keys(storage).length) throw new MpsimError('pasted-storage-empty')
  if (unwrapStorageValue(storage) !== storage) throw new MpsimError('pasted-storage-key-missing')
  return Object.entries(storage).map(([key, value]) => [key, JSON.stringify(unwrapStorageValue(value))])
}
