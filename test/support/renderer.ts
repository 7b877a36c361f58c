import { buildSync } from 'esbuild'
import type { Page } from 'playwright-core'
import { openPage } from './browser.ts'

const { outputFiles } = buildSync({
  entryPoints: ['web/renderer/index.ts'],
  bundle: true,
  globalName: 'rendering',
  write: false,
})

/** Exposes the renderer module in `page` as the global `rendering`. */
export const injectRenderer = (page: Page) => page.addScriptTag({ content: outputFiles[0]?.text })

export async function openRendererPage(): Promise<Page> {
  const page = await openPage()
  await injectRenderer(page)
  return page
}
