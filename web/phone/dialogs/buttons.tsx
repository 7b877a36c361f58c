import type { CSSProperties } from 'react'
import type { ChatEvent } from '../../../protocol/events/visibility.ts'
import type { DialogChoice } from '../../../protocol/wx/dialog.ts'
import { Button } from '../../components/button.tsx'
import { useLocalizer } from '../../i18n/hooks.ts'
import { sendDialogResponse } from '../../state/dialogs.ts'

export interface DialogProps {
  dialog: ChatEvent<'prompt'>
}

/** The choice and cancel buttons of a dialog. `text` is the value of its input. */
export function DialogButtons({ dialog: { id, question }, text }: DialogProps & { text?: string }) {
  const translate = useLocalizer()
  const renderButton = ({ label, color }: DialogChoice, choice?: number) => (
    <Button
      key={choice ?? 'cancel'}
      className={choice === undefined ? 'dialog-cancel' : 'dialog-choice'}
      style={{ '--label': color } as CSSProperties}
      onClick={() => sendDialogResponse(id, { choice, text })}
    >
      {translate(label)}
    </Button>
  )
  const choices = question.choices.map(renderButton)
  const cancel = question.cancel && renderButton(question.cancel)
  return (
    <div className="dialog-buttons">
      {question.kind === 'action-sheet' ? [choices, cancel] : [cancel, choices]}
    </div>
  )
}
