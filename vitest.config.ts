import { defineConfig } from 'vitest/config'
import { groupTestFiles } from './test/support/test-groups.ts'

export default defineConfig({
  test: {
    // Without isolation, a worker's files share its modules, sandbox process, compilers and browser.
    projects: Object.entries(groupTestFiles()).map(([name, include]) => ({
      test: { name, include, isolate: name === 'isolated' },
    })),
    globalSetup: 'test/support/global-setup.ts',
    runner: 'test/support/runner.ts',
    // One more than the cores of a small machine, since tests also wait on timers and other processes.
    maxWorkers: 3,
    fsModuleCache: true,
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 15_000 } },
    unstubEnvs: true,
    coverage: {
      provider: 'v8',
      include: ['{bin,protocol,server}/**/*.{js,ts}', 'sandbox/host/*.ts'],
      exclude: ['**/*.d.ts'],
      reporter: ['text-summary', 'html'],
      reportOnFailure: true,
    },
  },
})
