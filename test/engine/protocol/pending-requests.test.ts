import { expect, test } from 'vitest'
import { PendingRequests } from '../../../protocol/pending-requests.ts'

test('each request receives one response, and after close that is the response given to close', () => {
  const requests = new PendingRequests()
  const responses = []
  const addRequest = (name) => requests.add((response) => responses.push(`${name}: ${response}`))
  const [first, second] = ['first', 'second'].map(addRequest)
  requests.resolve(second, 'ok')
  requests.resolve(second, 'duplicate')
  requests.close('exited')
  requests.resolve(first, 'late')
  addRequest('third')
  expect(responses).toEqual(['second: ok', 'first: exited', 'third: exited'])
  expect(requests.size).toBe(0)
})
