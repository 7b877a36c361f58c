import { isObject, type JsonObject, listArrayItems } from '../../../../protocol/json.ts'
import { parseNumberAttribute } from '../../../../protocol/view/controls.ts'

/** China's province-level divisions, each with the first two digits of its code in GB/T 2260. */
const PROVINCES = `
  11北京市 12天津市 13河北省 14山西省 15内蒙古自治区 21辽宁省 22吉林省 23黑龙江省 31上海市 32江苏省 33浙江省 34安徽省
  35福建省 36江西省 37山东省 41河南省 42湖北省 43湖南省 44广东省 45广西壮族自治区 46海南省 50重庆市 51四川省 52贵州省
  53云南省 54西藏自治区 61陕西省 62甘肃省 63青海省 64宁夏回族自治区 65新疆维吾尔自治区 71台湾省 81香港特别行政区
  82澳门特别行政区`
  .trim()
  .split(/\s+/)
  .map((entry) => ({ name: entry.slice(2), code: `${entry.slice(0, 2)}0000` }))

/** `labels[index]` represents the number `first + index`. */
export interface PickerColumn {
  first: number
  labels: string[]
}

export interface PickerMode {
  /** The value of a picker without a `value` attribute. */
  emptyValue: unknown
  /** The action after a selection in a column: confirm the sheet, or trigger `columnchange`. */
  onChoice?: 'confirm' | 'columnchange'
  /** Parses the `value` attribute into one number per column. */
  parseValue(attrs: JsonObject): number[]
  /** Returns the column after those in `selection`, or undefined after the last. */
  getNextColumn(attrs: JsonObject, selection: number[]): PickerColumn | undefined
  /** Returns the text fields below the columns. */
  getTextFields?(attrs: JsonObject, selection: number[]): { placeholder: string; value: string }[]
  /** Creates the `detail` of the `change` event. */
  createChangeDetail(selection: number[], attrs: JsonObject, fieldValues: string[]): JsonObject
}

function createRangeColumn(range: unknown, { 'range-key': key }: JsonObject): PickerColumn {
  const formatLabel = (item: unknown) => String((key && isObject(item) ? item[String(key)] : item) ?? '')
  return { first: 0, labels: listArrayItems(range).map(formatLabel) }
}

const selector: PickerMode = {
  emptyValue: 0,
  onChoice: 'confirm',
  parseValue: ({ value }) => [parseNumberAttribute(value, 0)],
  getNextColumn: (attrs, selection) =>
    selection.length === 0 ? createRangeColumn(attrs.range, attrs) : undefined,
  // The platform returns this index as a string.
  createChangeDetail: ([index]) => ({ value: String(index) }),
}

const multiSelector: PickerMode = {
  emptyValue: [],
  onChoice: 'columnchange',
  parseValue: ({ value }) => listArrayItems(value).map((index) => parseNumberAttribute(index, 0)),
  getNextColumn(attrs, { length }) {
    const ranges = listArrayItems(attrs.range)
    return length < ranges.length ? createRangeColumn(ranges[length], attrs) : undefined
  },
  createChangeDetail: (selection) => ({ value: selection }),
}

type Unit = [suffix: string, min: number, max: number]

const parseNumbers = (text: unknown): number[] =>
  String(text ?? '')
    .match(/\d{1,4}/g)
    ?.map(Number) ?? []

const padTwoDigits = (number: number) => String(number).padStart(2, '0')

/** `start` and `end` limit a column only while all preceding columns are at the same bound. */
function createUnitColumn([suffix, min, max]: Unit, attrs: JsonObject, selection: number[]): PickerColumn {
  const getBound = (text: unknown) => {
    const parts = parseNumbers(text)
    return selection.every((number, index) => number === parts[index]) ? parts[selection.length] : undefined
  }
  const first = getBound(attrs.start) ?? min
  const last = Math.min(getBound(attrs.end) ?? max, suffix === '年' ? 9999 : max)
  const formatLabel = (number: number) => ('时分'.includes(suffix) ? padTwoDigits(number) : number) + suffix
  return { first, labels: Array.from({ length: last - first + 1 }, (_, index) => formatLabel(first + index)) }
}

const TIME_UNITS: Unit[] = [
  ['时', 0, 23],
  ['分', 0, 59],
]

const time: PickerMode = {
  emptyValue: '',
  parseValue: ({ value }) => (value ? parseNumbers(value) : [new Date().getHours(), new Date().getMinutes()]),
  getNextColumn(attrs, selection) {
    const unit = TIME_UNITS[selection.length]
    return unit && createUnitColumn(unit, attrs, selection)
  },
  createChangeDetail: (selection) => ({ value: selection.map(padTwoDigits).join(':') }),
}

const date: PickerMode = {
  emptyValue: '',
  parseValue({ value }) {
    const parts = parseNumbers(value)
    const today = new Date()
    return parts.length > 0 ? parts : [today.getFullYear(), today.getMonth() + 1, today.getDate()]
  },
  getNextColumn(attrs, selection) {
    const [year = 0, month = 0] = selection
    const units: Unit[] = [
      ['年', 1900, 2100],
      ['月', 1, 12],
      ['日', 1, new Date(year, month, 0).getDate()],
    ]
    const count = ['year', 'month'].indexOf(String(attrs.fields)) + 1 || 3
    const unit = units.slice(0, count)[selection.length]
    return unit && createUnitColumn(unit, attrs, selection)
  },
  createChangeDetail: (selection) => ({ value: selection.map(padTwoDigits).join('-') }),
}

const listProvinces = ({ 'custom-item': custom }: JsonObject) =>
  custom ? [{ name: String(custom), code: '' }, ...PROVINCES] : PROVINCES

const REGION_LEVELS = ['province', 'city', 'region', 'sub-district']
const REGION_PLACEHOLDERS = ['城市', '区县', '街道']

const region: PickerMode = {
  emptyValue: [],
  parseValue: (attrs) => [
    listProvinces(attrs).findIndex(({ name }) => name === listArrayItems(attrs.value)[0]),
  ],
  getNextColumn: (attrs, selection) =>
    selection.length === 0 ? { first: 0, labels: listProvinces(attrs).map(({ name }) => name) } : undefined,
  getTextFields(attrs, [index = 0]) {
    const { name = '', code } = listProvinces(attrs)[index] ?? {}
    const [province, ...subdivisions] = listArrayItems(attrs.value)
    // A municipality is also its own city, and `custom-item` applies at every level.
    const implied = code ? [name.endsWith('市') ? name : ''] : REGION_PLACEHOLDERS.map(() => name)
    const values = province === name ? subdivisions : implied
    const count = REGION_LEVELS.indexOf(String(attrs.level))
    return REGION_PLACEHOLDERS.slice(0, count < 0 ? 2 : count).map((placeholder, level) => ({
      placeholder,
      value: String(values[level] ?? ''),
    }))
  },
  createChangeDetail([index = 0], attrs, fieldValues) {
    const { name, code } = listProvinces(attrs)[index] ?? {}
    return { value: [name, ...fieldValues], code: [code, ...fieldValues.map(() => '')], postcode: '' }
  },
}

const MODES = new Map<unknown, PickerMode>(Object.entries({ multiSelector, time, date, region }))

export const getPickerMode = (mode: unknown): PickerMode => MODES.get(mode) ?? selector
