import type { MessageFromSandbox } from './messages.ts'
import { createBatchedSender } from './messages.ts'

export const sendToServer = createBatchedSender<MessageFromSandbox>((messages) => process.send?.(messages))

/** Bypasses the batching of `sendToServer`, so that it is sent before the caller blocks the event loop. */
export function sendHeartbeat(blockingMs = 0): void {
  process.send?.([{ op: 'heartbeat', blockingMs }] satisfies MessageFromSandbox[])
}
