import '../../../theme.css'
import { createRoot } from 'react-dom/client'
import {
  DEMO_ELEMENT_ID,
  type DemoData,
  type Storyboard,
} from '../../../../protocol/features/demo/storyboard.ts'
import { setEmbeddedAssets } from '../../../state/assets.ts'
import { applyPreferences } from '../../../state/preferences.ts'
import { Playback } from './playback.ts'
import { Player } from './player.tsx'

async function decompressStoryboard(storyboard: DemoData['storyboard']): Promise<Storyboard> {
  if (typeof storyboard !== 'string') return storyboard
  const bytes = Uint8Array.from(atob(storyboard), (character) => character.charCodeAt(0))
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('gzip'))).json()
}

const demo: DemoData = JSON.parse(document.getElementById(DEMO_ELEMENT_ID)?.textContent ?? '')
setEmbeddedAssets(demo.assets)
applyPreferences()
void decompressStoryboard(demo.storyboard).then((storyboard) => {
  document.title = storyboard.project.name
  createRoot(document.getElementById('root') as HTMLElement).render(
    <Player playback={new Playback(storyboard)} />,
  )
})
