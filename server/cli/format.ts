import { styleText } from 'node:util'
import type { Diagnostic, SourceLocation } from '../../protocol/diagnostics/index.ts'
import { joinTextContent } from '../../protocol/events/result.ts'
import type { CallItem, CardItem } from '../../protocol/events/transcript.ts'
import type { DialogReport, EntryCardReport, PageReport } from '../driver/report.ts'
import { escapeControls } from './output.ts'

type Style = Parameters<typeof styleText>[0]

const SEVERITY_STYLES = { error: 'red', warning: 'yellow', info: 'blue' } as const

/** Escapes the characters of `text` that a terminal would interpret. */
export const escapeTerminalText = (text: string): string => escapeControls(text.replace(/\r(?=\n)/g, ''))

/** Escapes `text`, and applies `style` only if `stream` is a TTY. */
export const styleTerminalText = (
  style: Style,
  text: string,
  stream: NodeJS.WriteStream = process.stdout,
): string => styleText(style, escapeTerminalText(text), { stream })

export function truncateLine(text: string, maxLength = 120): string {
  const line = text.replace(/\s+/g, ' ').trim()
  return line.length > maxLength ? `${line.slice(0, maxLength - 1).toWellFormed()}…` : line
}

export const formatCountedNoun = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? '' : 's'}`

const formatLocation = ({ file = '', line }: SourceLocation): string =>
  file && line ? `${file}:${line}` : file

export function formatDiagnostic(diagnostic: Diagnostic, stream?: NodeJS.WriteStream): string {
  const { severity, code, message } = diagnostic
  const location = formatLocation(diagnostic)
  const head = [
    styleTerminalText(SEVERITY_STYLES[severity], severity, stream),
    code,
    location && styleTerminalText('dim', location, stream),
  ]
  return `${head.filter(Boolean).join('  ')}\n${escapeTerminalText(message)}\n`
}

export function formatCall({ call, result }: CallItem): string {
  const signature = `${truncateLine(call.name)} ${truncateLine(JSON.stringify(call.arguments), 80)}`
  const time = result ? `  ${Math.round(result.ms)} ms` : ''
  if (!result?.result.isError)
    return `${styleTerminalText('green', '✓')} ${styleTerminalText('dim', signature + time)}`
  return `${styleTerminalText('red', '✗')} ${styleTerminalText('dim', signature + time)}  ${escapeTerminalText(truncateLine(joinTextContent(result.result.content)))}`
}

export const formatConsole = (
  { console: lines }: CallItem | CardItem,
  stream?: NodeJS.WriteStream,
): string[] =>
  lines.map(
    (line) =>
      `${styleTerminalText('dim', `console.${line.level} ${formatLocation(line)}`, stream)}  ${escapeTerminalText(line.text)}`,
  )

/** The box is open on the right, since terminals disagree about the width of emoji and CJK text. */
function formatBox(heading: (string | undefined)[], lines: (string | undefined)[]): string {
  const body = escapeTerminalText(lines.filter(Boolean).join('\n')).split('\n')
  return [
    styleTerminalText('dim', `╭─ ${heading.flatMap((part) => (part ? truncateLine(part) : [])).join(' · ')}`),
    ...body.map((line) => `${styleTerminalText('dim', '│')} ${line}`),
    styleTerminalText('dim', '╰─'),
  ].join('\n')
}

const formatButtons = (labels: string[] = []): string => labels.map((label) => `[${label}]`).join(' ')

export function formatCard({ card, failure, expiredText }: CardItem, title: string, text: string): string {
  const lines = failure ? [`This card failed: ${failure.message}`, formatLocation(failure)] : [text]
  if (expiredText !== undefined) lines.push(`(expired: ${expiredText})`)
  return formatBox([title, card.id], lines)
}

export const formatEntryCard = ({ kind, title, url, payload }: EntryCardReport): string =>
  formatBox(
    [`${kind} card`],
    [title, `→ ${url}`, payload === undefined ? '' : `payload ${truncateLine(JSON.stringify(payload))}`],
  )

export const formatPage = ({ form, title, url, text, error, tabs }: PageReport): string =>
  formatBox(
    [title, `${form === 'full' ? '' : 'half-screen '}page ${url}`],
    [error && `This page failed: ${error}`, text, formatButtons(tabs)],
  )

export const formatDialog = (dialog: DialogReport): string =>
  formatBox(
    [dialog.kind, dialog.title],
    [
      dialog.content,
      dialog.input && `‹${dialog.input.value || dialog.input.placeholder}›`,
      ...(dialog.fields ?? []).map(({ label, value }) => `${label} ‹${value}›`),
      ...(dialog.agreements ?? []).map(({ name, path }) => `${name} → ${path}`),
      ...(dialog.media ?? []),
      formatButtons(dialog.choices),
    ],
  )
