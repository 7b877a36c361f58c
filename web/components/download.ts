/** A browser may not have begun to read a large file when the click returns. */
const OBJECT_URL_LIFETIME_MS = 60_000

/** Starts a browser download of `content` under the file name `name`. */
export function startBrowserDownload(name: string, content: string | Blob): void {
  const href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }))
  Object.assign(document.createElement('a'), { href, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(href), OBJECT_URL_LIFETIME_MS)
}
