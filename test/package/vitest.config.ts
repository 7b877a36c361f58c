import { defineConfig } from 'vitest/config'

// Separate from the other tests because it needs npm's registry.
export default defineConfig({
  test: { include: ['test/package/**/*.test.ts'], testTimeout: 300_000, hookTimeout: 300_000 },
})
