import * as z from 'zod'
import type { LogEvent } from '../../../protocol/events/events.ts'
import { Conversation } from '../../conversation/conversation.ts'
import { requireProject } from '../../conversation/runtime/project-versions.ts'
import { defineProcedure } from '../procedure.ts'
import { parseRecording } from './read.ts'
import { convertRecordingToSnapshot, createPortableRecording, encodeAssets } from './record.ts'
import { replayRecording } from './replay.ts'

const conversationSchema = z.object({ conversation: z.string() })

export default [
  defineProcedure(
    'recording/save',
    conversationSchema.extend({ includeUnreadData: z.boolean().optional() }),
    async ({ conversation, includeUnreadData }, { sessions }) => {
      const recording = await createPortableRecording(sessions.get(conversation).conversation, {
        includeUnreadData,
      })
      return { json: `${JSON.stringify(recording)}\n`, masked: recording.masked, omitted: recording.omitted }
    },
  ),

  defineProcedure(
    'recording/open',
    z.object({ name: z.string(), json: z.string() }),
    ({ name, json }, { sessions }) => {
      const conversation = Conversation.from(
        convertRecordingToSnapshot(parseRecording(json, name)),
        sessions.options,
      )
      sessions.addConversation(conversation)
      return { conversation: conversation.id }
    },
  ),

  defineProcedure('recording/replay', conversationSchema, async ({ conversation: id }, { sessions }) => {
    const { conversation } = sessions.get(id)
    requireProject(conversation.project)
    const project = (await sessions.options.reload?.()) ?? conversation.project
    const { events, paints, assets } = conversation.snapshot
    const masked = (events[0] as LogEvent<'start'>).recording?.masked ?? []
    return replayRecording(project, {
      events: [...events],
      paints: [...paints],
      masked,
      assets: encodeAssets(assets),
    })
  }),
]
