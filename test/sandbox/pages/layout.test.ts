import { expect, test } from 'vitest'
import { startConversation } from '../../support/conversation.ts'
import { createHomeFiles, listConsoleTexts, openHomeInBrowser } from './home-page.ts'

const pollValue = (read) => expect.poll(read, { timeout: 10_000 })

const MEASURING_PAGE = {
  wxml: '<view id="box" data-n="{{1}}" style="height: {{height}}rpx" /><view class="row" wx:for="{{2}}" style="height: 10px" />',
  js: `Page({
    data: { height: 100 },
    onReady() {
      wx.createSelectorQuery().select('#box').boundingClientRect((box) => {
        console.log(box.id, box.dataset.n, box.height)
        this.setData({ height: 300 })
        const query = this.createSelectorQuery()
        query.selectAll('.row').fields({ rect: true, computedStyle: ['height'] })
        query.select('#none').boundingClientRect().selectViewport().scrollOffset()
        query.exec(([rows, none, viewport]) =>
          console.log(rows.map((row) => row.top + ':' + row.height).join(), none, viewport.scrollTop))
      }).exec()
    },
  })`,
}

test('a query in onReady or after setData sees that paint', async () => {
  const { getLogs } = await openHomeInBrowser(MEASURING_PAGE)
  await pollValue(getLogs).toEqual(['box 1 50', '150:10px,160:10px null 0'])
})

test('with no browser, sizes are 0 and one diagnostic says why', async () => {
  const conversation = await startConversation(createHomeFiles(MEASURING_PAGE))
  await conversation.input.openEntryPoint({ kind: 'home' })
  await conversation.waitUntilIdle()
  expect(listConsoleTexts(conversation)).toEqual(['box 1 0', '0:,0: null 0'])
  expect(JSON.stringify(conversation.events).match(/"not-measured"/g)).toHaveLength(1)
})

test('a page handles scrolling, reaching the bottom, intersection observers and pull-down refresh', async () => {
  const { frame, getLogs, drag } = await openHomeInBrowser({
    json: { enablePullDownRefresh: true },
    wxml: `<view id="top" style="height: 100px" bindtap="down">Down</view><view style="height: 3000px" />
      <view id="end" style="height: 40px" bindtap="up">Up</view>`,
    js: `Page({
      onReady() {
        this.createIntersectionObserver().relativeToViewport()
          .observe('#end', (crossing) => console.log(crossing.id, crossing.intersectionRatio))
      },
      down: () => wx.pageScrollTo({ selector: '#end', duration: 0 }),
      up: () => wx.pageScrollTo({ scrollTop: 0, duration: 0 }),
      onPageScroll: ({ scrollTop }) => console.log(scrollTop > 0 ? 'scrolled' : 'at the top'),
      onReachBottom: () => console.log('bottom'),
      onPullDownRefresh() { console.log('refresh'); wx.stopPullDownRefresh() },
    })`,
  })
  await frame.getByText('Down').click()
  await pollValue(() => getLogs().toSorted()).toEqual(['bottom', 'end 1', 'scrolled'])
  await frame.getByText('Up').click()
  await pollValue(() => getLogs().slice(3).toSorted()).toEqual(['at the top', 'end 0'])
  await drag('#top', 0, 120)
  await pollValue(() => getLogs().slice(5)).toEqual(['refresh'])
  await pollValue(() => frame.locator('html[refreshing]').count()).toBe(0)
})

test('a scroll-view scrolls to a child added in the same paint, and reports its edges', async () => {
  const { frame, getLogs } = await openHomeInBrowser({
    wxml: `<view bindtap="more">More</view><view bindtap="rewind">Rewind</view>
      <scroll-view scroll-y style="height: 200px" scroll-into-view="{{into}}" scroll-top="{{top}}" bindscrolltolower="end" bindscrolltoupper="end">
        <view wx:for="{{count}}" id="r{{index}}" style="height: 100px" /></scroll-view>`,
    js: `Page({
      data: { count: 3, top: 1 },
      more() { this.setData({ count: 10, into: 'r8' }) },
      rewind() { this.setData({ top: 0 }) },
      end: ({ detail }) => console.log(detail.direction),
    })`,
  })
  await frame.getByText('More').click()
  await pollValue(getLogs).toEqual(['bottom'])
  expect(await frame.locator('wx-scroll-view').evaluate((node) => node.scrollTop)).toBe(800)
  await frame.getByText('Rewind').click()
  await pollValue(getLogs).toEqual(['bottom', 'top'])
})

test('a circular swiper follows current, and a drag changes it without a tap', async () => {
  const { frame, getLogs, drag } = await openHomeInBrowser({
    wxml: `<view bindtap="last">Last</view><swiper circular duration="0" current="{{current}}" bindchange="turned" bindtap="tapped">
      <swiper-item wx:for="{{3}}" id="s{{index}}">{{index}}</swiper-item></swiper>`,
    js: `Page({
      data: { current: 0 },
      last() { this.setData({ current: 2 }) },
      turned({ detail }) { console.log(detail.current + detail.source); this.setData({ current: detail.current }) },
      tapped: () => console.log('tap'),
    })`,
  })
  const getLeft = (id) => frame.locator(id).evaluate((node) => node.getBoundingClientRect().left)
  await frame.getByText('Last').click()
  await pollValue(() => getLeft('#s2')).toBe(0)
  await drag('wx-swiper', -100, 0)
  await pollValue(getLogs).toEqual(['2', '0touch'])
  await pollValue(() => getLeft('#s0')).toBe(0)
})

test('a reopened page runs no code until the user acts', async () => {
  const { server, page, frame, getConversation, getLogs } = await openHomeInBrowser({
    wxml: `<view id="top" bindtap="hello">Hello</view><video src="/none.mp4" binderror="heard" />
      <swiper autoplay interval="500" circular duration="0" bindchange="heard"><swiper-item wx:for="{{9}}" id="s{{index}}" /></swiper>
      <scroll-view scroll-y scroll-top="90" style="height: 10px" bindscroll="heard"><view style="height: 100px" /></scroll-view>`,
    js: `Page({
      onReady() { this.createIntersectionObserver().relativeToViewport().observe('#top', () => console.log('seen')) },
      heard: ({ type }) => console.log(type),
      hello: () => console.log('hello'),
    })`,
  })
  await pollValue(() => [...new Set(getLogs())].toSorted()).toEqual(['change', 'error', 'scroll', 'seen'])
  const url = page.url()
  await page.goto('about:blank')
  await server.restart()
  await page.goto(url)
  await frame.getByText('Hello').waitFor()
  const countDeliveries = () => getConversation().events.filter(({ type }) => type === 'delivery').length
  const before = countDeliveries()
  await pollValue(() => frame.locator('#s2').evaluate((node) => node.getBoundingClientRect().left)).toBe(0)
  expect(countDeliveries()).toBe(before)
  await frame.getByText('Hello').click()
  await pollValue(getLogs).toContain('hello')
})
