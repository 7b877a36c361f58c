import type { LogEvent } from '../../../../protocol/events/events.ts'
import { findPageLink, formatPageLinkLabel } from '../../../../protocol/events/result.ts'
import { Transcript } from '../../../../protocol/events/transcript.ts'
import type { Recording } from '../../../../protocol/features/recording/recording.ts'
import { localize } from '../../../../protocol/i18n.ts'
import type { NavigationAction as FrameMove } from '../../../../protocol/platform/entry-points.ts'
import type { ViewEvent } from '../../../../protocol/realm/realm.ts'
import { SurfaceTree } from '../../../../protocol/view/paint.ts'
import {
  findTapEvent,
  findTextField,
  getNodeText,
  getSurfaceText,
  isTextField,
  type ResolvedNode,
  resolveNodeTree,
} from '../../../../protocol/view/surface-text.ts'
import { FAIL_LABEL, FAILURE_REASON_LABEL, listEditableFields } from '../../../../protocol/wx/dialog.ts'
import type { LocalFile } from '../../../../protocol/wx/local-files.ts'
import { SurfaceStore } from '../../../conversation/log/surface-store.ts'
import { listElementsWithText, RELATED_PAGE_LABEL } from '../../../driver/headless-driver.ts'
import type { CaseTurn } from '../cases/schema.ts'
import { DraftNotes } from './notes.ts'

/** Bounds the search on a large page, since each candidate traverses the whole surface tree. */
const MAX_LABEL_CANDIDATES = 30
/** Built-in tags that handle a tap without a listener. */
const CONTROL_TAGS = new Set(['button', 'label', 'navigator', 'checkbox', 'radio', 'switch'])

/** `isExact` is true if a lookup by `text` finds the same element. */
interface ElementLabel {
  text?: string
  /** Present when only the position among equal texts identifies the element. */
  nth?: number
  isExact: boolean
}

function findNodePath(branch: ResolvedNode | undefined, id: number): ResolvedNode[] {
  if (!branch || branch.node.id === id) return branch ? [branch] : []
  for (const child of branch.children) {
    const path = findNodePath(child, id)
    if (path.length) return [...path, branch]
  }
  return []
}

const handlesTap = ({ node }: ResolvedNode) =>
  'tag' in node && (node.events?.includes('tap') || CONTROL_TAGS.has(node.tag))

const listTextLines = (branch?: ResolvedNode) =>
  (branch ? getNodeText(branch) : '').split('\n').flatMap((line) => line.replace(/\s+/g, ' ').trim() || [])

/**
 * Returns the visible text that locates node `id` for a tap, or undefined if the tap has no effect to repeat. A
 * lookup searches `newerCards` first.
 */
function findTapLabel(
  surfaceTree: SurfaceTree,
  id: number,
  newerCards: SurfaceTree[],
): ElementLabel | undefined {
  const tree = resolveNodeTree(surfaceTree)
  const path = findNodePath(tree, id)
  const [tapped] = path
  const tapTarget = path.find(handlesTap)
  if (!tapped || !tapTarget || ('tag' in tapped.node && isTextField(tapped.node) && tapTarget !== tapped))
    return undefined
  // A control's text is often in its enclosing `label`.
  const label = path.find(({ node }) => 'tag' in node && node.tag === 'label')
  const owners = [tapTarget, label]
  // Prefer texts without digits, since prices, times and IDs change between runs.
  const candidates = [tapped, ...owners]
    .flatMap(listTextLines)
    .slice(0, MAX_LABEL_CANDIDATES)
    .toSorted((a, b) => Number(/\d/.test(a)) - Number(/\d/.test(b)))
  const reachesOwner = (node = -1) => {
    const reached = findNodePath(tree, node).find(handlesTap)
    return reached !== undefined && owners.includes(reached)
  }
  const reachable = candidates.filter((text) => !newerCards.some((card) => findTapEvent(card, text)))
  const exact = reachable.find((text) => reachesOwner(findTapEvent(surfaceTree, text)?.node))
  if (exact !== undefined) return { text: exact, isExact: true }
  for (const text of reachable) {
    const nth = listElementsWithText(surfaceTree, text).findIndex(reachesOwner) + 1
    if (nth) return { text, nth, isExact: true }
  }
  return { text: candidates[0], isExact: false }
}

