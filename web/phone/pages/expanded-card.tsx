import { getCardDimensions } from '../../../protocol/wx/device.ts'
import { chatStore } from '../../state/chat.ts'
import { viewStore } from '../../state/view.ts'
import { SurfaceView } from '../chat/surface.tsx'
import { CloseButton, Layer } from './layer.tsx'

const collapseCard = () => viewStore.set({ expandedCard: undefined })

/** A card's half-screen form: the same surface, with all that its `collapsible-view` hides in the chat. */
export function ExpandedCard({ id }: { id: string }) {
  const name = chatStore.use('project')?.name
  const { width } = getCardDimensions(chatStore.use('device'))
  return (
    <Layer form="half-screen" label={name} open onDismiss={collapseCard}>
      <CloseButton onClick={collapseCard} />
      <div className="expanded-card" data-expanded-card={id}>
        <header className="page-bar">
          <h2>{name}</h2>
        </header>
        <SurfaceView id={id} kind="expanded-card" width={width} />
      </div>
    </Layer>
  )
}
