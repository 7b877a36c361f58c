import type { glassEasel } from 'glass-easel-miniprogram-adapter'
import type { ApiResult } from '../../../protocol/events/result.ts'
import type { JsonObject } from '../../../protocol/json.ts'
import { PLATFORM_LIMITS } from '../../../protocol/platform/limits.ts'
import type { RealmAction } from '../../../protocol/realm/effects.ts'
import type { ViewEvent } from '../../../protocol/realm/realm.ts'
import { applyCardRestrictions, isCardEvent } from '../../../protocol/view/card-restrictions.ts'
import { isTapEventName } from '../../../protocol/view/map.ts'
import { getCardDimensions } from '../../../protocol/wx/device.ts'
import { describeThrownValue, emitEffect, reportUncaught } from '../bridge.ts'
import { parseCardFilter, sharedModelContext } from '../model-context.ts'
import { realm } from '../realm.ts'
import { getComponentScriptPath } from '../view/components.ts'
import { scheduleMicrotask } from '../view/scheduler.ts'
import { ViewSurface } from '../view/surface.ts'
import {
  createCardMethod,
  GestureGuard,
  parseFollowUp,
  parseModelContextUpdate,
  parseRelatedPageOptions,
  parseUrlOption,
} from './call-validation.ts'

type Listener = (payload: unknown) => unknown

interface Subscription {
  context: object
  type: string
  listener: Listener
}

/** Dispatches one card's notifications to the listeners of its model context and its view context. */
class CardNotifier {
  #subscriptions: Subscription[] = []
  readonly #retainedPayloads = new Map<string, unknown>()
  readonly #onError: (error: unknown) => void

  constructor(onError: (error: unknown) => void) {
    this.#onError = onError
  }

