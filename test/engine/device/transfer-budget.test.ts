import { expect, test } from 'vitest'
import { MEGABYTE } from '../../../protocol/wx/local-files.ts'
import { MockRegistry } from '../../../server/device/mocks.ts'
import { Network } from '../../../server/device/network.ts'
import { evaluateInInterface } from '../../support/conversation.ts'

const URL = 'https://shop.test/large'

test('responses count against 200 MB until their signals abort', async () => {
  const mocks = new MockRegistry(() => [{ url: URL, body: 'a'.repeat(MEGABYTE) }], '')
  const network = new Network('off', [], { mocks })
  const controller = new AbortController()
  network.budget.reserveBytes(199 * MEGABYTE, controller.signal)
  await network.fetch({ url: URL })
  await network.fetch({ url: URL, signal: controller.signal })
  await expect(network.fetch({ url: URL })).rejects.toThrow('exceed 200 MB')
  controller.abort()
  expect((await network.fetch({ url: URL })).status).toBe(200)
})

test('a delivered response no longer counts, so sequential transfers can exceed 200 MB in all', async () => {
  const { value } = await evaluateInInterface(
    `let count = 0
    for (; count < 10; count++) await new Promise((success, fail) => wx.downloadFile({ url: '${URL}', success, fail }))
    return count`,
    { mocks: [{ url: URL, body: 'a'.repeat(21 * MEGABYTE) }] },
  )
  expect(value).toBe(10)
})