/** Returns the text that locates the input field `id`: one of its attributes, or else its caption line. */
function findFieldLabel(surfaceTree: SurfaceTree, id: number): ElementLabel {
  const node = surfaceTree.nodes.get(id)
  const { placeholder, name, id: given, 'aria-label': spoken } = (node && 'tag' in node && node.attrs) || {}
  const ownLabels = [placeholder, spoken, name, given].filter((it) => typeof it === 'string')
  const candidates = [...ownLabels, ...getSurfaceText(surfaceTree).split('\n').slice(0, MAX_LABEL_CANDIDATES)]
  const text = candidates.find((it) => it.trim() && findTextField(surfaceTree, it) === id)
  return { text, isExact: findTextField(surfaceTree, text) === id }
}

function isPasswordNode(surfaceTree: SurfaceTree, id: number): boolean {
  const node = surfaceTree.nodes.get(id)
  return Boolean(node && 'tag' in node && (node.attrs?.password || node.attrs?.type === 'password'))
}

/** View events that the case format cannot express. */
const UNSUPPORTED_EVENTS = new Set(['change', 'confirm', 'longpress', 'markertap', 'callouttap', 'labeltap'])

/** One user action. Its effects are the events from its `seq` to that of the next action. */
interface RecordedAction {
  seq: number
  turn: CaseTurn
  /** For text input: `SURFACE NODE`. */
  field?: string
  isPassword?: boolean
}

/**
 * Returns an attachment's path relative to the case file's directory. `name` may contain invalid file name
 * characters.
 */
export const getAttachmentPath = ({ hash, name }: LocalFile): string =>
  `attachments/${hash.slice(0, 8)}-${name.replace(/[^\p{L}\p{N}._-]/gu, '_').slice(-60)}`

/** Reads a recording's user actions, tracking the transcript and surfaces as they were before each event. */
class ActionReader {
  readonly actions: RecordedAction[] = []
  readonly notes = new DraftNotes()
  readonly #transcript = new Transcript()
  readonly #surfaceTrees = new SurfaceStore()
  readonly #entryCards: LogEvent<'entry'>[] = []
  readonly #projectName: string
  #language = ''

  constructor({ events, paints, project }: Recording) {
    this.#projectName = project.name
    const paintsBySeq = Map.groupBy(paints, ({ seq }) => seq)
    for (const event of events) {
      this.actions.push(...this.#readActions(event).map((action) => ({ ...action, seq: event.seq })))
      this.#transcript.add(event)
      for (const paint of paintsBySeq.get(event.seq) ?? []) this.#surfaceTrees.addPaint(paint)
    }
  }

  #readActions(event: LogEvent): Omit<RecordedAction, 'seq'>[] {
    if (event.type === 'start' || event.type === 'device') this.#language = event.device.language
    if (event.type === 'entry') this.#entryCards.push(event)
    if (event.type === 'delivery' && event.delivery.type === 'event') {
      return this.#readViewEvent(event.delivery.owner, event.delivery)
    }
    return this.#readTurns(event).map((turn) => ({ turn }))
  }

