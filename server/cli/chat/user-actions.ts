import { createInterface } from 'node:readline'
import type { UserAction } from '../../driver/user-actions.ts'
import { styleTerminalText } from '../format.ts'
import { printError } from '../output.ts'
import { shareReadline } from '../terminal-consent.ts'

/** A user action of `mpsim chat`, or a screenshot. */
export type ChatAction = UserAction | (Omit<UserAction, 'type'> & { type: 'screenshot'; text: string })

/** Parses a `line` of the interactive chat. A line that is not a slash command is a message. */
function parseChatLine(line: string): UserAction {
  const file = /^\/attach\s+(.+)/.exec(line)?.[1]
  if (file) return { type: 'user', text: '', files: [file] }
  const [, type, text = '', into] = /^\/(tap|type)(?:\s+|$)(.*?)(?:(?:^|\s)\/into\s(.+))?$/.exec(line) ?? []
  if (type) return { type, text: text.trim(), into: into?.trim() } as UserAction
  return /^\/(open|back|close)$/.test(line)
    ? ({ type: line.slice(1) } as UserAction)
    : { type: 'user', text: line }
}

export const formatChatAction = ({ type, text, into, files = [] }: ChatAction): string =>
  [type !== 'user' && `/${type}`, ...files.map((file) => `[${file}]`), text, into && `/into ${into}`]
    .filter(Boolean)
    .join(' ')

const INTERACTIVE_HELP =
  'Type a message, /attach FILE, /tap TEXT, /type TEXT [/into LABEL], /open, /back, /close or /quit.'

/** Reads user actions from stdin. On a TTY, Ctrl-C calls `interruptTurn`, and quits if that returns false. */
export async function* readUserActions(
  interruptTurn: () => boolean,
  signal: AbortSignal,
): AsyncGenerator<UserAction> {
  const isTerminal = Boolean(process.stdin.isTTY)
  const output = isTerminal ? process.stderr : undefined
  const lines = createInterface({
    input: process.stdin,
    output,
    prompt: styleTerminalText('green', '> ', output),
    signal,
  })
  shareReadline(lines)
  let isOpen = !signal.aborted
  lines.on('close', () => {
    isOpen = false
  })
  lines.on('SIGINT', () => interruptTurn() || lines.close())
  if (isTerminal) printError(styleTerminalText('dim', INTERACTIVE_HELP, output))
  try {
    lines.prompt()
    for await (const line of lines) {
      const text = line.trim()
      if (text === '/quit') return
      if (text) yield parseChatLine(text)
      if (isOpen) lines.prompt()
    }
  } finally {
    lines.close()
  }
}
