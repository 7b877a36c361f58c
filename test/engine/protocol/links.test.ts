import { expect, test } from 'vitest'
import { findPageLink, formatPageLinkLabel } from '../../../protocol/events/result.ts'

const links = new Map([
  ['/pages/drink?name=冰 美式', '冰美式'],
  ['pages/sale?off=50%&tag=%E6%96%B0', 'Sale'],
  ['pages/bytes?q=%FF', 'Bytes'],
])

test.each([
  ['/pages/drink?name=冰 美式', '冰美式'],
  ['pages/drink?name=%E5%86%B0%20%e7%be%8e%e5%bc%8f', '冰美式'],
  ['/pages/sale?off=50%25&tag=新', 'Sale'],
  ['/pages/bytes?q=%FF', 'Bytes'],
])('%s resolves to a returned page link', (target, text) => {
  const link = findPageLink(links, target)
  expect(link.text).toBe(text)
  expect(links.has(link.path)).toBe(true)
})

test.each([
  '',
  'pages/drink',
  '/pages/drink?name=拿铁',
  '//pages/bytes?q=%FF',
  'https://example.com/pages/drink',
])('"%s" is not a link', (target) => expect(findPageLink(links, target)).toBeUndefined())

test('a label contains the Mini Program name and the link text', () => {
  expect(formatPageLinkLabel('Cafe', { path: 'a', text: '冰美式' })).toBe('#小程序：Cafe/冰美式')
  expect(formatPageLinkLabel('Cafe', { path: 'a', text: '' })).toBe('#小程序：Cafe')
})
