import { readFile, stat } from 'node:fs/promises'
import { basename } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { MpsimError } from '../../protocol/errors/index.ts'
import type { LogEvent } from '../../protocol/events/events.ts'
import type { JsonObject } from '../../protocol/json.ts'
import { isOverlayDialog } from '../../protocol/wx/dialog.ts'
import { findFileSlots } from '../agent/file-arguments.ts'
import { ToolRegistry } from '../agent/tool-registry.ts'
import type { Conversation } from '../conversation/conversation.ts'
import { checkFileSize } from '../device/files.ts'
import { assertNoExternalLink } from '../project/paths.ts'
import { closePages, isDialogButton, navigateBack, tapNthText, tapText, typeText } from './headless-driver.ts'

/** Copies `file` from disk to the device, and returns its local path there. */
export async function attachFile({ files }: Conversation, file: string): Promise<string> {
  try {
    assertNoExternalLink(file)
    const stats = await stat(file)
    if (!stats.isFile()) throw new MpsimError('path-not-file')
    checkFileSize(basename(file), stats.size)
    return (await files.add(basename(file), await readFile(file))).path
  } catch (cause) {
    const isMissing = Object(cause).code === 'ENOENT'
    throw new MpsimError('attachment-failed', {
      file,
      cause: isMissing ? new MpsimError('file-not-found') : cause,
    })
  }
}

/** Returns `args` with each `image` or `file` path replaced by the path of its attached copy. URLs are unchanged. */
export async function attachArguments(conversation: Conversation, api: string, args: JsonObject) {
  const schema = ToolRegistry.of(conversation.project).findInterface(api)?.inputSchema ?? {}
  const copy = structuredClone(args)
  for (const { keys, value } of findFileSlots(schema, args)) {
    if (typeof value !== 'string' || !value || /^\w{2,}:\/\//.test(value)) continue
    const parent = keys.slice(0, -1).reduce((node, key) => Object(node[key]), copy)
    parent[String(keys.at(-1))] = await attachFile(conversation, value)
  }
  return copy
}

/** One action of a headless user. */
export interface UserAction {
  type: 'user' | 'tap' | 'type' | 'open' | 'back' | 'close'
  text?: string
  into?: string
  /** For a tap: the 1-based index among the elements that show `text`. */
  nth?: number
  /** Files on disk to attach to a message. */
  files?: string[]
  decideOnly?: boolean
}

const ACTION_HANDLERS: Record<
  UserAction['type'],
  (conversation: Conversation, text: string, action: UserAction) => Promise<unknown>
> = {
  async user(conversation, text, { files = [], decideOnly }) {
    const paths = await Promise.all(files.map((file) => attachFile(conversation, file)))
    await closePages(conversation)
    // A turn that waits for a dialog outlasts this action. A failed turn also settles, and its error must win
    // the race.
    await Promise.race([
      conversation.sendMessage(text, paths, { decideOnly }),
      conversation.waitUntilInteractive().then(() => setImmediate()),
    ])
  },
  tap: (conversation, text, { nth }) =>
    nth ? tapNthText(conversation, text, nth) : tapText(conversation, text),
  type: (conversation, text, { into }) => typeText(conversation, text, into),
  open: (conversation) => conversation.input.openEntryPoint({ kind: 'home' }),
  back: navigateBack,
  close: closePages,
}

/** Resolves with an error message if `action` could not be performed. */
export async function performUserAction(
  conversation: Conversation,
  action: UserAction,
): Promise<string | undefined> {
  try {
    await ACTION_HANDLERS[action.type](conversation, action.text ?? '', action)
    await conversation.waitUntilInteractive()
    return conversation.status.backlog.failure?.message
  } catch (error) {
    return (error as Error).message
  }
}

/** Whether an action is part of responding to the top dialog, such as reading an agreement. */
export function isDialogAction(conversation: Conversation, { type, text = '' }: UserAction): boolean {
  const { transcript } = conversation
  const dialog = transcript.prompts.findLast(({ question }) => isOverlayDialog(question))
  if (type === 'user' || type === 'open') return false
  if (type === 'back' || (transcript.screen && !dialog)) return true
  return type === 'tap'
    ? isDialogButton(conversation, text)
    : type === 'type' && Boolean(dialog?.question.input ?? dialog?.question.failures)
}

/** Stops code that reopens a dialog until it is confirmed, which would block a script forever. */
export const MAX_CANCELLED_DIALOGS = 20

/**
 * Cancels dialogs, including those that this opens, until one satisfies `isExpected`. A permission dialog is
 * allowed instead, because it only precedes the action under test. Returns whether it had to stop the turn.
 */
export async function cancelDialogsUntil(
  conversation: Conversation,
  isExpected: (dialog: LogEvent<'prompt'>) => boolean,
  onCancelled?: (dialog: LogEvent<'prompt'>) => void,
): Promise<boolean> {
  for (let cancelledCount = 0; ; cancelledCount++) {
    const dialog = conversation.transcript.prompts.at(-1)
    if (!dialog || isExpected(dialog)) return false
    if (cancelledCount === MAX_CANCELLED_DIALOGS) break
    conversation.input.respondToDialog(dialog.id, dialog.question.scope && { choice: 0 })
    await conversation.waitUntilInteractive()
    onCancelled?.(dialog)
  }
  conversation.stopTurns()
  await closePages(conversation)
  return true
}
