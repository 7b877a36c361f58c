import { useEffect, useState } from 'react'
import type { Procedures } from '../../protocol/features/index.ts'
import { callProcedure } from './procedures.ts'

export interface AsyncState<Output> {
  busy?: boolean
  /** The last action's output. It is kept while the next action runs. */
  output?: Output
  errorMessage?: string
}

/**
 * Tracks the state of an action. `runAction` resolves with whether the action succeeded. A change of `key`
 * resets the state.
 */
export function useAsyncAction<Output = unknown>(key?: unknown) {
  const [last, setLast] = useState<{ key: unknown; state: AsyncState<Output> }>({ key, state: {} })
  if (last.key !== key) setLast({ key, state: {} })
  async function runAction(action: () => Output | Promise<Output>, signal?: AbortSignal): Promise<boolean> {
    setLast((previous) => ({ key, state: { busy: true, output: previous.state.output } }))
    let state: AsyncState<Output>
    try {
      state = { output: await action() }
    } catch (error) {
      state = { errorMessage: Object(error).message }
    }
    if (!signal?.aborted) setLast({ key, state })
    return 'output' in state
  }
  return { ...(last.key === key ? last.state : undefined), runAction }
}

interface ProcedureResultOptions {
  /** A change of this value repeats the call. */
  version?: unknown
  debounceMs?: number
  /** Returns the previous input's output until the call completes. */
  keepsPrevious?: boolean
}

/** Calls procedure `name` whenever `input` changes, and aborts the previous call. An undefined `input` makes no call. */
export function useProcedureResult<Name extends keyof Procedures>(
  name: Name,
  input: Procedures[Name]['input'] | undefined,
  { version, debounceMs, keepsPrevious }: ProcedureResultOptions = {},
): AsyncState<Procedures[Name]['output']> {
  const json = JSON.stringify(input)
  const { runAction, ...state } = useAsyncAction<Procedures[Name]['output']>(
    keepsPrevious ? Boolean(json) : json,
  )
  useEffect(() => {
    if (!json) return
    const controller = new AbortController()
    const startCall = () =>
      runAction(() => callProcedure(name, JSON.parse(json), controller), controller.signal)
    const timer = debounceMs ? setTimeout(startCall, debounceMs) : void startCall()
    return () => {
      clearTimeout(timer)
      controller.abort()
    }
  }, [name, json, version, debounceMs])
  return state
}
