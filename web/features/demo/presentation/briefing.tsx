import { useEffect, useRef, useState } from 'react'
import { type Caveat, formatCaveat } from '../../../../protocol/features/demo/caveats.ts'
import type { StoryboardFrame } from '../../../../protocol/features/demo/storyboard.ts'
import { Button } from '../../../components/button.tsx'
import { Icon } from '../../../components/icon.tsx'
import { useTranslations } from '../../../i18n/translations.ts'
import { Avatar } from '../../../phone/chat/avatar.tsx'
import { chatStore } from '../../../state/chat.ts'
import { preferenceStore } from '../../../state/preferences.ts'
import { callProcedure } from '../../../state/procedures.ts'
import { OpenRecordingButton } from '../../recording/open-button.tsx'
import { recordingStore } from '../../recording/state.ts'
import { exitPresentation, startPresentation } from './state.ts'
import { groupFramesIntoSteps } from './steps.ts'
import { usePresentationTranslations } from './translations.ts'

/** The caveats and key bindings that are shown before a presentation starts. */
export function PresentationBriefing({ conversation }: { conversation: string }) {
  const commonTranslations = useTranslations()
  const translations = usePresentationTranslations()
  const project = chatStore.use('project')
  const profile = chatStore.use('profile')
  const revision = [chatStore.use('busy'), chatStore.use('connection')].join()
  const recordingResult = recordingStore.use('result')
  const [summary, setSummary] = useState<{ caveats: Caveat[]; steps: StoryboardFrame[][] }>()
  const [failure, setFailure] = useState<string>()
  const startButton = useRef<HTMLButtonElement>(null)
  const error = recordingResult?.type === 'error' ? recordingResult.message : failure

  useEffect(() => {
    const controller = new AbortController()
    setFailure(undefined)
    Promise.all([
      callProcedure('demo/list-caveats', { conversation }, controller),
      callProcedure('demo/create-storyboard', { conversation }, controller),
    ]).then(
      ([caveats, { frames }]) => setSummary({ caveats, steps: groupFramesIntoSteps(frames) }),
      ({ message }) => controller.signal.aborted || setFailure(message),
    )
    return () => controller.abort()
  }, [conversation, revision])

  useEffect(() => {
    if (summary) startButton.current?.focus({ preventScroll: true })
  }, [summary])

  return (
    <section className="briefing" aria-label={translations.briefingTitle}>
      <header>
        <Avatar />
        <div>
          <h1>{project?.name}</h1>
          <p className="muted">
            <span className="tag">{profile}</span> {commonTranslations.profiles[profile]}
          </p>
        </div>
      </header>
      <div role="status">
        {summary ? (
          <BriefingSummary caveats={summary.caveats} steps={summary.steps.length - 1} />
        ) : (
          !error && <p className="muted">{translations.loading}</p>
        )}
      </div>
      {error && (
        <p role="alert" className="present-error">
          {error}
        </p>
      )}
      <footer>
        <OpenRecordingButton />
        <Button className="tool outlined" onClick={exitPresentation}>
          {commonTranslations.cancel}
        </Button>
        <Button
          ref={startButton}
          className="tool present-start"
          disabled={!summary}
          onClick={() => summary && startPresentation(summary.steps)}
        >
          {translations.start}
        </Button>
      </footer>
    </section>
  )
}

function BriefingSummary({ caveats, steps }: { caveats: Caveat[]; steps: number }) {
  const translations = usePresentationTranslations()
  const language = preferenceStore.use('language')
  const absent = chatStore.use('project')?.absent
  const offline = chatStore.use('models')?.selected === 'offline' && !absent
  const notes = [
    ...caveats.map((caveat) => formatCaveat(caveat, language)),
    ...(offline ? [translations.offline] : []),
  ]
  return (
    <>
      {notes.length ? (
        <div className="caveats">
          <h2>
            <Icon name="warning" />
            {translations.caveatsTitle}
          </h2>
          <ul>
            {notes.map((note) => (
              <li key={note}>{note}</li>
            ))}
          </ul>
        </div>
      ) : (
        <p>{translations.noCaveats}</p>
      )}
      <p>
        {steps ? translations.recorded(steps) : translations.empty} {absent && translations.projectMismatch}
      </p>
      <dl>
        {Object.values(translations.shortcuts)
          .slice(steps ? 0 : -1)
          .map(({ keys, action }) => (
            <div key={keys}>
              <dt>{action}</dt>
              <dd>{keys}</dd>
            </div>
          ))}
      </dl>
    </>
  )
}
