import type { Model } from '../model.ts'
import { getInterfaceCatalog, getPageCatalog } from './catalog.ts'
import { readChatState } from './chat-state.ts'
import { getRequiredFileKind } from './fill-arguments.ts'
import { addKnowledgeFallback, planWithPages } from './plan.ts'
import { formatReply } from './reply-text.ts'

/** A deterministic matcher over the project's descriptions and instructions. It is not a language model. */
export const offlineModel: Model = {
  id: 'offline',
  async respond(request, { signal, onText }) {
    signal.throwIfAborted()
    const catalog = getInterfaceCatalog(request)
    const history = readChatState(request.messages)
    const step = addKnowledgeFallback(
      planWithPages(catalog, getPageCatalog(request), history),
      history,
      request,
    )
    const paragraphs = step.calls.length ? [] : formatReply(step, history, catalog, request)
    for (const [index, paragraph] of paragraphs.entries()) onText(index ? `\n\n${paragraph}` : paragraph)
    const wants = getRequiredFileKind(step.clarification?.fields ?? [])
    return {
      text: paragraphs.join('\n\n'),
      calls: step.calls.map((call) => ({
        id: '',
        name: call.name,
        arguments: JSON.stringify(call.arguments),
      })),
      ...(wants && { wants }),
      ...(step.goals.length > 0 && { echo: step.goals }),
    }
  },
}
