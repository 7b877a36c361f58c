import './consent-dialog.css'
import { type MouseEvent, useEffect, useRef } from 'react'
import { type ConsentRequest, MODEL_HOST } from '../../../protocol/wire.ts'
import { Button } from '../../components/button.tsx'
import { createTranslationHook } from '../../i18n/hooks.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'

const useConsentTranslations = createTranslationHook({
  title: { en: 'Let this project reach a local address?', zh: '允许此项目访问本机或内网地址？' },
  risk: {
    en: 'This address is on your machine or a private network. Nothing has been sent yet. Allow it only if it is this project’s own backend.',
    zh: '请求尚未发出。请仅在它是此项目自己的后端时允许。',
  },
  modelTitle: { en: 'Let this project’s code use your model?', zh: '允许此项目的代码使用你的模型？' },
  modelRisk: {
    en: 'It calls the cloud’s AI API. mpsim would answer with the selected model, on your quota.',
    zh: '它调用了云开发的 AI 接口。mpsim 将用当前选择的模型作答，并消耗你的额度。',
  },
  scope: {
    en: 'It is remembered for this project. Revoke it under Workbench → Network.',
    zh: '允许后将为此项目记住，可在「工作台 → 网络」中撤销。',
  },
  allow: { en: 'Allow', zh: '允许' },
  deny: { en: 'Deny', zh: '拒绝' },
})

function HostDialog({ host, address = '' }: ConsentRequest) {
  const translations = useConsentTranslations()
  const isModel = host === MODEL_HOST
  const title = isModel ? translations.modelTitle : translations.title
  const dialog = useRef<HTMLDialogElement>(null)
  useEffect(() => {
    dialog.current?.showModal()
    // With the focus on a button, a keystroke meant for the message box would decide.
    dialog.current?.focus()
  }, [])
  const sendDecision = (allowed: boolean) => void callProcedure('tab/decide-host', { host, allowed })
  // The second click of a double click would decide for the next host.
  const handleClick = (allowed: boolean) => (event: MouseEvent) => event.detail < 2 && sendDecision(allowed)
  return (
    <dialog
      ref={dialog}
      className="network-consent"
      aria-label={title}
      tabIndex={-1}
      onClose={() => sendDecision(false)}
    >
      <strong>mpsim</strong>
      <h2>{title}</h2>
      {!isModel && <code>{host.includes(address) ? host : `${host} → ${address}`}</code>}
      <p>{isModel ? translations.modelRisk : translations.risk}</p>
      <p className="muted">{translations.scope}</p>
      <footer>
        <Button className="tool outlined" onClick={handleClick(false)}>
          {translations.deny}
        </Button>
        <Button className="tool primary" onClick={handleClick(true)}>
          {translations.allow}
        </Button>
      </footer>
    </dialog>
  )
}

/**
 * Drawn over the whole window, outside the phone in which a project paints. It is in the first bundle and answers
 * over the WebSocket, because images that wait for consent can occupy all of the browser's HTTP connections.
 */
export function ConsentDialog() {
  const [request] = chatStore.use('consentRequests')
  return request ? <HostDialog key={request.host} {...request} /> : null
}