  /** Creates the `on` and `off` methods of one context. */
  createSubscriber() {
    const context = {
      on: (type: string, listener: Listener): void => {
        if (typeof listener !== 'function') return
        context.off(type, listener)
        const subscription = { context, type, listener }
        this.#subscriptions.push(subscription)
        // Deferred: the code after `on` often sets placeholder data, which would overwrite the result.
        if (this.#retainedPayloads.has(type))
          scheduleMicrotask(() => this.#invokeListener(subscription, this.#retainedPayloads.get(type)))
      },
      off: (type?: string, listener?: Listener): void => {
        this.#subscriptions = this.#subscriptions.filter(
          (each) =>
            each.context !== context ||
            (type !== undefined && each.type !== type) ||
            (listener !== undefined && each.listener !== listener),
        )
      },
    }
    return context
  }

  hasListener(type: string): boolean {
    return this.#subscriptions.some((each) => each.type === type)
  }

  send(type: string, payload: unknown): void {
    for (const subscription of this.#subscriptions.filter((each) => each.type === type)) {
      this.#invokeListener(subscription, payload)
    }
  }

  /** Sends `payload` now, and also to each listener that is added later. */
  sendAndRetain(type: string, payload: unknown): void {
    this.#retainedPayloads.set(type, payload)
    this.send(type, payload)
  }

  #invokeListener(subscription: Subscription, payload: unknown): void {
    if (!this.#subscriptions.includes(subscription)) return
    try {
      Promise.resolve(subscription.listener.call(undefined, payload)).catch(this.#onError)
    } catch (error) {
      this.#onError(error)
    }
  }
}

const emitAct = (emitAct: RealmAction) => emitEffect({ type: 'act', act: emitAct })

const createCardMethods = (methods: Record<string, (options: unknown) => void>) =>
  Object.fromEntries(Object.entries(methods).map(([name, run]) => [name, createCardMethod(name, run)]))

/** Creates the result of `getContext` for a card. */
function createModelContext(card: string, notifications: CardNotifier, gestures: GestureGuard): object {
  return {
    ...notifications.createSubscriber(),
    ...createCardMethods({
      sendFollowUpMessage(message) {
        gestures.requireRecentTap()
        const followUp = parseFollowUp(message)
        gestures.throttleCall('sendFollowUpMessage', PLATFORM_LIMITS.cardThrottleMs)
        emitAct({ name: 'follow-up', card, ...followUp })
      },
    }),
  }
}

/** Creates the result of `getViewContext` for a card. */
function createViewContext(card: string, notifications: CardNotifier, gestures: GestureGuard): object {
  return {
    ...notifications.createSubscriber(),
    getDimensions: () => getCardDimensions(realm.device),
    ...createCardMethods({
      updateModelContext(update) {
        gestures.requireTapHandler()
        const content = parseModelContextUpdate(update)
        gestures.throttleCall('updateModelContext', PLATFORM_LIMITS.cardThrottleMs)
        emitAct({ name: 'model-context', card, content })
      },
      expirePreviousCards: (options) =>
        emitAct({ name: 'expire', filter: parseCardFilter(options), before: card }),
      setRelatedPage: (options) =>
        emitAct({ name: 'related-page', card, ...parseRelatedPageOptions(options) }),
      openDetailPage(options) {
        gestures.requireRecentTap()
        const url = parseUrlOption(options)
        gestures.throttleCall(
          'openDetailPage',
          PLATFORM_LIMITS.detailPageThrottleMs,
          'too soon since last openDetailPage',
        )
        emitAct({ name: 'detail-page', card, url })
      },
      preloadDetailPage: (options) =>
        emitAct({ name: 'detail-page', card, url: parseUrlOption(options), preload: true }),
    }),
  }
}

const { NotificationType } = sharedModelContext

/** A mounted atomic component: a surface with the platform's restrictions for cards. */
export class CardInstance {
  readonly surface: ViewSurface
  readonly modelContext: object
  readonly viewContext: object
  readonly #path: string
  readonly #gestures = new GestureGuard()
  // If a listener throws after it has set the card's data, the card is still rendered.
  readonly #notifications = new CardNotifier((error) =>
    this.surface.isPainted || this.#hasData ? reportUncaught(error) : this.surface.fail(error),
  )
  #hasData = false
  #isExpired = false

  constructor(id: string, path: string) {
    this.#path = path
    this.surface = new ViewSurface(id, {
      tag: 'card',
      restrictElement: (element, location) =>
        applyCardRestrictions(element, (code, message, kind) =>
          this.surface.warn(code, message, location, kind),
        ),
      onFailure: (error) => {
        emitEffect({ type: 'card-failed', card: id, ...describeThrownValue(error) })
        // Closing triggers `detached`, in which the card can clear its timers.
        scheduleMicrotask(() => this.surface.close())
      },
    })
    this.modelContext = createModelContext(id, this.#notifications, this.#gestures)
    this.viewContext = createViewContext(id, this.#notifications, this.#gestures)
  }

  /** Sends `input` and `result` after `attached`, where cards set placeholders that would overwrite them. */
  mount(input: JsonObject, result: ApiResult): void {
    this.surface.mount(this.#path, (component) => {
      component.dynamicAddObserver(() => {
        this.#hasData = true
      }, '**')
      this.#notifications.sendAndRetain(NotificationType.Input, { input })
      this.#notifications.sendAndRetain(NotificationType.Result, { result })
      scheduleMicrotask(() => this.#checkDefinition(component))
    })
  }

  dispatchEvent({ node, name, detail, scripted }: ViewEvent): void {
    if (!isCardEvent(name)) return
    if (!isTapEventName(name)) this.surface.dispatchEvent(node, name, detail)
    else if (!this.#isExpired)
      this.#gestures.handleTap(() => this.surface.dispatchEvent(node, name, detail), scripted)
  }

  checkOverflow(contentHeight: number): void {
    const { maxHeight } = getCardDimensions(realm.device)
    const overflowHeight = contentHeight - maxHeight
    if (overflowHeight <= 0) return
    this.surface.warn(
      'card-overflow',
      `The card is ${contentHeight} px tall and its frame at most ${maxHeight} px, so ${overflowHeight} px are cut off. Show less, or use collapsible-view.`,
      { file: `${this.#path}.wxml` },
    )
    this.#notifications.send(NotificationType.Overflow, { contentHeight, overflowHeight, maxHeight })
  }

  expire(expiredText: string): void {
    if (this.#isExpired) return
    this.#isExpired = true
    this.#notifications.send(NotificationType.Expire, { expiredText })
  }

  #checkDefinition(component: glassEasel.GeneralComponent): void {
    const location = { file: getComponentScriptPath(this.#path) }
    if (component.isVirtual()) {
      this.surface.warn('card-virtual-host', 'A card cannot be a virtual host. Remove virtualHost.', location)
    }
    const properties = component.getRootBehavior().listProperties()
    if (properties.length === 0 || this.#notifications.hasListener(NotificationType.Result)) return
    this.surface.warn(
      'card-expects-properties',
      `Nothing sets a card's properties (${properties.join(', ')}). Read the result with wx.modelContext.getContext(this).on('result', …).`,
      location,
    )
  }
}
