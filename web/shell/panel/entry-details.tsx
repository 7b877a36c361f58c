import type { ChatEvent } from '../../../protocol/events/visibility.ts'
import { useTranslations } from '../../i18n/translations.ts'
import { CodeBlock, JsonView } from './code.tsx'
import { PanelSection } from './section.tsx'

export function EntryDetails({ entry: { kind, url, payload } }: { entry: ChatEvent<'entry'> }) {
  const translations = useTranslations()
  return (
    <PanelSection title={translations.entryPoints[kind]}>
      <h4>url</h4>
      <CodeBlock>{url}</CodeBlock>
      {payload !== undefined && (
        <>
          <h4>payload</h4>
          <JsonView value={payload} />
        </>
      )}
    </PanelSection>
  )
}
