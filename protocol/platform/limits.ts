import { MEGABYTE } from '../wx/local-files.ts'

/** Limits that the platform sets. */
export const PLATFORM_LIMITS = {
  skills: 30,
  instructionBytes: 10_000,
  skillMarkdownBytes: 16_000,
  /** Counted on compact JSON without `outputSchema`. */
  mcpJsonLength: 24_000,
  pageMetadataBytes: 8000,
  /** For the main package and for each subpackage, after minification. */
  packageBytes: 2 * MEGABYTE,
  /** For each of `content`, `structuredContent`, `_meta` and `apiCalls`, as UTF-8 JSON. */
  resultFieldBytes: 204_800,
  callMs: 300_000,
  linksPerResult: 20,
  followUpArgumentsWarnLength: 1000,
  followUpArgumentsLength: 2000,
  cardThrottleMs: 500,
  detailPageThrottleMs: 3000,
  storageKeyBytes: MEGABYTE,
  storageBytes: 10 * MEGABYTE,
} as const
