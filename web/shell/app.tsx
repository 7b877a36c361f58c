import './shell.css'
import { Fragment, lazy, type ReactNode, Suspense, useEffect, useRef } from 'react'
import { Button } from '../components/button.tsx'
import { useTranslations } from '../i18n/translations.ts'
import { PhoneView } from '../phone/chat/phone.tsx'
import { isGuest } from '../state/access.ts'
import { chatStore } from '../state/chat.ts'
import { forkStore } from '../state/forks.ts'
import { viewStore } from '../state/view.ts'
import { installFocusRestorer } from './focus-restorer.ts'
import { Panel } from './panel/panel.tsx'
import { Splitter } from './panel/splitter.tsx'
import { ReloadFailureNotice } from './reload-failure.tsx'
import { TopBar } from './top-bar.tsx'

const closeSheet = () => viewStore.set({ toolsSheetOpen: false })

/** The dialog that holds the tools in a narrow window. */
function ToolsSheet({ children }: { children: ReactNode }) {
  const translations = useTranslations()
  const open = viewStore.use('toolsSheetOpen')
  const dialog = useRef<HTMLDialogElement>(null)
  useEffect(() => {
    if (open) dialog.current?.showModal()
    else dialog.current?.close()
  }, [open])

  // The sheet would hide a paused call, a dialog or a reload failure, so each of them closes it.
  const [paused, topDialog, reloadFailure] = [
    chatStore.use('paused'),
    chatStore.use('dialogs').at(-1),
    chatStore.use('reloadFailure'),
  ]
  const pendingItem = paused?.id ?? topDialog?.id ?? reloadFailure
  useEffect(() => {
    if (pendingItem) closeSheet()
  }, [pendingItem])

  return (
    <dialog
      ref={dialog}
      className="sheet"
      aria-label={translations.panel}
      closedby="any"
      onClose={closeSheet}
    >
      <Button
        icon="close"
        className="tool sheet-close"
        aria-label={translations.close}
        onClick={closeSheet}
      />
      {open && children}
    </dialog>
  )
}

const ForkEditor = lazy(() => import('../features/fork/editor.tsx'))
const PausedCallPanel = lazy(() => import('../features/fork/paused.tsx'))

/** Rendered outside the phone, so that a page that waits for a paused call cannot cover them. */
function ForkLayers() {
  const conversation = chatStore.use('conversation')
  const paused = chatStore.use('paused')
  const editing = forkStore.use('editing')
  return (
    <Fragment key={conversation}>
      <Suspense>{paused && <PausedCallPanel key={paused.id} call={paused} />}</Suspense>
      <Suspense>{editing !== undefined && <ForkEditor seq={editing} />}</Suspense>
    </Fragment>
  )
}

const Presentation = lazy(() => import('../features/demo/presentation/presentation.tsx'))
const ModelPicker = lazy(() => import('../features/models/model-picker.tsx'))

export function App() {
  const translations = useTranslations()
  const narrow = viewStore.use('narrow')
  const name = chatStore.use('project')?.name
  const models = chatStore.use('models')
  const isPickerOpen = viewStore.use('modelPickerOpen')
  const presenting = viewStore.use('presenting')
  useEffect(() => {
    if (name) document.title = `${name} · mpsim`
  }, [name])
  useEffect(() => (presenting ? undefined : installFocusRestorer()), [presenting])

  if (presenting) {
    return (
      <Suspense>
        <Presentation />
      </Suspense>
    )
  }

  if (isGuest) {
    return (
      <div className="app narrow guest">
        <main className="phone-viewport">
          <PhoneView framed={!narrow} />
        </main>
      </div>
    )
  }

  return (
    <div className={narrow ? 'app narrow' : 'app wide'}>
      {!narrow && <TopBar />}
      <main className="phone-viewport">
        <PhoneView framed={!narrow} />
      </main>
      {narrow ? (
        <ToolsSheet>
          <TopBar />
          <Panel />
        </ToolsSheet>
      ) : (
        <>
          <Splitter name="panel-width" label={translations.resizePanel} pane="right" />
          <Panel />
        </>
      )}
      <ForkLayers />
      <ReloadFailureNotice />
      <Suspense>{isPickerOpen && models && <ModelPicker models={models} />}</Suspense>
    </div>
  )
}
