import { Button } from '../../components/button.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { openForkEditor, retryFromEvent } from '../../state/forks.ts'
import type { RowActionProps } from '../inspector/actions.ts'

export default function ForkRowActions({ event: { seq } }: RowActionProps) {
  const translations = useTranslations()
  return (
    <>
      <Button icon="edit" className="tool outlined" onClick={() => openForkEditor(seq)}>
        {translations.forks.edit}
      </Button>
      <Button icon="reset" className="tool outlined" onClick={() => retryFromEvent(seq)}>
        {translations.forks.retry}
      </Button>
    </>
  )
}
