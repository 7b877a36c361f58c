import type { Playback } from './playback.ts'

const KEY_BINDINGS = new Map<string, (playback: Playback) => void>([
  [' ', (playback) => playback.togglePlayback()],
  ['ArrowRight', (playback) => playback.seekBy(1)],
  ['PageDown', (playback) => playback.seekBy(1)],
  ['ArrowLeft', (playback) => playback.seekBy(-1)],
  ['PageUp', (playback) => playback.seekBy(-1)],
  ['Home', (playback) => playback.seekTo(0)],
  ['End', (playback) => playback.seekTo(playback.lastIndex)],
])

export function bindPlayerKeys(playback: Playback): () => void {
  const controller = new AbortController()
  const { signal } = controller

  function onKeyDown(event: KeyboardEvent): void {
    const action = KEY_BINDINGS.get(event.key)
    const pressesButton = event.key === ' ' && (event.target as Element).closest('.player-bar button')
    if (!action || pressesButton || event.altKey || event.ctrlKey || event.metaKey) return
    event.preventDefault()
    action(playback)
  }

  // Key events do not propagate out of an iframe, and a click on a card focuses its iframe.
  function bindFocusedIframe(): void {
    const { activeElement } = document
    if (activeElement instanceof HTMLIFrameElement)
      activeElement.contentDocument?.addEventListener('keydown', onKeyDown, { signal })
  }

  addEventListener('keydown', onKeyDown, { signal })
  addEventListener('blur', () => setTimeout(bindFocusedIframe), { signal })
  return () => controller.abort()
}