  #readTurns(event: LogEvent): CaseTurn[] {
    if (event.type === 'user' && !event.card && !event.fromPage && !event.call) {
      const files = event.attachments ?? []
      const user = event.text.trim() ? event.text : files.map(({ name }) => name).join(' ')
      return [{ user, ...(files.length > 0 && { attach: files.map(getAttachmentPath) }) }]
    }
    if (event.type === 'entered') return this.#readPageEntry(event)
    if (event.type === 'prompt-closed') return this.#readDialogResponse(event)
    return event.type === 'delivery' && event.delivery.type === 'move'
      ? this.#readNavigation(event.delivery.move)
      : []
  }

  #readViewEvent(surface: string, { node, name, detail }: ViewEvent): Omit<RecordedAction, 'seq'>[] {
    const surfaceTree = this.#surfaceTrees.all.get(surface) ?? new SurfaceTree(surface)
    if (name === 'input') {
      const field = `${surface} ${node}`
      const type = String(detail?.value ?? '')
      const last = this.actions.at(-1)
      if (last?.field === field) {
        last.turn.type = type
        return []
      }
      const { text: into, isExact } = findFieldLabel(surfaceTree, node)
      if (!isExact) this.notes.addNote('unlabeledField')
      return [{ turn: { type, ...(into && { into }) }, field, isPassword: isPasswordNode(surfaceTree, node) }]
    }
    if (UNSUPPORTED_EVENTS.has(name)) this.notes.addNote('unsupportedEvent', name)
    const label = name === 'tap' && findTapLabel(surfaceTree, node, this.#listNewerCards(surface))
    if (!label) return []
    if (!label.text) this.notes.addNote('unlabeledTap')
    else if (!label.isExact) this.notes.addNote('ambiguousTap', label.text)
    return label.text ? [{ turn: { tap: label.text, ...(label.nth && { nth: label.nth }) } }] : []
  }

  #listNewerCards(surface: string): SurfaceTree[] {
    const live = this.#transcript.items.flatMap((item) =>
      item.type === 'card' && item.expiredText === undefined ? item.card.id : [],
    )
    const newer = live.includes(surface) ? live.slice(live.indexOf(surface) + 1) : []
    return newer.flatMap((card) => this.#surfaceTrees.all.get(card) ?? [])
  }

  #readPageEntry({ entry, url }: LogEvent<'entered'>): CaseTurn[] {
    const { links, prompts } = this.#transcript
    if (entry === 'home') return [{ open: true }]
    const link = findPageLink(links, url)
    const title = this.#entryCards.findLast((it) => it.url === url)?.title
    const tap = {
      related: localize(RELATED_PAGE_LABEL, this.#language),
      handoff: title,
      account: title,
      link: link && formatPageLinkLabel(this.#projectName, link),
      agreement: prompts
        .flatMap(({ question: dialog }) => dialog.agreements ?? [])
        .find(({ path }) => path === url)?.name,
      // The card tap that opened the half-screen page is already an action.
      detail: undefined,
    }[entry]
    return tap ? [{ tap }] : []
  }

  #readDialogResponse({ prompt, answer, standing }: LogEvent<'prompt-closed'>): CaseTurn[] {
    const dialog = this.#transcript.prompts.find(({ id }) => id === prompt)?.question
    if (!answer || !dialog || standing) return []
    if (answer.failure)
      return [
        { type: answer.failure, into: localize(FAILURE_REASON_LABEL, this.#language) },
        { tap: localize(FAIL_LABEL, this.#language) },
      ]
    const edits = listEditableFields(dialog).flatMap(({ name, value, type }) => {
      const text = answer.values?.[name] ?? value
      return text === value || type === 'files' ? [] : [{ type: text, into: name }]
    })
    const button = answer.choice === undefined ? dialog.cancel : dialog.choices[answer.choice]
    const typed =
      answer.text === undefined || answer.text === dialog.input?.value ? [] : [{ type: answer.text }]
    return [...typed, ...edits, button ? { tap: localize(button.label, this.#language) } : { back: true }]
  }

  #readNavigation(action: FrameMove): CaseTurn[] {
    if (action.action !== 'tab') return [action.action === 'back' ? { back: true } : { close: true }]
    const tap = this.#transcript.screen?.tabBar?.tabs[action.index]?.text
    return tap ? [{ tap }] : []
  }
}

/** Returns the user's actions as case turns, with notes about those that the case format cannot express. */
export const extractUserActions = (recording: Recording): Pick<ActionReader, 'actions' | 'notes'> =>
  new ActionReader(recording)
