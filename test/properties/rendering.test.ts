import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { resolveNodeTree } from '../../protocol/view/surface-text.ts'
import { buildSurfaceTrees } from '../../server/conversation/log/surface-store.ts'
import { createResultScript, showCard } from '../sandbox/cards/fixture.ts'
import { openRendererPage } from '../support/renderer.ts'
import { getPropertyOptions } from './property-options.ts'
import {
  cardTemplate,
  componentTemplates,
  dataChange,
  formatOutline,
  renderExpectedOutline,
  serializeWxml,
  templateData,
} from './templates.ts'

const USING_COMPONENTS = { 'x-inner': '/skills/demo/x-inner', 'x-outer': '/skills/demo/x-outer' }

function mountCard(card, components, first) {
  const files = Object.entries(components).flatMap(([tag, nodes]) => [
    [`skills/demo/${tag}.wxml`, serializeWxml(nodes)],
    [
      `skills/demo/${tag}.json`,
      {
        component: true,
        usingComponents: tag === 'x-outer' ? { 'x-inner': USING_COMPONENTS['x-inner'] } : {},
      },
    ],
    [
      `skills/demo/${tag}.js`,
      'Component({ options: { multipleSlots: true }, properties: { word: String, on: Boolean, rows: Array } })',
    ],
  ])
  const cardSource = {
    wxml: `<image id="set" bindload="set" />${serializeWxml(card)}`,
    json: { usingComponents: USING_COMPONENTS },
    js: createResultScript(
      'methods: { set({ detail }) { for (const patch of detail.patches) this.setData(patch) } }',
    ),
  }
  return showCard(cardSource, first, Object.fromEntries(files))
}

function applyPatch(state, patch) {
  for (const [path, value] of Object.entries(structuredClone(patch))) {
    const keys = path.match(/\w+/g)
    keys.slice(0, -1).reduce((parent, key) => parent[key], state)[keys.at(-1)] = value
  }
  return structuredClone(patch)
}

function serializeTree({ node, text, children }) {
  if (!node.tag) return text
  const attributes = {
    id: node.attrs?.id,
    on: /--on\b/.test(node.class),
    order: node.style?.match(/\d+/),
    hidden: Boolean(node.attrs?.hidden),
  }
  return formatOutline(node.tag, attributes, children.map(serializeTree).join(''))
}

/** Runs in the browser. One renderer gets every paint, one starts halfway, and one gets only checkpoints. */
function renderInEachMode(steps, outlined) {
  const serializeDom = (dom) =>
    dom.data ??
    outlined(
      dom.localName.slice(3),
      { id: dom.id, on: /--on\b/.test(dom.className), order: dom.style.order, hidden: dom.hidden },
      [...dom.childNodes]
        .filter(({ localName }) => localName?.startsWith('wx-') ?? true)
        .map(serializeDom)
        .join(''),
    )
  const options = { width: 343, screenWidth: 375, theme: 'light', assetUrl: String, onEvent() {} }
  const renderers = [0, 1, 2].map(() => rendering.createRenderer(document.body, options))
  const [incremental, lateJoining, checkpointOnly] = renderers
  const drawn = steps.map(({ paints, checkpoint }, index) => {
    for (const paint of paints) incremental.paint(paint)
    for (const paint of index <= steps.length / 2 ? [checkpoint] : paints) lateJoining.paint(paint)
    checkpointOnly.paint(checkpoint)
    return [...document.querySelectorAll('iframe')].map((frame) =>
      serializeDom(frame.contentDocument.querySelector('wx-root')),
    )
  })
  for (const renderer of renderers) renderer.destroy()
  return drawn
}

test('for any template and data, the headless tree matches the reference interpreter, and Chromium renders that tree', {
  timeout: 600_000,
}, async () => {
  const page = await openRendererPage()
  const batches = fc.array(fc.array(dataChange, { minLength: 1, maxLength: 3 }), {
    minLength: 1,
    maxLength: 10,
    size: 'max',
  })
  const property = fc.asyncProperty(
    cardTemplate,
    componentTemplates,
    templateData,
    batches,
    async (nodes, parts, first, changes) => {
      const state = structuredClone(first)
      const card = await mountCard(nodes, parts, first)
      expect(card.getItem().failure).toBeUndefined()
      const steps = []
      let sentCount = 0
      for (const batch of [[], ...changes]) {
        await card.dispatchEvent('set', 'load', {
          patches: batch.map((createPatch) => applyPatch(state, createPatch(state))),
        })
        const tree = serializeTree(resolveNodeTree(card.getTree()))
        const content = formatOutline('image', { id: 'set' }, '') + renderExpectedOutline(nodes, state, parts)
        expect(tree, [nodes, ...Object.values(parts)].map(serializeWxml).join('\n\n')).toBe(
          formatOutline('root', {}, formatOutline('card', {}, content)),
        )
        expect(card.getNodes().filter(({ tag }) => tag)).toHaveLength(tree.split('</>').length - 1)
        const { paints } = card.conversation
        const checkpoint = buildSurfaceTrees(JSON.parse(JSON.stringify(paints)))
          .get(card.id)
          .toPaint()
        steps.push({ tree, checkpoint, paints: paints.slice(sentCount) })
        sentCount = paints.length
      }
      await card.conversation.close()
      const drawn = await page.evaluate(`(${renderInEachMode})(${JSON.stringify(steps)}, ${formatOutline})`)
      expect(drawn).toEqual(steps.map(({ tree }) => [tree, tree, tree]))
    },
  )
  await fc.assert(property, getPropertyOptions(5, 20))
})

test('slots show in the order of the component, however their content is written', async () => {
  const slots = [
    { type: 'if', condition: 'on', children: [{ type: 'slot', name: '' }], otherwise: [] },
    { type: 'slot', name: 'side' },
  ]
  const element = (tag, slot, children) => ({ type: 'element', tag, slot, children })
  const content = [element('view', 'side', [{ type: 'text', of: "'side'" }]), { type: 'text', of: "'main'" }]
  const card = await mountCard(
    [element('x-inner', '', content)],
    { 'x-inner': slots, 'x-outer': [] },
    { on: false },
  )
  expect(card.getText()).toBe('(main)\n(side)')
  await card.dispatchEvent('set', 'load', { patches: [{ on: true }] })
  expect(card.getText()).toBe('(side)')
})

test('content follows a bound slot name', async () => {
  const content = {
    type: 'element',
    tag: 'view',
    slot: "{{word ? 'side' : ''}}",
    children: [{ type: 'text', of: "'side'" }],
  }
  const parts = { 'x-inner': [{ type: 'slot', name: 'side' }], 'x-outer': [] }
  const card = await mountCard([{ ...content, tag: 'x-inner', slot: '', children: [content] }], parts, {})
  await card.dispatchEvent('set', 'load', { patches: [{ word: 'a' }] })
  expect(card.getText()).toBe('(side)')
})
