import { readFileSync } from 'node:fs'
import type * as z from 'zod/mini'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { validateShape } from '../../project/json/shape.ts'
import { describeIssue } from './cases/file.ts'

function parseJsonFile(path: string): unknown {
  try {
    return JSON.parse(new TextDecoder().decode(readFileSync(path)))
  } catch (cause) {
    const { code } = Object(cause)
    throw code === 'ENOENT'
      ? new MpsimError('file-not-found')
      : new MpsimError('run-output-unreadable', { systemCode: code, cause })
  }
}

/** Reads a JSON file that a previous run wrote. The caller must prefix an error's message with the file name. */
export function readRunOutputFile<Value>(path: string, schema: z.ZodMiniType<Value>): Value {
  const { data, error } = validateShape(schema, parseJsonFile(path))
  if (!error) return data
  throw new MpsimError('run-output-invalid', { cause: describeIssue(error.issues[0] as z.core.$ZodIssue) })
}
