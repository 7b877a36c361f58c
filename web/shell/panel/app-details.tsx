import { ENTRY_SCENES } from '../../../protocol/platform/entry-points.ts'
import { useTranslations } from '../../i18n/translations.ts'
import { chatStore } from '../../state/chat.ts'
import { pageStore } from '../../state/pages.ts'
import { ConsoleOutput } from './console.tsx'
import { DiagnosticList } from './diagnostics.tsx'
import { EntryDetails } from './entry-details.tsx'
import { PanelSection } from './section.tsx'

/** The Mini Program's entry point, page stack, diagnostics and console output. */
export default function AppDetails() {
  const translations = useTranslations()
  const screen = pageStore.use('screen')
  const entered = chatStore.use('entered')
  const { console, diagnostics } = chatStore.use('app')
  const entryItem = chatStore
    .use('items')
    .findLast(
      (item) => item.type === 'entry' && item.entry.kind === entered?.entry && item.entry.url === entered.url,
    )
  const scene =
    entered &&
    `${translations.scene} ${ENTRY_SCENES[entered.entry].scene} · ${translations.entryPoints[entered.entry]}`

  return (
    <>
      <PanelSection title={translations.pageStack} note={screen && scene}>
        {screen ? (
          <ol className="console">
            {screen.pages.toReversed().map(({ surface, url, title }) => (
              <li key={surface}>
                <pre>{url}</pre>
                <span className="muted">{title}</span>
              </li>
            ))}
          </ol>
        ) : (
          <p className="empty">{translations.noPage}</p>
        )}
      </PanelSection>
      {diagnostics.length > 0 && (
        <PanelSection title={translations.diagnostics} note={diagnostics.length}>
          <DiagnosticList diagnostics={diagnostics} />
        </PanelSection>
      )}
      {screen && entryItem?.type === 'entry' && <EntryDetails entry={entryItem.entry} />}
      <PanelSection title={translations.console}>
        <ConsoleOutput lines={console} />
      </PanelSection>
    </>
  )
}
