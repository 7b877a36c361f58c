import { CardInstance } from './cards/card.ts'
import { installLayoutQueries } from './layout/index.ts'
import { sharedModelContext } from './model-context.ts'
import { realm, runRealm } from './realm.ts'
import { installComponents } from './view/components.ts'
import { findSurface, installSurfaceHooks } from './view/surface-registry.ts'
import { installWx } from './wx/index.ts'

const cards = new Map<string, CardInstance>()

const findCard = (component?: unknown) => cards.get(findSurface(component)?.id ?? realm.owner)

const noop = () => {}

runRealm(({ kind }) => {
  installWx(kind === 'dynamic-cards' ? 'dynamic-card' : 'card', {
    ...sharedModelContext,
    getContext: (component?: unknown) => findCard(component)?.modelContext,
    getViewContext: (component?: unknown) => findCard(component)?.viewContext,
    // Cards often require files that also register interfaces.
    createSkill: () => ({ registerAPI: noop, use: noop }),
    registerAPI: noop,
  })
  installComponents()
  installLayoutQueries()
  installSurfaceHooks()

  return {
    mount({ owner, component, input, result }) {
      cards.get(owner)?.surface.close()
      const card = new CardInstance(owner, component)
      cards.set(owner, card)
      card.mount(input, result)
    },
    event: (event) => cards.get(event.owner)?.dispatchEvent(event),
    measure: ({ owner, contentHeight }) => cards.get(owner)?.checkOverflow(contentHeight),
    expire: ({ owner, expiredText }) => cards.get(owner)?.expire(expiredText),
    unmount({ owner }) {
      cards.get(owner)?.surface.close()
      cards.delete(owner)
    },
  }
})
