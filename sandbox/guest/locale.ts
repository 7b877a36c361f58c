/** Used when ICU has no data for the device's language. */
const FALLBACK_LOCALE = 'en-US'

const INTL_CONSTRUCTORS = [
  'Collator',
  'DateTimeFormat',
  'DisplayNames',
  'DurationFormat',
  'ListFormat',
  'NumberFormat',
  'PluralRules',
  'RelativeTimeFormat',
  'Segmenter',
]

/** The methods of arrays and typed arrays delegate to these. */
const LOCALE_METHODS: [prototype: object, name: string, localesIndex: number][] = [
  [String.prototype, 'localeCompare', 1],
  [String.prototype, 'toLocaleLowerCase', 0],
  [String.prototype, 'toLocaleUpperCase', 0],
  [Number.prototype, 'toLocaleString', 0],
  [BigInt.prototype, 'toLocaleString', 0],
  [Date.prototype, 'toLocaleString', 0],
  [Date.prototype, 'toLocaleDateString', 0],
  [Date.prototype, 'toLocaleTimeString', 0],
]

const { DateTimeFormat, getCanonicalLocales } = Intl
const { supportedLocalesOf } = DateTimeFormat

let deviceLocale = FALLBACK_LOCALE
const supportByLocale = new Map<string, boolean>()
let zoneNameFormat: Intl.DateTimeFormat | undefined

/** `language` is the device's, such as `zh_CN`. */
export function setDefaultLocale(language: string): void {
  const locale = language.replace('_', '-')
  if (locale !== deviceLocale) zoneNameFormat = undefined
  deviceLocale = locale
}

function isSupported(locale: string): boolean {
  const supported = supportByLocale.get(locale) ?? supportedLocalesOf(locale).length > 0
  supportByLocale.set(locale, supported)
  return supported
}

const getDefaultLocale = () => (isSupported(deviceLocale) ? deviceLocale : FALLBACK_LOCALE)

/** Returns a string where possible, because V8 caches collators and formatters only for a string. */
function resolveLocales(locales: unknown): string | string[] {
  if (locales === undefined) return getDefaultLocale()
  if (typeof locales === 'string') return isSupported(locales) ? locales : getDefaultLocale()
  return [...getCanonicalLocales(locales as string[]), getDefaultLocale()]
}

function patchLocalesArgument(owner: object, name: string, localesIndex: number): unknown {
  const resolveArguments = (args: unknown[]) => {
    args[localesIndex] = resolveLocales(args[localesIndex])
    return args
  }
  const patched = new Proxy(Reflect.get(owner, name), {
    apply: (original, receiver, args) => Reflect.apply(original, receiver, resolveArguments(args)),
    construct: (original, args, target) => Reflect.construct(original, resolveArguments(args), target),
  })
  Reflect.set(owner, name, patched)
  return patched
}

/** `toString` and `toTimeString` end in the time zone's name, in the default locale. */
function patchZoneName(name: 'toString' | 'toTimeString'): void {
  const formatZoneName = (date: Date) => {
    zoneNameFormat ??= new DateTimeFormat(getDefaultLocale(), { timeZoneName: 'long' })
    return zoneNameFormat.formatToParts(date).find(({ type }) => type === 'timeZoneName')?.value
  }
  Date.prototype[name] = new Proxy(Date.prototype[name], {
    apply: (original, date: Date) =>
      original.call(date).replace(/\(.*\)$/, () => `(${formatZoneName(date)})`),
  })
}

/**
 * Makes the device's language the realm's default locale. V8 takes its own default from the operating system,
 * and Windows has no environment variable that overrides it.
 */
export function installDefaultLocale(): void {
  for (const [prototype, name, index] of LOCALE_METHODS) patchLocalesArgument(prototype, name, index)
  for (const name of INTL_CONSTRUCTORS.filter((it) => it in Intl)) {
    const { prototype } = Reflect.get(Intl, name)
    prototype.constructor = patchLocalesArgument(Intl, name, 0)
  }
  patchZoneName('toString')
  patchZoneName('toTimeString')
}
