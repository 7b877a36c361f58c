import './panel.css'
import { type ComponentType, lazy, Suspense } from 'react'
import { Button } from '../../components/button.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { PauseBadge } from '../../phone/chat/forking.tsx'
import { chatStore } from '../../state/chat.ts'
import { showTab, type TabName, viewStore } from '../../state/view.ts'
import { DiagnosticBadge, ProjectBadge, ProjectTab } from './project-tab.tsx'

function useAppHasRun(): boolean {
  const { diagnostics } = chatStore.use('app')
  return chatStore.use('entered') !== undefined || diagnostics.length > 0
}

const AppBadge = () => <DiagnosticBadge diagnostics={chatStore.use('app').diagnostics} />

interface PanelTab {
  /** Fills the panel below the tab bar, and scrolls on overflow. */
  Body: ComponentType
  Badge?: ComponentType
  /** Defaults to true. The open tab is listed regardless. */
  useIsAvailable?(): boolean
}

/** The panel's tabs, in order. `showTab` opens one by its key. */
const PANEL_TABS: Record<TabName, PanelTab> = {
  project: { Body: ProjectTab, Badge: ProjectBadge },
  inspector: { Body: lazy(() => import('../../features/inspector/inspector.tsx')) },
  workbench: { Body: lazy(() => import('../../features/workbench/tab.tsx')) },
  knowledge: { Body: lazy(() => import('../../features/knowledge/tab.tsx')) },
  recordings: { Body: lazy(() => import('../../features/recording/tab.tsx')) },
  evaluation: { Body: lazy(() => import('../../features/evaluation/tab.tsx')) },
  sample: { Body: lazy(() => import('../../features/sampling/sampling.tsx')) },
  debug: { Body: lazy(() => import('../../features/fork/tab.tsx')), Badge: PauseBadge },
  app: { Body: lazy(() => import('./app-details.tsx')), Badge: AppBadge, useIsAvailable: useAppHasRun },
}

export function Panel() {
  const translations = useTranslations()
  const open = viewStore.use('tab')
  const Body = PANEL_TABS[open].Body
  return (
    <aside className="panel" aria-label={translations.panel}>
      <nav className="tabs">
        {(Object.keys(PANEL_TABS) as TabName[]).map((name) => (
          <TabButton key={name} name={name} open={name === open} />
        ))}
      </nav>
      <div className="panel-body" key={open}>
        <Suspense>
          <Body />
        </Suspense>
      </div>
    </aside>
  )
}

const returnTrue = () => true

function TabButton({ name, open }: { name: TabName; open: boolean }) {
  const { Badge, useIsAvailable = returnTrue } = PANEL_TABS[name]
  const translations = useTranslations()
  if (!useIsAvailable() && !open) return null
  return (
    <Button aria-current={open} onClick={() => showTab(name)}>
      {translations.tabs[name]}
      {Badge && <Badge />}
    </Button>
  )
}
