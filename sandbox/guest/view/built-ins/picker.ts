import type { JsonObject } from '../../../../protocol/json.ts'
import type { SurfaceBackend } from '../backend.ts'
import type { ViewNode } from '../node.ts'
import {
  type BuiltInControl,
  getRootNode,
  getStringAttribute,
  setModelAttribute,
  triggerNodeEvent,
} from './control.ts'
import { getPickerMode, type PickerColumn, type PickerMode } from './picker-modes.ts'

/** An open picker. Its parts are painted nodes outside any template, so it also works headless. */
class PickerSheet {
  readonly node: ViewNode
  readonly #picker: ViewNode
  readonly #mode: PickerMode
  readonly #columnContainer: ViewNode
  readonly #fieldContainer: ViewNode
  #columns: PickerColumn[] = []
  #selection: number[] = []

  constructor(picker: ViewNode) {
    this.#picker = picker
    this.#mode = getPickerMode(picker.attrs.get('mode'))
    this.#columnContainer = this.#createElement('picker-columns')
    this.#fieldContainer = this.#createElement('picker-blanks')
    const bar = this.#createElement('picker-bar', {}, [
      this.#createElement('picker-cancel', {}, ['取消']),
      getStringAttribute(picker, 'header-text'),
      this.#createElement('picker-confirm', {}, ['确定']),
    ])
    this.node = this.#createElement('picker-sheet', {}, [bar, this.#columnContainer, this.#fieldContainer])
    // Inserted first, so that a search by text matches the sheet before the page.
    const root = getRootNode(picker)
    root.insertBefore(this.node, root.children[0] as ViewNode)
    picker.setAttribute('open', true)
    this.refresh('value')
  }

  /** Updates the sheet after the page sets `attribute`, for example to link columns. */
  refresh(attribute?: string): void {
    const attrs = this.#getAttributes()
    const requested = attribute === 'value' ? this.#mode.parseValue(attrs) : this.#selection
    const columns: PickerColumn[] = []
    const selection: number[] = []
    for (
      let column = this.#mode.getNextColumn(attrs, selection);
      column;
      column = this.#mode.getNextColumn(attrs, selection)
    ) {
      const { first, labels } = column
      selection.push(
        Math.max(
          first,
          Math.min(Math.trunc(requested[selection.length] ?? first), first + labels.length - 1),
        ),
      )
      columns.push(column)
    }
    this.#renderColumns(columns, selection)
    if (attribute === 'value' || !attribute) this.#renderTextFields(selection)
    this.#columns = columns
    this.#selection = selection
  }

  /** Selects the option at `index` in `columnNode`. */
  selectIndex(columnNode: ViewNode, index: number): void {
    const column = this.#columnContainer.children.indexOf(columnNode)
    const { first = 0, labels = [] } = this.#columns[column] ?? {}
    if (labels[index] === undefined || this.#selection[column] === first + index) return
    this.#selection[column] = first + index
    this.refresh()
    if (this.#mode.onChoice === 'columnchange')
      triggerNodeEvent(this.#picker, 'columnchange', { column, value: index })
  }

  selectOption(option: ViewNode): void {
    const columnNode = option.parent as ViewNode
    this.selectIndex(columnNode, columnNode.children.indexOf(option))
    if (this.#mode.onChoice === 'confirm') this.confirm()
  }

  confirm(): void {
    const fieldValues = this.#fieldContainer.children.map((field) =>
      getStringAttribute(field, 'value').trim(),
    )
    const detail = this.#mode.createChangeDetail(this.#selection, this.#getAttributes(), fieldValues)
    this.#close()
    setModelAttribute(this.#picker, 'value', detail.value)
    triggerNodeEvent(this.#picker, 'change', detail)
  }

  cancel(): void {
    this.#close()
    triggerNodeEvent(this.#picker, 'cancel')
  }

  #close(): void {
    this.node.parent?.removeChild(this.node)
    this.#picker.removeAttribute('open')
  }

  #getAttributes(): JsonObject {
    return Object.fromEntries(this.#picker.attrs)
  }

  /** Reuses column nodes, so that focus is preserved when options change. */
  #renderColumns(columns: PickerColumn[], selection: number[]): void {
    for (const extraColumn of this.#columnContainer.children.slice(columns.length))
      this.#columnContainer.removeChild(extraColumn)
    for (const [index, { first, labels }] of columns.entries()) {
      const columnNode = this.#columnContainer.children[index] ?? this.#createElement('picker-column')
      if (!columnNode.parent) this.#columnContainer.appendChild(columnNode)
      if (JSON.stringify(labels) !== JSON.stringify(this.#columns[index]?.labels)) {
        replaceChildren(
          columnNode,
          labels.map((label) => this.#createElement('picker-option', {}, [label])),
        )
      }
      columnNode.setAttribute('value', (selection[index] ?? first) - first)
    }
  }

  #renderTextFields(selection: number[]): void {
    const textFields = this.#mode.getTextFields?.(this.#getAttributes(), selection) ?? []
    replaceChildren(
      this.#fieldContainer,
      textFields.map((attrs) => this.#createElement('input', attrs)),
    )
  }

  #createElement(tag: string, attrs: JsonObject = {}, children: (ViewNode | string)[] = []): ViewNode {
    const backend = this.#picker.element?.getBackendContext() as SurfaceBackend
    const node = backend.createElement(tag, tag)
    for (const [name, value] of Object.entries(attrs)) node.setAttribute(name, value)
    replaceChildren(
      node,
      children.map((child) => (typeof child === 'string' ? backend.createTextNode(child) : child)),
    )
    return node
  }
}

function replaceChildren(parent: ViewNode, children: ViewNode[]): void {
  const [first] = parent.children
  if (first) parent.spliceRemove(first, parent.children.length)
  for (const child of children) parent.appendChild(child)
}

/** The last sheet that each page opened, by its root. */
const sheets = new WeakMap<ViewNode, PickerSheet>()

function findOpenSheet(node: ViewNode): PickerSheet | undefined {
  const sheet = sheets.get(getRootNode(node))
  return sheet?.node.parent && sheet
}

const getEmptyValue = (node: ViewNode): unknown =>
  JSON.parse(JSON.stringify(getPickerMode(node.attrs.get('mode')).emptyValue))

export const pickerControl: BuiltInControl = {
  onTap(node) {
    findOpenSheet(node)?.cancel()
    sheets.set(getRootNode(node), new PickerSheet(node))
  },
  onAttributeChange(node, attribute) {
    if (node.attrs.get('open')) findOpenSheet(node)?.refresh(attribute)
  },
  field: {
    getValue: (node) => node.attrs.get('value') ?? getEmptyValue(node),
    reset: (node) => setModelAttribute(node, 'value', getEmptyValue(node)),
  },
}

const cancelSheet = (node: ViewNode) => findOpenSheet(node)?.cancel()
const confirmSheet = (node: ViewNode) => findOpenSheet(node)?.confirm()

export const PICKER_PART_CONTROLS: [tag: string, BuiltInControl][] = [
  ['picker-sheet', { eventHandlers: { cancel: cancelSheet } }],
  ['picker-cancel', { eventHandlers: { tap: cancelSheet } }],
  ['picker-confirm', { eventHandlers: { tap: confirmSheet } }],
  [
    'picker-column',
    {
      eventHandlers: {
        confirm: confirmSheet,
        turn: (node, { index }) => findOpenSheet(node)?.selectIndex(node, Number(index)),
      },
    },
  ],
  ['picker-option', { eventHandlers: { tap: (node) => findOpenSheet(node)?.selectOption(node) } }],
]
