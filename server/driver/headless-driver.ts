import type { LogEvent } from '../../protocol/events/events.ts'
import { findPageLinks, formatPageLinkLabel } from '../../protocol/events/result.ts'
import type { TranscriptItem } from '../../protocol/events/transcript.ts'
import { type LocalizedText, localize } from '../../protocol/i18n.ts'
import type { EntryPoint, NavigationAction } from '../../protocol/platform/entry-points.ts'
import type { ViewEvent } from '../../protocol/realm/realm.ts'
import type { SurfaceTree } from '../../protocol/view/paint.ts'
import type { Screen } from '../../protocol/view/screen.ts'
import {
  createTypingEvents,
  findTapEvent,
  findTextField,
  getNodeText,
  getSurfaceText,
  type ResolvedNode,
  removeWhitespace,
  resolveNodeTree,
} from '../../protocol/view/surface-text.ts'
import {
  type DialogRequest,
  type DialogResponse,
  FAIL_LABEL,
  FAILURE_REASON_LABEL,
  isOverlayDialog,
  listEditableFields,
} from '../../protocol/wx/dialog.ts'
import type { Conversation } from '../conversation/conversation.ts'

export const RELATED_PAGE_LABEL = { zh: '进入小程序', en: 'Open' }

type ButtonAction =
  { entryPoint: EntryPoint } | { navigation: NavigationAction } | { prompt: string; answer: DialogResponse }

/** A card, page, dialog or link, as the headless driver reads and taps it. */
interface VisibleSurface {
  name: string
  text: string
  /** The content that project code painted. */
  painted?: { surface: string; nodes: SurfaceTree }
  /** The buttons that WeChat renders. */
  buttons: { label: LocalizedText; action: ButtonAction }[]
  prompt?: LogEvent<'prompt'>
}

function readPaintedContent(
  { surfaces }: Conversation,
  surface: string,
): Pick<VisibleSurface, 'text' | 'painted'> {
  const nodes = surfaces.get(surface)
  return nodes ? { text: getSurfaceText(nodes), painted: { surface, nodes } } : { text: '' }
}

function describeDialogSurface({ device }: Conversation, prompt: LogEvent<'prompt'>): VisibleSurface {
  const {
    kind,
    title,
    content = '',
    agreements = [],
    choices,
    cancel,
    fields = [],
    failures,
  } = prompt.question
  const buttons: VisibleSurface['buttons'] = [
    ...agreements.map(({ name, path }) => ({
      label: name,
      action: { entryPoint: { kind: 'agreement' as const, path } },
    })),
    ...choices.map(({ label }, choice) => ({ label, action: { prompt: prompt.id, answer: { choice } } })),
    ...(cancel ? [{ label: cancel.label, action: { prompt: prompt.id, answer: {} } }] : []),
    ...(failures ? [{ label: FAIL_LABEL, action: { prompt: prompt.id, answer: { failure: '' } } }] : []),
  ]
  const rows = fields.map(({ label, value }) => `${localize(label, device.language)} ${value}`.trim())
  const lines = [title, content, ...rows, ...buttons.map(({ label }) => label)]
  const text = lines.flatMap((line) => localize(line, device.language) || []).join('\n')
  return { name: `the ${kind}`, text, buttons, prompt }
}

function listPageSurfaces(conversation: Conversation, { pages, tabBar }: Screen): VisibleSurface[] {
  const buttons = (tabBar?.tabs ?? []).map(({ text }, index) => ({
    label: text,
    action: { navigation: { action: 'tab' as const, index } },
  }))
  return pages
    .slice(-1)
    .map(({ surface, url }) => ({ name: url, ...readPaintedContent(conversation, surface), buttons }))
}

function listItemSurfaces(conversation: Conversation, item: TranscriptItem): VisibleSurface[] {
  const { project, transcript } = conversation
  const createEntrySurface = (name: string, text: string, entryPoint: EntryPoint) => ({
    name,
    text,
    buttons: [{ label: text, action: { entryPoint } }],
  })
  if (item.type === 'entry')
    return [createEntrySurface(item.entry.id, item.entry.title, { kind: 'entry', entry: item.entry.id })]
  if (item.type === 'text') {
    return findPageLinks(item.text, transcript.links).map((link) =>
      createEntrySurface('a link', formatPageLinkLabel(project.name, link), {
        kind: 'link',
        path: link.path,
      }),
    )
  }
  if (item.type !== 'card' || item.expiredText !== undefined || item.failure) return []
  const { id: card } = item.card
  const related = { label: RELATED_PAGE_LABEL, action: { entryPoint: { kind: 'related' as const, card } } }
  return [
    { name: card, ...readPaintedContent(conversation, card), buttons: item.relatedPage ? [related] : [] },
  ]
}

