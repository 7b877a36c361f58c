import type { EventData } from '../../protocol/events/events.ts'
import type { Translations } from '../i18n/translations.ts'
import { isGuest } from './access.ts'
import { createStore } from './store.ts'

/** What the chat and every tab have selected: an event's `seq`, or the id of a call or a card. */
export type EventSelection = number | string

export type TabName = keyof Translations['tabs']

interface ViewState {
  /** The panel's open tab. */
  tab: TabName
  /** The workbench's open section. */
  section?: string
  selection?: EventSelection
  /** The `seq` of the chat's item that the inspector's selected row belongs to. */
  highlight?: number
  /** Whether the window is too narrow for the phone and the panel side by side. */
  narrow: boolean
  /** Whether the tools sheet is open, in a narrow window. */
  toolsSheetOpen: boolean
  modelPickerOpen: boolean
  presenting: boolean
  /** The id of the card whose half-screen form is open. */
  expandedCard?: string
  toast?: EventData['toast']
}

const narrowQuery = matchMedia('(max-width: 799px)')

/** The UI state of this tab. None of it is logged. */
export const viewStore = createStore<ViewState>({
  tab: 'project',
  narrow: narrowQuery.matches,
  toolsSheetOpen: false,
  modelPickerOpen: false,
  presenting: !isGuest && new URLSearchParams(location.search).has('present'),
})

narrowQuery.addEventListener('change', () =>
  viewStore.set({ narrow: narrowQuery.matches, toolsSheetOpen: false }),
)

export const showTab = (tab: TabName) => viewStore.set({ tab, toolsSheetOpen: true })

export const selectInInspector = (selection: EventSelection) =>
  viewStore.set({ selection, tab: 'inspector', toolsSheetOpen: true })

export const openModelPicker = () => viewStore.set({ modelPickerOpen: true, toolsSheetOpen: false })

export function setPresenting(presenting: boolean): void {
  const query = new URLSearchParams(location.search)
  if (presenting) query.set('present', '')
  else query.delete('present')
  history.replaceState(null, '', `?${query}`)
  viewStore.set({ presenting, toolsSheetOpen: false, highlight: undefined })
}
