import type { PaintElement } from '../../../protocol/view/paint.ts'
import type { SurfaceKind } from '../css.ts'
import type { BuiltIn } from './built-in.ts'
import { canvas } from './canvas.ts'
import { collapsibleView } from './collapsible-view.ts'
import { CONTENT_BUILT_INS } from './content.ts'
import { button, CONTROL_BUILT_INS } from './controls.ts'
import { image } from './image.ts'
import { map } from './map/index.ts'
import { root, scrollView } from './scroll-containers.ts'

const BUILT_INS = new Map<string, BuiltIn>([
  ['root', root],
  ['view', { css: 'wx-view { display: block }', hover: { start: 50, stay: 400 } }],
  ['text', { css: 'wx-text { white-space-collapse: preserve-breaks }' }],
  ['image', image],
  ['button', button],
  ['canvas', canvas],
  ['map', map],
  ['scroll-view', scrollView],
  ['collapsible-view', collapsibleView],
])

const PAGE_BUILT_INS = new Map([...CONTROL_BUILT_INS, ...CONTENT_BUILT_INS])

const componentHost: BuiltIn = { css: '' }

/** A plain box around its children, or its tag's name if it has none. A page shows both. */
const placeholder: BuiltIn = {
  css: `
    [placeholder-for] { display: block }
    [placeholder-for]:empty::before, [kind='page'] [placeholder-for]::before {
      content: '<' attr(placeholder-for) '>'; display: grid; place-items: center; box-sizing: border-box;
      padding: 4px; border: 1px dashed; border-radius: 4px; font: 12px monospace; color: #888;
    }
    [placeholder-for]:empty::before { height: 100% }`,
  create: (element) => () => element.setAttribute('placeholder-for', element.localName.replace(/^\w+-/, '')),
}

export const BUILT_IN_CSS = [...BUILT_INS.values(), ...PAGE_BUILT_INS.values(), placeholder]
  .map(({ css }) => css)
  .join('\n')

export const getBuiltIn = ({ tag, component }: PaintElement, kind: SurfaceKind): BuiltIn =>
  component
    ? componentHost
    : (BUILT_INS.get(tag) ?? (kind === 'page' ? PAGE_BUILT_INS.get(tag) : undefined) ?? placeholder)
