import { useLayoutEffect, useState } from 'react'
import { getPageViewport } from '../../../protocol/view/chrome.ts'
import type { TabBar as Bar } from '../../../protocol/view/screen.ts'
import { Button } from '../../components/button.tsx'
import { Icon } from '../../components/icon.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { resolveAssetUrl } from '../../state/assets.ts'
import { chatStore } from '../../state/chat.ts'
import { enterMiniProgram, type MountedPage, sendNavigationAction } from '../../state/pages.ts'
import { watchSurface } from '../../state/surfaces.ts'
import { SurfaceFailure } from '../chat/failure.tsx'
import { SurfaceView } from '../chat/surface.tsx'

function TabBarView({ bar }: { bar: Bar }) {
  const translations = useTranslations()
  const conversation = chatStore.use('conversation')
  return (
    <nav className="tab-bar" style={{ background: bar.background }} aria-label={translations.tabBar}>
      {bar.tabs.map(({ text, icon, selectedIcon = icon, badge }, index) => {
        const selected = index === bar.selected
        const src = selected ? selectedIcon : icon
        return (
          <Button
            key={index}
            style={{ color: selected ? bar.selectedColor : bar.color }}
            aria-current={selected}
            onClick={() => sendNavigationAction({ action: 'tab', index })}
          >
            {src && <img src={resolveAssetUrl(conversation, src)} alt="" />}
            <span>{text}</span>
            {badge !== undefined && <span className="badge">{badge}</span>}
          </Button>
        )
      })}
    </nav>
  )
}

interface PageFrameProps extends MountedPage {
  /** `away` means not on the stack: a hidden tab page, or a page in its exit transition. */
  stackPosition: 'top' | 'below' | 'away'
  isVisible: boolean
}

export function PageFrame({ page, depth, form, tabBar, stackPosition, isVisible }: PageFrameProps) {
  const { surface, url, title, background, navigationBar } = page
  const translations = useTranslations()
  const { width, safeArea } = getPageViewport(chatStore.use('device'), {
    form,
    navigationBar: Boolean(navigationBar),
    tabBar: Boolean(tabBar),
  })
  // New insets would recreate the renderer, and `wx.hideTabBar` would then lose the scroll position.
  const [firstSafeArea] = useState(safeArea)
  const failure = chatStore.use('pageFailures')[surface]
  const { diagnostics } = chatStore.use('app')
  const [painted, setPainted] = useState(false)
  useLayoutEffect(() => watchSurface(surface, () => setPainted(true)), [surface])

  return (
    <section
      className="page"
      style={{ background, zIndex: depth }}
      aria-label={title}
      inert={stackPosition !== 'top'}
      data-page={url ?? ''}
      data-painted={isVisible && stackPosition === 'top' && (painted || failure) ? '' : undefined}
      data-stack-position={stackPosition}
      data-pushed={depth > 0}
      data-text={page.textStyle}
    >
      {navigationBar && (
        <header className="page-bar" style={{ background: navigationBar.background }}>
          {form === 'full' && depth > 0 && (
            <Button
              icon="back"
              aria-label={translations.back}
              onClick={() => sendNavigationAction({ action: 'back' })}
            />
          )}
          {navigationBar.home && (
            <Button
              icon="home"
              aria-label={translations.home}
              onClick={() => enterMiniProgram({ kind: 'home' })}
            />
          )}
          <h2 aria-busy={navigationBar.loading}>
            {navigationBar.loading && <Icon name="running" />}
            <span>{title}</span>
          </h2>
        </header>
      )}
      {failure ? (
        <SurfaceFailure title={translations.pageFailed} failure={failure} diagnostics={diagnostics} />
      ) : (
        <SurfaceView
          id={surface}
          kind="page"
          width={width}
          safeArea={firstSafeArea}
          alwaysLight={page.alwaysLight}
        />
      )}
      {tabBar && <TabBarView bar={tabBar} />}
    </section>
  )
}
