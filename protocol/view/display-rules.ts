import type { PaintElement } from './paint.ts'

const CLASS_SELECTOR_PATTERN = /\.((?:[\w\u0080-\uffff-]|\\.)+)/g
const CLASS_ONLY_SELECTOR_PATTERN = /^(?:\s*\.[\w\u0080-\uffff-]+)+$/
/** Matches comments, strings and URLs, whose punctuation is not syntax. */
const OPAQUE_TOKEN_PATTERN =
  /\/\*[\s\S]*?(?:\*\/|$)|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|\burl\([^"')]*\)?/gi
const DISPLAY_PATTERN = /(?:^|;)\s*display\s*:\s*([\w-]+)\s*(!\s*important)?/gi

const IMPORTANT_SPECIFICITY = 1000
/** A selector that is not evaluated here is assumed to outrank those that are. */
const UNKNOWN_SPECIFICITY = 999

export const splitClassNames = (list = ''): string[] => list.split(/\s+/).filter(Boolean)

export const listSelectorClasses = (selector: string): string[] =>
  [...selector.matchAll(CLASS_SELECTOR_PATTERN)].map(([, name = '']) => name.replace(/\\(.)/g, '$1'))

const removeSelectorArguments = (selector: string) => selector.replace(/[([][\s\S]*[)\]]/, '')

/** Lists the classes that `selector` requires, excluding those inside `:not()` and other functional pseudo-classes. */
export const listRequiredClasses = (selector: string): string[] =>
  listSelectorClasses(removeSelectorArguments(selector).replace(/\S*\\\w.*/, ''))

/** Returns the last `display` in a list of declarations. */
export function findDisplay(declarations = ''): { isNone: boolean; isImportant: boolean } | undefined {
  const [, value, important] = [...declarations.matchAll(DISPLAY_PATTERN)].at(-1) ?? []
  return value ? { isNone: value.toLowerCase() === 'none', isImportant: Boolean(important) } : undefined
}

interface DisplayRule {
  /** The classes that the rule requires of the element, and of its ancestors. */
  ownClasses: string[]
  ancestorClasses: string[]
  isNone: boolean
  specificity: number
}

function* parseDisplayRules(css: string): Generator<DisplayRule> {
  const openSelectors: string[] = []
  for (const [, text = '', brace] of css.replace(OPAQUE_TOKEN_PATTERN, '').matchAll(/([^{}]*)([{}]|$)/g)) {
    if (brace === '{') openSelectors.push(text.slice(text.lastIndexOf(';') + 1))
    if (brace !== '}') continue
    const selectors = openSelectors.pop() ?? ''
    const display = findDisplay(text)
    if (!display) continue
    for (const selector of selectors.split(',').map((it) => it.trim())) {
      const isSimple = !openSelectors.length && CLASS_ONLY_SELECTOR_PATTERN.test(selector)
      // Defaults to visible: only a top-level rule of class selectors hides, and any other rule overrides it.
      if (!isSimple && (display.isNone || selector.includes('::'))) continue
      const compounds = removeSelectorArguments(selector).split(/[\s>+~]+/)
      const ownClasses = listRequiredClasses(compounds.pop() ?? '')
      const ancestorClasses = isSimple ? compounds.flatMap(listRequiredClasses) : []
      const specificity =
        (display.isImportant ? IMPORTANT_SPECIFICITY : 0) +
        (isSimple ? ownClasses.length + ancestorClasses.length : UNKNOWN_SPECIFICITY)
      if (ownClasses.length) yield { ownClasses, ancestorClasses, isNone: display.isNone, specificity }
    }
  }
}

/** Returns whether an element, whose ancestors have `ancestorClasses`, is certainly not displayed. */
type HiddenTest = (element: PaintElement, ancestorClasses: readonly string[]) => boolean

/** Creates the test for the `hidden` attribute and for `display: none`, inline or in `styles`. It needs no layout. */
export function createHiddenTest(styles: readonly string[]): HiddenTest {
  const canHide = styles.some((css) => /display\s*:\s*none/i.test(css))
  const rules = canHide ? styles.flatMap((css) => [...parseDisplayRules(css)]) : []
  const rulesByClass = Map.groupBy(
    rules.map((rule, order) => ({ ...rule, order })),
    ({ ownClasses }) => ownClasses[0],
  )
  return (element, ancestorClasses) => {
    if (element.attrs?.hidden) return true
    const classes = splitClassNames(element.class)
    const appliedRule = classes
      .flatMap((name) => rulesByClass.get(name) ?? [])
      .filter((rule) => rule.ownClasses.every((name) => classes.includes(name)))
      .filter((rule) => rule.ancestorClasses.every((name) => ancestorClasses.includes(name)))
      .sort((a, b) => a.specificity - b.specificity || a.order - b.order)
      .at(-1)
    const inline = findDisplay(element.style)
    const isRuleImportant = (appliedRule?.specificity ?? 0) >= IMPORTANT_SPECIFICITY
    return (inline && (inline.isImportant || !isRuleImportant) ? inline : appliedRule)?.isNone ?? false
  }
}
