import type { ChildProcess } from 'node:child_process'
import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { stop, type TransformFailure, type TransformOptions, type TransformResult, transform } from 'esbuild'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { killOnExit } from '../../../sandbox/host/child-processes.ts'
import { awaitWithDeadline } from '../../../sandbox/host/deadline.ts'

export const TRANSFORM_TIMEOUT_MS = 20_000

/** esbuild's current service process. The object is replaced on each restart. */
let service: { child?: ChildProcess } = {}

/** Whether esbuild rejected the source. Any other error is a failure of its process. */
export const isTransformFailure = (error: unknown): error is TransformFailure =>
  Boolean((error as Partial<TransformFailure>).errors?.[0]?.location)

/** esbuild does not expose its process, and its `stop` sends SIGTERM, which does not end a stalled one. */
function captureServiceProcess(message: unknown): void {
  service.child = (message as { process: ChildProcess }).process
  killOnExit(service.child)
}

async function transformOnce(source: string, options: TransformOptions): Promise<TransformResult> {
  const usedService = service
  subscribe('child_process', captureServiceProcess)
  const result = transform(source, options)
  unsubscribe('child_process', captureServiceProcess)
  try {
    return await awaitWithDeadline(result, TRANSFORM_TIMEOUT_MS, 'The transform')
  } catch (error) {
    // Concurrent transforms fail together, and only the first may reset the service.
    if (!isTransformFailure(error) && usedService === service) {
      service.child?.kill('SIGKILL')
      service = {}
      void stop()
    }
    throw error
  }
}

/** esbuild's `transform`. If its process has died or stalled, it is restarted and the transform is retried once. */
export async function transformScript(source: string, options: TransformOptions): Promise<TransformResult> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await transformOnce(source, options)
    } catch (error) {
      if (isTransformFailure(error)) throw error
      if (attempt < 2) continue
      throw new MpsimError('compiler-process-failed', { file: options.sourcefile, cause: error })
    }
  }
}
