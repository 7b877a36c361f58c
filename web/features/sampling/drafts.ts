import type { FileDiff, PromptText, PromptTextEdit } from '../../../protocol/features/sampling/prompt-text.ts'
import { TEXT_CHOICE } from '../../../protocol/features/sampling/sampling.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'
import { createStore } from '../../state/store.ts'

interface DraftState {
  promptTexts: PromptText[]
  /** The subjects whose editors are open. */
  open: string[]
  edits: PromptTextEdit[]
  diffs?: FileDiff[]
  written?: string[]
  error?: string
}

/** Unsaved edits. They persist when the panel, the step or the conversation changes. */
export const draftStore = createStore<DraftState>({ promptTexts: [], open: [], edits: [] })

addEventListener('beforeunload', (event) => {
  if (draftStore.get().edits.length) event.preventDefault()
})

/**
 * The key that groups prompt texts into one editor: an atomic interface with its arguments, a skill with its
 * SKILL.md, or the instruction.
 */
export const getEditorSubject = ({ skill, api, file }: PromptText): string =>
  api ? `${skill}/${api}` : (skill ?? file)

/** Returns the editor subject for the chart row `name`, if that is an atomic interface. */
export function findEditorSubject(promptTexts: PromptText[], name: string): string | undefined {
  const found = promptTexts.find(
    (it) => it.api && (getEditorSubject(it) === name || (it.api === name && name !== TEXT_CHOICE)),
  )
  return found && getEditorSubject(found)
}

export const openPromptTextEditor = (subject: string) =>
  draftStore.set({ open: [...new Set([...draftStore.get().open, subject])] })

const setEdits = (edits: PromptTextEdit[]) =>
  draftStore.set({ edits, diffs: undefined, written: undefined, error: undefined })

export function editPromptText({ id, version, text: original }: PromptText, text: string): void {
  const { edits } = draftStore.get()
  const existingEdit = edits.find((it) => it.id === id) ?? { id, version }
  setEdits([
    ...edits.filter((it) => it !== existingEdit),
    ...(text === original ? [] : [{ ...existingEdit, text }]),
  ])
}

export const discardEdits = () => setEdits([])

/** Identifies the texts that a model reads when `edits` are applied to `promptTexts`. */
export function getTextFingerprint(promptTexts: PromptText[], edits: PromptTextEdit[]): string {
  const editedTexts = new Map(edits.map(({ id, text }) => [id, text]))
  return JSON.stringify(promptTexts.map(({ id, text }) => [id, editedTexts.get(id) ?? text]))
}

/**
 * Shows the `current` texts of the files, and keeps unsaved edits. An edit moves to its file's new version unless
 * its own text has changed there. That one keeps its old version, so it cannot overwrite the change unseen.
 */
function mergePromptTexts(current: PromptText[]): void {
  const { promptTexts: previous, edits } = draftStore.get()
  const removed: PromptText[] = []
  const merged = edits.flatMap((edit) => {
    const [before, after] = [previous, current].map((list) => list.find(({ id }) => id === edit.id))
    if (before && !after) removed.push({ ...before, text: '', version: '' })
    if (after?.text === edit.text) return []
    const canRebase = after && after.text === before?.text && edit.version === before.version
    return canRebase ? { ...edit, version: after.version } : edit
  })
  const promptTexts = [...current, ...removed]
  if (JSON.stringify(promptTexts) !== JSON.stringify(previous))
    draftStore.set({ promptTexts, edits: merged, diffs: undefined })
}

let [requestedLoadCount, appliedLoadNumber] = [0, 0]

export async function reloadPromptTexts(): Promise<PromptText[]> {
  const loadNumber = ++requestedLoadCount
  const promptTexts = await callProcedure('sampling/list-prompt-texts', {})
  // Responses can arrive out of order.
  if (loadNumber > appliedLoadNumber) {
    appliedLoadNumber = loadNumber
    mergePromptTexts(promptTexts)
  }
  return draftStore.get().promptTexts
}

let loadedProject = chatStore.get().project
chatStore.subscribe(() => {
  if (chatStore.get().project === loadedProject) return
  loadedProject = chatStore.get().project
  // The chat itself reports an unreadable project or a lost connection.
  reloadPromptTexts().catch(() => {})
})

const withErrorReporting = (action: () => Promise<void>) => () =>
  action().catch(({ message }: Error) => draftStore.set({ error: message, diffs: undefined }))

export const previewDraftEdits = withErrorReporting(async () => {
  const { edits } = draftStore.get()
  const diffs = await callProcedure('sampling/preview-edits', { edits })
  if (edits === draftStore.get().edits) draftStore.set({ diffs, error: undefined })
})

/** Rebases the edits onto the current file versions. The next preview shows what they would replace. */
export const rebaseDraftEdits = withErrorReporting(async () => {
  const versions = new Map((await reloadPromptTexts()).map(({ id, version }) => [id, version]))
  setEdits(draftStore.get().edits.map((it) => ({ ...it, version: versions.get(it.id) ?? it.version })))
})

export const writeDraftEdits = withErrorReporting(async () => {
  const { edits, diffs = [] } = draftStore.get()
  draftStore.set({ diffs: undefined })
  await callProcedure('sampling/write-edits', { edits })
  await reloadPromptTexts()
  const newerEdits = draftStore
    .get()
    .edits.filter(({ id, text }) => !edits.some((it) => it.id === id && it.text === text))
  draftStore.set({ edits: newerEdits, written: diffs.map(({ file }) => file) })
})
