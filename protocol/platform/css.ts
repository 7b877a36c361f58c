const SIDE_PATTERN = '(-(top|right|bottom|left))?'

/** The WXSS that the platform's card renderer supports. */
export const CARD_CSS = {
  /** Properties that take only these keywords. */
  keywords: {
    display: ['none', 'inline', 'inline-block', 'block', 'flex'],
    position: ['static', 'relative', 'absolute'],
    'box-sizing': ['content-box', 'padding-box', 'border-box'],
    'pointer-events': ['auto', 'none'],
    visibility: ['visible', 'hidden'],
    'flex-direction': ['row', 'column'],
    'flex-wrap': ['nowrap', 'no-wrap', 'wrap', 'wrap-reverse'],
    'align-items': ['stretch', 'normal', 'center', 'flex-start', 'flex-end', 'baseline'],
    'align-content': ['stretch', 'normal', 'center', 'flex-start', 'flex-end', 'baseline'],
    'align-self': ['auto', 'stretch', 'normal', 'center', 'flex-start', 'flex-end', 'baseline'],
    'justify-content': ['flex-start', 'flex-end', 'center', 'space-between', 'space-around', 'space-evenly'],
    'font-style': ['normal', 'italic'],
    'text-align': ['left', 'center', 'right', 'justify', 'justify-all'],
    'word-break': ['break-word', 'break-all'],
    'white-space': ['normal', 'nowrap', 'pre', 'pre-wrap', 'pre-line'],
    'text-overflow': ['clip', 'ellipsis'],
    'vertical-align': ['baseline', 'top', 'middle', 'bottom', 'text-top', 'text-bottom'],
  } as Record<string, string[]>,

  /** The other properties, each as a pattern for a whole name. */
  properties: [
    'color|opacity',
    'flex(-(grow|shrink|basis))?|aspect-ratio',
    'background(-(color|image|size|repeat|origin|clip|position(-[xy])?))?',
    'mask(-(image|size|repeat|origin|clip|position|mode))?',
    '((min|max)-)?(width|height)|left|right|top|bottom',
    `(margin|padding)${SIDE_PATTERN}`,
    `border${SIDE_PATTERN}(-(width|style|color))?`,
    'border(-(top|bottom)-(left|right))?-radius',
    '(box|text)-shadow',
    'font(-(size|weight|family))?|line-height|text-indent|(letter|word)-spacing|-wx-line-clamp',
    'transform(-origin)?|filter',
  ],

  units: ['px', 'rpx', 'vw', 'em', 'rem', 'deg', 'rad', 'turn'],
  atRules: ['media', 'font-face'],

  /** Parts of a value that are unsupported even in a supported property. */
  unsupportedValues: /\b(?:(?:var|min|max|clamp|(?:radial|conic)-gradient)(?=\()|dashed\b|dotted\b)/gi,

  /** Properties and at-rules that a browser supports, and that must have no effect in a card. */
  motion: /^(-\w+-)?(animation|transition|keyframes)\b/,
}
