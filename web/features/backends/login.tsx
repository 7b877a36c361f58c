import { type FormEvent, useState } from 'react'
import { Button } from '../../components/button.tsx'
import { useAsyncAction } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'
import { CodeArea } from '../workbench/code-area.tsx'
import { ActionStatus } from './action-status.tsx'
import { CopyButton, MockForm } from './mock-form.tsx'
import { useBackendTranslations } from './translations.ts'

const STORAGE_SNIPPET =
  'console.log(JSON.stringify(Object.fromEntries(wx.getStorageInfoSync().keys.map(k => [k, wx.getStorageSync(k)]))))'
const CODE_SNIPPET = 'wx.login({ success: r => console.log(r.code) })'

interface PasteFormProps {
  hint: string
  snippet: string
  action: string
  submitText(text: string): Promise<string>
}

function PasteForm({ hint, snippet, action, submitText }: PasteFormProps) {
  const translations = useBackendTranslations()
  const [text, setText] = useState('')
  const { busy, runAction, ...status } = useAsyncAction<string | undefined>()
  function handleSubmit(event: FormEvent) {
    event.preventDefault()
    void runAction(async () => {
      const statusText = await submitText(text)
      setText('')
      return statusText
    })
  }
  return (
    <form className="backend-form" onSubmit={handleSubmit}>
      <p className="muted">{hint}</p>
      <div className="backend-snippet">
        <code>{snippet}</code>
        <CopyButton text={snippet} />
      </div>
      <CodeArea
        label={translations.pasteHere}
        placeholder={translations.pasteHere}
        value={text}
        onChange={setText}
      />
      <div className="backend-buttons">
        <button type="submit" className="workbench-button" disabled={busy || !text.trim()}>
          {action}
        </button>
      </div>
      <ActionStatus {...status} />
    </form>
  )
}

export type LoginMethod = 'storage' | 'code' | 'mock'

/** The `methods` for logging in to a server that exchanges `wx.login` codes with WeChat. */
export function LoginMethods({ methods }: { methods: LoginMethod[] }) {
  const translations = useBackendTranslations()
  const conversation = chatStore.use('conversation')
  const [openMethod, setOpenMethod] = useState<LoginMethod>()
  return (
    <>
      <div className="backend-actions">
        {methods.map((method) => (
          <Button
            key={method}
            className="link"
            aria-expanded={method === openMethod}
            onClick={() => setOpenMethod(method === openMethod ? undefined : method)}
          >
            {translations.loginMethods[method]}
          </Button>
        ))}
      </div>
      {openMethod === 'storage' && (
        <PasteForm
          hint={translations.storageHint}
          snippet={STORAGE_SNIPPET}
          action={translations.import}
          submitText={(text) =>
            callProcedure('backends/import-storage', { conversation, text }).then(translations.imported)
          }
        />
      )}
      {openMethod === 'code' && (
        <PasteForm
          hint={translations.codeHint}
          snippet={CODE_SNIPPET}
          action={translations.useCode}
          submitText={(code) =>
            callProcedure('backends/set-login-code', { code }).then(() => translations.codeSaved)
          }
        />
      )}
      {openMethod === 'mock' && <MockForm />}
    </>
  )
}
