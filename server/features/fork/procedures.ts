import * as z from 'zod'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { defineProcedure } from '../procedure.ts'
import { forkConversation, getEditableFields } from './fork.ts'
import { parsePastedTranscript } from './parse-transcript.ts'

const text = z.string()
const field = z.unknown().optional()
const ForkPoint = z.object({ conversation: z.string(), seq: z.int().nonnegative() })
const Edit = z.discriminatedUnion('type', [
  z.object({ type: z.literal('retry') }),
  z.object({ type: z.literal('user'), text }),
  z.object({
    type: z.literal('step'),
    text,
    calls: z.array(z.object({ name: text.min(1), arguments: text })).max(128),
  }),
  z.object({
    type: z.literal('result'),
    fields: z.strictObject({ content: field, structuredContent: field, isError: field, _meta: field }),
  }),
])

/** A failed turn logs its own error, which the tab then displays. */
const detachTurn = (turn: Promise<void>) => void turn.catch(() => {})

export default [
  defineProcedure('fork/get-editable-fields', ForkPoint, ({ conversation, seq }, { sessions }) =>
    getEditableFields(sessions.get(conversation).conversation, seq),
  ),
  defineProcedure('fork/start', ForkPoint.extend({ edit: Edit }), (input, { sessions, models }) => {
    const source = sessions.get(input.conversation).conversation
    const { conversation, done } = forkConversation(source, input.seq, input.edit, {
      ...sessions.options,
      model: models.model,
    })
    detachTurn(done)
    return sessions.addConversation(conversation).conversation.id
  }),
  defineProcedure('fork/parse-transcript', z.object({ text }), (input, { sessions }) =>
    parsePastedTranscript(sessions.options.project, input.text),
  ),
  defineProcedure(
    'fork/import-transcript',
    z.object({ conversation: z.string(), text }),
    (input, { sessions, models }) => {
      const { messages } = parsePastedTranscript(sessions.options.project, input.text)
      if (!messages.length) throw new MpsimError('transcript-empty')
      const { conversation } = sessions.startConversation()
      conversation.model = models.model
      conversation.developer.breakpoints.condition =
        sessions.find(input.conversation)?.conversation.developer.breakpoints.condition ?? false
      detachTurn(conversation.developer.importTranscript(messages))
      return conversation.id
    },
  ),
]
