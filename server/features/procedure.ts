import * as z from 'zod'
import { MpsimError } from '../../protocol/errors/index.ts'
import type { Procedures } from '../../protocol/features/index.ts'
import { isTooDeep, MAX_JSON_DEPTH } from '../../protocol/json.ts'
import type { ModelPicker } from '../models/picker.ts'
import { validateShape } from '../project/json/shape.ts'
import type { SessionService } from './sessions.ts'

export interface ProcedureServices {
  sessions: SessionService
  models: ModelPicker
}

export interface ProcedureContext<Progress = unknown> extends ProcedureServices {
  /** Aborted when the tab disconnects or cancels the request. */
  signal: AbortSignal
  report(progress: Progress): void
}

export interface ProcedureDefinition<Context = ProcedureContext> {
  name: keyof Procedures
  schema: z.core.$ZodType
  run(input: unknown, context: Context): unknown
}

/** Wraps a call whose input has been validated. It may throw instead of calling `run`. */
export type ProcedureMiddleware = (call: { name: string; input: unknown }, run: () => unknown) => unknown

/** Binds the protocol types of procedure `name` to its input `schema` and its implementation `run`. */
export const defineProcedure = <
  Name extends keyof Procedures,
  Context = ProcedureContext<Procedures[Name]['progress']>,
>(
  name: Name,
  schema: z.core.$ZodType<Procedures[Name]['input']>,
  run: (
    input: Procedures[Name]['input'],
    context: Context,
  ) => Procedures[Name]['output'] | Promise<Procedures[Name]['output']>,
): ProcedureDefinition<Context> => ({ name, schema, run })

/** `input` may contain an API key, so errors never quote it. */
export function parseInput<Input>(schema: z.core.$ZodType<Input>, input: unknown): Input {
  const { data, error } = validateShape(schema, input)
  if (error) throw new MpsimError('procedure-input-invalid', { issues: z.prettifyError(error) })
  return data
}

/** Validates `rawInput` and runs procedure `name`. It starts synchronously, so calls start in the order received. */
export function dispatchProcedure<Context>(
  procedures: ProcedureDefinition<Context>[],
  name: string,
  rawInput: unknown,
  context: Context,
  middleware: ProcedureMiddleware = (_call, run) => run(),
): unknown {
  const procedure = procedures.find((it) => it.name === name)
  if (!procedure) throw new MpsimError('procedure-not-found', { name })
  if (isTooDeep(rawInput)) throw new MpsimError('json-too-deep', { max: MAX_JSON_DEPTH })
  const input = parseInput(procedure.schema, rawInput)
  return middleware({ name, input }, () => procedure.run(input, context))
}
