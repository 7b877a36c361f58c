import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { delimiter, join } from 'node:path'
import type { Browser } from 'playwright-core'
import { MpsimError } from '../protocol/errors/index.ts'

/** For a whole task in the browser. Playwright's `newPage`, `evaluate` and `close` of a page have no timeout. */
export const BROWSER_TASK_TIMEOUT_MS = 90_000

const COMMANDS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'microsoft-edge']
const MAC_APPS = ['Google Chrome', 'Chromium', 'Microsoft Edge']
const WINDOWS_PROGRAMS = [
  'Google/Chrome/Application/chrome.exe',
  'Chromium/Application/chrome.exe',
  'Microsoft/Edge/Application/msedge.exe',
]

/** Chromium uses only the last `--disable-features` switch, so ours must repeat Playwright's list. */
const PLAYWRIGHT_DISABLED_FEATURES =
  'AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,' +
  'HttpsFirstBalancedModeAutoEnable,LensOverlay,MediaRouter,PaintHolding,SuppressFullscreenFromUnfocusedView,' +
  'ThirdPartyStoragePartitioning,AvoidCorsURLLoaderRestartOnRedirect,TcpPortRandomizationWin,OptimizationHints,' +
  'NetworkTimeServiceQuerying,AimEnabled,PreconnectToSearch,msForceBrowserSignIn,' +
  'msEdgeUpdateLaunchServicesPreferredVersion'

/** Even headless, each window renders the address bar's popups, which costs about 0.5 s of CPU time. */
const OMNIBOX_FEATURES = 'WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup'

function listBrowserPaths(): string[] {
  const { PATH = '', LOCALAPPDATA, PROGRAMFILES, 'PROGRAMFILES(X86)': PROGRAMFILES_X86 } = process.env
  const joinPaths = (directories: (string | undefined)[], files: string[]) =>
    files.flatMap((file) => directories.flatMap((directory) => (directory ? join(directory, file) : [])))
  if (process.platform === 'win32') {
    return joinPaths([PROGRAMFILES, PROGRAMFILES_X86, LOCALAPPDATA], WINDOWS_PROGRAMS)
  }
  if (process.platform === 'darwin') {
    const programs = MAC_APPS.map((app) => `${app}.app/Contents/MacOS/${app}`)
    return joinPaths(['/Applications', join(homedir(), 'Applications')], programs)
  }
  return joinPaths(PATH.split(delimiter), COMMANDS)
}

export function findBrowser(): string {
  const configuredPath = process.env.MPSIM_BROWSER
  const found = (configuredPath ? [configuredPath] : listBrowserPaths()).find((path) => existsSync(path))
  if (found) return found
  throw configuredPath
    ? new MpsimError('browser-path-invalid', { path: configuredPath })
    : new MpsimError('browser-not-found')
}

export async function launchBrowser(): Promise<Browser> {
  const executablePath = findBrowser()
  const { chromium } = await import('playwright-core')
  const args = [`--disable-features=${PLAYWRIGHT_DISABLED_FEATURES},${OMNIBOX_FEATURES}`]
  return chromium.launch({ executablePath, args })
}
