import { useLayoutEffect, useRef } from 'react'
import { getWebViewUrl } from '../../../protocol/wire.ts'
import type { createRenderer, RendererOptions } from '../../renderer/index.ts'
import { resolveAssetUrl } from '../../state/assets.ts'
import { chatStore } from '../../state/chat.ts'
import { preferenceStore } from '../../state/preferences.ts'
import { callProcedure } from '../../state/procedures.ts'
import { createStore } from '../../state/store.ts'
import { registerRenderer, watchSurface } from '../../state/surfaces.ts'

/** The renderer loads in parallel with the first screen, and does not block it. */
const rendererModule = createStore<{ createRenderer?: typeof createRenderer }>({})
void import('../../renderer/index.ts').then(({ createRenderer, enableSpareIframe }) => {
  rendererModule.set({ createRenderer })
  enableSpareIframe()
})

interface SurfaceViewProps
  extends Pick<RendererOptions, 'kind' | 'width' | 'height' | 'safeArea' | 'onMeasure' | 'onExpand'> {
  id: string
  alwaysLight?: boolean
}

/** Forwards the paints of surface `id` to a renderer, and the renderer's events to the server. */
export function SurfaceView({
  id,
  kind,
  width,
  height,
  safeArea,
  alwaysLight,
  ...handlers
}: SurfaceViewProps) {
  const container = useRef<HTMLDivElement>(null)
  const { screenWidth } = chatStore.use('device')
  const assetsEditedAt = chatStore.use('assetsEditedAt')
  const create = rendererModule.use('createRenderer')
  const { top, bottom } = safeArea ?? {}
  // A new renderer would lose the scroll position and the focus, so a handler change must not recreate it.
  const handlersRef = useRef(handlers)
  handlersRef.current = handlers

  useLayoutEffect(() => {
    if (!create) return
    const { conversation } = chatStore.get()
    const getTheme = () => (alwaysLight ? 'light' : preferenceStore.get().theme)
    const renderer = create(container.current as HTMLDivElement, {
      kind,
      width,
      height,
      safeArea: { top, bottom },
      screenWidth,
      theme: getTheme(),
      assetUrl: (src) => resolveAssetUrl(conversation, src, assetsEditedAt),
      webPageUrl: (url) => getWebViewUrl(conversation, url),
      onEvent: (node, name, detail, unprompted) =>
        void callProcedure('tab/dispatch-event', { surface: id, node, name, detail, unprompted }),
      onMeasure: (contentHeight) => handlersRef.current.onMeasure?.(contentHeight),
      onExpand: () => handlersRef.current.onExpand?.(),
    })
    const unwatch = watchSurface(id, (paint) => renderer.paint(paint))
    const unregister = registerRenderer(id, renderer)
    const unsubscribe = preferenceStore.subscribe(() => renderer.setTheme(getTheme()))
    return () => {
      unsubscribe()
      unregister()
      unwatch()
      renderer.destroy()
    }
  }, [create, id, kind, width, height, top, bottom, screenWidth, alwaysLight, assetsEditedAt])

  return <div ref={container} className="surface" />
}
