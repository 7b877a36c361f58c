import * as z from 'zod'
import { listCaveatsWithoutBlocking } from '../check/thread.ts'
import { defineProcedure } from '../procedure.ts'
import { createPortableRecording } from '../recording/record.ts'
import { listCaveats } from './caveats.ts'
import { exportDemo, exportVisibleDemo } from './export/index.ts'
import { createStoryboard } from './storyboard/index.ts'
import { takeOverConversation } from './take-over.ts'

const conversationInputSchema = z.object({ conversation: z.string() })

export default [
  defineProcedure('demo/create-storyboard', conversationInputSchema, ({ conversation: id }, { sessions }) => {
    const { project, events, paints } = sessions.get(id).conversation
    return createStoryboard({ project, events, paints })
  }),

  defineProcedure(
    'demo/export',
    z.object({ conversation: z.string(), redact: z.array(z.string()), keepHidden: z.boolean().optional() }),
    async ({ conversation, redact, keepHidden }, { sessions }) => {
      const recording = await createPortableRecording(sessions.get(conversation).conversation)
      const exported = await (keepHidden ? exportDemo : exportVisibleDemo)(recording, redact)
      return { ...exported, caveats: await listCaveats(recording.events) }
    },
  ),

  defineProcedure('demo/list-caveats', conversationInputSchema, ({ conversation }, { sessions, signal }) => {
    const { events, project } = sessions.get(conversation).conversation
    return listCaveatsWithoutBlocking(events, project, signal)
  }),

  defineProcedure(
    'demo/take-over',
    conversationInputSchema.extend({ seq: z.int().nonnegative() }),
    (input, { sessions, models }) => {
      const source = sessions.get(input.conversation).conversation
      const { conversation, done } = takeOverConversation(source, input.seq, {
        ...sessions.options,
        model: models.model,
      })
      // A failed turn is recorded in its own log.
      done.catch(() => {})
      return sessions.addConversation(conversation).conversation.id
    },
  ),
]
