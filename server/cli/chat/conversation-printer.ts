import type { LogEvent } from '../../../protocol/events/events.ts'
import type { ConversationNotification } from '../../../protocol/events/notification.ts'
import { formatPageLinkLabel, MARKDOWN_LINK, parseMarkdownLink } from '../../../protocol/events/result.ts'
import { formatPassageSource } from '../../../protocol/knowledge.ts'
import type { Conversation } from '../../conversation/conversation.ts'
import {
  getSurfaceTextById,
  listDialogsSince,
  listSourcesSince,
  reportEntryCard,
  reportPage,
} from '../../driver/report.ts'
import {
  escapeTerminalText,
  formatCall,
  formatCard,
  formatDiagnostic,
  formatDialog,
  formatEntryCard,
  formatPage,
  styleTerminalText,
  truncateLine,
} from '../format.ts'
import { printError, printLine } from '../output.ts'

/** Matches a trailing incomplete Markdown link, CRLF or surrogate pair. */
const INCOMPLETE_SUFFIX_PATTERN =
  /(?:\[[^[\]\n]*(?:\](?:\((?:[^()\n]|\([^()\n]*\))*(?:\([^()\n]*)?)?)?|[\r\ud800-\udbff])$/
const MAX_LINK_LENGTH = 2000

/** Formats a streamed reply for the terminal, with page links labelled as in WeChat. */
export class ReplyFormatter {
  readonly #miniProgramName: string
  readonly #links: ReadonlyMap<string, string>
  #buffer = ''

  constructor(miniProgramName: string, links: ReadonlyMap<string, string>) {
    this.#miniProgramName = miniProgramName
    this.#links = links
  }

  /** Appends `delta` and returns the text that is ready to print. */
  push(delta: string): string {
    const text = this.#buffer + delta
    this.#buffer = INCOMPLETE_SUFFIX_PATTERN.exec(text.slice(-MAX_LINK_LENGTH))?.[0] ?? ''
    return this.#renderText(text.slice(0, text.length - this.#buffer.length))
  }

  end(): string {
    const rest = this.#renderText(this.#buffer)
    this.#buffer = ''
    return rest
  }

  #renderText(text: string): string {
    const parts = text.split(MARKDOWN_LINK)
    return parts
      .map((part, index) => (index % 2 ? this.#renderLink(part) : escapeTerminalText(part)))
      .join('')
  }

  #renderLink(markdown: string): string {
    const { words, link } = parseMarkdownLink(markdown, this.#links)
    return link
      ? styleTerminalText('blue', formatPageLinkLabel(this.#miniProgramName, link))
      : escapeTerminalText(words)
  }
}

/** Prints a conversation to the terminal as its events arrive. */
export class ConversationPrinter {
  readonly #conversation: Conversation
  readonly #reply: ReplyFormatter
  /** The last printed text of each box, by id. */
  readonly #printedBoxes = new Map<string, string>()
  #isStreaming = false

  constructor(conversation: Conversation) {
    this.#conversation = conversation
    this.#reply = new ReplyFormatter(conversation.project.name, conversation.transcript.links)
    this.#forEachBox((id, box) => this.#printedBoxes.set(id, box), false)
    conversation.subscribe((notification) => this.#handleNotification(notification))
  }

  /** Prints new or changed cards, pages and dialogs. Skips expired cards, which have their own status line. */
  printChanges(): void {
    this.#forEachBox((id, box) => this.#printBox(id, box), true)
  }

  /**
   * Open pages and dialogs are visited only with `includesOpen`, so that a resumed conversation prints them
   * again.
   */
  #forEachBox(visit: (id: string, box: string) => void, includesOpen: boolean): void {
    const conversation = this.#conversation
    for (const item of conversation.transcript.items) {
      if (item.type === 'entry') visit(item.entry.id, formatEntryCard(reportEntryCard(item.entry)))
      if (item.type !== 'card') continue
      const { id } = item.card
      if (this.#printedBoxes.has(id) && item.expiredText !== undefined) continue
      visit(id, formatCard(item, conversation.project.name, getSurfaceTextById(conversation, id)))
    }
    const page = reportPage(conversation)
    if (page && includesOpen) visit('page', formatPage(page))
    const openDialogIds = conversation.transcript.prompts.map(({ id }) => id)
    for (const prompt of listDialogsSince(conversation, 0)) {
      if (includesOpen || !openDialogIds.includes(prompt.id)) visit(prompt.id, formatDialog(prompt))
    }
  }

  #printBox(id: string, box: string): void {
    if (this.#printedBoxes.get(id) !== box) printLine(box)
    this.#printedBoxes.set(id, box)
  }

  #handleNotification(notification: ConversationNotification): void {
    if (notification.type === 'text') this.#printReplyDelta(notification.delta)
    if (notification.type === 'events') for (const event of notification.events) this.#printEvent(event)
    if (notification.type === 'store-error' && notification.message)
      this.#printStatusLine(notification.message)
    if (notification.type === 'retry') {
      this.#endReply()
      this.#printStatusLine(
        `${notification.reason} Starting this reply again in ${Math.ceil(notification.ms / 1000)} s.`,
      )
    }
  }

  #printEvent(event: LogEvent): void {
    switch (event.type) {
      case 'user':
        if (event.card || event.fromPage)
          printLine(
            `${styleTerminalText('green', '>')} ${escapeTerminalText(event.text)} ${styleTerminalText('dim', `(from ${event.card ?? 'the page'})`)}`,
          )
        break
      case 'model':
        if (!this.#isStreaming && event.reply.text) this.#printReplyDelta(event.reply.text)
        this.#endReply()
        break
      case 'result': {
        const item = this.#conversation.transcript.getCall(event.call)
        if (item) printLine(formatCall({ ...item, result: event }))
        break
      }
      case 'card-expired':
        this.#printStatusLine(`${event.card} expired: ${event.text}`)
        break
      case 'toast':
        if (event.duration)
          this.#printStatusLine(`${event.icon === 'loading' ? 'loading' : 'toast'}: ${event.title}`)
        break
      case 'screen':
        if (!event.screen && this.#printedBoxes.delete('page')) this.#printStatusLine('back in the chat')
        break
      case 'diagnostic':
        printError(formatDiagnostic(event.diagnostic, process.stderr))
        break
      case 'turn-end':
        this.#endReply()
        for (const source of new Set(
          listSourcesSince(this.#conversation, event.seq).map((it) => formatPassageSource(it)),
        ))
          this.#printStatusLine(`source: ${source}`)
        if (
          this.#conversation.transcript.items.findLast(({ type }) => type !== 'ending')?.type ===
          'upload-request'
        )
          this.#printStatusLine('To upload, use --attach FILE before a -m, or /attach FILE.')
        if (event.outcome !== 'done')
          printError(escapeTerminalText([event.outcome, event.message].filter(Boolean).join(': ')))
    }
  }

  #printReplyDelta(delta: string): void {
    this.#isStreaming = true
    process.stdout.write(this.#reply.push(delta))
  }

  #endReply(): void {
    if (this.#isStreaming) printLine(this.#reply.end())
    this.#isStreaming = false
  }

  #printStatusLine(text: string): void {
    printLine(styleTerminalText('dim', `· ${truncateLine(text, 300)}`))
  }
}
