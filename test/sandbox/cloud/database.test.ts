import { describe, expect, test } from 'vitest'
import { getDiagnosticCodes, startConversation } from '../../support/conversation.ts'
import {
  createCloudFiles,
  createCloudFunctionSource,
  createSeedConfig,
  runInCloudFunction,
  runWithCloudClient,
} from './fixture.ts'

const GOODS = [
  {
    _id: 'a',
    name: 'Latte',
    price: 30,
    tags: ['hot', 'milk'],
    shop: { city: '深圳', open: true },
    sizes: [{ ml: 300 }],
    at: { $date: '2026-01-01T00:00:00Z' },
  },
  {
    _id: 'b',
    name: 'lemon tea',
    price: 18,
    tags: ['cold'],
    shop: { city: '广州', open: true },
    sizes: [{ ml: 500 }],
    at: { $date: '2026-03-01T00:00:00Z' },
  },
  {
    _id: 'c',
    name: 'Mocha',
    price: 34,
    tags: ['hot', 'milk', 'sweet'],
    shop: { city: '深圳', open: false },
    marks: [3, 9],
  },
]

const QUERIES = {
  '{ price: 30 }': 'a',
  '{ price: _.eq(18) }': 'b',
  '{ price: _.neq(18) }': 'ac',
  '{ price: _.gt(18).and(_.lt(34)) }': 'a',
  '{ price: _.gte(30).lte(34) }': 'ac',
  '{ price: _.lt(20).or(_.gt(32)) }': 'bc',
  '{ price: _.or([_.eq(18), _.eq(30)]) }': 'ab',
  '{ price: _.in([18, 34]) }': 'bc',
  '{ price: _.nin([18, 34]) }': 'a',
  '{ price: _.not(_.gt(20)) }': 'b',
  '{ marks: _.exists(true) }': 'c',
  '{ marks: null }': 'ab',
  "{ tags: 'hot' }": 'ac',
  "{ tags: _.all(['milk', 'sweet']) }": 'c',
  '{ tags: _.size(1) }': 'b',
  '{ sizes: _.elemMatch({ ml: _.gt(400) }) }': 'b',
  '{ marks: _.elemMatch(_.gt(4).lt(10)) }': 'c',
  '{ marks: _.elemMatch(_.gt(4).lt(8)) }': '',
  "{ shop: { city: '深圳' } }": 'ac',
  "{ shop: _.eq({ city: '深圳' }) }": '',
  "{ 'shop.open': false }": 'c',
  '{ name: /^l/gi }': 'ab',
  "{ name: db.RegExp({ regexp: 'CHA$', options: 'i' }) }": 'c',
  "{ at: _.gt(new Date('2026-02-01')) }": 'b',
  '{ at: _.lt(db.serverDate()) }': 'ab',
  "_.or([{ price: 18 }, { name: 'Mocha' }])": 'bc',
  "_.and([{ tags: 'hot' }, _.or({ price: 30 }, { price: 18 })])": 'a',
  '{ price: 30, name: undefined }': 'a',
}

const UPDATES = {
  '{ n: _.inc(2), fresh: _.inc(1) }': { n: 5, fresh: 1 },
  '{ n: _.mul(4) }': { n: 12 },
  '{ n: _.min(1) }': { n: 1 },
  '{ n: _.max(1) }': { n: 3 },
  '{ n: _.remove() }': { n: undefined },
  '{ o: { a: 9 } }': { o: { a: 9, b: 2 } },
  '{ o: _.set({ a: 9 }) }': { o: { a: 9 } },
  '{ list: _.push(4), fresh: _.push([1, 2]) }': { list: [1, 2, 3, 4], fresh: [1, 2] },
  '{ list: _.push({ each: [7], position: 1, slice: 3 }) }': { list: [1, 7, 2] },
  '{ list: _.pop() }': { list: [1, 2] },
  '{ list: _.shift() }': { list: [2, 3] },
  '{ list: _.unshift([0]) }': { list: [0, 1, 2, 3] },
  '{ list: _.addToSet(2), fresh: _.addToSet(2) }': { fresh: [2] },
  '{ list: _.addToSet({ each: [3, 4] }) }': { list: [1, 2, 3, 4] },
  '{ list: _.pull(2) }': { list: [1, 3] },
  '{ list: _.pull(_.gte(2)) }': { list: [1] },
  "{ 'list.0': 8 }": { list: [8, 2, 3] },
}

const runOnClient = async (body, extraFiles) =>
  runWithCloudClient(await startConversation(createCloudFiles({}, extraFiles)), body)

