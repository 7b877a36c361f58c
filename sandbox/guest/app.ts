import { blockInHalfScreen, handleAgentMenuTap, pageModelContext } from './app/agent.ts'
import { APP_REALM_APIS } from './app/apis.ts'
import { getApp, installApp } from './app/application.ts'
import { pageMethods } from './app/page.ts'
import { pageStack } from './app/page-stack.ts'
import { publishScreen, watchDevice } from './app/screen.ts'
import { reportRealmDiagnostic } from './bridge.ts'
import { installLayoutQueries } from './layout/index.ts'
import { onBeforeDrain, runRealm } from './realm.ts'
import { installComponents } from './view/components.ts'
import { createUnsimulatedMapMethod, pageOnlyMapMethods } from './view/media/map-context.ts'
import { installSurfaceHooks } from './view/surface-registry.ts'
import { createStubObject } from './wx/convention.ts'
import { installWx } from './wx/index.ts'

function requirePlugin(name: unknown): object {
  reportRealmDiagnostic(
    'page-placeholder',
    `mpsim does not run plugins, so "${name}" is a stand-in that does nothing.`,
  )
  return createStubObject(`plugin ${name}`)
}

const getCurrentPages = () => pageStack.pages.flatMap((page) => page.instance ?? [])

runRealm(() => {
  const wx = installWx('page', pageModelContext, APP_REALM_APIS)
  blockInHalfScreen(wx)
  pageOnlyMapMethods.openMapApp = createUnsimulatedMapMethod('openMapApp')
  blockInHalfScreen(pageOnlyMapMethods, ['openMapApp'])
  installApp()
  installComponents(pageMethods)
  Object.assign(globalThis, { getApp, getCurrentPages, requirePlugin })
  installLayoutQueries()
  watchDevice()
  installSurfaceHooks()
  onBeforeDrain(publishScreen)

  return {
    open: (delivery) => pageStack.open(delivery),
    event: (event) => pageStack.pages.find((page) => page.surface.id === event.owner)?.dispatchEvent(event),
    move({ move }) {
      if (!pageStack.top) return
      if (move.action === 'tab') pageStack.tapTab(move.index)
      else if (move.action === 'agent') handleAgentMenuTap()
      else if (move.action === 'back' && pageStack.pages.length > 1) pageStack.navigateBack(1)
      else pageStack.close()
    },
  }
})
