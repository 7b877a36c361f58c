import { createApiFiles, createCardFiles, createHandlerCode, testRule } from './rule-fixtures.ts'

const SCHEMA = { outputSchema: { type: 'object', properties: { a: {}, b: {} }, required: ['a'] } }
const OK_FUNCTION =
  'function ok(data) { const result = { isError: false }; if (data) result.structuredContent = data; return result }'

testRule('output-schema', {
  reports: {
    'returns c,': createApiFiles(createHandlerCode('structuredContent: { a, c }'), SCHEMA),
    'without a,': createApiFiles('async () => ok({ b })', SCHEMA, { index: OK_FUNCTION }),
  },
  accepts: {
    'a match': createApiFiles(createHandlerCode('structuredContent: { a }'), SCHEMA),
    'an error': createApiFiles(createHandlerCode('isError: true, structuredContent: { why }'), SCHEMA),
    'a spread': createApiFiles(createHandlerCode('structuredContent: { ...rest }'), SCHEMA),
    'a later field': createApiFiles(
      '() => { const data = {}; data.a = 1; return { structuredContent: data } }',
      SCHEMA,
    ),
    'a merge': createApiFiles(
      '() => { const data = {}; Object.assign(data, x); return { structuredContent: data } }',
      SCHEMA,
    ),
  },
})

const PAGE = { _meta: { ui: { pagePath: '/pages/index/index' } } }
const createSkillWithHandoff = (handoff: string, page = 'Page({ onLoad({ id }) {} })') =>
  createApiFiles(createHandlerCode(`handoff: ${handoff}`), PAGE, { files: { 'pages/index/index.js': page } })

testRule('handoff-missing', {
  reports: { 'returns no handoff': createApiFiles(createHandlerCode(''), PAGE) },
  accepts: {
    'a handoff': createSkillWithHandoff('{}'),
    'an unknown result': createApiFiles('() => build()', PAGE),
  },
})

testRule('handoff-invalid', {
  reports: { 'names no page': createApiFiles(createHandlerCode('handoff: {}')) },
  accepts: { 'a path': createApiFiles(createHandlerCode(`handoff: { path: '/pages/index/index' }`)) },
})

testRule('handoff-query-object', {
  reports: { 'as a string': createSkillWithHandoff('() => ({ query: { id } })') },
  accepts: { 'a string': createSkillWithHandoff(`{ query: 'id=1' }`) },
})

testRule('handoff-query-unread', {
  reports: { 'hands orderId, from': createSkillWithHandoff(`{ query: 'orderId=' + a + '&from=chat' }`) },
  accepts: {
    'a key that is read': createSkillWithHandoff(`{ query: 'a=1&id=' + a }`),
    'a computed query': createSkillWithHandoff('{ query: build() }'),
  },
})

testRule('page-unknown', {
  reports: { '/pages/gone': createSkillWithHandoff(`{ path: '/pages/gone' }`) },
  accepts: { 'a page': createSkillWithHandoff(`{ path: '/pages/index/index' }`) },
})

testRule('card-without-handoff', {
  reports: { 'only text for act': createCardFiles({}) },
  accepts: { 'a handoff': createCardFiles({}, createHandlerCode(`handoff: { path: '/pages/index/index' }`)) },
})

const createLinkSchema = (link: object, others = { name: { type: 'string' } }) => ({
  type: 'object',
  properties: {
    path: { type: 'string', format: 'page-link', 'x-link-text-field': 'name', ...link },
    ...others,
  },
})
const createSkillWithOutput = (outputSchema: object) => createApiFiles('f', { outputSchema })
const createSkillWithField = (field: object, others = {}) =>
  createSkillWithOutput({ type: 'object', properties: { field, ...others } })

testRule('page-link-invalid', {
  reports: {
    'exactly "format"': createSkillWithOutput(createLinkSchema({ format: 'pageLink' })),
    '"type": "string"': createSkillWithOutput(createLinkSchema({ type: 'number' })),
    'needs an x-link-text-field': createSkillWithOutput(createLinkSchema({ 'x-link-text-field': undefined })),
    'no property of the same object': createSkillWithField(createLinkSchema({}, {}), {
      name: { type: 'string' },
    }),
    'must be a string': createSkillWithOutput(createLinkSchema({}, { name: { type: 'number' } })),
    'under oneOf': createSkillWithField({ oneOf: [createLinkSchema({})] }),
    'under $defs': createSkillWithOutput({
      type: 'object',
      properties: { a: { $ref: '#/$defs/a' } },
      $defs: { a: createLinkSchema({}) },
    }),
    'without "type": "array"': createSkillWithField({ items: createLinkSchema({}) }),
  },
  accepts: { 'a link in a list': createSkillWithField({ type: 'array', items: createLinkSchema({}) }) },
})

testRule('image-url-visible', {
  reports: {
    'act.coverUrl': createSkillWithField({}, { coverUrl: { type: 'string' } }),
    'act.a': createApiFiles(createHandlerCode(`structuredContent: { a: 'https://example.com/a.png' }`)),
  },
  accepts: {
    _meta: createApiFiles(createHandlerCode(`_meta: { a: 'https://example.com/a.png' }`)),
    'other fields': createSkillWithField(
      {},
      { imageCount: { type: 'number' }, icon: { type: 'string' }, topic: { type: 'string' } },
    ),
  },
})

const createSkillWithText = (text: string) =>
  createApiFiles(`async () => ({ content: [{ type: 'text', text: '${text}' }] })`)
testRule('bare-instruction', {
  reports: {
    'no fact': createSkillWithText('接下来请务必为用户展示订单确认卡片'),
    'content of act': createSkillWithText('Now show the card.'),
  },
  accepts: { 'a fact and an action': createSkillWithText('已查到订单。请把卡片展示给用户。') },
})
