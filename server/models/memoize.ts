/** Caches a pure function's result for the lifetime of its argument. */
export function memoize<Key extends object, Value extends object | string>(compute: (key: Key) => Value) {
  const values = new WeakMap<Key, Value>()
  return (key: Key): Value => {
    const value = values.get(key) ?? compute(key)
    values.set(key, value)
    return value
  }
}
