import './phone.css'
import { lazy, Suspense, useEffect, useState } from 'react'
import { Icon } from '../../components/icon.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { chatStore } from '../../state/chat.ts'
import { attachFiles } from '../../state/outbox.ts'
import { Composer } from './composer.tsx'
import { OriginBanner } from './forking.tsx'
import { NavigationBar } from './navigation-bar.tsx'
import { PhoneFrame } from './phone-frame.tsx'
import { ChatThread } from './thread.tsx'

async function tryOpenRecording([file, ...others]: File[]): Promise<boolean> {
  if (!file?.name.toLowerCase().endsWith('.json') || others.length) return false
  return (await import('../../features/recording/state.ts')).openIfRecording(file)
}

/** The whole window accepts drops, since the browser would navigate to a file dropped outside the target. */
function DropZone() {
  const translations = useTranslations()
  const [isDragOver, setDragOver] = useState(false)

  useEffect(() => {
    const controller = new AbortController()
    const addDragListener = (name: 'dragover' | 'dragleave' | 'drop', handler: (event: DragEvent) => void) =>
      addEventListener(
        name,
        (event) => {
          if (!event.dataTransfer?.types.includes('Files')) return
          // Another drop target has handled the event.
          if (event.defaultPrevented) return setDragOver(false)
          event.preventDefault()
          handler(event)
        },
        { signal: controller.signal },
      )
    addDragListener('dragover', () => setDragOver(true))
    addDragListener('dragleave', ({ relatedTarget }) => setDragOver(relatedTarget !== null))
    addDragListener('drop', async ({ dataTransfer }) => {
      setDragOver(false)
      const files = [...(dataTransfer?.files ?? [])]
      if (!(await tryOpenRecording(files))) attachFiles(files, translations)
    })
    return () => controller.abort()
  }, [translations])

  if (!isDragOver) return null
  // The overlay also covers the cards, whose iframes would consume the drop event.
  return (
    <div className="drop-zone">
      <Icon name="image" />
      {translations.dropHere}
    </div>
  )
}

const ProjectMismatchBanner = lazy(() => import('../../features/recording/project-mismatch-banner.tsx'))

export function PhoneView({ framed }: { framed: boolean }) {
  const translations = useTranslations()
  const device = chatStore.use('device')
  const conversation = chatStore.use('conversation')
  const isDisconnected = chatStore.use('connection') === 'lost'
  const project = chatStore.use('project')

  return (
    <PhoneFrame device={device} framed={framed} overlay={<DropZone />}>
      <NavigationBar framed={framed} />
      <div role="status">
        <Suspense>{project?.absent && <ProjectMismatchBanner name={project.name} />}</Suspense>
        {isDisconnected && (
          <p className="banner">
            <Icon name="running" />
            {translations.reconnecting}
          </p>
        )}
      </div>
      <OriginBanner />
      <ChatThread key={conversation} />
      <Composer />
    </PhoneFrame>
  )
}
