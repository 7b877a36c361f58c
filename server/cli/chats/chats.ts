import { existsSync, realpathSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, resolve } from 'node:path'
import { createInterface } from 'node:readline/promises'
import { MpsimError } from '../../../protocol/errors/index.ts'
import type { ConversationSummary } from '../../../protocol/features/chats/procedures.ts'
import { formatBytes } from '../../../protocol/wx/local-files.ts'
import { getRelativePath, isUnderDirectory } from '../../project/paths.ts'
import { getDataDirectory } from '../../store/data-directory.ts'
import { deleteConversations } from '../../store/deletion.ts'
import { STORE_FILE, Store } from '../../store/store.ts'
import { escapeTerminalText, formatCountedNoun, styleTerminalText, truncateLine } from '../format.ts'
import { EXIT_STATUS, printError, printJson, printLine } from '../output.ts'

interface ChatsOptions {
  project?: string
  all?: boolean
  yes?: boolean
  dataDir?: string
  json?: boolean
}

/** The store has real paths, and the directory of a removed project no longer resolves. */
function resolveRealPath(path: string): string {
  if (existsSync(path)) return realpathSync.native(path)
  return dirname(path) === path ? path : join(resolveRealPath(dirname(path)), basename(path))
}

function filterByProject<Chat extends { project: string }>(chats: Chat[], directory?: string): Chat[] {
  if (!directory) return chats
  const realDirectory = resolveRealPath(resolve(directory))
  return chats.filter(({ project }) => {
    const path = getRelativePath(realDirectory, project)
    return !isAbsolute(path) && !isUnderDirectory('..', path)
  })
}

function formatChat({ id, updated, turns, bytes, sharedBytes, title, forkOf }: ConversationSummary): string {
  // Swedish dates are in ISO order, and unlike `toISOString` in local time.
  const date = new Date(updated).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' })
  const columns = [
    id.padEnd(36),
    date,
    formatCountedNoun(turns, 'turn').padStart(9),
    formatBytes(bytes).padStart(9),
    `+ ${formatBytes(sharedBytes).padStart(9)} shared`,
    (forkOf ? '(fork) ' : '') + truncateLine(title, 40),
  ]
  return escapeTerminalText(`  ${columns.join('  ')}`.trimEnd())
}

function listChats(store: Store | undefined, dataDir: string, options: ChatsOptions): number {
  const chats = filterByProject(store?.listSummaries() ?? [], options.project)
  const storeBytes = store?.getDiskBytes() ?? 0
  if (options.json) {
    printJson({ dataDir, storeBytes, chats })
    return EXIT_STATUS.success
  }
  for (const [project, projectChats] of Map.groupBy(chats, (chat) => chat.project)) {
    printLine(styleTerminalText('bold', project) + (existsSync(project) ? '' : ' (removed)'))
    printLine(`${projectChats.map(formatChat).join('\n')}\n`)
  }
  printLine(
    escapeTerminalText(
      `${formatCountedNoun(chats.length, 'chat')}. The store in ${dataDir} takes ${formatBytes(storeBytes)}.`,
    ),
  )
  return EXIT_STATUS.success
}

async function confirmDeletion(chatCount: number): Promise<void> {
  if (!process.stdin.isTTY) throw new MpsimError('deletion-unconfirmed', { chatCount })
  const terminal = createInterface({ input: process.stdin, output: process.stderr })
  const answer = await terminal
    .question(`Permanently delete ${formatCountedNoun(chatCount, 'chat')}? [y/N] `)
    .catch(() => '')
  terminal.close()
  if (!/^y(es)?$/i.test(answer.trim())) throw new MpsimError('deletion-cancelled')
}

async function deleteChats(store: Store | undefined, ids: string[], options: ChatsOptions): Promise<number> {
  const listedIds = new Set(
    filterByProject(store?.listConversations() ?? [], options.project).map(({ id }) => id),
  )
  const unknownId = ids.find((id) => !listedIds.has(id))
  if (unknownId !== undefined) throw new MpsimError('chat-not-listed', { id: unknownId })
  if (options.all && listedIds.size > 0 && !options.yes) await confirmDeletion(listedIds.size)

  const bytesBefore = store?.getDiskBytes() ?? 0
  const { deleted, failed } = store
    ? await deleteConversations(store, options.all ? [...listedIds] : ids)
    : { deleted: [], failed: [] }
  const storeBytes = store?.getDiskBytes() ?? 0
  const freedBytes = Math.max(0, bytesBefore - storeBytes)
  for (const { message } of failed) printError(`mpsim: ${escapeTerminalText(message)}`)
  if (options.json) printJson({ deleted, failed, freedBytes, storeBytes })
  else
    printLine(`Deleted ${formatCountedNoun(deleted.length, 'chat')}, and freed ${formatBytes(freedBytes)}.`)
  return failed.length > 0 ? EXIT_STATUS.toolError : EXIT_STATUS.success
}

export async function runChatsCommand(
  action: 'list' | 'delete',
  ids: string[],
  options: ChatsOptions,
): Promise<number> {
  if (action === 'list' && (ids.length > 0 || options.all)) throw new MpsimError('chats-list-usage')
  if (action === 'delete' && ids.length > 0 === Boolean(options.all))
    throw new MpsimError('chats-delete-usage')
  const dataDir = getDataDirectory(options.dataDir)
  const store = existsSync(join(dataDir, STORE_FILE)) ? new Store(dataDir) : undefined
  try {
    return action === 'list' ? listChats(store, dataDir, options) : await deleteChats(store, ids, options)
  } finally {
    store?.close()
  }
}
