import type { BuiltIn } from './built-in.ts'

const SHADOW_HTML = `<style>
  video, p { position: absolute; inset: 0; width: 100%; height: 100%; margin: 0 }
  p { display: none; place-items: center; font: 12px sans-serif; color: #fff; background: rgb(0 0 0 / 0.45) }
  :host([broken]) p { display: grid }
  slot { display: block; position: relative }
</style><video playsinline></video><p></p><slot></slot>`

/** `timeupdate` is logged each time, so it comes once a second where a device gives four. */
const TIME_UPDATE_SECONDS = 1

export const video: BuiltIn = {
  css: `wx-video { display: inline-block; position: relative; width: 300px; height: 225px; overflow: hidden; background: #000 }`,

  create(element, host) {
    const shadowRoot = element.attachShadow({ mode: 'open' })
    shadowRoot.innerHTML = SHADOW_HTML
    const player = shadowRoot.querySelector('video') as HTMLVideoElement
    const label = shadowRoot.querySelector('p') as HTMLElement
    let src = ''
    let loading: Promise<void> | undefined

    function showLoadError(): void {
      element.toggleAttribute('broken', true)
      label.textContent = `<video> ${src.split(/[?#]/)[0]?.split('/').pop()?.slice(-40)} could not be loaded`
      player.controls = false
      host.emitPassiveEvent('error', { errMsg: 'MEDIA_ERR_SRC_NOT_SUPPORTED' })
    }

    /** The asset route serves no ranges, and a browser can seek without them only in a file that it holds whole. */
    async function loadVideo(requestedSrc: string): Promise<void> {
      const response = await fetch(host.assetUrl(requestedSrc), { signal: host.signal }).catch(
        () => undefined,
      )
      const file = response?.ok ? await response.blob().catch(() => undefined) : undefined
      if (requestedSrc !== src) return
      // A blob's URL has this page's origin, so a file that could open as a document must get none.
      if (file && /^video\/[\w.-]+$/.test(file.type)) player.src = URL.createObjectURL(file)
      else showLoadError()
    }

    player.addEventListener('error', showLoadError)
    for (const name of ['play', 'pause', 'ended'])
      player.addEventListener(name, () => host.emitPassiveEvent(name, {}))
    player.addEventListener('loadedmetadata', () => {
      const { videoWidth: width, videoHeight: height, duration } = player
      host.emitPassiveEvent('loadedmetadata', { width, height, duration })
    })
    let reportedTime = 0
    player.addEventListener('timeupdate', () => {
      const { currentTime, duration } = player
      if (Math.abs(currentTime - reportedTime) < TIME_UPDATE_SECONDS) return
      reportedTime = currentTime
      host.emitPassiveEvent('timeupdate', { currentTime, duration })
    })
    host.signal.addEventListener('abort', () => URL.revokeObjectURL(player.src))

    const commands: Record<string, (value: number) => unknown> = {
      play: () => player.play(),
      pause: () => player.pause(),
      stop: () => player.load(),
      seek: (currentTime) => Object.assign(player, { currentTime }),
      playbackRate: (playbackRate) => Object.assign(player, { playbackRate }),
      requestFullScreen: () => player.requestFullscreen(),
      exitFullScreen: () => element.ownerDocument.exitFullscreen(),
    }
    for (const [name, run] of Object.entries(commands)) {
      host.registerCommand(name, ({ value }) => loading?.then(() => run(Number(value))))
    }

    return (attrs) => {
      const next = typeof attrs.src === 'string' ? attrs.src.trim() : ''
      if (next !== src) {
        src = next
        element.removeAttribute('broken')
        URL.revokeObjectURL(player.src)
        player.removeAttribute('src')
        player.load()
        loading = src ? loadVideo(src) : undefined
      }
      for (const name of ['autoplay', 'loop'] as const) player[name] = Boolean(attrs[name])
      player.muted = Boolean(attrs.muted)
      player.controls = attrs.controls !== false && !element.hasAttribute('broken')
      player.style.objectFit = String(attrs['object-fit'] ?? 'contain')
      if (attrs.poster) player.poster = host.assetUrl(String(attrs.poster))
    }
  },
}