/** Lists the reachable surfaces, topmost first. A modal dialog hides everything else, and a page hides the chat. */
function listVisibleSurfaces(conversation: Conversation): VisibleSurface[] {
  const { prompts, screen, items } = conversation.transcript
  const dialog = prompts.findLast(({ question }) => isOverlayDialog(question))
  if (dialog) return [describeDialogSurface(conversation, dialog)]
  const dialogSurfaces = prompts.map((prompt) => describeDialogSurface(conversation, prompt))
  // The privacy card stays reachable, because its agreement pages are opened in order to respond to it.
  if (screen) return [...listPageSurfaces(conversation, screen), ...dialogSurfaces]
  return [...dialogSurfaces, ...items.toReversed().flatMap((item) => listItemSurfaces(conversation, item))]
}

const MAX_LISTED_SURFACES = 6
const MAX_LISTING_LENGTH = 400

type TapTarget = ButtonAction | { surface: string; tap: ViewEvent }

/** The device's own labels match in either language. */
const listLabelVariants = (label: LocalizedText) =>
  (typeof label === 'string' ? [label] : Object.values(label)).map(removeWhitespace)

/** The IDs of the innermost visible elements whose whole text is `text`, in document order. */
export function listElementsWithText(surfaceTree: SurfaceTree, text: string): number[] {
  const expected = removeWhitespace(text)
  function searchBranch(branch: ResolvedNode): number[] {
    const visibleText = 'tag' in branch.node ? removeWhitespace(getNodeText(branch)) : ''
    if (!visibleText.includes(expected)) return []
    const inner = branch.children.flatMap(searchBranch)
    return inner.length || visibleText !== expected ? inner : [branch.node.id]
  }
  const tree = resolveNodeTree(surfaceTree)
  return tree && expected ? searchBranch(tree) : []
}

/** An exact label takes precedence over a substring, so that a word on the page does not shadow a tab. */
function findTapTarget(
  { painted, buttons, text: visibleText }: VisibleSurface,
  text: string,
): TapTarget | undefined {
  const expected = removeWhitespace(text)
  if (!expected) return undefined
  const tap = painted && findTapEvent(painted.nodes, text)
  const paintedTarget = painted && tap && { surface: painted.surface, tap }
  if (paintedTarget && visibleText.split('\n').some((line) => removeWhitespace(line) === expected))
    return paintedTarget
  return (
    buttons.find(({ label }) => listLabelVariants(label).includes(expected))?.action ??
    paintedTarget ??
    buttons.find(({ label }) => typeof label === 'string' && removeWhitespace(label).includes(expected))
      ?.action
  )
}

/** Without `into`, the text goes into a sheet's first field. */
function applyTypedText(
  question: DialogRequest,
  previous: DialogResponse,
  text: string,
  into?: string,
): DialogResponse | undefined {
  if (question.input) return { text }
  const matchesLabel = (...labels: LocalizedText[]) =>
    !into || labels.flatMap(listLabelVariants).includes(removeWhitespace(into))
  const field = listEditableFields(question).find(({ name, label }) => matchesLabel(name, label))
  if (field) return { ...previous, values: { ...previous.values, [field.name]: text } }
  return question.failures && matchesLabel(FAILURE_REASON_LABEL) ? { ...previous, failure: text } : undefined
}

function formatSurface({ name, text, painted, buttons }: VisibleSurface): string {
  const tabs = painted ? buttons.flatMap(({ label }) => (typeof label === 'string' ? [label] : [])) : []
  const visibleText = text.replaceAll('\n', ' | ')
  const excerpt =
    visibleText.length > MAX_LISTING_LENGTH
      ? `${visibleText.slice(0, MAX_LISTING_LENGTH).toWellFormed()}…`
      : visibleText
  return `\n  ${name}: ${[excerpt, ...tabs].join(' | ')}`
}

/** The model that simulates a user reads this text, and recorded replies depend on it. */
function createNotFoundError(message: string, surfaces: VisibleSurface[]): Error {
  const listing = surfaces.slice(0, MAX_LISTED_SURFACES).map(formatSurface).join('')
  return new Error(`${message} ${listing ? `Visible:${listing}` : 'No card, page or prompt is in reach.'}`)
}

