import './sources.css'
import { formatPassageSource, type Passage } from '../../../protocol/knowledge.ts'
import { Icon } from '../../components/icon.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { preferenceStore } from '../../state/preferences.ts'

/** The passages that the model was given for the reply above. */
export function SourceList({ passages }: { passages: Passage[] }) {
  const translations = useTranslations()
  const language = preferenceStore.use('language')
  return (
    <section className="sources" aria-label={translations.sources}>
      <h4>{translations.sources}</h4>
      {passages.map((passage) => (
        <details key={formatPassageSource(passage) + passage.text}>
          <summary>
            <Icon name="file" />
            <span>{formatPassageSource(passage, language)}</span>
            <Icon name="expand" />
          </summary>
          <p>{passage.text}</p>
        </details>
      ))}
    </section>
  )
}
