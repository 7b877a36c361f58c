import {
  type EntryPoint,
  isPageSurface,
  type NavigationAction,
} from '../../protocol/platform/entry-points.ts'
import type { ViewEvent } from '../../protocol/realm/realm.ts'
import { type Device, setClock } from '../../protocol/wx/device.ts'
import type { DialogResponse } from '../../protocol/wx/dialog.ts'
import { notifyNetworkChange } from './runtime/interventions.ts'
import type { LayoutBridge } from './runtime/layout.ts'
import type { Runtime } from './runtime/runtime.ts'
import type { TurnQueue } from './turn/turn-queue.ts'

/** Input from the phone, which is a browser or the headless driver: user actions, layout and device settings. */
export class UserInput {
  /** The unsubmitted input of each dialog, by dialog id. A browser keeps this in its input elements instead. */
  readonly draftResponses = new Map<string, DialogResponse>()
  readonly layout: LayoutBridge
  readonly #runtime: Runtime
  readonly #turns: TurnQueue

  constructor(runtime: Runtime, turns: TurnQueue) {
    this.layout = runtime.layout
    this.#runtime = runtime
    this.#turns = turns
  }

  async dispatchEvent(surface: string, event: ViewEvent): Promise<void> {
    const { cards, miniProgram } = this.#runtime
    this.#turns.recordUserAction()
    return (isPageSurface(surface) ? miniProgram : cards).dispatchEvent(surface, event)
  }

  /** Opens the Mini Program, or one of its pages as a half-screen page. */
  async openEntryPoint(entryPoint: EntryPoint): Promise<void> {
    this.#turns.recordUserAction()
    await this.#runtime.miniProgram.openEntryPoint(entryPoint)
  }

  async performNavigation(action: NavigationAction): Promise<void> {
    this.#turns.recordUserAction()
    return this.#runtime.miniProgram.performNavigation(action)
  }

  /** A `response` without `choice` cancels the dialog. */
  respondToDialog(dialogId: string, response: DialogResponse = {}): void {
    this.#turns.recordUserAction()
    this.#runtime.context.dialogs.respondToDialog(dialogId, response)
  }

  recordContentHeight(cardId: string, contentHeight: number): Promise<void> {
    return this.#runtime.cards.recordContentHeight(cardId, contentHeight)
  }

  setDevice(change: Partial<Device>): void {
    const { context, miniProgram } = this.#runtime
    const { log } = context
    const changed = { ...log.device, ...change }
    const device = 'clock' in change ? setClock(changed, log.now()) : changed
    if (JSON.stringify(device) === JSON.stringify(log.device)) return
    log.append({ type: 'device', device })
    void miniProgram.onDevice()
    if (change.networkType) void notifyNetworkChange(context)
  }
}
