import type { Paint } from '../../../protocol/view/paint.ts'
import type { PresetResponses } from '../../../protocol/wx/dialog.ts'
import type { DeviceFileManager } from '../../device/files.ts'
import type { Network } from '../../device/network.ts'
import type { Model } from '../../models/model.ts'
import type { Project } from '../../project/project.ts'
import type { EventLog } from '../log/event-log.ts'
import type { SurfaceStore } from '../log/surface-store.ts'
import type { TrafficLogger } from '../network.ts'
import type { DialogManager } from './dialogs.ts'
import type { PendingOperations } from './pending-operations.ts'
import type { RealmManager } from './realms.ts'

/** The state shared by the components of one conversation's runtime. */
export interface RuntimeContext {
  project: Project
  log: EventLog
  surfaces: SurfaceStore
  network: Network
  traffic: TrafficLogger
  files: DeviceFileManager
  realms: RealmManager
  operations: PendingOperations
  dialogs: DialogManager
  /** Returns the currently selected model. */
  getModel(): Model
  /** The timeout of one call, including its middleware. */
  timeoutMs: number
  unref?: boolean
  answers?: PresetResponses
}

/** Records `change` in the paint history, and notifies subscribers. */
export function recordPaint({ log, surfaces }: RuntimeContext, change: Paint): void {
  surfaces.addPaint({ ...change, seq: log.events.length - 1 })
  log.notify({ type: 'paint', paint: change })
}

export const clearSurface = (context: RuntimeContext, surface: string) =>
  recordPaint(context, { surface, whole: true, nodes: [] })
