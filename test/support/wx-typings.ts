// The official typings are generated, and regular enough to be read by their indentation.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'

const path = createRequire(import.meta.url).resolve('miniprogram-api-typings/types/wx/lib.wx.api.d.ts')
export const TYPINGS = readFileSync(path, 'utf8')
const code = TYPINGS.replace(/\/\*\*.*?\*\//gs, '')

const bodies = new Map(
  [...code.matchAll(/^ {4}interface (\w+) \{\n(.*?)^ {4}\}/gms)].map(([, name, body]) => [name, body]),
)

/** The names and types of an interface's required members. A method's type is `function`. */
export const listRequiredMembers = (type) =>
  [...(bodies.get(type) ?? '').matchAll(/^ {8}(\w+)(?:\(|:(.*(?:\n {12}\|.*)*))/gm)].map(
    ([, name, kind = 'function']) => [name, kind.trim()],
  )

/** Returns the type names of the options of `api`, and of what it returns or passes to `success`. */
export function getApiSignature(api) {
  const matchGroup = (pattern, text = bodies.get('Wx')) => new RegExp(pattern, 'm').exec(text)?.[1]
  const options = matchGroup(`^ {8}${api}(?:<\\s*T extends|\\(\\s*option\\??:) (\\w+)`)
  const callback = matchGroup('success\\?: (\\w+)', bodies.get(options) ?? '')
  if (callback) return { options, result: matchGroup(`type ${callback} = \\(\\s*\\w+: (\\w+)`, code) }
  return { result: matchGroup(`^ {8}${api}\\(\\s*\\): (\\w+)`) }
}

/** The paths at which a value lacks a required member, or has one of another type. */
export function findTypeMismatches(value, type, valuePath) {
  if (type.endsWith('[]'))
    return Array.isArray(value)
      ? value.flatMap((item) => findTypeMismatches(item, type.slice(0, -2), valuePath))
      : [valuePath]
  if (bodies.has(type) && value)
    return listRequiredMembers(type).flatMap(([name, kind]) =>
      findTypeMismatches(value[name], kind, `${valuePath}.${name}`),
    )
  if (type === 'function') return value === 'function' ? [] : [valuePath]
  if (/^(string|number|boolean)$/.test(type)) return typeof value === type ? [] : [valuePath]
  if (/^[|'\d]/.test(type))
    return type.split(/\s*\|\s*/).includes(typeof value === 'string' ? `'${value}'` : `${value}`)
      ? []
      : [valuePath]
  return value === undefined ? [valuePath] : []
}
