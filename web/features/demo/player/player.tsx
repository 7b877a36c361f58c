import '../../../phone/chat/phone.css'
import { type FocusEvent, useEffect } from 'react'
import { Button } from '../../../components/button.tsx'
import { Composer } from '../../../phone/chat/composer.tsx'
import { NavigationBar } from '../../../phone/chat/navigation-bar.tsx'
import { PhoneFrame } from '../../../phone/chat/phone-frame.tsx'
import { ChatThread } from '../../../phone/chat/thread.tsx'
import { preferenceStore, setPreference } from '../../../state/preferences.ts'
import { viewStore } from '../../../state/view.ts'
import { bindPlayerKeys } from './keys.ts'
import type { Playback } from './playback.ts'
import { usePlayerTranslations } from './translations.ts'
import './player.css'

export function Player({ playback }: { playback: Playback }) {
  const framed = !viewStore.use('narrow')
  useEffect(() => bindPlayerKeys(playback), [playback])
  return (
    <main className="player">
      <div className="player-viewport">
        <PhoneFrame device={playback.storyboard.device} framed={framed}>
          <div inert>
            <NavigationBar framed />
          </div>
          <ChatThread />
          <div inert>
            <Composer />
          </div>
        </PhoneFrame>
      </div>
      <PlayerControls playback={playback} />
    </main>
  )
}

/** An opening page or dialog takes the focus. Returns it to the playback control that had it. */
function restoreControlFocus({ target, relatedTarget }: FocusEvent<HTMLElement>): void {
  if (relatedTarget?.matches('.layer-body, .modal-text input')) setTimeout(() => target.focus())
}

function PlayerControls({ playback }: { playback: Playback }) {
  const { storyboard, lastIndex, state } = playback
  const translations = usePlayerTranslations()
  const frameIndex = state.use('frameIndex')
  const playing = state.use('playing')
  const otherTheme = preferenceStore.use('theme') === 'dark' ? 'light' : 'dark'
  const otherLanguage = preferenceStore.use('language') === 'zh' ? 'en' : 'zh'
  const hasCards = storyboard.frames.some(({ kind }) => kind === 'card')
  return (
    <section className="player-bar" aria-label={translations.controls} onBlur={restoreControlFocus}>
      <header>
        <h1>{storyboard.project.name}</h1>
        <p>
          {translations.profile(storyboard.profile)}
          {hasCards && ` · ${translations.cardsDiffer}`}
        </p>
      </header>
      <div className="player-frames">
        <Button icon="back" label={translations.previous} onClick={() => playback.seekBy(-1)} />
        <Button
          icon={playing ? 'paused' : frameIndex === lastIndex ? 'reset' : 'play'}
          label={
            playing
              ? translations.pause
              : frameIndex === lastIndex
                ? translations.playAgain
                : translations.play
          }
          onClick={() => playback.togglePlayback()}
        />
        <Button icon="forward" label={translations.next} onClick={() => playback.seekBy(1)} />
        <input
          type="range"
          aria-label={translations.frame}
          max={lastIndex}
          value={frameIndex}
          onChange={({ target }) => playback.seekTo(target.valueAsNumber)}
        />
        <span className="player-count">
          {frameIndex} / {lastIndex}
        </span>
      </div>
      <div className="player-settings">
        <Button onClick={() => setPreference('language', otherLanguage)}>{translations.otherLanguage}</Button>
        <Button
          icon={otherTheme}
          label={translations.theme}
          onClick={() => setPreference('theme', otherTheme)}
        />
      </div>
    </section>
  )
}
