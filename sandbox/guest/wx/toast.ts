import type { JsonObject } from '../../../protocol/json.ts'
import { LOADING_TOAST_DURATION_MS } from '../../../protocol/wx/dialog.ts'
import { emitEffect } from '../bridge.ts'
import { createLocalApi } from './convention.ts'

type ToastKind = 'toast' | 'loading'

/** Toast and loading share one overlay, so hiding either hides both, unless `noConflict` is set. */
let visibleKind: ToastKind | undefined

function showToast(
  kind: ToastKind | undefined,
  { title, icon = 'success', image, duration = 1500, mask }: JsonObject,
) {
  visibleKind = kind
  const toast = {
    title: String(title ?? ''),
    icon: String(icon),
    image: image ? String(image) : undefined,
    duration: Math.min(Math.max(Number(duration) || 0, 0), LOADING_TOAST_DURATION_MS),
    mask: Boolean(mask),
  }
  emitEffect({ type: 'act', act: { name: 'toast', ...toast } })
}

function hideToast(kind: ToastKind, { noConflict }: JsonObject): void {
  if (!noConflict || visibleKind === kind) showToast(undefined, { icon: 'none', duration: 0 })
}

export const toastApis = {
  showToast: createLocalApi('showToast', (options) => showToast('toast', options)),
  hideToast: createLocalApi('hideToast', (options) => hideToast('toast', options)),
  showLoading: createLocalApi('showLoading', ({ title, mask }) =>
    showToast('loading', { title, mask, icon: 'loading', duration: LOADING_TOAST_DURATION_MS }),
  ),
  hideLoading: createLocalApi('hideLoading', (options) => hideToast('loading', options)),
}
