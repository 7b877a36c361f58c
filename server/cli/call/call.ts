import { hasErrorCode, MpsimError } from '../../../protocol/errors/index.ts'
import { joinTextContent } from '../../../protocol/events/result.ts'
import type { CallItem } from '../../../protocol/events/transcript.ts'
import { isObject, type JsonObject } from '../../../protocol/json.ts'
import { Conversation } from '../../conversation/conversation.ts'
import {
  findCallOutputs,
  getSurfaceTextById,
  listAllDiagnostics,
  listDialogsSince,
  reportCall,
  reportCard,
  reportEntryCard,
} from '../../driver/report.ts'
import { attachArguments } from '../../driver/user-actions.ts'
import {
  escapeTerminalText,
  formatCall,
  formatCard,
  formatConsole,
  formatDiagnostic,
  formatDialog,
  formatEntryCard,
  styleTerminalText,
} from '../format.ts'
import type { SharedOptions } from '../options.ts'
import { EXIT_STATUS, prepareOutputFile, printError, printJson, printLine } from '../output.ts'
import { loadCommandSetup, printDiagnosticSummary } from '../setup.ts'
import { cancelUnansweredDialogs } from '../unanswered-dialogs.ts'

interface CallCommandOptions extends SharedOptions {
  args?: string
  screenshot?: string
}

function parseCallArguments(text = '{}'): JsonObject {
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (error) {
    throw new MpsimError('args-not-json', { cause: error, hasQuotes: text.includes('"') })
  }
  if (!isObject(value)) throw new MpsimError('args-not-object')
  return value
}

function printCall(item: CallItem): void {
  printLine(formatCall(item))
  for (const line of formatConsole(item, process.stderr)) printError(line)
  if (!item.result) return
  const { isError: _, content, ...fields } = item.result.result
  if (content.length > 0) printLine(`\n${escapeTerminalText(joinTextContent(content))}`)
  for (const [name, value] of Object.entries(fields))
    if (value !== undefined)
      printLine(`\n${styleTerminalText('dim', name)} ${escapeTerminalText(JSON.stringify(value, null, 2))}`)
}

function printConversation(conversation: Conversation): void {
  const { project, transcript } = conversation
  printDiagnosticSummary(project.diagnostics, '--json lists them all.')
  for (const prompt of listDialogsSince(conversation, 0)) printLine(formatDialog(prompt))
  for (const item of transcript.items) {
    if (item.type === 'call') printCall(item)
    if (item.type === 'entry') printLine(`\n${formatEntryCard(reportEntryCard(item.entry))}`)
    if (item.type !== 'card') continue
    printLine(`\n${formatCard(item, project.name, getSurfaceTextById(conversation, item.card.id))}`)
    for (const line of formatConsole(item, process.stderr)) printError(line)
  }
  for (const diagnostic of listAllDiagnostics(conversation).slice(project.diagnostics.length))
    printError(`\n${formatDiagnostic(diagnostic, process.stderr).trimEnd()}`)
}

/** Calls `api` and cancels every dialog that it opens, since no user can respond. */
async function callNonInteractively(
  conversation: Conversation,
  api: string,
  args: JsonObject,
): Promise<CallItem> {
  const pendingCall = conversation.callInterface(api, args)
  await Promise.race([pendingCall, conversation.waitUntilInteractive()])
  await cancelUnansweredDialogs(conversation)
  return pendingCall
}

export async function runCallCommand(
  path: string,
  api: string,
  options: CallCommandOptions,
): Promise<number> {
  const args = parseCallArguments(options.args)
  const setup = await loadCommandSetup(path, options)
  const file = options.screenshot && prepareOutputFile(options.screenshot)
  const screenshotSession = file
    ? await (await import('../screenshot.ts')).openScreenshotSession(setup)
    : undefined
  const conversation = Conversation.start(setup)
  try {
    const resolvedArgs = await attachArguments(conversation, api, args)
    const item = await callNonInteractively(conversation, api, resolvedArgs).catch(async (error) => {
      if (!hasErrorCode(error, 'api-not-declared')) throw error
      throw (await import('../../project/unknown-api.ts')).createUnknownApiError(setup.project, api)
    })
    const mountedCard = findCallOutputs(conversation, item).card
    const screenshot = mountedCard && file
    if (screenshot) await screenshotSession?.captureScreenshot(conversation, screenshot, mountedCard)
    if (options.json) {
      const { card, handoff } = findCallOutputs(conversation, item)
      printJson({
        ...reportCall(item),
        card: card && reportCard(conversation, card),
        handoff,
        prompts: listDialogsSince(conversation, 0),
        screenshot,
        diagnostics: listAllDiagnostics(conversation),
      })
    } else printConversation(conversation)
    if (screenshotSession)
      printError(
        screenshot
          ? `Saved ${escapeTerminalText(screenshot)}`
          : 'No screenshot was saved: the call showed no card.',
      )
    return item.result?.result.isError === false ? EXIT_STATUS.success : EXIT_STATUS.projectFailure
  } finally {
    await conversation.close()
    await screenshotSession?.close()
  }
}
