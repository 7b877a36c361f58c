import { useEffect, useState } from 'react'
import { type CardItem, Transcript } from '../../../protocol/events/transcript.ts'
import {
  type CardData,
  type InterceptedAction,
  PREVIEW_CARD_ID,
  PREVIEW_VARIANTS,
  type PreviewAddress,
  type PreviewEvent,
  type PreviewInput,
} from '../../../protocol/features/workbench/procedures.ts'
import { TaskQueue } from '../../../protocol/task-queue.ts'
import { SurfaceTree } from '../../../protocol/view/paint.ts'
import type { Renderer } from '../../renderer/index.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'
import { createStore } from '../../state/store.ts'
import { useWatchedConversation } from '../../state/watched-conversation.ts'

/** Debounces edits of the card data into one run. */
const DEBOUNCE_MS = 200
const MAX_ATTEMPTS = 50

/** The client state of one preview variant. */
export class VariantRun {
  readonly state = createStore<{ card?: CardItem; attempts: (InterceptedAction & { id: number })[] }>({
    attempts: [],
  })
  readonly #transcript = new Transcript()
  readonly #surfaceTree = new SurfaceTree(PREVIEW_CARD_ID)
  #address?: PreviewAddress
  #renderer?: Renderer
  readonly #sendQueue = new TaskQueue()
  #lastAttemptId = 0

  attachRenderer(renderer: Renderer): void {
    this.#renderer = renderer
    if (this.#surfaceTree.nodes.size) renderer.paint(this.#surfaceTree.toPaint())
  }

  handleUpdate({ preview, variant, ...update }: PreviewAddress & PreviewEvent): void {
    this.#address = { preview, variant }
    if (update.type === 'paint') {
      this.#surfaceTree.apply(update.paint)
      this.#renderer?.paint(update.paint)
    } else if (update.type === 'layout') {
      const { id, question } = update
      void Promise.resolve(this.#renderer?.handleLayoutRequest(question)).then((value) =>
        this.sendAction({ type: 'layout', id, value }),
      )
    } else {
      for (const event of update.events) this.#transcript.add(event)
      const newItems = update.attempts.map((attempt) => ({ ...attempt, id: ++this.#lastAttemptId }))
      const attempts = [...this.state.get().attempts, ...newItems].slice(-MAX_ATTEMPTS)
      this.state.set({ card: this.#transcript.getCard(PREVIEW_CARD_ID), attempts })
    }
  }

  /** Sends actions sequentially, since concurrent requests could arrive out of order. */
  sendAction(act: PreviewInput): void {
    const address = this.#address
    if (address)
      this.#sendQueue.add(() => callProcedure('workbench/dispatch-preview-input', { ...address, act }))
  }
}

/** Restarts the preview of `card` when `data` or the project changes. */
export function useCardPreview(card: string, data: CardData | undefined) {
  const conversation = useWatchedConversation()
  const project = chatStore.use('project')
  const [runs, setRuns] = useState<VariantRun[]>([])
  const [errorMessage, setErrorMessage] = useState<string>()
  useEffect(() => {
    if (!conversation || !project || !data) return
    const controller = new AbortController()
    const { signal } = controller
    const timer = setTimeout(() => {
      const newItems = PREVIEW_VARIANTS.map(() => new VariantRun())
      setRuns(newItems)
      setErrorMessage(undefined)
      const onProgress = (update: PreviewAddress & PreviewEvent) =>
        newItems[update.variant]?.handleUpdate(update)
      callProcedure('workbench/preview-card', { conversation, card, ...data }, { signal, onProgress }).catch(
        ({ message }) => signal.aborted || setErrorMessage(message),
      )
    }, DEBOUNCE_MS)
    return () => {
      clearTimeout(timer)
      controller.abort()
    }
  }, [conversation, project, card, data])
  return { runs, errorMessage }
}
