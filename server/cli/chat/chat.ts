import { resolve } from 'node:path'
import type { TurnOutcome } from '../../../protocol/events/events.ts'
import type { TranscriptItem } from '../../../protocol/events/transcript.ts'
import { Conversation } from '../../conversation/conversation.ts'
import { canSuspend } from '../../conversation/turn/turn.ts'
import {
  isProjectFailure,
  listAllDiagnostics,
  listItemsSince,
  reportCard,
  reportDialog,
  reportPage,
  reportUserAction,
} from '../../driver/report.ts'
import { isDialogAction, performUserAction } from '../../driver/user-actions.ts'
import { escapeTerminalText, styleTerminalText } from '../format.ts'
import { chooseModel } from '../models.ts'
import type { SharedOptions } from '../options.ts'
import { EXIT_STATUS, prepareOutputFile, printError, printJson, printLine } from '../output.ts'
import type { ScreenshotSession } from '../screenshot.ts'
import { loadCommandSetup, printDiagnosticSummary } from '../setup.ts'
import { onQuit } from '../signals.ts'
import { cancelUnansweredDialogs } from '../unanswered-dialogs.ts'
import { ConversationPrinter } from './conversation-printer.ts'
import type { PersistedConversation } from './persisted-conversation.ts'
import { type ChatAction, formatChatAction, readUserActions } from './user-actions.ts'

const MAX_REPORTED_CARDS = 10

/** Reports the cards, page and dialogs that the next user action can target. */
function reportScreen(conversation: Conversation) {
  const { items, prompts } = conversation.transcript
  const cards = items.filter((item) => item.type === 'card').slice(-MAX_REPORTED_CARDS)
  return {
    cards: cards.map((item) => reportCard(conversation, item)),
    page: reportPage(conversation),
    prompts: prompts.map((prompt) => reportDialog(conversation, prompt)),
  }
}

/**
 * Builds the `mpsim` arguments that open the conversation in a browser with the same network access as `options`.
 */
function buildServeArguments({ id, project, profile }: Conversation, options: SharedOptions): string[] {
  const { network, env, config, knowledge, dataDir = process.env.MPSIM_DATA_DIR, skill = [] } = options
  const optionValues = {
    conversation: id,
    profile: profile !== 'latest' && profile,
    network,
    env,
    config: config && resolve(config),
    knowledge: knowledge && resolve(knowledge),
    'data-dir': dataDir && resolve(dataDir),
  }
  return [
    project.root,
    ...Object.entries(optionValues).flatMap(([option, value]) => (value ? [`--${option}`, value] : [])),
    ...(options.allow ?? []).flatMap(({ host, method }) => ['--allow', method ? `${method} ${host}` : host]),
    ...skill.flatMap((name) => ['--skill', name]),
  ]
}

function quoteShellArgument(argument: string): string {
  if (/^[\p{L}\p{N}_./:-]+$/u.test(argument)) return argument
  return process.platform === 'win32' ? `"${argument}"` : `'${argument.replaceAll("'", "'\\''")}'`
}

const formatCommandLine = (args: string[]): string => ['mpsim', ...args].map(quoteShellArgument).join(' ')

interface ChatCommandOptions extends SharedOptions {
  conversation?: string
  record?: string
  includeUnreadData?: boolean
  saveCase?: string
}

const EXIT_STATUS_BY_OUTCOME: Record<TurnOutcome, number> = {
  done: EXIT_STATUS.success,
  stopped: EXIT_STATUS.success,
  'step-limit': EXIT_STATUS.projectFailure,
  interrupted: EXIT_STATUS.toolError,
  'model-error': EXIT_STATUS.toolError,
}

function getExitStatus(item: TranscriptItem): number {
  if (item.type === 'ending') return EXIT_STATUS_BY_OUTCOME[item.outcome]
  return item.type === 'call' && isProjectFailure(item) ? EXIT_STATUS.projectFailure : EXIT_STATUS.success
}

