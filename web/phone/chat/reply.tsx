import './reply.css'
import { Component, type ComponentProps, memo, type ReactNode } from 'react'
import Markdown, { type Options } from 'react-markdown'
import remarkCjkFriendly from 'remark-cjk-friendly/parseOnly'
import remarkGfm from 'remark-gfm'
import { findPageLink, formatPageLinkLabel } from '../../../protocol/events/result.ts'
import { chatStore } from '../../state/chat.ts'
import { enterMiniProgram } from '../../state/pages.ts'

/** Renders `fallback` when `children` throw. Otherwise React would unmount the whole page. */
class ErrorBoundary extends Component<{ fallback: ReactNode; children: ReactNode }> {
  state = { failed: false }

  static getDerivedStateFromError = () => ({ failed: true })

  render() {
    return this.state.failed ? this.props.fallback : this.props.children
  }
}

const MAX_MARKDOWN_DEPTH = 40

interface MarkdownNode {
  children?: MarkdownNode[]
}

function assertDepth({ children = [] }: MarkdownNode, depth: number): void {
  if (depth > MAX_MARKDOWN_DEPTH)
    throw new RangeError(`Markdown is nested over ${MAX_MARKDOWN_DEPTH} levels deep.`)
  for (const child of children) assertDepth(child, depth + 1)
}

/** A remark plugin. A model that repeats `>` would otherwise nest more elements than a browser can lay out. */
const limitNesting = () => (tree: MarkdownNode) => assertDepth(tree, 0)

function PageLinkAnchor({ href = '', children }: ComponentProps<'a'>) {
  const link = findPageLink(chatStore.use('links'), href)
  const name = chatStore.use('project')?.name ?? ''
  if (!link) return children
  return (
    <a
      className="link"
      href={`#${link.path}`}
      onClick={(event) => {
        event.preventDefault()
        enterMiniProgram({ kind: 'link', path: link.path })
      }}
    >
      {formatPageLinkLabel(name, link)}
    </a>
  )
}

const MARKDOWN_OPTIONS: Options = {
  remarkPlugins: [
    // One tilde is a range, as in 10~20 元.
    [remarkGfm, { singleTilde: false }],
    // CommonMark leaves the asterisks in **价格：**25 元.
    remarkCjkFriendly,
    limitNesting,
  ],
  components: { a: PageLinkAnchor, img: ({ alt }) => alt },
  // Model URLs never reach the DOM, and the default transform would blank some page paths.
  urlTransform: (url) => url,
}

/** Renders a model's Markdown. Raw HTML, and a reply nested too deeply, are rendered as plain text. */
export const ReplyBubble = memo(({ text }: { text: string }) => (
  <div className="bubble reply">
    <ErrorBoundary fallback={<p>{text}</p>}>
      <Markdown {...MARKDOWN_OPTIONS}>{text}</Markdown>
    </ErrorBoundary>
  </div>
))
