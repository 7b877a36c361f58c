import { TestRunner, vi } from 'vitest'
import { closeBrowser } from './browser.ts'

/** Cleans up in a worker that runs several test files. */
export default class SharedWorkerRunner extends TestRunner {
  constructor(...args: ConstructorParameters<typeof TestRunner>) {
    super(...args)
    // An `afterAll` hook would close the browser after each file.
    this.onCleanupWorkerContext?.(closeBrowser)
  }

  /** `unstubEnvs` applies before each test, which is after the next file's imports and `beforeAll` hooks. */
  override onAfterRunFiles(...args: Parameters<TestRunner['onAfterRunFiles']>): void {
    super.onAfterRunFiles(...args)
    vi.unstubAllEnvs()
  }
}
