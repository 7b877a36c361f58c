import { Buffer } from 'buffer/'
import { EventEmitter } from 'events/'
import { invokeSafely } from '../bridge.ts'
import { setModuleProvider } from '../modules.ts'
import { timers } from '../pending-callbacks.ts'
import { getCurrentInvocation } from './invocation.ts'
import { crypto } from './node/crypto.ts'
import { createHttpModule } from './node/http.ts'
import { createUnsupportedStub, stubMissingMembers } from './node/unsupported.ts'
import { querystring, url } from './node/url.ts'
import { createServerSdk, nodeSdk } from './server-sdk.ts'

const enqueueMicrotask = (callback: unknown, ...args: unknown[]) =>
  void Promise.resolve().then(() => invokeSafely(callback, ...args))

const process = { env: {}, platform: 'linux', nextTick: enqueueMicrotask }

const BUILT_IN_MODULES = {
  buffer: { Buffer },
  crypto,
  http: createHttpModule('http:'),
  https: createHttpModule('https:'),
  querystring,
  url,
}

const modules = new Map<string, unknown>([
  ...Object.entries(BUILT_IN_MODULES).map(
    ([name, members]) => [name, stubMissingMembers(name, members)] as const,
  ),
  ['events', EventEmitter],
  ['process', process],
  ['@cloudbase/node-sdk', nodeSdk],
])

const serverSdks = new Map<string, unknown>()

/** Treats any `specifier` that is not a path as a package or a Node module. */
function resolveBuiltInModule(specifier: string): unknown {
  if (/^\.{0,2}(\/|$)/.test(specifier)) return undefined
  const name = specifier.replace(/^node:/, '')
  if (name !== 'wx-server-sdk') return modules.get(name) ?? createUnsupportedStub(name)
  const { entry } = getCurrentInvocation()
  if (!serverSdks.has(entry)) serverSdks.set(entry, createServerSdk())
  return serverSdks.get(entry)
}

/** Installs the subset of Node that cloud functions commonly use. */
export function installNodeEnvironment(): void {
  setModuleProvider(resolveBuiltInModule)
  Object.assign(globalThis, timers, {
    Buffer,
    process,
    __dirname: '/var/user',
    fetch: createUnsupportedStub('fetch'),
    queueMicrotask: enqueueMicrotask,
    setImmediate: (callback: unknown, ...args: unknown[]) => timers.setTimeout(callback, 0, ...args),
    clearImmediate: timers.clearTimeout,
  })
}
