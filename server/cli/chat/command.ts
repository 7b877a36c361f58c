import { type Command, InvalidArgumentError } from 'commander'
import { formatErrorMessage } from '../../../protocol/errors/index.ts'
import { createInspectOption } from '../debugger/inspect.ts'
import { PROJECT_ARGUMENT_HELP, parseConversationName, parseNonEmpty } from '../options.ts'
import type { ChatAction } from './user-actions.ts'

export function addChatCommand(program: Command, setExitStatus: (status: number) => void): void {
  const actions: ChatAction[] = []
  const files: string[] = []
  const addMessage = (text: string) =>
    actions.push({ type: 'user', text, files: files.length ? files.splice(0) : undefined })
  const setTypingTarget = (label: string) => {
    const action = actions.at(-1)
    if (action?.type !== 'type' || action.into)
      throw new InvalidArgumentError(formatErrorMessage('option-into-misplaced'))
    action.into = parseNonEmpty(label)
  }

  program
    .command('chat')
    .description(
      'chat in the terminal: interactive, or scripted by the user actions below, in the order given',
    )
    .argument('<project>', PROJECT_ARGUMENT_HELP)
    .option('-m, --message <text>', 'send this message', (text) => addMessage(parseNonEmpty(text)))
    .option('--attach <file>', 'send this image or file with the next -m, or else by itself', (file) =>
      files.push(parseNonEmpty(file)),
    )
    .option(
      '--tap <text>',
      'tap this text on the dialog, the page or the newest card that shows it',
      (text) => actions.push({ type: 'tap', text: parseNonEmpty(text) }),
    )
    .option('--type <text>', 'type this text into a field', (text) => actions.push({ type: 'type', text }))
    .option('--into <label>', 'after --type: the field, by its placeholder, caption or name', setTypingTarget)
    .option('--open', 'open the Mini Program at its home page', () => actions.push({ type: 'open' }))
    .option('--back', 'cancel the dialog, or go back one page', () => actions.push({ type: 'back' }))
    .option('--close', 'close the page and return to the chat', () => actions.push({ type: 'close' }))
    .option('--screenshot <file>', 'save the current phone screen as a PNG', (file) =>
      actions.push({ type: 'screenshot', text: parseNonEmpty(file) }),
    )
    .option(
      '--conversation <id>',
      'store the conversation under this name, or resume it',
      parseConversationName,
    )
    .option('--record <file>', 'save the conversation as a recording', parseNonEmpty)
    .option(
      '--include-unread-data',
      'with --record, also save the storage, files and cloud data that were not read',
    )
    .addOption(createInspectOption())
    .option('--save-case <file>', 'add the conversation to this case file, as a test', parseNonEmpty)
    .action(async (project, _options, command) => {
      const { runChatCommand } = await import('./chat.ts')
      if (files.length) addMessage('')
      setExitStatus(await runChatCommand(project, actions, command.optsWithGlobals()))
    })
}
