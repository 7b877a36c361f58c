import { formatCloudFunctionMock } from '../../../../protocol/wx/cloud.ts'
import { reportRealmDiagnostic } from '../../bridge.ts'
import { getCurrentInvocation } from '../invocation.ts'

export function throwUnsupportedError(name: string): never {
  const message = `mpsim does not provide ${name} to cloud functions`
  reportRealmDiagnostic(
    'cloud-module-missing',
    `${message}. Answer in the function's place, with this under mocks in the config: ${formatCloudFunctionMock(getCurrentInvocation().name)}`,
  )
  throw new Error(message)
}

/** Keys that module interop, `await` and serialization read implicitly. */
const INTROSPECTION_KEYS = /^(__esModule|then|toJSON)$/

/** Proxies `members` so that any other key returns a stub, which can be destructured but throws when called. */
export function stubMissingMembers<Members extends object>(name: string, members: Members): Members {
  return new Proxy(members, {
    get: (target, key) =>
      key in target || typeof key === 'symbol' || INTROSPECTION_KEYS.test(key)
        ? Reflect.get(target, key)
        : createUnsupportedStub(`${name}.${key}`),
  })
}

export function createUnsupportedStub(name: string): object {
  return stubMissingMembers(name, function unsupportedStub() {
    throwUnsupportedError(name)
  })
}
