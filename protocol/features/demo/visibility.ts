import type { Paint } from '../../view/paint.ts'

/** The half-open range of UTF-16 offsets `[start, end)`. */
export type TextRange = [start: number, end: number]

/** The parts of a surface's CSS that only a browser can test. */
export interface CssFeatures {
  selectors: string[]
  /** Such as `@media (min-width: 0)`. */
  conditions: string[]
  /** Such as `color:red`. */
  declarations: string[]
}

/** One state of a card or page, with the viewport that the player gives it. */
export interface VisibilityRequest {
  paint: Paint
  kind: 'card' | 'page'
  screenWidth: number
  width: number
  /** Absent for a card that has no height yet, which is then measured. */
  height?: number
  safeArea?: { top: number; bottom: number }
  themes: ('light' | 'dark')[]
  css: CssFeatures
}

/** What a viewer can see of one state, in any theme, by scrolling, swiping or expanding. */
export interface VisibilityReport {
  height: number
  /** The outermost elements with nothing visible, each with the size that it occupies. No size means no box. */
  hiddenElements: [id: number, size?: [width: number, height: number]][]
  /** By the id of a text node, or of a `rich-text`, whose offsets count through all its text. */
  hiddenText: [id: number, ranges: TextRange[]][]
  /** The names of the displayed images, such as `asset-1`. */
  assets: string[]
  /** The CSS strings that are displayed or name a font in use, unescaped. */
  strings: string[]
  /** The features of the request that match or are valid. */
  css: CssFeatures
}

/** Resolves the escapes in the content of a CSS string. */
export const unescapeCss = (text: string): string =>
  text.replace(/\\(?:([\da-f]{1,6})\s?|\n|(.))/gis, (_, hex?: string, character = '') =>
    hex ? String.fromCodePoint(Math.min(Number.parseInt(hex, 16), 0x10ffff)) : character,
  )
