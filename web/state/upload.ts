import { PAGE_KEY } from '../../protocol/wire.ts'
import { getUploadUrl, type LocalFile } from '../../protocol/wx/local-files.ts'
import { getPageKey } from './access.ts'

/** Copies a file to the conversation's device, and gives its local path there. */
export async function uploadFileToDevice(
  conversation: string,
  file: File,
  signal?: AbortSignal,
): Promise<string> {
  try {
    const response = await fetch(getUploadUrl(conversation, file.name), {
      method: 'POST',
      headers: { [PAGE_KEY]: getPageKey(), 'content-type': 'application/octet-stream' },
      // Reading first reports a directory or a deleted file as such. `fetch` would report a network error.
      body: await file.arrayBuffer(),
      signal,
    })
    const body: LocalFile & { message?: string } = await response.json()
    if (!response.ok) throw new Error(body.message)
    return body.path
  } catch (cause) {
    throw new Error(`${file.name}: ${(cause as Error).message}`, { cause })
  }
}
