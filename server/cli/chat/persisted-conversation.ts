import { hash } from 'node:crypto'
import { MpsimError } from '../../../protocol/errors/index.ts'
import type { LogEvent } from '../../../protocol/events/events.ts'
import { Conversation } from '../../conversation/conversation.ts'
import type { Model } from '../../models/model.ts'
import { createPrivateDirectory, getDataDirectory } from '../../store/data-directory.ts'
import { claimConversation } from '../../store/leases.ts'
import { Store } from '../../store/store.ts'
import type { SharedOptions } from '../options.ts'
import { type CommandSetup, loadCommandSetup, resolveNetworkOptions } from '../setup.ts'

const HANDOVER_TIMEOUT_MS = 5000
const UUID_PATTERN = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/

export interface PersistedConversation {
  conversation: Conversation
  resumed: boolean
  /** The command's options, merged with those that the conversation started with. */
  options: SharedOptions
  /** The seq of this command's first event. */
  firstSeq: number
  /** Stores the conversation's current state and releases the claim on it. */
  release(): Promise<void>
}

/** Maps `name` to an id that is unique in the data directory, since several projects may use the same name. */
function resolveConversationId(name: string, store: Store, root: string): string {
  const ownerRoot = store.getProjectRoot(name)
  if (ownerRoot === root) return name
  if (ownerRoot && UUID_PATTERN.test(name))
    throw new MpsimError('conversation-project-mismatch', { name, root: ownerRoot })
  const qualifiedId = `${name}-${hash('sha256', root).slice(0, 8)}`
  return ownerRoot || store.hasConversation(qualifiedId, root) ? qualifiedId : name
}

/**
 * Defaults omitted options from `events`, so that resuming neither enables the real backend nor changes the model.
 */
function resolveResumeOptions(id: string, events: LogEvent[], cliOptions: SharedOptions): SharedOptions {
  const { profile, recording, ...start } = events[0] as LogEvent<'start'>
  // An imported recording's `reach` is untrusted: its environment would grant consent to its target hosts.
  const reach = recording ? undefined : start.reach
  if (cliOptions.profile && cliOptions.profile !== profile)
    throw new MpsimError('conversation-profile-mismatch', { id, profile })
  const model = events.findLast((event) => event.type === 'model')?.model ?? 'offline'
  if (!cliOptions.model && model !== 'offline')
    throw new MpsimError('conversation-model-required', { id, model })
  const network = cliOptions.network ?? (reach?.live ? undefined : 'off')
  return { ...cliOptions, profile, network, env: cliOptions.env ?? reach?.environment }
}

async function loadResumeSetup(
  id: string,
  store: Store,
  initialSetup: CommandSetup,
  cliOptions: SharedOptions,
  path: string,
) {
  const setup =
    initialSetup.project.config.profile === cliOptions.profile
      ? { ...initialSetup, ...resolveNetworkOptions(initialSetup.project, cliOptions) }
      : await loadCommandSetup(path, cliOptions)
  for (const src of store.readAssets(id).keys()) {
    const currentAsset = await setup.project.readAsset(src)
    if (currentAsset) store.saveAsset(id, src, currentAsset)
  }
  return setup
}

/** Resumes the conversation `name` from the store that the browser uses, or starts it. */
export async function openPersistedConversation(
  name: string,
  path: string,
  setup: CommandSetup,
  model: Model,
  cliOptions: SharedOptions,
): Promise<PersistedConversation> {
  const dataDir = getDataDirectory(cliOptions.dataDir)
  createPrivateDirectory(dataDir)
  const store = new Store(dataDir)
  let releaseClaim: (() => void) | undefined
  const releaseResources = () => {
    store.close()
    releaseClaim?.()
  }
  try {
    const { root } = setup.project
    const id = resolveConversationId(name, store, root)
    releaseClaim = await claimConversation(dataDir, id, HANDOVER_TIMEOUT_MS)
    // Another project may have taken `name` while the claim was pending.
    if (resolveConversationId(name, store, root) !== id) {
      releaseResources()
      return openPersistedConversation(name, path, setup, model, cliOptions)
    }
    const resumed = store.hasConversation(id, root)
    const resolvedOptions = resumed ? resolveResumeOptions(id, store.readEvents(id), cliOptions) : cliOptions
    const options = {
      ...(resumed ? await loadResumeSetup(id, store, setup, resolvedOptions, path) : setup),
      store,
    }
    const conversation = resumed
      ? Conversation.open(id, { ...options, resume: true })
      : Conversation.start({ ...options, id })
    conversation.model = model
    const firstSeq = resumed ? conversation.events.length : 0
    await conversation.waitUntilInteractive()
    return {
      conversation,
      resumed,
      options: resolvedOptions,
      firstSeq,
      release: () => conversation.suspend().finally(releaseResources),
    }
  } catch (error) {
    releaseResources()
    throw error
  }
}
