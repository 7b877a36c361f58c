import { type ComponentType, type CSSProperties, type ReactNode, useEffect, useState } from 'react'
import {
  CHROME_HEIGHTS,
  CLOSE_BUTTON_RECT,
  getCapsuleRect,
  getHalfScreenHeight,
  type ScreenSize,
} from '../../../protocol/view/chrome.ts'
import { getCardDimensions } from '../../../protocol/wx/device.ts'
import { Icon, type IconName } from '../../components/icon.tsx'
import { useTranslations } from '../../i18n/translations.ts'
import { useImageUrl } from '../../state/assets.ts'
import { useTopDialog } from '../../state/dialogs.ts'
import { pageStore } from '../../state/pages.ts'
import { viewStore } from '../../state/view.ts'

/** The dimensions that `wx` reports for `device`, as CSS variables, so that the rendered phone matches them. */
function getPhoneCssVariables(device: ScreenSize): CSSProperties {
  const capsule = getCapsuleRect(device)
  const sizes = {
    'screen-width': device.screenWidth,
    'screen-height': device.screenHeight,
    'card-width': getCardDimensions(device).width,
    'status-height': CHROME_HEIGHTS.statusBar,
    'bar-height': CHROME_HEIGHTS.navigationBar,
    'tab-height': CHROME_HEIGHTS.tabBar,
    'home-height': CHROME_HEIGHTS.homeIndicator,
    'sheet-height': getHalfScreenHeight(device),
    'capsule-top': capsule.top - CHROME_HEIGHTS.statusBar,
    'capsule-right': device.screenWidth - capsule.right,
    'capsule-width': capsule.width,
    'close-top': CLOSE_BUTTON_RECT.top,
    'close-left': CLOSE_BUTTON_RECT.left,
    'close-size': CLOSE_BUTTON_RECT.width,
  }
  return Object.fromEntries(Object.entries(sizes).map(([name, px]) => [`--${name}`, `${px}px`]))
}

export function StatusBar() {
  return (
    <div className="status-bar" aria-hidden="true">
      <span>9:41</span>
      <span className="island" />
      <svg viewBox="0 0 72 13" width="72" height="13" fill="currentColor" aria-hidden="true">
        {[4, 6, 8.5, 11].map((height, bar) => (
          <rect key={height} x={bar * 4.7} y={12 - height} width="3" height={height} rx="1" />
        ))}
        <path d="M31 12.2 28.6 9.7a3.5 3.5 0 0 1 4.8 0z" />
        <g fill="none" stroke="currentColor">
          <path d="M24 4.8a10 10 0 0 1 14 0M26.6 7.6a6.3 6.3 0 0 1 8.8 0" strokeWidth="1.9" />
          <rect x="45.5" y="1" width="22" height="11" rx="3.2" opacity="0.4" />
        </g>
        <rect x="47.2" y="2.7" width="18.6" height="7.6" rx="1.8" />
        <path d="M69 4.5a2.2 2.2 0 0 1 0 4z" opacity="0.4" />
      </svg>
    </div>
  )
}

const PRELOAD_DELAY_MS = 300

/** Whether a page, a dialog or an expanded card covers the chat. */
function useIsChatCovered(): boolean {
  const screen = pageStore.use('screen')
  const dialog = useTopDialog()
  return Boolean(viewStore.use('expandedCard') ?? screen ?? dialog)
}

/** Loads the layers after the chat. It avoids `lazy`, since React delays suspended content by 300 ms. */
function Overlays({ framed }: { framed: boolean }) {
  const [loaded, setLoaded] = useState<{ Layers: ComponentType<{ framed: boolean }> }>()
  const isNeeded = useIsChatCovered()
  useEffect(() => {
    const timer = setTimeout(
      () => import('../pages/layers.tsx').then(setLoaded),
      isNeeded ? 0 : PRELOAD_DELAY_MS,
    )
    return () => clearTimeout(timer)
  }, [isNeeded])
  return loaded && <loaded.Layers framed={framed} />
}

const TOAST_ICONS = new Map<string, IconName>([
  ['success', 'ok'],
  ['error', 'error'],
  ['loading', 'running'],
])

function ToastView() {
  const toast = viewStore.use('toast')
  const getImageUrl = useImageUrl()
  useEffect(() => {
    if (!toast) return
    const timer = setTimeout(() => viewStore.set({ toast: undefined }), toast.duration)
    return () => clearTimeout(timer)
  }, [toast])

  const icon = toast && TOAST_ICONS.get(toast.icon)
  return (
    <div className="toast-layer" role="status">
      {toast?.mask && <div className="toast-mask" />}
      {toast && toast.duration > 0 && (
        <div className={icon || toast.image ? 'toast with-icon' : 'toast'}>
          {toast.image ? (
            <img className="icon" src={getImageUrl(toast.image)} alt="" />
          ) : (
            icon && <Icon name={icon} />
          )}
          {toast.title && <span>{toast.title}</span>}
        </div>
      )}
    </div>
  )
}

interface PhoneFrameProps {
  device: ScreenSize
  /** If false, the phone's screen fills the browser window. */
  framed: boolean
  /** The chat's screen. */
  children: ReactNode
  /** Rendered above all other layers. */
  overlay?: ReactNode
}

/** The phone around a chat, live or exported, with the pages and toasts that cover it. */
export function PhoneFrame({ device, framed, children, overlay }: PhoneFrameProps) {
  const translations = useTranslations()
  const covered = useIsChatCovered()
  return (
    <section
      className={framed ? 'phone framed' : 'phone'}
      style={getPhoneCssVariables(device)}
      aria-label={translations.phone}
    >
      {framed && <StatusBar />}
      <div className="screen" inert={covered}>
        {children}
      </div>
      <Overlays framed={framed} />
      <ToastView />
      {overlay}
    </section>
  )
}
