import type { Diagnostic } from '../diagnostics/index.ts'
import type { JsonObject } from '../json.ts'
import { SOURCE_SCHEME } from './realm.ts'

const MODULE_PREFIX = 'function(require,module,exports){'

/** The number of columns that `appendSourceUrl` and `wrapModuleFunction` add to a module's first line. */
export const MODULE_COLUMN_OFFSET = 1 + MODULE_PREFIX.length

/** The prefix shares the first line of `code`, so that line numbers are unchanged. */
export const wrapModuleFunction = (code: string): string => `${MODULE_PREFIX}${code}\n}`

/** V8 ignores a sourceURL with spaces or quotes, and parentheses would be ambiguous in a stack frame. */
export const toSourceUrl = (file: string): string =>
  SOURCE_SCHEME +
  encodeURIComponent(file)
    .replaceAll('%2F', '/')
    .replace(/['()]/g, (character) => `%${character.charCodeAt(0).toString(16)}`)

/** Wraps `code` in an expression whose stack frames name `file`. `map` is the URL of its source map. */
export const appendSourceUrl = (code: string, file: string, map?: string): string =>
  `(${code}\n)\n//# sourceURL=${toSourceUrl(file)}${map ? `\n//# sourceMappingURL=${map}` : ''}`

/** Precedes every class name in compiled CSS. The realm replaces it with a style scope's prefix. */
export const STYLE_SCOPE_PLACEHOLDER = '\uE000'

/** The prefix of every WXML tag, in the DOM and in compiled CSS. */
export const TAG_PREFIX = 'wx-'

export interface CompiledScript {
  /** The file's own path, such as `skills/cafe/index.ts`. */
  path: string
  /** The body of a CommonJS function of `require`, `module` and `exports`. */
  code: string
  /** Its source map as a data URL, when it was compiled for a debugger. */
  map?: string
}

export interface CompiledComponent {
  /** Relative to the root, without an extension. */
  path: string
  isPage: boolean
  /** The component's JSON file. Each resolved `usingComponents` value is a component path with a leading slash. */
  config: JsonObject
  /** The script to require. */
  script: string
  /**
   * An expression that evaluates to glass-easel's template groups by path: this template's and those of its
   * imports.
   */
  template: string
  css: string
}

/** app.json, with its script and styles. Paths are relative to the root. */
export interface CompiledApp {
  script?: string
  css: string
  pages: string[]
  home: string
  independentRoots: string[]
  window: JsonObject
  tabBar: JsonObject
  tabs: (JsonObject & { pagePath: string })[]
  /** The variables of theme.json. Present when `darkmode` is on. */
  themes?: Record<'light' | 'dark', JsonObject>
  /** The last entry whose `root` is a prefix of a page's path applies. */
  renderers: { root: string; renderer?: string }[]
  /** `rendererOptions.skyline`. */
  skyline: JsonObject
}

/** The resources that a realm can load while it runs. Paths are relative to the root, with no leading slash. */
export interface Resources {
  script: { query: { from: string; specifier: string }; value: CompiledScript }
  component: { query: { path: string; inPage?: boolean }; value: CompiledComponent }
  app: { query: JsonObject; value: CompiledApp }
}

export type ResourceKind = keyof Resources

/**
 * Without `value`, the first diagnostic is the cause of the failure. With `value`, the diagnostics are not fatal.
 */
export interface Resource<Kind extends ResourceKind> {
  value?: Resources[Kind]['value']
  diagnostics: Diagnostic[]
}
