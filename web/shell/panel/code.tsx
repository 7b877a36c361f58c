import { memo, type ReactNode, useMemo, useState } from 'react'
import { Button } from '../../components/button.tsx'
import { useTranslations } from '../../i18n/translations.ts'

const JSON_TOKEN_PATTERN = /("(?:[^"\\]|\\.)*")(:)?|-?\d[\d.e+-]*|true|false|null/g

/** Longer than prose in a result usually is, and shorter than an inlined image. */
const COLLAPSE_THRESHOLD_LENGTH = 400
const COLLAPSED_LENGTH = 44

function CollapsedString({ text }: { text: string }) {
  const translations = useTranslations()
  const [open, setOpen] = useState(false)
  if (open) return text
  return (
    <>
      {text.slice(0, COLLAPSED_LENGTH)}…{' '}
      <Button className="tag" onClick={() => setOpen(true)}>
        {translations.moreCharacters(text.length - COLLAPSED_LENGTH)}
      </Button>
    </>
  )
}

export const JsonView = memo(({ value }: { value: unknown }) => {
  const text = JSON.stringify(value, null, 2)
  const parts: ReactNode[] = []
  let end = 0
  for (const { 0: token, 1: string, 2: colon, index } of text.matchAll(JSON_TOKEN_PATTERN)) {
    const kind = string ? 'string' : 'literal'
    parts.push(
      text.slice(end, index),
      <span key={index} className={`json-${colon ? 'key' : kind}`}>
        {token.length > COLLAPSE_THRESHOLD_LENGTH ? <CollapsedString text={token} /> : token}
      </span>,
    )
    end = index + token.length
  }
  return (
    <CodeBlock>
      {parts}
      {text.slice(end)}
    </CodeBlock>
  )
})

/** Renders `text` as JSON, or verbatim if it is invalid, as a model's arguments can be. */
export function JsonText({ text }: { text: string }) {
  return useMemo(() => {
    try {
      return <JsonView value={JSON.parse(text)} />
    } catch {
      return <CodeBlock>{text}</CodeBlock>
    }
  }, [text])
}

export function CodeBlock({ muted, children }: { muted?: boolean; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls when it is long, and the keys must reach it
    <pre className={muted ? 'code muted' : 'code'} tabIndex={0}>
      {children}
    </pre>
  )
}
