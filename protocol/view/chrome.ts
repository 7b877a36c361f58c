import type { Device } from '../wx/device.ts'
import type { Screen } from './screen.ts'

/** Heights in px of the system and WeChat bars around a page. */
export const CHROME_HEIGHTS = { statusBar: 44, navigationBar: 44, tabBar: 50, homeIndicator: 34 } as const

const HALF_SCREEN_HEIGHT_RATIO = 0.75

export type ScreenSize = Pick<Device, 'screenWidth' | 'screenHeight'>

export interface PageBars {
  form: Screen['form']
  /** Whether each standard bar is shown. With a custom bar, the page's viewport includes that area. */
  navigationBar: boolean
  tabBar: boolean
}

export const getHalfScreenHeight = ({ screenHeight }: ScreenSize): number =>
  Math.round(screenHeight * HALF_SCREEN_HEIGHT_RATIO)

/** `top` is relative to the top of the screen. */
export function getPageViewport(device: ScreenSize, { form, navigationBar, tabBar }: PageBars) {
  const { screenWidth: width, screenHeight } = device
  const isHalfScreen = form === 'half-screen'
  const frameTop = isHalfScreen ? screenHeight - getHalfScreenHeight(device) : 0
  const statusBar = isHalfScreen ? 0 : CHROME_HEIGHTS.statusBar
  const top = frameTop + (navigationBar ? statusBar + CHROME_HEIGHTS.navigationBar : 0)
  const bottomInset = tabBar ? CHROME_HEIGHTS.tabBar + CHROME_HEIGHTS.homeIndicator : 0
  return {
    width,
    height: screenHeight - top - bottomInset,
    top,
    /** The heights of the viewport that the status bar and the home indicator cover. */
    safeArea: { top: navigationBar ? 0 : statusBar, bottom: tabBar ? 0 : CHROME_HEIGHTS.homeIndicator },
  }
}

/** Vertically centered in a navigation bar that starts at `barTop`. */
function createNavigationBarRect(barTop: number, left: number, width: number, height: number) {
  const top = barTop + (CHROME_HEIGHTS.navigationBar - height) / 2
  return { left, top, width, height, right: left + width, bottom: top + height }
}

/** Relative to the top left of the screen. */
export const getCapsuleRect = ({ screenWidth }: Pick<ScreenSize, 'screenWidth'>) =>
  createNavigationBarRect(CHROME_HEIGHTS.statusBar, screenWidth - 94, 87, 32)

/** Relative to the top left of the half-screen page. */
export const CLOSE_BUTTON_RECT = createNavigationBarRect(0, 12, 28, 28)
