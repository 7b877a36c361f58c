import { Button } from '../../components/button.tsx'
import { Icon } from '../../components/icon.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { isGuest } from '../../state/access.ts'
import { chatStore } from '../../state/chat.ts'
import { enterMiniProgram } from '../../state/pages.ts'
import { startNewChat } from '../../state/session.ts'
import { showTab } from '../../state/view.ts'

interface CapsuleAction {
  label: string
  onClick(): void
}

/** Without `dots`, the left button is rendered but inert. */
export function Capsule({ dots, circle }: { dots?: CapsuleAction; circle: CapsuleAction }) {
  return (
    <div className="capsule">
      <Button inert={!dots} label={dots?.label} onClick={dots?.onClick}>
        <svg viewBox="0 0 42 30" fill="currentColor" aria-hidden="true">
          <circle cx="14" cy="15" r="2" />
          <circle cx="21" cy="15" r="3.2" />
          <circle cx="28" cy="15" r="2" />
        </svg>
      </Button>
      <Button label={circle.label} onClick={circle.onClick}>
        <svg viewBox="0 0 42 30" fill="currentColor" aria-hidden="true">
          <circle cx="21" cy="15" r="7.6" fill="none" stroke="currentColor" strokeWidth="1.8" />
          <circle cx="21" cy="15" r="3" />
        </svg>
      </Button>
    </div>
  )
}

export function NavigationBar({ framed }: { framed: boolean }) {
  const translations = useTranslations()
  return (
    <div className="navigation-bar">
      {framed && !isGuest ? (
        <span className="navigation-start">
          <Icon name="back" />
        </span>
      ) : (
        <Button
          icon="compose"
          className="navigation-start"
          aria-label={translations.newChat}
          onClick={() => startNewChat(false)}
        />
      )}
      <h2>{chatStore.use('project')?.name}</h2>
      <Capsule
        dots={isGuest ? undefined : { label: translations.openPanel, onClick: () => showTab('project') }}
        circle={{ label: translations.openMiniProgram, onClick: () => enterMiniProgram({ kind: 'home' }) }}
      />
    </div>
  )
}
