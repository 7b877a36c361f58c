import { createRequire } from 'node:module'
import type * as Compiler from 'glass-easel-template-compiler'
import {
  createDiagnostic,
  type Diagnostic,
  type SourceLocation,
} from '../../../protocol/diagnostics/index.ts'
import { resolveFromFile } from '../paths.ts'
import { InlineLimitError, type SourceReader } from './inline.ts'
import { findSyntaxError } from './scripts.ts'
import type { CompileResult } from './worker.ts'

/** An error or warning from the compiler. `startLine` is zero-based. */
interface TemplateParseError {
  isError: boolean
  level: 'Note' | 'Warn' | 'Error' | 'Fatal'
  message: string
  startLine: number
}

/** Generated code passes each callee in a binding through this, then calls it with no receiver. */
const CALL_HELPER = "var P=function(a){return typeof a==='function'?a:()=>{}};"

/** `{{list.slice(1)}}` would throw and abort the update, where WeChat renders nothing. */
const GUARDED_CALL_HELPER =
  "var P=function(a){if(typeof a!=='function')return()=>{};" +
  'return[Object,Array,String,Number,Boolean,Date,RegExp].some(t=>t.prototype[a.name]===a)' +
  '?()=>{reportBindingCall()}:a};'

/** Comments and strings come first, so that nothing matches inside them. */
const WXS_TOKEN =
  /\/\/.*|\/\*[\s\S]*?(?:\*\/|$)|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|\brequire\s*\(\s*["']([^"'\n]+)["']\s*\)|(\.constructor\b)(?!\s*=[^=])/g

const MAX_ERRORS_PER_FILE = 10

const COMPILER = 'glass-easel-template-compiler'
const requirePackage = createRequire(import.meta.url)

/** Compiles `path`.wxml with the templates and wxs modules that it imports. */
export function compileTemplateGroup(sources: SourceReader, path: string): CompileResult {
  const group = new (requirePackage(COMPILER) as typeof Compiler).TmplGroup()
  const diagnostics: Diagnostic[] = []
  // A Map's iterator also visits entries that are added during iteration.
  const requiredFiles = new Map<string, SourceLocation>([[`${path}.wxml`, {}]])
  const requireFile = (file: string, importer: string) =>
    requiredFiles.has(file) || requiredFiles.set(file, { file: importer })

  /** In wxs, `constructor` is a type name. The loader identifies modules by path without an extension. */
  function adaptWxs(file: string, source: string): string {
    const reason = findSyntaxError(source)
    if (reason)
      diagnostics.push(
        createDiagnostic('syntax-error', `The wxs in ${file} cannot be parsed: ${reason}`, { file }),
      )
    const code = source.replace(WXS_TOKEN, (token, required?: string, typeName?: string) => {
      if (!required) return typeName ? '.constructor?.name' : token
      const stem = resolveFromFile(file, required).replace(/\.wxs$/, '')
      requireFile(`${stem}.wxs`, file)
      return `require(${JSON.stringify(`/${stem}`)})`
    })
    // The compiler closes its wrapper on the last line, which may end in a comment.
    return `${code}\n`
  }

  function addTemplate(file: string, stem: string, source: string) {
    const parseErrors = (group.addTmpl(stem, source) as TemplateParseError[]).filter(
      ({ level }) => level !== 'Note',
    )
    parseErrors.sort((a, b) => Number(b.isError) - Number(a.isError))
    for (const { isError, message, startLine } of parseErrors.slice(0, MAX_ERRORS_PER_FILE)) {
      const code = isError ? 'template-error' : 'template-warning'
      diagnostics.push(
        createDiagnostic(code, `The WXML has a flaw: ${message}.`, { file, line: startLine + 1 }),
      )
    }
    for (const other of group.getDirectDependencies(stem)) requireFile(`${other}.wxml`, file)
    for (const other of group.getScriptDependencies(stem)) requireFile(`${other}.wxs`, file)
    for (const name of group.getInlineScriptModuleNames(stem))
      group.setInlineScript(stem, name, adaptWxs(file, group.getInlineScript(stem, name)))
  }

  try {
    for (const [file, referenceLocation] of requiredFiles) {
      const source = sources.read(file, referenceLocation)
      const stem = file.replace(/\.\w+$/, '')
      if (typeof source !== 'string') diagnostics.push(source)
      else if (file.endsWith('.wxs')) group.addScript(stem, adaptWxs(file, source))
      else addTemplate(file, stem, source)
    }
    const failed = diagnostics.some(({ severity }) => severity === 'error')
    const code = failed ? undefined : group.getTmplGenObjectGroups()
    group.free()
    return { code: code?.replace(CALL_HELPER, GUARDED_CALL_HELPER), diagnostics: diagnostics }
  } catch (error) {
    if (error instanceof InlineLimitError) {
      group.free()
      throw error
    }
    // A WebAssembly trap leaves the compiler's stack and memory corrupt, so the next template needs a new
    // instance.
    delete requirePackage.cache[requirePackage.resolve(COMPILER)]
    const message = `The WXML compiler gave up (${error}). Tags or expressions may be nested too deep: flatten them.`
    return { diagnostics: [createDiagnostic('template-error', message, { file: `${path}.wxml` })] }
  }
}
