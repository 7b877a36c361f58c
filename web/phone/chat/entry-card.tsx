import './entry-card.css'
import type { ChatEvent } from '../../../protocol/events/visibility.ts'
import { Button } from '../../components/button.tsx'
import { Icon } from '../../components/icon.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { chatStore } from '../../state/chat.ts'
import { enterMiniProgram } from '../../state/pages.ts'
import { Avatar } from './avatar.tsx'

/** A handoff card or an account card. */
export function EntryCard({ entry: { id, title } }: { entry: ChatEvent<'entry'> }) {
  const translations = useTranslations()
  const name = chatStore.use('project')?.name
  return (
    <Button
      className="entry-card"
      data-entry-card={id}
      onClick={() => enterMiniProgram({ kind: 'entry', entry: id })}
    >
      <span className="entry-card-source">
        <Avatar />
        <span>{name}</span>
      </span>
      <span className="entry-card-title">{title}</span>
      <span className="entry-card-footer">
        <Icon name="miniProgram" />
        <span>{translations.miniProgram}</span>
        <Icon name="forward" />
      </span>
    </Button>
  )
}
