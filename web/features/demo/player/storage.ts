const storedItems = new Map<string, string>()

/** The build injects this in place of Web Storage, which is blocked in a mail client's preview. */
const storage = {
  getItem: (key: string) => storedItems.get(key) ?? null,
  setItem: (key: string, value: string) => void storedItems.set(key, value),
}

export { storage as localStorage, storage as sessionStorage }
