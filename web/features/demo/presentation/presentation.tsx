import './present.css'
import { type SyntheticEvent, useEffect, useLayoutEffect, useRef, useState } from 'react'
import { Button } from '../../../components/button.tsx'
import type { IconName } from '../../../components/icon.tsx'
import { Avatar } from '../../../phone/chat/avatar.tsx'
import { PhoneView } from '../../../phone/chat/phone.tsx'
import { chatStore } from '../../../state/chat.ts'
import { viewStore } from '../../../state/view.ts'
import { PresentationBriefing } from './briefing.tsx'
import {
  exitPresentation,
  goToPreviousStep,
  goToStep,
  playNextStep,
  presentation,
  suspendPauses,
  takeOverPresentation,
} from './state.ts'
import { usePresentationTranslations } from './translations.ts'

/** A presenter's clicker sends PageDown and PageUp. */
const KEY_BINDINGS = new Map<string, () => unknown>([
  ...[' ', 'ArrowRight', 'ArrowDown', 'PageDown'].map((key) => [key, playNextStep] as const),
  ...['ArrowLeft', 'ArrowUp', 'PageUp'].map((key) => [key, goToPreviousStep] as const),
  ['Home', () => goToStep(0)],
  ['End', () => goToStep(Number.POSITIVE_INFINITY)],
  ['Enter', takeOverPresentation],
  ['Escape', exitPresentation],
])

/** Runs in the capture phase, so that recorded dialogs and pages do not handle the key. */
function handleSteppingKey(event: KeyboardEvent): void {
  if (presentation.get().phase !== 'stepping' || event.altKey || event.ctrlKey || event.metaKey) return
  const pressesControl =
    [' ', 'Enter'].includes(event.key) && (event.target as Element).closest('.present-controls button')
  const action = KEY_BINDINGS.get(event.key)
  if (!action || pressesControl) return
  event.preventDefault()
  event.stopPropagation()
  action()
}

/** Runs in the bubble phase, so that Escape first closes an open page or dialog. */
function handleEscapeKey({ key, isComposing, defaultPrevented }: KeyboardEvent): void {
  if (key === 'Escape' && !isComposing && !defaultPrevented) exitPresentation()
}

function bindPresentationKeys(): () => void {
  const controller = new AbortController()
  addEventListener('keydown', handleSteppingKey, { capture: true, signal: controller.signal })
  addEventListener('keydown', handleEscapeKey, { signal: controller.signal })
  return () => controller.abort()
}

function ControlButton({ icon, label, onActivate }: { icon: IconName; label: string; onActivate(): void }) {
  return (
    // A click must not focus the button, or Space would activate it again instead of playing the next step.
    <Button
      icon={icon}
      className="tool"
      label={label}
      data-repeatable
      onMouseDown={(event) => event.preventDefault()}
      onClick={onActivate}
    />
  )
}

function PresentationControls({ stepping }: { stepping: boolean }) {
  const translations = usePresentationTranslations()
  const stepIndex = presentation.use('stepIndex')
  const stepCount = presentation.use('steps').length - 1
  const takingOver = presentation.use('takingOver')
  const error = presentation.use('error')
  const absent = chatStore.use('project')?.absent
  return (
    <div className="present-controls">
      {error && (
        <p role="alert" className="present-error">
          {error}
        </p>
      )}
      {stepping ? (
        <>
          <ControlButton icon="back" label={translations.previous} onActivate={goToPreviousStep} />
          <span role="status" className="present-position">
            <span aria-hidden="true">{`${stepIndex} / ${stepCount}`}</span>
            <span className="visually-hidden">{translations.position(stepIndex, stepCount)}</span>
          </span>
          <ControlButton icon="forward" label={translations.next} onActivate={playNextStep} />
          {!absent && (
            <Button className="tool" disabled={takingOver} onClick={takeOverPresentation}>
              {translations.takeOver}
            </Button>
          )}
        </>
      ) : (
        <span role="status" className="present-live">
          {translations.live}
        </span>
      )}
      <ControlButton icon="close" label={translations.exit} onActivate={exitPresentation} />
    </div>
  )
}

/** The bezel, which is drawn outside the screen. */
const BEZEL_PX = 20

function suppressEvent(event: SyntheticEvent): void {
  event.preventDefault()
  event.stopPropagation()
}

/** Scales the phone to fit. A transform does not affect layout, so cards measure the same as on the device. */
function PresentationViewport({ stepping }: { stepping: boolean }) {
  const framed = !viewStore.use('narrow')
  const { screenWidth, screenHeight } = chatStore.use('device')
  const [width, height] = [screenWidth + BEZEL_PX, screenHeight + BEZEL_PX]
  const viewportRef = useRef<HTMLDivElement>(null)
  const [scale, setScale] = useState(1)

  useLayoutEffect(() => {
    const viewport = viewportRef.current as HTMLDivElement
    const updateScale = () => setScale(Math.min(viewport.clientWidth / width, viewport.clientHeight / height))
    const observer = new ResizeObserver(updateScale)
    observer.observe(viewport)
    updateScale()
    return () => observer.disconnect()
  }, [width, height])

  useEffect(() => {
    if (!stepping) return
    // A focused recorded field would keep key events inside its iframe.
    const restoreFocus = () =>
      setTimeout(() => document.activeElement instanceof HTMLIFrameElement && viewportRef.current?.focus())
    viewportRef.current?.focus()
    addEventListener('blur', restoreFocus)
    return () => removeEventListener('blur', restoreFocus)
  }, [stepping])

  const steppingProps = {
    'data-repeatable': true,
    onBeforeInputCapture: suppressEvent,
    onPasteCapture: suppressEvent,
    onClickCapture(event: SyntheticEvent) {
      suppressEvent(event)
      playNextStep()
    },
  }
  return (
    <div ref={viewportRef} className="present-viewport" tabIndex={-1} {...(stepping && steppingProps)}>
      <div className="present-phone" style={framed ? { width, height, scale } : undefined}>
        <PhoneView framed={framed} />
      </div>
    </div>
  )
}

export default function Presentation() {
  const translations = usePresentationTranslations()
  const phase = presentation.use('phase')
  const conversation = chatStore.use('conversation')
  const name = chatStore.use('project')?.name
  const profile = chatStore.use('profile')
  useEffect(bindPresentationKeys, [])
  useEffect(suspendPauses, [])

  return (
    <main className="presentation" data-phase={phase}>
      {phase === 'briefing' ? (
        conversation && <PresentationBriefing key={conversation} conversation={conversation} />
      ) : (
        <>
          <header className="present-name">
            <Avatar />
            <h1>{name}</h1>
          </header>
          <p className="present-profile">
            <span>{translations.simulated}</span> {profile}
          </p>
          <PresentationControls stepping={phase === 'stepping'} />
          <PresentationViewport stepping={phase === 'stepping'} />
        </>
      )}
    </main>
  )
}
