import type * as Api from './api.d.ts'

/** Other modules are imported on first use, after the polyfills that they need. */
export const loadProject: typeof Api.loadProject = async (path, options) => {
  // `Promise.try` is the newest of the polyfilled built-ins.
  if (!('try' in Promise)) await import('./polyfills.ts')
  await (await import('../../sandbox/host/process.ts')).startSandbox()
  return (await import('./project.ts')).openProject(path, options)
}
