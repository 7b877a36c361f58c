import { expect, test } from 'vitest'
import { findDate, findTime } from '../../../server/models/offline/dates.ts'
import { parseNumber } from '../../../server/models/offline/numbers.ts'
import { createStringSchema, createTool, startOfflineChat } from './offline-project.ts'

test.each(
  Object.entries({
    两: 2,
    十五: 15,
    二十: 20,
    三百五: 350,
    三百零五: 305,
    一万二: 12000,
    seven: 7,
    '1.5': 1.5,
  }),
)('the number %s', (words, value) => expect(parseNumber(words)).toBe(value))

test.each([
  ['大后天', '2027-01-05'],
  ['下周三', '2027-01-06'],
  ['周日', '2027-01-03'],
  ['三月八号', '2027-03-08'],
  ['1月1日', '2028-01-01'],
  ['2月30日', undefined],
  ['the day after tomorrow', '2027-01-04'],
  ['next Friday', '2027-01-08'],
  ['March 3rd', '2027-03-03'],
])('on Saturday 2027-01-02, %s', (words, date) =>
  expect(findDate(words, new Date('2027-01-02'))?.value).toBe(date),
)

test.each([
  ['晚上七点半', '19:30'],
  ['9:05', '09:05'],
  ['at 7 pm', '19:00'],
  ['12am', '00:00'],
  ['快一点', undefined],
])('the time %s', (words, time) => expect(findTime(words)?.value).toBe(time))

const TOOLS = [
  createTool('rail', 'searchTrains', 'Search trains between two cities.', {
    'from!': createStringSchema('Departure city'),
    'to!': createStringSchema('Arrival city'),
    date: createStringSchema('Travel date'),
    passengers: { type: 'integer' },
    direct: { type: 'boolean', description: 'Only direct trains' },
  }),
  createTool('notes', 'addTask', '新增待办。', { 'title!': createStringSchema('待办标题') }),
  createTool('cup', 'logWater', '记录喝水量。', { 'amountMl!': { type: 'integer', description: '毫升' } }),
  createTool('rooms', 'findRooms', '查询空教室。', {
    'campus!': createStringSchema('校区名称'),
    'startSection!': { type: 'integer' },
    'endSection!': { type: 'integer' },
  }),
  createTool('tea', 'brewTea', '泡茶。', {
    'specs!': {
      type: 'object',
      properties: {
        size: createStringSchema("'large'（大杯）/ 'xl'（超大杯）", { enum: ['large', 'xl'] }),
        sugar: createStringSchema("none=无糖，full=全糖。默认 'full'", { enum: ['none', 'full'] }),
        extras: {
          type: 'array',
          description: 'pearl（珍珠）、jelly（椰果）',
          items: { enum: ['pearl', 'jelly'] },
        },
      },
    },
  }),
  createTool('post', 'saveAddress', '保存收货地址。', {
    'name!': createStringSchema('收货人姓名'),
    'phone!': createStringSchema('手机号'),
    'detail!': createStringSchema('详细地址'),
  }),
]

test.each([
  [
    'direct trains from Leeds to York tomorrow for two people',
    { from: 'Leeds', to: 'York', date: '2027-01-03', passengers: 2, direct: true },
  ],
  ['后天从北京到上海的高铁', { from: 'Beijing', to: 'Shanghai', date: '2027-01-04' }],
  ['新增待办：明天删除旧文件', { title: '明天删除旧文件' }],
  ['add a task buy milk', { title: 'buy milk' }],
  ['喝了半升水', { amountMl: 500 }],
  ['东湖校区第3到4节的空教室', { campus: '东湖校区', startSection: 3, endSection: 4 }],
  ['泡茶，超大杯，加椰果，不要珍珠', { specs: { size: 'xl', sugar: 'full', extras: ['jelly'] } }],
  [
    '保存地址：张三 13800138000 杭州市文一路10号',
    { name: '张三', phone: '13800138000', detail: '杭州市文一路10号' },
  ],
])('%s', async (message, args) =>
  expect((await startOfflineChat(TOOLS).sendMessage(message)).calls.map(([, sent]) => sent)).toEqual([args]),
)
