import type { Conversation } from '../../conversation/conversation.ts'
import { draftCase } from '../../features/evaluation/capture/draft.ts'
import { readTargetCaseFile, saveCases } from '../../features/evaluation/capture/save.ts'
import { escapeTerminalText } from '../format.ts'
import { prepareOutputFile, printError } from '../output.ts'

/** Validates `path` before the chat starts, and returns a function that appends the conversation to it as a case. */
export function createCaseSaver(path: string): (conversation: Conversation) => Promise<void> {
  const file = prepareOutputFile(path)
  readTargetCaseFile(file)
  return async (conversation) => {
    const { name, yaml, notes } = await draftCase(conversation)
    saveCases(file, yaml, conversation)
    for (const line of [...notes.map(({ en }) => en), `Added "${name}" to ${path}.`])
      printError(escapeTerminalText(line))
  }
}
