import { type ComponentType, lazy } from 'react'
import type { EventType, LogEvent } from '../../../protocol/events/events.ts'

export interface RowActionProps {
  /** The complete event of the selected row. */
  event: LogEvent
  /** Set for a call's row once the call has ended. */
  result?: LogEvent<'result'>
}

/**
 * The actions for the selected row, by event type. A turn's row is its `user` event. Each `Action` is a lazy
 * component that renders a `<Button className="tool outlined">` above the row's details.
 */
export const ROW_ACTIONS: { eventTypes: EventType[]; Action: ComponentType<RowActionProps> }[] = [
  { eventTypes: ['user', 'model', 'call'], Action: lazy(() => import('../fork/row-actions.tsx')) },
  { eventTypes: ['user', 'model', 'call'], Action: lazy(() => import('../evaluation/save-as-test.tsx')) },
  { eventTypes: ['model'], Action: lazy(() => import('../sampling/action.tsx')) },
]
