import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { LogByteQuota, USER_IDLE_TIMEOUT_MS } from '../../server/conversation/runtime/pending-operations.ts'

beforeEach(() => void vi.useFakeTimers())
afterEach(() => void vi.useRealTimers())

/** The seconds until `quota` is exhausted, or Infinity after an hour. */
function measureSecondsUntilExhausted(quota, bytes, perSecond, secondsBetweenActions = Infinity) {
  for (let second = 1; second <= 3600; second++) {
    vi.advanceTimersByTime(1000)
    for (let round = 0; round < perSecond; round++) quota.consumeBytes('a', bytes)
    if (quota.isExhausted('a')) return second
    if (second % secondsBetweenActions === 0) quota.refillOnAction()
  }
  return Infinity
}

test('small deliveries also consume quota, and a user action refunds a tenth', () => {
  const quota = new LogByteQuota(USER_IDLE_TIMEOUT_MS)
  const countDeliveries = () => {
    let count = 0
    for (; !quota.isExhausted('a'); count++) quota.consumeBytes('a', 1)
    return count
  }
  expect(countDeliveries()).toBe(51_201)
  expect(quota.isExhausted('b')).toBe(false)
  quota.refillOnAction()
  expect(countDeliveries()).toBe(5121)
})

test.each([
  ['a countdown', 200, 1],
  ['a progress bar', 200, 60],
  ['a list of 1,000 rows that all change five times a second', 64_000, 5],
])('%s does not exhaust the quota while the user acts periodically', (_, bytes, perSecond) => {
  expect(measureSecondsUntilExhausted(new LogByteQuota(USER_IDLE_TIMEOUT_MS), bytes, perSecond, 290)).toBe(
    Infinity,
  )
})

test.each([
  ['a canvas of 100 particles', 8000, 60],
  ['a list of 1,000 rows that all change ten times a second', 64_000, 10],
])('%s does not exhaust the quota before the idle timeout', (_, bytes, perSecond) => {
  expect(
    measureSecondsUntilExhausted(new LogByteQuota(USER_IDLE_TIMEOUT_MS), bytes, perSecond),
  ).toBeGreaterThan(USER_IDLE_TIMEOUT_MS / 1000)
})

test('a slow retry loop exhausts the quota of an idle user, and elapsed time does not refill an exhausted quota', () => {
  const quota = new LogByteQuota(USER_IDLE_TIMEOUT_MS)
  expect(measureSecondsUntilExhausted(quota, 2048, 100)).toBeLessThan(1000)
  quota.refillOnAction()
  quota.consumeBytes('a', 11 * 2 ** 20)
  vi.advanceTimersByTime(USER_IDLE_TIMEOUT_MS)
  quota.consumeBytes('b', 1)
  expect(quota.isExhausted('a')).toBe(true)
})
