/** A remote procedure call from a tab to the server. */
export interface Procedure<Input, Output = undefined, Progress = never> {
  input: Input
  output: Output
  progress: Progress
}

/** Over HTTP, a procedure responds with JSON lines: any number of `progress`, and then one `output` or `error`. */
export type ProcedureResponseLine = { progress: unknown } | { output: unknown } | { error: string }
