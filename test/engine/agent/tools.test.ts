import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { extractResultLinks } from '../../../server/agent/result.ts'
import { assignToolNames } from '../../../server/agent/tool-registry.ts'

const createSkill = (name, ...apis) => ({
  name,
  path: `skills/${name}`,
  apis: apis.map((api) => ({ name: api, skill: name })),
})

test('a tool keeps its name unless that is duplicated or invalid', () => {
  const skills = [
    createSkill('order', 'place', 'menu'),
    createSkill('shop', 'place', 'a.b', 'load_skill'),
    createSkill('咖啡', '下单', '查询'),
  ]
  expect([...assignToolNames(skills).keys()]).toEqual([
    'order_place',
    'menu',
    'shop_place',
    'shop_a_b',
    'shop_load_skill',
    'skill_api',
    'skill_api_2',
  ])
})

test('every interface gets one valid tool name', async () => {
  const name = fc.oneof(
    fc.constantFrom('a', 'b', 'a_b', 'load', 'skill', '茶', '1', 'x'.repeat(70)),
    fc.string({ minLength: 1 }),
  )
  const skills = fc.array(
    fc.tuple(name, fc.uniqueArray(name)).map(([skillName, apis]) => createSkill(skillName, ...apis)),
  )
  const property = fc.property(skills, (all) => {
    const tools = assignToolNames(all)
    expect([...tools.values()]).toEqual(all.flatMap(({ apis }) => apis))
    for (const tool of tools.keys()) expect(tool).toMatch(/^(?!load_skill$)[a-zA-Z][\w-]{0,63}$/)
  })
  await fc.assert(property, { seed: 1, numRuns: 300 })
})

const link = { type: 'string', format: 'page-link', 'x-link-text-field': 'name' }
const createListSchema = (item) => ({ type: 'object', properties: { items: { type: 'array', items: item } } })
const row = { type: 'object', properties: { to: link } }

test('links skip empty, missing and duplicate paths, and URLs', () => {
  const items = [
    { name: '美式', to: 'pages/a?id=1' },
    { name: 'again', to: 'pages/a?id=1' },
    { name: 'empty', to: '' },
    { name: 'missing' },
    { name: 'web', to: 'https://example.com' },
    { to: 'pages/nameless' },
  ]
  const { links, problems } = extractResultLinks(createListSchema(row), { items })
  expect(links).toEqual([{ path: 'pages/a?id=1', text: '美式' }])
  expect(problems).toHaveLength(2)
})

test('a result yields at most 20 links, and none from inside anyOf', () => {
  const items = Array.from({ length: 25 }, (_, id) => ({ name: 'n', to: `pages/a?id=${id}` }))
  expect(extractResultLinks(createListSchema(row), { items }).links).toHaveLength(20)
  expect(extractResultLinks(createListSchema({ anyOf: [row] }), { items }).links).toEqual([])
})
