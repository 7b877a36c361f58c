import type { CompiledScript } from '../../protocol/realm/resources.ts'
import { wrapModuleFunction } from '../../protocol/realm/resources.ts'
import { evaluateGlobally, loadResource } from './bridge.ts'

interface Module {
  exports: unknown
}

type Factory = (require: unknown, module: Module, exports: unknown) => void

const modules = new Map<string, Module>()
const resolvedScripts = new Map<string, CompiledScript>()

let moduleProvider: (specifier: string) => unknown = () => undefined

/** `provider` takes precedence over project files. It returns undefined for a module that it lacks. */
export function setModuleProvider(provider: typeof moduleProvider): void {
  moduleProvider = provider
}

function requireModule(from: string, specifier: string): unknown {
  const key = `${from}\n${specifier}`
  const script = resolvedScripts.get(key) ?? loadResource('script', { from, specifier })
  resolvedScripts.set(key, script)
  return (modules.get(script.path) ?? instantiateModule(script)).exports
}

function instantiateModule({ path, code, map }: CompiledScript): Module {
  const module: Module = { exports: {} }
  const require = (specifier: unknown) =>
    moduleProvider(String(specifier)) ?? requireModule(path, String(specifier))
  require.async = async (specifier: unknown) => require(specifier)

  modules.set(path, module)
  try {
    const factory = evaluateGlobally(wrapModuleFunction(code), path, map) as Factory
    factory.call(module.exports, require, module, module.exports)
  } catch (error) {
    modules.delete(path)
    throw error
  }
  return module
}

/** Requires a script by its `path` relative to the project root. */
export const requireScript = (path: string): unknown => requireModule('', path)
