import './consent.css'
import type { DialogItem } from '../../../protocol/events/transcript.ts'
import type { ChatEvent } from '../../../protocol/events/visibility.ts'
import { Button } from '../../components/button.tsx'
import { useLocalizer } from '../../i18n/hooks.ts'
import { useTranslations } from '../../i18n/translations.ts'
import { chatStore } from '../../state/chat.ts'
import { enterMiniProgram } from '../../state/pages.ts'
import { Avatar } from '../chat/avatar.tsx'
import { DialogButtons } from './buttons.tsx'

/** A dialog rendered as a card in the thread. Its agreement links still work after it has closed. */
export function ConsentCard({ item: { prompt: dialog, closed } }: { item: DialogItem<ChatEvent> }) {
  const translations = useTranslations()
  const translate = useLocalizer()
  const { title, content, agreements = [] } = dialog.question
  const response = closed?.answer
  const outcome = response ? (response.choice === undefined ? 'declined' : 'agreed') : 'expired'

  return (
    <article className="card consent" aria-label={translate(title)}>
      <header>
        <Avatar />
        <span className="card-name">{chatStore.use('project')?.name}</span>
      </header>
      <h3>{translate(title)}</h3>
      <p>{translate(content)}</p>
      <ul>
        {agreements.map(({ name, path }) => (
          <li key={`${name} ${path}`}>
            <Button className="link" onClick={() => enterMiniProgram({ kind: 'agreement', path })}>
              {name}
            </Button>
          </li>
        ))}
      </ul>
      {closed ? (
        <p className="consent-outcome">{translations.consent[outcome]}</p>
      ) : (
        <DialogButtons dialog={dialog} />
      )}
    </article>
  )
}
