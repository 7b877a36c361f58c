import './workbench.css'
import { lazy, Suspense } from 'react'
import { Button } from '../../components/button.tsx'
import { viewStore } from '../../state/view.ts'
import { useWorkbenchTranslations } from './translations.ts'

/** The workbench's sections, in order. Each fills the tab below the section bar, and scrolls on overflow. */
const WORKBENCH_SECTIONS = {
  call: lazy(() => import('./call.tsx')),
  cards: lazy(() => import('./cards.tsx')),
  device: lazy(() => import('./device.tsx')),
  storage: lazy(() => import('./storage.tsx')),
  network: lazy(() => import('../backends/network.tsx')),
  database: lazy(() => import('./cloud/database.tsx')),
  functions: lazy(() => import('./cloud/functions.tsx')),
}

const SECTION_NAMES = Object.keys(WORKBENCH_SECTIONS) as (keyof typeof WORKBENCH_SECTIONS)[]

export default function WorkbenchTab() {
  const translations = useWorkbenchTranslations()
  const selectedSection = viewStore.use('section')
  const activeSection = SECTION_NAMES.find((name) => name === selectedSection) ?? 'call'
  const Body = WORKBENCH_SECTIONS[activeSection]
  return (
    <>
      <nav className="workbench-sections">
        {SECTION_NAMES.map((name) => (
          <Button
            key={name}
            aria-current={name === activeSection}
            onClick={() => viewStore.set({ section: name })}
          >
            {translations.sections[name]}
          </Button>
        ))}
      </nav>
      <div className="workbench-body" key={activeSection}>
        <Suspense>
          <Body />
        </Suspense>
      </div>
    </>
  )
}
