import { expect, test } from 'vitest'
import { BUILT_INS, isPageTag } from '../../../protocol/view/built-ins.ts'
import { pickVisualAttributes } from '../../../server/features/demo/storyboard/visible-nodes.ts'
import { getBuiltIn } from '../../../web/renderer/built-ins/index.ts'

const getPageBuiltIn = (tag) => getBuiltIn({ tag }, 'page')

test.each([...BUILT_INS])('the renderer handles <%s> as BUILT_INS declares', (tag, { leaf }) => {
  expect(getPageBuiltIn(tag)).not.toBe(getPageBuiltIn('no-such-tag'))
  expect(getPageBuiltIn(tag).isLeaf).toBe(leaf)
})

test('an export keeps the selected value of an open picker column', () => {
  expect(pickVisualAttributes({ tag: 'picker-column', attrs: { value: 2, secret: 1 } })).toEqual({ value: 2 })
  expect(isPageTag('picker-column')).toBe(false)
})
