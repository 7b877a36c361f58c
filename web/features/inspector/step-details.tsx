import { type ReactNode, useState } from 'react'
import type { LogEvent } from '../../../protocol/events/events.ts'
import type { ModelReply } from '../../../protocol/events/reply.ts'
import type { ModelStepRequest, SentTool } from '../../../protocol/features/inspector/procedures.ts'
import { Button } from '../../components/button.tsx'
import { Icon } from '../../components/icon.tsx'
import { CodeBlock, JsonText, JsonView } from '../../shell/panel/code.tsx'
import { PanelSection } from '../../shell/panel/section.tsx'
import { useProcedureResult } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { createStore } from '../../state/store.ts'
import { useInspectorTranslations } from './translations.ts'

interface RequestViewProps {
  request: ModelStepRequest
  calls: ModelReply['calls']
}

const RECENT_MESSAGE_COUNT = 20

/** Renders `children` only while expanded. */
function Collapsible({
  summary,
  startsCollapsed,
  children,
}: {
  summary: ReactNode
  startsCollapsed?: boolean
  children: ReactNode
}) {
  const [open, setOpen] = useState(!startsCollapsed)
  return (
    <details className="disclosure" open={open} onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <Icon name="forward" />
        {summary}
      </summary>
      {open && children}
    </details>
  )
}

function RequestMessages({ request: { messages } }: RequestViewProps) {
  const translations = useInspectorTranslations()
  const [skippedCount, setSkippedCount] = useState(Math.max(0, messages.length - 1 - RECENT_MESSAGE_COUNT))
  const [system, ...otherMessages] = messages.map(({ role, tool, text }, index) => (
    <Collapsible
      key={String(index)}
      startsCollapsed={role === 'system'}
      summary={
        <>
          <strong data-role={role}>{role}</strong>
          <code className="disclosure-note">{tool && `${role === 'tool' ? '←' : '→'} ${tool}`}</code>
          <span className="muted">{translations.characters(text.length)}</span>
        </>
      }
    >
      <CodeBlock>{text}</CodeBlock>
    </Collapsible>
  ))
  return (
    <>
      {system}
      {skippedCount > 0 && (
        <Button className="empty link" onClick={() => setSkippedCount(0)}>
          {translations.showEarlier(skippedCount)}
        </Button>
      )}
      {otherMessages.slice(skippedCount)}
    </>
  )
}

function RequestTools({ request: { tools }, calls }: RequestViewProps) {
  const translations = useInspectorTranslations()
  return tools.map((tool) => (
    <Collapsible
      key={tool.name}
      startsCollapsed
      summary={
        <>
          <code>{tool.name}</code>
          <span className="disclosure-note muted">{tool.description}</span>
          {calls.some(({ name }) => name === tool.name) && (
            <span className="tag ok">{translations.called}</span>
          )}
          {tool.changes.length > 0 && (
            <span className="tag warning">{translations.changes(tool.changes.length)}</span>
          )}
        </>
      }
    >
      <ToolDetails tool={tool} />
    </Collapsible>
  ))
}

function ToolDetails({ tool: { description, changes, inputSchema, schema } }: { tool: SentTool }) {
  const translations = useInspectorTranslations()
  return (
    <>
      <CodeBlock>{description}</CodeBlock>
      <ul className="console">
        {changes.map(({ path, change }) => (
          <li key={`${path} ${change}`} data-level="warn">
            <span>{change}</span>
            <code className="location">{path || '/'}</code>
          </li>
        ))}
      </ul>
      <div className="side-by-side">
        {changes.length > 0 && (
          <PanelSection title={translations.declaredSchema}>
            <JsonView value={inputSchema} />
          </PanelSection>
        )}
        <PanelSection title={translations.sentSchema}>
          <JsonView value={schema} />
        </PanelSection>
      </div>
    </>
  )
}

function RawRequest({ request: { protocol, body } }: RequestViewProps) {
  const translations = useInspectorTranslations()
  const [copied, setCopied] = useState(false)
  const copyRequestBody = () =>
    navigator.clipboard.writeText(JSON.stringify(body)).then(() => setCopied(true))
  return (
    <div className="raw-request">
      <PanelSection
        title={protocol ? translations.requestBody : translations.modelInput}
        note={
          <>
            {protocol ?? translations.notSent}
            {isSecureContext && (
              <Button className="link" onClick={copyRequestBody} onBlur={() => setCopied(false)}>
                {copied ? translations.copied : translations.copy}
              </Button>
            )}
          </>
        }
      >
        <JsonView value={body} />
      </PanelSection>
    </div>
  )
}

const REQUEST_VIEWS = { messages: RequestMessages, tools: RequestTools, raw: RawRequest }
const VIEWS = ['reply', 'messages', 'tools', 'raw'] as const

/** Persists across selections, so that steps can be compared in the same view. */
const selectedViewStore = createStore<{ view: (typeof VIEWS)[number] }>({ view: 'reply' })

type ModelStepEvent = LogEvent<'model' | 'model-failed'>

export function StepDetails({ step }: { step: ModelStepEvent }) {
  const translations = useInspectorTranslations()
  const activeView = selectedViewStore.use('view')
  return (
    <>
      <div className="inspector-bar">
        {VIEWS.map((view) => (
          <Button
            key={view}
            aria-pressed={view === activeView}
            onClick={() => selectedViewStore.set({ view })}
          >
            {translations.views[view]}
          </Button>
        ))}
      </div>
      {activeView === 'reply' ? (
        <StepReplyView step={step} />
      ) : (
        <StepRequestView step={step} view={activeView} />
      )}
    </>
  )
}

function StepRequestView({ step, view }: { step: ModelStepEvent; view: keyof typeof REQUEST_VIEWS }) {
  const conversation = chatStore.use('conversation')
  const { output, errorMessage } = useProcedureResult('inspector/get-request', {
    conversation,
    seq: step.seq,
  })
  const View = REQUEST_VIEWS[view]
  if (errorMessage) return <p className="empty">{errorMessage}</p>
  return output && <View request={output} calls={step.type === 'model' ? step.reply.calls : []} />
}

function StepReplyView({ step }: { step: ModelStepEvent }) {
  const translations = useInspectorTranslations()
  if (step.type === 'model-failed') return <p className="empty error">{step.message}</p>
  const { reasoning, text, calls } = step.reply
  return (
    <>
      {reasoning && (
        <PanelSection title={translations.reasoning}>
          <CodeBlock muted>{reasoning}</CodeBlock>
        </PanelSection>
      )}
      {text && (
        <PanelSection title={translations.text}>
          <CodeBlock>{text}</CodeBlock>
        </PanelSection>
      )}
      {calls.map((call, index) => (
        <PanelSection key={String(index)} title={`→ ${call.name}`} note={call.id}>
          <JsonText text={call.arguments} />
        </PanelSection>
      ))}
      {!text && calls.length === 0 && <p className="empty">{translations.noReply}</p>}
    </>
  )
}
