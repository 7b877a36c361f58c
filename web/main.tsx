import './theme.css'
import { createRoot } from 'react-dom/client'
import { ConsentDialog } from './features/backends/consent-dialog.tsx'
import { App } from './shell/app.tsx'
import { getPageKey, isGuest, savePageKey } from './state/access.ts'
import { applyPreferences } from './state/preferences.ts'
import { startSession } from './state/session.ts'

// After an upgrade, the chunk URLs that an open tab references no longer exist.
addEventListener('vite:preloadError', () => location.reload())

savePageKey()
// The server responds to an empty token with the sign-in instructions.
if (!isGuest && !getPageKey()) location.replace('/?token=')
applyPreferences()
startSession()
createRoot(document.getElementById('root') as HTMLElement).render(
  <>
    <App />
    <ConsentDialog />
  </>,
)
