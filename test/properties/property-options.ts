const { MPSIM_SEED, MPSIM_LONG_TESTS } = process.env

/** Returns fast-check options. Shrinking is slow, so a failure is shrunk only when MPSIM_SEED is set. */
export const getPropertyOptions = (seed: number, runCount: number) => ({
  seed: Number(MPSIM_SEED ?? seed),
  numRuns: runCount * (MPSIM_LONG_TESTS ? 15 : 1),
  endOnFailure: !MPSIM_SEED,
})
