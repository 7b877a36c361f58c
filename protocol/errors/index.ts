import { CLI_ERRORS } from './cli.ts'
import { CONVERSATION_ERRORS } from './conversation.ts'
import { EVALUATION_ERRORS } from './evaluation.ts'
import { FEATURE_ERRORS } from './feature.ts'
import { GUEST_ERRORS } from './guest.ts'
import { PROJECT_ERRORS } from './project.ts'
import { STORE_ERRORS } from './store.ts'

/** By stable code: the function that formats the English message from the error's parameters. */
const ERROR_CATALOG = {
  ...GUEST_ERRORS,
  ...CONVERSATION_ERRORS,
  ...FEATURE_ERRORS,
  ...EVALUATION_ERRORS,
  ...PROJECT_ERRORS,
  ...STORE_ERRORS,
  ...CLI_ERRORS,
}

export type ErrorCode = keyof typeof ERROR_CATALOG

/** Empty for a code that has no parameters. */
type ErrorArguments<Code extends ErrorCode> = Parameters<(typeof ERROR_CATALOG)[Code]>

export function formatErrorMessage<Code extends ErrorCode>(
  code: Code,
  ...[params]: ErrorArguments<Code>
): string {
  return (ERROR_CATALOG[code] as (params: unknown) => string)(params)
}

/** An error that users are meant to read. A parameter named `cause` also becomes the error's `cause`. */
export class MpsimError<Code extends ErrorCode = ErrorCode> extends Error {
  readonly code: Code
  readonly params: ErrorArguments<Code>[0]

  constructor(code: Code, ...args: ErrorArguments<Code>) {
    // `Error` reads only `cause` from its options.
    super(formatErrorMessage(code, ...args), args[0] as ErrorOptions | undefined)
    this.code = code
    this.params = args[0]
  }
}

export const hasErrorCode = <Code extends ErrorCode>(error: unknown, code: Code): error is MpsimError<Code> =>
  error instanceof MpsimError && error.code === code

export const isGuestVisibleError = (error: unknown): boolean =>
  error instanceof MpsimError && error.code in GUEST_ERRORS
