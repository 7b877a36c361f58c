import { type AtRule, parse, type Root, root } from 'postcss'
import { listRequiredClasses, listSelectorClasses } from '../../../../protocol/view/display-rules.ts'

/** Returns an empty sheet if `css` cannot be parsed, since it then cannot be searched for sensitive content. */
export function parseCss(css: string): Root {
  try {
    return parse(css, { map: false })
  } catch {
    return root()
  }
}

/** An index of the selectors in a surface's stylesheets. */
export class Stylesheet {
  readonly #selectors: string[] = []
  readonly #classes = new Set<string>()

  constructor(styles: readonly string[]) {
    for (const css of styles) {
      parseCss(css).walkRules((rule) => {
        this.#selectors.push(rule.selector)
        for (const name of listSelectorClasses(rule.selector)) this.#classes.add(name)
      })
    }
  }

  selectsClass(name: string): boolean {
    return this.#classes.has(name)
  }

  selectsId(id: unknown): boolean {
    return this.#selectors.some((selector) => selector.includes(`#${id}`))
  }
}

/** Removes comments, and the rules that require a class that is not in `classes`. */
export function removeUnusedCss(css: string, classes: ReadonlySet<string>): string {
  const sheet = parseCss(css)
  sheet.walkComments((comment) => void comment.remove())
  sheet.walkDecls((declaration) => {
    declaration.raws = { before: '', between: ':' }
  })
  sheet.walkRules((rule) => {
    if (/keyframes$/i.test((rule.parent as AtRule).name ?? '')) return
    rule.selectors = rule.selectors.filter((selector) =>
      listRequiredClasses(selector).every((name) => classes.has(name)),
    )
    rule.raws = { before: '', between: '', after: '' }
    if (!rule.selector) rule.remove()
  })
  return sheet.toString().trim()
}
