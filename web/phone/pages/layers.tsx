import { useTopDialog } from '../../state/dialogs.ts'
import { DialogView } from '../dialogs/dialog.tsx'
import './layer.css'
import { chatStore } from '../../state/chat.ts'
import { viewStore } from '../../state/view.ts'
import { ExpandedCard } from './expanded-card.tsx'
import { MiniProgramView } from './mini-program.tsx'

export function Layers({ framed }: { framed: boolean }) {
  const card = viewStore.use('expandedCard')
  const dialog = useTopDialog()
  return (
    <>
      <div inert={Boolean(dialog)}>
        {card && <ExpandedCard id={card} />}
        <MiniProgramView key={chatStore.use('conversation')} framed={framed} />
      </div>
      {dialog && <DialogView key={dialog.id} dialog={dialog} />}
    </>
  )
}
