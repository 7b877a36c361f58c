import { Button } from '../../components/button.tsx'
import { showTab } from '../../state/view.ts'
import type { RowActionProps } from '../inspector/actions.ts'
import { selectSampledStep } from './runs.ts'
import { useSamplingTranslations } from './translations.ts'

export default function SampleAction({ event }: RowActionProps) {
  const openSamplingTab = () => selectSampledStep(event.seq).then(() => showTab('sample'))
  return (
    <Button className="tool outlined" onClick={openSamplingTab}>
      {useSamplingTranslations().sample}
    </Button>
  )
}
