import type { AsyncState } from '../../state/async-state.ts'

/** Renders an action's error, or else the text that it returned. */
export function ActionStatus({ output, errorMessage }: AsyncState<string | undefined>) {
  const text = errorMessage ?? output
  return (
    text && (
      <p className={errorMessage ? 'error' : 'ok'} role={errorMessage ? 'alert' : 'status'}>
        {text}
      </p>
    )
  )
}
