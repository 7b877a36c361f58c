import { lazy, Suspense } from 'react'
import type { Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { APP_OWNER } from '../../../protocol/platform/entry-points.ts'
import { chatStore } from '../../state/chat.ts'

const LoginFixPanel = lazy(() => import('../../features/backends/login-fix-panel.tsx'))

const hasFixAction = ({ code }: Diagnostic) =>
  code === 'simulated-login-code' || code === 'storage-key-missing'

/** The fix actions under a call or a card that could not log in. */
export function LoginFixActions({
  owner,
  diagnostics,
}: {
  owner: string
  diagnostics: readonly Diagnostic[]
}) {
  if (!diagnostics.some(hasFixAction)) return null
  return (
    <Suspense>
      <LoginFixPanel owner={owner} diagnostics={diagnostics} />
    </Suspense>
  )
}

/** Pages have no thread item, so their fix actions are rendered at the end of the thread. */
export const AppLoginFixActions = () => (
  <LoginFixActions owner={APP_OWNER} diagnostics={chatStore.use('app').diagnostics} />
)
