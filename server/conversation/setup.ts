import { randomInt } from 'node:crypto'
import type { NewEvent } from '../../protocol/events/events.ts'
import type { CardPolicy } from '../../protocol/events/result.ts'
import type { JsonObject } from '../../protocol/json.ts'
import { PLATFORM_LIMITS } from '../../protocol/platform/limits.ts'
import type { ProfileName } from '../../protocol/platform/profiles.ts'
import { type Device, type Storage, setClock } from '../../protocol/wx/device.ts'
import type { PresetResponses } from '../../protocol/wx/dialog.ts'
import { DeviceFileManager } from '../device/files.ts'
import type { Project } from '../project/project.ts'
import type { Store } from '../store/store.ts'
import type { Cloud } from './cloud/cloud.ts'
import type { ConversationArchive, ConversationSnapshot } from './log/conversation-archive.ts'
import { computeStorage, EventLog } from './log/event-log.ts'
import { SurfaceStore } from './log/surface-store.ts'
import { type BackendOptions, connectBackend } from './network.ts'

export interface ConversationOptions extends BackendOptions {
  /** Without a store, the log is kept in memory only. */
  store?: Store
  /** The timeout of one call, including its middleware. */
  timeoutMs?: number
  /** Preset responses to dialogs, which take precedence over the config's. `{ '*': 'confirm' }` confirms all. */
  answers?: PresetResponses
  /** Starts the clock at this time, and advances it only with deliveries. */
  frozenAt?: number
  /** A running call does not keep Node alive. A caller that waits for it must await `waitUntilInteractive`. */
  unref?: boolean
}

/** The initial state of a new conversation. Each field defaults to the config's value. */
export interface InitialState {
  id?: string
  storage?: Storage
  /** An earlier conversation's cloud, whose data is copied. */
  cloud?: Cloud
  /** Merged over the config's storage. */
  values?: JsonObject
  seed?: number
  profile?: ProfileName
  cards?: CardPolicy
  device?: Partial<Device>
}

export function createStartEvent(options: ConversationOptions & InitialState): NewEvent<'start'> {
  const { config } = options.project
  const { profile = config.profile, cards = config.cards, seed = randomInt(2 ** 32) } = options
  const device = setClock({ ...config.device, ...options.device }, options.frozenAt ?? Date.now())
  const values = Object.entries({ ...config.storage, ...options.values })
  const storage =
    options.storage ?? Object.fromEntries(values.map(([key, value]) => [key, JSON.stringify(value)]))
  const reach = {
    live: options.network === 'live' || options.network === 'public',
    environment: options.backend?.environment,
  }
  return { type: 'start', seed, profile, device, storage, cards, reach }
}

/** Creates a conversation's log, files, surfaces and network, and connects them to each other and to `archive`. */
export function createConversationServices(
  archive: ConversationArchive,
  snapshot: Omit<ConversationSnapshot, 'assets'>,
  options: ConversationOptions,
  getProject: () => Project,
) {
  const { project, timeoutMs = PLATFORM_LIMITS.callMs } = options
  const log = new EventLog(snapshot.events, archive.append, options.frozenAt)
  const backend = connectBackend(options, log, getProject)
  const files = new DeviceFileManager({
    listFiles: () => log.listEvents('file').map(({ file }) => file),
    readBytes: ({ path }) => archive.getAsset(path)?.bytes,
    getStorage: () => computeStorage(log.events),
    saveFile(file, bytes) {
      archive.saveAsset(file.path, { type: file.type, bytes })
      log.commit({ type: 'file', file })
    },
  })
  const { appendPaints } = archive
  const surfaces = new SurfaceStore(
    snapshot.paints,
    appendPaints &&
      ((paints) => {
        // A checkpoint must not be ahead of the stored log.
        log.backlog.flush()
        appendPaints(paints)
      }),
  )
  return {
    project,
    files,
    log,
    surfaces,
    ...backend,
    timeoutMs,
    unref: options.unref,
    answers: options.answers,
  }
}
