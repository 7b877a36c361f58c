import { expect, test } from 'vitest'
import { adaptCss } from '../../../web/renderer/css.ts'

const context = { theme: 'dark', screenWidth: 375, assetUrl: (src) => `/asset?src=${src}` }

test.each([
  ['margin:-10rpx .5rpx calc(100% - 20RPX)', 'margin:-5px 0.25px calc(100% - 10px)'],
  ['.mt-20rpx{top:20rpx}', '.mt-20rpx{top:10px}'],
  ['@media (min-width:600rpx){a{top:2rpx}}', '@media (min-width:300px){a{top:1px}}'],
  ['@media (prefers-color-scheme: dark){}', '@media (min-width:0){}'],
  ['@media (prefers-color-scheme:light){}', '@media (max-width:0){}'],
  ['content:"10rpx;{";top:2rpx', 'content:"10rpx;{";top:1px'],
  ['background:url(a-10rpx.png) 2rpx', 'background:url("/asset?src=a-10rpx.png") 1px'],
  ["background:URL( 'a (1).png' )", 'background:url("/asset?src=a (1).png")'],
  ['background:url(data:image/png;base64,+10rpx)', 'background:url(data:image/png;base64,+10rpx)'],
  ["/* it's */top:2rpx", 'top:1px'],
  ['bottom:env(safe-area-inset-bottom)', 'bottom:0px'],
  ['animation:a 1s;transition-delay:1s;top:0', ';;top:0'],
  ['overflow-y:scroll', 'overflow-y:hidden'],
  ['overflow:auto', 'overflow:auto;overflow-y:hidden'],
  ['overflow:visible', 'overflow:visible'],
  ['text-overflow: ellipsis', 'text-overflow: ellipsis;overflow:hidden'],
  [
    '-wx-line-clamp:2',
    'display:-webkit-box;-webkit-box-orient:vertical;-webkit-line-clamp:2;overflow:hidden',
  ],
])('%s becomes %s', (wxss, css) => {
  expect(adaptCss(wxss, context)).toBe(css)
})