/** Runs `action` once the user can act, and resolves when the user can act again. */
async function performAction(
  conversation: Conversation,
  action: (surfaces: VisibleSurface[]) => unknown,
): Promise<void> {
  await conversation.waitUntilInteractive()
  await action(listVisibleSurfaces(conversation))
  await conversation.waitUntilInteractive()
}

async function activateTarget(conversation: Conversation, target: TapTarget): Promise<void> {
  if ('entryPoint' in target) return conversation.input.openEntryPoint(target.entryPoint)
  if ('navigation' in target) return conversation.input.performNavigation(target.navigation)
  if ('tap' in target)
    return conversation.input.dispatchEvent(target.surface, { ...target.tap, scripted: true })
  const { failure = '', ...typed } = conversation.input.draftResponses.get(target.prompt) ?? {}
  conversation.input.respondToDialog(
    target.prompt,
    'failure' in target.answer ? { failure } : { ...target.answer, ...typed },
  )
}

/** Returns the text of the open dialog, else the top page, else the newest card. */
export function getVisibleText(conversation: Conversation): string {
  const surfaces = listVisibleSurfaces(conversation)
  return (surfaces.find(({ prompt, painted }) => prompt || painted) ?? surfaces[0])?.text ?? ''
}

/** Whether tapping `text` would respond to a dialog or open one of its agreements. */
export const isDialogButton = (conversation: Conversation, text: string): boolean =>
  listVisibleSurfaces(conversation).some((surface) => surface.prompt && findTapTarget(surface, text))

export function tapText(conversation: Conversation, text: string): Promise<void> {
  return performAction(conversation, (surfaces) => {
    const dialogSurfaces = surfaces.filter(({ prompt }) => prompt)
    for (const visibleSurface of [...dialogSurfaces, ...surfaces]) {
      const target = findTapTarget(visibleSurface, text)
      if (target) return activateTarget(conversation, target)
    }
    throw createNotFoundError(`Nothing that can be tapped shows ${JSON.stringify(text)}.`, surfaces)
  })
}

/** Taps the `ordinal`th element, counted from 1, with the whole text `text` on the nearest surface that has one. */
export function tapNthText(conversation: Conversation, text: string, ordinal: number): Promise<void> {
  return performAction(conversation, (surfaces) => {
    for (const { surface, nodes } of surfaces.flatMap(({ painted }) => painted ?? [])) {
      const elements = listElementsWithText(nodes, text)
      const node = elements[ordinal - 1]
      if (node !== undefined) return activateTarget(conversation, { surface, tap: { node, name: 'tap' } })
      if (elements.length) break
    }
    throw createNotFoundError(`Fewer than ${ordinal} elements show ${JSON.stringify(text)}.`, surfaces)
  })
}

/** Replaces a field's text. `into` is its placeholder, caption or name. */
export function typeText(conversation: Conversation, text: string, into?: string): Promise<void> {
  const { input } = conversation
  return performAction(conversation, async (surfaces) => {
    for (const { prompt, painted } of surfaces) {
      const typed =
        prompt && applyTypedText(prompt.question, input.draftResponses.get(prompt.id) ?? {}, text, into)
      if (typed) return void input.draftResponses.set(prompt.id, typed)
      const node = painted && findTextField(painted.nodes, into)
      if (!painted || node === undefined) continue
      for (const event of createTypingEvents(painted.nodes, node, text))
        await input.dispatchEvent(painted.surface, event)
      return
    }
    throw createNotFoundError(
      `There is no field${into ? ` ${JSON.stringify(into)}` : ''} to type into.`,
      surfaces,
    )
  })
}

/** Cancels the top dialog, or else navigates back. */
export function navigateBack(conversation: Conversation): Promise<void> {
  return performAction(conversation, (surfaces) => {
    const prompt = surfaces[0]?.prompt?.id
    if (prompt) return activateTarget(conversation, { prompt, answer: {} })
    if (conversation.transcript.screen)
      return activateTarget(conversation, { navigation: { action: 'back' } })
    throw createNotFoundError('No page or prompt is open to go back from.', surfaces)
  })
}

/** Closes the Mini Program or the half-screen page, if one is open. */
export async function closePages(conversation: Conversation): Promise<void> {
  await conversation.waitUntilInteractive()
  if (conversation.transcript.screen)
    await performAction(conversation, () => activateTarget(conversation, { navigation: { action: 'close' } }))
}
