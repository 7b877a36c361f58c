import type { JsonObject } from '../../../../protocol/json.ts'
import { describeThrownValue, reportRealmDiagnostic } from '../../bridge.ts'
import { realm } from '../../realm.ts'
import { createAsyncApi, createStubObject } from '../convention.ts'
import * as operations from './operations.ts'

type Method = [run: (...args: unknown[]) => unknown, options: string, resultField?: string]

/** `options` lists the asynchronous form's option names, in the order of the `Sync` form's parameters. */
const METHODS: Record<string, Method> = {
  access: [operations.access, 'path'],
  appendFile: [operations.appendFile, 'filePath data encoding'],
  copyFile: [operations.copyFile, 'srcPath destPath'],
  mkdir: [operations.mkdir, 'dirPath recursive'],
  readFile: [operations.readFile, 'filePath encoding position length', 'data'],
  readdir: [operations.readdir, 'dirPath', 'files'],
  rename: [operations.rename, 'oldPath newPath'],
  rmdir: [operations.rmdir, 'dirPath recursive'],
  saveFile: [operations.saveFile, 'tempFilePath filePath', 'savedFilePath'],
  stat: [operations.stat, 'path recursive', 'stats'],
  unlink: [operations.unlink, 'filePath'],
  writeFile: [operations.writeFile, 'filePath data encoding'],
}

const ASYNC_ONLY_METHODS: Record<string, Method> = {
  getSavedFileList: [operations.getSavedFileList, '', 'fileList'],
  removeSavedFile: [operations.unlink, 'filePath'],
}

function createAsyncMethod(name: string, [run, names, field]: Method) {
  const api = createAsyncApi(name, (options, settle) => {
    try {
      const value = run(...names.split(' ').map((option) => options[option]))
      Promise.resolve().then(() => settle(true, field ? { [field]: value } : {}))
    } catch (error) {
      const failure = { reason: describeThrownValue(error).message, errno: Object(error).errno }
      Promise.resolve().then(() => settle(false, failure))
    }
  })
  // Unlike those of `wx` itself, these never return a promise.
  return (options: unknown) => void api(options)?.catch(() => {})
}

function createSyncMethod(name: string, [run]: Method) {
  return (...args: unknown[]) => {
    try {
      return run(...args)
    } catch (error) {
      const errMsg = `${name}:fail ${describeThrownValue(error).message}`
      throw Object.assign(new Error(errMsg), { errMsg, errno: Object(error).errno })
    }
  }
}

let manager: JsonObject | undefined

function createManager(): JsonObject {
  const methods: JsonObject = {}
  for (const [name, method] of Object.entries({ ...METHODS, ...ASYNC_ONLY_METHODS })) {
    methods[name] = createAsyncMethod(name, method)
    if (name in METHODS) methods[`${name}Sync`] = createSyncMethod(`${name}Sync`, method)
  }
  return Object.setPrototypeOf(methods, createStubObject('wx.getFileSystemManager()'))
}

export const fileApis = {
  getFileSystemManager(): JsonObject {
    if (realm.setup.kind !== 'app') {
      reportRealmDiagnostic(
        'api-unlisted',
        'The platform does not list wx.getFileSystemManager for atomic interfaces. It works here; try it on a phone.',
      )
    }
    manager ??= createManager()
    return manager
  },
}
