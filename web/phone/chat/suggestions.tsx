import './suggestions.css'
import { Button } from '../../components/button.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { chatStore } from '../../state/chat.ts'
import { enqueueMessage } from '../../state/outbox.ts'
import { preferenceStore } from '../../state/preferences.ts'

export function SuggestionList() {
  const translations = useTranslations()
  const suggestions = chatStore.use('suggestions')
  const offline = chatStore.use('connection') !== 'online'
  if (preferenceStore.use('suggestions') === 'off' || !suggestions.length) return null
  return (
    <section className="suggestions" aria-label={translations.suggestions}>
      <h3>{translations.suggestions}</h3>
      {suggestions.map((suggestion) => (
        <Button key={suggestion} disabled={offline} onClick={() => enqueueMessage(suggestion)}>
          {suggestion}
        </Button>
      ))}
    </section>
  )
}