export async function runChatCommand(
  path: string,
  script: ChatAction[],
  options: ChatCommandOptions,
): Promise<number> {
  const [setup, model] = await Promise.all([loadCommandSetup(path, options), chooseModel(options)])
  const recordFile = options.record && prepareOutputFile(options.record)
  const saveCase = options.saveCase && (await import('./save-case.ts')).createCaseSaver(options.saveCase)
  const screenshotActions = script.filter((step) => step.type === 'screenshot')
  for (const action of screenshotActions) action.text = prepareOutputFile(action.text)
  const screenshotSession = screenshotActions.length
    ? await (await import('../screenshot.ts')).openScreenshotSession(setup)
    : undefined
  try {
    const persisted = options.conversation
      ? await (await import('./persisted-conversation.ts')).openPersistedConversation(
          options.conversation,
          path,
          setup,
          model,
          options,
        )
      : undefined
    const conversation = persisted?.conversation ?? Conversation.start(setup)
    conversation.model = model
    try {
      const { status, cancelled, turns, error } = await runChatLoop(conversation, script, {
        json: options.json,
        screenshotSession,
        persisted,
      })
      if (recordFile)
        await (await import('./save-recording.ts')).saveChatRecording(
          conversation,
          recordFile,
          options.includeUnreadData,
        )
      if (saveCase && !error) await saveCase(conversation)
      const browser = formatCommandLine(buildServeArguments(conversation, persisted?.options ?? options))
      if (options.json) {
        printJson({
          ...(persisted && { conversation: conversation.id, resumed: persisted.resumed, browser }),
          model: conversation.model.id,
          cancelled,
          turns,
          screen: persisted && reportScreen(conversation),
          error,
          diagnostics: listAllDiagnostics(conversation, persisted?.firstSeq),
        })
      } else if (persisted)
        printError(escapeTerminalText(`To see this conversation in a browser: ${browser}`))
      return status
    } finally {
      await (persisted ? persisted.release() : conversation.close())
    }
  } finally {
    await screenshotSession?.close()
  }
}

interface ChatLoopOptions {
  json?: boolean
  screenshotSession?: ScreenshotSession
  persisted?: PersistedConversation
}

async function runChatLoop(
  conversation: Conversation,
  script: ChatAction[],
  { json, screenshotSession, persisted }: ChatLoopOptions,
) {
  const printer = json ? undefined : new ConversationPrinter(conversation)
  if (printer) printDiagnosticSummary(conversation.project.diagnostics, '--json lists them all.')

  const quitController = new AbortController()
  const interruptTurn = () => {
    const { busy } = conversation.transcript
    conversation.stopTurns()
    return busy
  }
  onQuit(() => {
    quitController.abort()
    interruptTurn()
  })

  const isInteractive = script.length === 0 && process.stdin.isTTY
  const actions = script.length > 0 ? script.values() : readUserActions(interruptTurn, quitController.signal)
  const turns = []
  let status: number = EXIT_STATUS.success
  let error: { message: string } | undefined
  const performAction = async (step: ChatAction) => {
    if (step.type !== 'screenshot') return performUserAction(conversation, step)
    await screenshotSession?.captureScreenshot(conversation, step.text)
    await conversation.waitUntilInteractive()
  }
  /**
   * Whether the open dialog stays open for `step`. After the last one, a persisted conversation keeps it for its
   * next command.
   */
  const shouldKeepDialogOpen = (step: ChatAction | undefined, allowsMismatch: boolean) =>
    step
      ? step.type === 'screenshot' ||
        (allowsMismatch && ['tap', 'type'].includes(step.type)) ||
        isDialogAction(conversation, step)
      : persisted !== undefined && canSuspend(conversation)
  try {
    let step: ChatAction | undefined = (await actions.next()).value
    if (!step) printer?.printChanges()
    const startSeq = conversation.events.length
    const [initialDialog] = conversation.transcript.prompts
    await cancelUnansweredDialogs(
      conversation,
      () => shouldKeepDialogOpen(step, true),
      () => printer?.printChanges(),
    )
    const cancelled =
      initialDialog && !conversation.transcript.prompts.includes(initialDialog)
        ? reportUserAction(conversation, startSeq)
        : undefined
    while (step && !error) {
      const firstSeq = conversation.events.length
      if (printer && !isInteractive)
        printLine(`${styleTerminalText('green', '>')} ${escapeTerminalText(formatChatAction(step))}`)
      const actionError = await performAction(step)
      printer?.printChanges()
      if (printer && actionError) printError(escapeTerminalText(actionError))
      if (isInteractive && printer) printLine()

      // An interactive user can retry a failed action. In a script, later actions depend on this one.
      const getCurrentStatus = () =>
        quitController.signal.aborted || (actionError && !isInteractive)
          ? EXIT_STATUS.toolError
          : Math.max(EXIT_STATUS.success, ...listItemsSince(conversation, firstSeq).map(getExitStatus))
      const shouldExit = () => getCurrentStatus() === EXIT_STATUS.toolError && !isInteractive
      const nextAction: ChatAction | undefined = shouldExit() ? undefined : (await actions.next()).value
      await cancelUnansweredDialogs(
        conversation,
        () => shouldKeepDialogOpen(nextAction, isInteractive),
        () => printer?.printChanges(),
      )
      if (!isInteractive && printer) printLine()

      const turn = reportUserAction(conversation, firstSeq)
      turns.push({
        [step.type]: step.text ?? true,
        into: step.into,
        attached: step.files,
        ...turn,
        ...(actionError && { outcome: 'refused', message: actionError }),
      })
      status = Math.max(status, getCurrentStatus())
      if (shouldExit()) error = { message: actionError ?? turn.message ?? 'The chat was interrupted.' }
      step = nextAction
    }
    return { status, cancelled, turns, error }
  } finally {
    await actions.return?.(undefined)
  }
}
