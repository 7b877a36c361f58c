import type { LogEvent } from '../../protocol/events/events.ts'
import { localize } from '../../protocol/i18n.ts'
import type { Conversation } from '../conversation/conversation.ts'
import { cancelDialogsUntil, MAX_CANCELLED_DIALOGS } from '../driver/user-actions.ts'
import { escapeTerminalText, truncateLine } from './format.ts'
import { printError } from './output.ts'

function formatDialogHint({ question }: LogEvent<'prompt'>, language: string): string {
  const { kind, title, input, choices, api, scope } = question
  if (scope)
    return `The dialog for ${scope} got no response, so it was allowed. To deny it, pass --answer ${scope}=cancel.`
  const name = truncateLine(localize(title, language), 40)
  const tap = `--tap ${JSON.stringify(localize(choices[0]?.label ?? '', language))}`
  const actionHint = `To respond, pass mpsim chat ${input ? '--type TEXT ' : ''}${tap} as the next action.`
  const presetHint = api ? ` Or pass any command --answer ${api}=confirm.` : ''
  return `The ${kind} dialog${name && ` "${name}"`} got no response, so it was cancelled. ${actionHint}${presetHint}`
}

/**
 * Cancels dialogs, including ones opened as a result, until `shouldKeepOpen` is true. Calls `onChange` after each.
 */
export async function cancelUnansweredDialogs(
  conversation: Conversation,
  shouldKeepOpen: () => boolean = () => false,
  onChange?: () => void,
): Promise<void> {
  const stopped = await cancelDialogsUntil(conversation, shouldKeepOpen, (dialog) => {
    if (dialog.question.choices.length)
      printError(escapeTerminalText(formatDialogHint(dialog, conversation.device.language)))
    onChange?.()
  })
  if (stopped)
    printError(
      `The project still opens dialogs after ${MAX_CANCELLED_DIALOGS} were cancelled, so it was stopped.`,
    )
}
