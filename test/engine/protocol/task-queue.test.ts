import { setImmediate } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { TaskQueue } from '../../../protocol/task-queue.ts'

test('a task starts asynchronously, and its caller resumes before the next task starts', async () => {
  const queue = new TaskQueue()
  const order = []
  queue.add(() => order.push('first')).then(() => order.push('first resolved'))
  queue
    .add(() => Promise.reject(new Error('second')))
    .catch(({ message }) => order.push(`${message} rejected`))
  queue.add(() => order.push('third'))
  order.push('added')
  await queue.waitUntilIdle()
  expect(order).toEqual(['added', 'first', 'first resolved', 'second rejected', 'third'])
})

test('waitUntilIdle includes tasks that are added later, and waitForCurrentTasks does not', async () => {
  const queue = new TaskQueue()
  const order = []
  queue.add(() => void queue.add(() => setImmediate().then(() => order.push('nested task'))))
  await Promise.all([
    queue.waitUntilIdle().then(() => order.push('idle')),
    queue.waitForCurrentTasks().then(() => order.push('current tasks')),
  ])
  expect(order).toEqual(['current tasks', 'nested task', 'idle'])
})
