import type { JsonObject } from '../../../protocol/json.ts'
import { captureCallStack, reportRealmDiagnostic } from '../bridge.ts'
import { requireScript } from '../modules.ts'
import { realm } from '../realm.ts'

export type InterfaceHandler = (args: JsonObject, context?: { query: string }) => unknown

export interface Middleware {
  run(context: JsonObject, next: () => Promise<void>): unknown
  /** The stack trace of the `skill.use` call. */
  stack?: string
}

export interface RegisteredSkill {
  handlers: Map<string, InterfaceHandler>
  middleware: Middleware[]
}

const skills = new Map<string, RegisteredSkill>()

/** The skill that is loading or being called. It owns registrations made without `createSkill`. */
let currentSkillPath = ''

function getOrCreateSkill(path: string): RegisteredSkill {
  const skill = skills.get(path) ?? { handlers: new Map(), middleware: [] }
  skills.set(path, skill)
  return skill
}

function registerHandler(path: string, name: unknown, handler: unknown): void {
  if (typeof name !== 'string' || !name) throw new TypeError('registerAPI: name must be a non-empty string')
  if (typeof handler !== 'function') throw new TypeError('registerAPI: handler must be a function')
  const { handlers } = getOrCreateSkill(path)
  if (handlers.has(name)) {
    reportRealmDiagnostic(
      'api-registered-twice',
      `registerAPI: overwriting existing handler "${name}". Register it once.`,
    )
  }
  handlers.set(name, handler as InterfaceHandler)
}

export function registerAPI(name: unknown, handler: unknown): void {
  registerHandler(currentSkillPath, name, handler)
}

export function createSkill(skillPath: unknown) {
  if (typeof skillPath !== 'string' || !skillPath) {
    throw new TypeError('createSkill requires a non-empty skillPath string')
  }
  let path = skillPath.replace(/^\.?\/+|\/+$/g, '')
  if (!realm.setup.skills.includes(path)) {
    reportRealmDiagnostic(
      'skill-path-mismatch',
      `createSkill('${skillPath}') does not match app.json, so a device may skip its middleware. Pass '${currentSkillPath}'.`,
    )
    path = currentSkillPath
  }
  return {
    registerAPI: (name: unknown, handler: unknown) => registerHandler(path, name, handler),
    use(middleware: unknown): void {
      if (typeof middleware === 'function')
        getOrCreateSkill(path).middleware.push({
          run: middleware as Middleware['run'],
          stack: captureCallStack(),
        })
      else
        reportRealmDiagnostic(
          'middleware-no-next',
          'skill.use was given something that is not a function, and skipped it.',
        )
    },
  }
}

/** Runs the skill's index.js on the first call. If that throws, the next call retries. */
export function loadRegisteredSkill(path: string): RegisteredSkill {
  currentSkillPath = path
  try {
    requireScript(`${path}/index`)
  } catch (error) {
    skills.delete(path)
    throw error
  }
  return getOrCreateSkill(path)
}
