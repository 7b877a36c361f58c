// Generators of WXML templates, and a reference interpreter that computes their expected output.
import * as fc from 'fast-check'

const SLOTS = ['', 'side']

const DYNAMIC_SLOT = "{{rows.length % 2 ? 'side' : ''}}"

const word = fc.constantFrom('a', 'b', '拿铁', '<b>&amp;', '😀', '')
const tags = fc.uniqueArray(fc.nat(4), { maxLength: 3 })
const row = fc.record({ key: fc.nat(6), name: word, on: fc.boolean(), tags })
const rows = fc.uniqueArray(row, { selector: ({ key }) => key, maxLength: 5 })
export const templateData = fc.record({ word, on: fc.boolean(), rows })

/** Generates a function from the current data to the argument of a `setData`. */
export const dataChange = fc.oneof(
  fc.record({ word, on: fc.boolean(), rows }, { requiredKeys: [] }).map((patch) => () => patch),
  fc.constant(({ on }) => ({ on: !on })),
  fc.constant(({ rows }) => ({ rows: rows.toReversed() })),
  fc.nat(4).map((by) => ({ rows }) => ({ rows: [...rows.slice(by), ...rows.slice(0, by)] })),
  fc.tuple(fc.nat(4), row, fc.constantFrom('name', 'on', 'tags')).map(
    ([index, values, field]) =>
      ({ rows }) =>
        index < rows.length
          ? { [`rows[${index}].${field}`]: values[field] }
          : { [`rows[${rows.length}]`]: { ...values, key: Math.max(6, ...rows.map(({ key }) => key)) + 1 } },
  ),
)

/** `componentTags` are the components that the template may use, and `slots` the slot names that it may declare. */
function createTemplateArbitrary(componentTags: string[], slots: string[], depth = 3) {
  const leaves = [
    fc.record({ type: fc.constant('text'), of: fc.constantFrom('word', 'row.name', 'tag', 'index') }),
    ...slots.map((name) => fc.constant({ type: 'slot', name })),
  ]
  if (!depth) return fc.array(fc.oneof(...leaves), { maxLength: 2 })
  const children = createTemplateArbitrary(componentTags, slots, depth - 1)
  const condition = fc.constantFrom('on', 'row.on')
  const createBranch = (type, fields) => fc.record({ type: fc.constant(type), children, ...fields })
  const createElement = (...tags) =>
    createBranch('element', {
      tag: fc.constantFrom(...tags),
      slot: fc.constantFrom('', '', 'side', DYNAMIC_SLOT),
      hidden: fc.option(condition, { freq: 2 }),
    })
  const node = fc.oneof(
    ...leaves,
    createElement('view', 'view', 'text', 'button'),
    ...componentTags.map((tag) => createElement(tag)),
    createBranch('if', { condition, otherwise: children }),
    createBranch('for', {
      list: fc.constant('rows'),
      as: fc.constant('row'),
      key: fc.constantFrom('key', 'key', ''),
    }),
    createBranch('for', {
      list: fc.constantFrom('row.tags', 'rows[0].tags'),
      as: fc.constant('tag'),
      key: fc.constant('*this'),
    }),
  )
  return fc.array(node, { minLength: 1, maxLength: 3 })
}

/** Drops each slot that could render with another of its name, since which one gets the content is unspecified. */
function removeDuplicateSlots(nodes, unusedNames = new Set(SLOTS)) {
  return nodes.flatMap((node) => {
    if (node.type === 'slot') return unusedNames.delete(node.name) ? node : []
    if (node.type === 'text') return node
    const elseNames = new Set(unusedNames)
    const children = removeDuplicateSlots(node.children, node.type === 'for' ? new Set() : unusedNames)
    const otherwise = node.otherwise && removeDuplicateSlots(node.otherwise, elseNames)
    for (const name of unusedNames) if (!elseNames.has(name)) unusedNames.delete(name)
    return { ...node, children, otherwise }
  })
}

export const cardTemplate = createTemplateArbitrary(['x-inner', 'x-outer'], [])

export const componentTemplates = fc.record({
  'x-inner': createTemplateArbitrary([], SLOTS, 2).map((nodes) => removeDuplicateSlots(nodes)),
  'x-outer': createTemplateArbitrary(['x-inner'], SLOTS, 2).map((nodes) => removeDuplicateSlots(nodes)),
})

const WRITERS = {
  text: ({ of }) => `({{${of}}})`,
  slot: ({ name }) => `<slot name="${name}" />`,
  if: ({ condition, children, otherwise }) =>
    `<block wx:if="{{${condition}}}">${serializeWxml(children)}</block><block wx:else>${serializeWxml(otherwise)}</block>`,
  for: ({ list, as, key, children }) =>
    `<block wx:for="{{${list}}}" wx:for-item="${as}" ${key && `wx:key="${key}"`}>${serializeWxml(children)}</block>`,
  element: ({ tag, slot, hidden, children }) =>
    `<${tag} id="n{{row.key}}" class="{{on ? 'on' : ''}}" style="order: {{rows.length}}" slot="${slot}"
      ${tag.includes('-') ? 'word="{{word}}" on="{{!on}}" rows="{{rows}}"' : `hidden="{{${hidden ?? false}}}"`}>${serializeWxml(children)}</${tag}>`,
}

export const serializeWxml = (nodes) => nodes.map((node) => WRITERS[node.type](node)).join('')

const resolvePath = (path, scope) => path.split(/\W+/).reduce((value, key) => value?.[key], scope)

/** Formats one element of an outline. Adjacent texts are concatenated, as they are on screen. */
export const formatOutline = (tag, { id = '', on = false, order = '', hidden = false }, content) =>
  `<${[tag, id, on, order, hidden]}>${content}</>`

/**
 * Returns the outline of `nodes`. `components` are templates by tag, and `slotContents` is the content by slot
 * name.
 */
export function renderExpectedOutline(nodes, templateData, components, slotContents = new Map()) {
  const joinOutlines = (parts = []) => parts.map(({ outline }) => outline).join('')
  const renderNodes = (list, scope) => list.flatMap((node) => RENDERERS[node.type](node, scope))
  const RENDERERS = {
    text: ({ of }, scope) => ({ slot: '', outline: `(${resolvePath(of, scope) ?? ''})` }),
    slot: ({ name }) => ({ slot: '', outline: joinOutlines(slotContents.get(name)) }),
    if: ({ condition, children, otherwise }, scope) =>
      renderNodes(resolvePath(condition, scope) ? children : otherwise, scope),
    for: ({ list, as, children }, scope) =>
      (resolvePath(list, scope) ?? []).flatMap((item, index) =>
        renderNodes(children, { ...scope, [as]: item, index }),
      ),
    element({ tag, slot, hidden, children }, scope) {
      const parts = renderNodes(children, scope)
      const componentTemplate = components[tag]
      const content = componentTemplate
        ? renderExpectedOutline(
            componentTemplate,
            { ...templateData, on: !templateData.on },
            components,
            Map.groupBy(parts, (part) => part.slot),
          )
        : joinOutlines(parts)
      const attributes = {
        id: `n${scope.row?.key ?? ''}`,
        on: templateData.on,
        order: templateData.rows.length,
        hidden: Boolean(!componentTemplate && hidden && resolvePath(hidden, scope)),
      }
      return {
        slot: slot === DYNAMIC_SLOT ? SLOTS[templateData.rows.length % 2] : slot,
        outline: formatOutline(tag, attributes, content),
      }
    },
  }
  return joinOutlines(renderNodes(nodes, templateData))
}
