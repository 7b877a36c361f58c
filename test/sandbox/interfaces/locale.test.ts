import { expect, test } from 'vitest'
import { evaluateInInterface } from '../../support/conversation.ts'

/** Each `LOCALE` is replaced by the argument under test. */
const PROBE = `
  const date = new Date(Date.UTC(2027, 0, 7, 12))
  const services = ['Collator', 'DateTimeFormat', 'ListFormat', 'NumberFormat', 'PluralRules', 'RelativeTimeFormat', 'Segmenter']
  const zone = { timeZone: 'Asia/Shanghai' }
  return [
    ['张', '阿', '李', 'ö', 'z'].sort((a, b) => a.localeCompare(b, LOCALE)),
    'I'.toLocaleLowerCase(LOCALE), 'i'.toLocaleUpperCase(LOCALE),
    (1234567.5).toLocaleString(LOCALE), 1234567n.toLocaleString(LOCALE),
    [1234.5].toLocaleString(LOCALE), new Float64Array([1234.5]).toLocaleString(LOCALE),
    date.toLocaleString(LOCALE, zone), date.toLocaleDateString(LOCALE, zone), date.toLocaleTimeString(LOCALE, zone),
    services.map((name) => new Intl[name](LOCALE).resolvedOptions().locale),
    Intl.NumberFormat(LOCALE).format(1234.5), new Intl.DisplayNames(LOCALE, { type: 'region' }).of('CN'),
    new Intl.DurationFormat(LOCALE).format({ hours: 1 }),
  ]`

const createProbe = (locale) => PROBE.replaceAll('LOCALE', JSON.stringify(locale))
const evaluateOnDevice = async (language, body) =>
  (await evaluateInInterface(body, { device: { language } })).value

test.each([
  ['zh_CN', undefined, 'zh-CN'],
  ['tr_TR', undefined, 'tr-TR'],
  ['tr_TR', [], 'tr-TR'],
  ['zh_CN', 'xx', 'zh-CN'],
  ['zh_CN', 'sv', 'sv'],
  ['zh_CN', ['xx', 'de'], 'de'],
  ['xx', undefined, 'en-US'],
])('on a %s device, the locales argument %j resolves to %s', async (language, locales, expected) => {
  expect(await evaluateOnDevice(language, createProbe(locales))).toEqual(
    new Function(createProbe(expected))(),
  )
})

test('the text of a date names the time zone in the language of the device', async () => {
  const body =
    'const date = new Date(18e11); return [String(date), date.toTimeString(), String(new Date(NaN))]'
  expect(await evaluateOnDevice('zh_CN', body)).toEqual([
    'Fri Jan 15 2027 16:00:00 GMT+0800 (中国标准时间)',
    '16:00:00 GMT+0800 (中国标准时间)',
    'Invalid Date',
  ])
})

test('the patched built-ins keep their identity and their errors', async () => {
  const body = `
    class Money extends Intl.NumberFormat {}
    const getErrorName = (run) => { try { run() } catch (error) { return error.name } }
    return [new Money() instanceof Money, new Intl.Collator().constructor === Intl.Collator, ''.localeCompare.name,
      getErrorName(() => (1).toLocaleString('zh_CN')), getErrorName(() => Intl.PluralRules())]`
  expect(await evaluateOnDevice('zh_CN', body)).toEqual([
    true,
    true,
    'localeCompare',
    'RangeError',
    'TypeError',
  ])
})
