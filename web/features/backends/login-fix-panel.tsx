import '../workbench/workbench.css'
import './backends.css'
import type { Diagnostic } from '../../../protocol/diagnostics/index.ts'
import { Button } from '../../components/button.tsx'
import { useAsyncAction } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'
import { ActionStatus } from './action-status.tsx'
import { LoginMethods } from './login.tsx'
import { useBackendTranslations } from './translations.ts'

function OpenMiniProgramAction({
  owner,
  missingKeyDiagnostics,
}: {
  owner: string
  missingKeyDiagnostics: Diagnostic[]
}) {
  const translations = useBackendTranslations()
  const conversation = chatStore.use('conversation')
  const { busy, runAction, ...status } = useAsyncAction<string | undefined>()
  async function openMiniProgram() {
    const keys = await callProcedure('backends/populate-storage', { conversation, owner })
    if (keys.length) throw new Error(translations.missingStorageKeys(keys))
    return translations.restarted
  }
  return (
    <div className="login-fix">
      {missingKeyDiagnostics.map(({ message }) => (
        // The button replaces the advice at the end of `message`.
        <p key={message}>{message.split(' Open the Mini Program')[0]}</p>
      ))}
      <div className="backend-actions">
        <Button className="link" disabled={busy} onClick={() => runAction(openMiniProgram)}>
          {translations.openAndRestart}
        </Button>
      </div>
      <ActionStatus {...status} />
    </div>
  )
}

export default function LoginFixPanel({
  owner,
  diagnostics,
}: {
  owner: string
  diagnostics: readonly Diagnostic[]
}) {
  const translations = useBackendTranslations()
  const missingKeyDiagnostics = diagnostics.filter(({ code }) => code === 'storage-key-missing')
  return (
    <>
      {missingKeyDiagnostics.length > 0 && (
        <OpenMiniProgramAction owner={owner} missingKeyDiagnostics={missingKeyDiagnostics} />
      )}
      {diagnostics.some(({ code }) => code === 'simulated-login-code') && (
        <div className="login-fix">
          <p>{translations.simulatedCode}</p>
          <LoginMethods methods={['storage', 'code', 'mock']} />
        </div>
      )}
    </>
  )
}
