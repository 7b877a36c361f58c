import './page.css'
import { useState } from 'react'
import { Button } from '../../components/button.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { isGuest } from '../../state/access.ts'
import { chatStore } from '../../state/chat.ts'
import { pageStore, sendNavigationAction } from '../../state/pages.ts'
import { showTab } from '../../state/view.ts'
import { Avatar } from '../chat/avatar.tsx'
import { Capsule } from '../chat/navigation-bar.tsx'
import { StatusBar } from '../chat/phone-frame.tsx'
import { CloseButton, Layer } from './layer.tsx'
import { PageFrame } from './page.tsx'

const MENU_ACTIONS = [
  { labelKey: 'askAgent', icon: 'model', onSelect: () => sendNavigationAction({ action: 'agent' }) },
  { labelKey: 'openPanel', icon: 'info', onSelect: () => showTab('app') },
] as const

/** The menu that the capsule's left button opens. */
function CapsuleMenu({ onClose }: { onClose(): void }) {
  const translations = useTranslations()
  return (
    <Layer form="menu" label={translations.more} open onDismiss={onClose}>
      <header className="menu-heading">
        <Avatar />
        {chatStore.use('project')?.name}
      </header>
      <div className="menu-actions">
        {MENU_ACTIONS.filter(({ labelKey }) => !isGuest || labelKey !== 'openPanel').map(
          ({ labelKey, icon, onSelect }) => (
            <Button
              icon={icon}
              key={labelKey}
              onClick={() => {
                onClose()
                onSelect()
              }}
            >
              {translations[labelKey]}
            </Button>
          ),
        )}
      </div>
      <Button className="menu-cancel" onClick={onClose}>
        {translations.cancel}
      </Button>
    </Layer>
  )
}

const closeMiniProgram = () => sendNavigationAction({ action: 'close' })

export function MiniProgramView({ framed }: { framed: boolean }) {
  const translations = useTranslations()
  const name = chatStore.use('project')?.name
  const mounted = pageStore.use('mounted')
  const current = pageStore.use('screen')
  // The last screen stays rendered during the closing transition.
  const [screen, setScreen] = useState(current)
  const [menuSurface, setMenuSurface] = useState<string>()
  if (current && current !== screen) setScreen(current)
  const top = screen?.pages.at(-1)
  if (!screen || !top) return null

  const open = current !== undefined
  const full = screen.form === 'full'
  const isMenuOpen = open && menuSurface === top.surface
  const stacked = new Set(screen.pages.map(({ surface }) => surface))
  const getStackPosition = (surface: string) =>
    surface === top.surface ? 'top' : stacked.has(surface) ? 'below' : 'away'
  const navigateBack = () => sendNavigationAction({ action: screen.pages.length > 1 ? 'back' : 'close' })

  return (
    <Layer form={screen.form} label={name} open={open} contentKey={top.surface} onDismiss={navigateBack}>
      <div
        className="mini-program"
        data-text={top.textStyle}
        data-navigation={top.navigationBar ? 'default' : 'custom'}
        inert={isMenuOpen}
      >
        {full && framed && <StatusBar />}
        {full ? (
          <Capsule
            dots={{ label: translations.more, onClick: () => setMenuSurface(top.surface) }}
            circle={{ label: translations.closeMiniProgram, onClick: closeMiniProgram }}
          />
        ) : (
          <CloseButton onClick={closeMiniProgram} />
        )}
        {mounted.map((mountedPage) => (
          <PageFrame
            key={mountedPage.page.surface}
            {...mountedPage}
            stackPosition={getStackPosition(mountedPage.page.surface)}
            isVisible={open}
          />
        ))}
      </div>
      {isMenuOpen && <CapsuleMenu onClose={() => setMenuSurface(undefined)} />}
    </Layer>
  )
}