describe.each([
  ['an interface', runOnClient],
  ['a function', runInCloudFunction],
])('from %s', (_where, run) => {
  test('each query command finds its documents', async () => {
    const { value } = await run(
      `const found = []
      for (const where of [${Object.keys(QUERIES)}])
        found.push((await db.collection('goods').where(where).get()).data.map((it) => it._id).join(''))
      return found`,
      createSeedConfig({ goods: GOODS }),
    )
    expect(Object.fromEntries(Object.keys(QUERIES).map((key, index) => [key, value[index]]))).toEqual(QUERIES)
  })

  test('each update command changes only its field', async () => {
    const before = { n: 3, o: { a: 1, b: 2 }, list: [1, 2, 3] }
    const { value } = await run(
      `const after = [], doc = db.collection('things').doc('x')
      for (const data of [${Object.keys(UPDATES)}]) {
        await doc.set({ data: ${JSON.stringify(before)} })
        await doc.update({ data })
        after.push((await doc.field({ _id: false, _openid: false }).get()).data)
      }
      return after`,
      {},
    )
    expect(value).toEqual(Object.values(UPDATES).map((change) => ({ ...before, ...change })))
  })

  test('results and failures have the platform’s shapes', async () => {
    const { value } = await run(
      `const things = db.collection('things'), failure = (error) => [error instanceof Error, error.errCode, error.errMsg]
      return [
        await things.add({ data: { _id: 'x', at: db.serverDate({ offset: 60000 }) } }),
        (await things.doc('x').get()).data.at - new Date() > 50000,
        await things.add({ data: { _id: 'x' } }).catch(failure),
        await things.doc('y').set({ data: { n: 1 } }),
        await things.where({ n: 1 }).update({ data: { n: 2 } }),
        await things.count(),
        await things.doc('x').remove(),
        await things.doc('x').get().catch(failure),
        await (async () => things.where({ n: undefined }).remove())().catch(() => 'refused'),
      ]`,
      {},
    )
    expect(value).toEqual([
      { _id: 'x', errMsg: 'collection.add:ok' },
      true,
      [true, -502001, expect.stringContaining('duplicate key')],
      { _id: 'y', stats: { updated: 0, created: 1 }, errMsg: 'document.set:ok' },
      { stats: { updated: 1 }, errMsg: 'collection.update:ok' },
      { total: 2, errMsg: 'collection.count:ok' },
      { stats: { removed: 1 }, errMsg: 'document.remove:ok' },
      [true, -1, 'document.get:fail document with _id x does not exist'],
      'refused',
    ])
  })

  test('get sorts, skips, limits and projects fields', async () => {
    const { value } = await run(
      `return (await db.collection('goods').orderBy('shop.open', 'desc').orderBy('price', 'asc').skip(1).limit(2).field({ name: true }).get()).data`,
      createSeedConfig({ goods: GOODS }),
    )
    expect(value).toEqual([
      { _id: 'a', name: 'Latte' },
      { _id: 'c', name: 'Mocha' },
    ])
  })

  test('reading an empty collection reports its name', async () => {
    const { value, diagnostics } = await run(`return (await db.collection('orders').get()).data`, {})
    expect(value).toEqual([])
    expect(diagnostics).toMatchObject([
      { code: 'cloud-collection-empty', message: expect.stringContaining('"orders"') },
    ])
  })
})

test('a page has 20 documents on the client, and 100 to 1000 in a function', async () => {
  const sizes = `const all = db.collection('many'); return [(await all.get()).data.length, (await all.limit(5000).get()).data.length]`
  const seedFiles = createSeedConfig({ many: Array.from({ length: 1100 }, (_, n) => ({ n })) })
  expect((await runOnClient(sizes, seedFiles)).value).toEqual([20, 20])
  expect((await runInCloudFunction(sizes, seedFiles)).value).toEqual([100, 1000])
})

test('only documents that a client adds get an _openid, which equals the OPENID in functions', async () => {
  const f = createCloudFunctionSource(
    `await db.collection('notes').add({ data: { by: 'function' } }); return cloud.getWXContext().OPENID`,
  )
  const { value } = await runWithCloudClient(
    await startConversation(createCloudFiles({ f })),
    `const notes = db.collection('notes')
    await new Promise((success) => notes.add({ data: { by: 'client' }, success }))
    return [await call('f'), (await notes.get()).data, (await notes.where({ _openid: '{openid}' }).count()).total]`,
  )
  const _id = expect.stringMatching(/^[\da-f]{32}$/)
  expect(value.slice(1)).toEqual([
    [
      { _id, by: 'client', _openid: value[0] },
      { _id, by: 'function' },
    ],
    1,
  ])
})

test('an aggregation groups and joins without mutating documents', async () => {
  const { value } = await runInCloudFunction(
    `const { list } = await db.collection('goods').aggregate().match({ price: _.gt(1) })
      .group({ _id: '$shop.city', n: $.sum(1), dear: $.max($.multiply(['$price', 2])) }).sort({ n: -1 })
      .lookup({ from: 'cities', localField: '_id', foreignField: '_id', as: 'city' }).end()
    return list`,
    createSeedConfig({ goods: GOODS, cities: [{ _id: '深圳', code: 755 }] }),
  )
  expect(value).toEqual([
    { _id: '深圳', n: 2, dear: 68, city: [{ _id: '深圳', code: 755 }] },
    { _id: '广州', n: 1, dear: 36, city: [] },
  ])
})

test('createCollection fails for an existing collection, and parallel writes all apply', async () => {
  const item = await runInCloudFunction(
    `await db.createCollection('hits')
    const again = await db.createCollection('hits').catch((error) => error.errCode)
    await db.collection('hits').add({ data: { _id: 'h', n: 0 } })
    await Promise.all(Array.from({ length: 30 }, () => db.collection('hits').doc('h').update({ data: { n: _.inc(1) } })))
    return [again, (await db.collection('hits').doc('h').get()).data.n]`,
  )
  expect([item.value, getDiagnosticCodes(item)]).toEqual([[-501001, 30], []])
})
