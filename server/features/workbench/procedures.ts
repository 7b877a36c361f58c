import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import * as z from 'zod'
import { PREVIEW_VARIANTS, type SkillParts } from '../../../protocol/features/workbench/procedures.ts'
import type { StorageWrite } from '../../../protocol/wx/device.ts'
import { deviceSettingsSchema } from '../../../protocol/wx/device-schema.ts'
import { FILE_KEY_PREFIX } from '../../../protocol/wx/local-files.ts'
import type { Skill } from '../../project/project.ts'
import { defineProcedure } from '../procedure.ts'
import { cloudProcedures } from './cloud-procedures.ts'
import { getInitialCardData, ScratchCard } from './scratch-card.ts'

const textSchema = z.string()
const objectSchema = z.record(textSchema, z.unknown())
const conversationInputSchema = z.object({ conversation: textSchema })
const storageKeySchema = textSchema.refine(
  (key) => !key.startsWith(FILE_KEY_PREFIX),
  `Keys that start with "${FILE_KEY_PREFIX}" hold user files.`,
)
const storageValuesSchema = z.array(z.tuple([storageKeySchema, textSchema.nullable()]))
const previewActionSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('event'), node: z.int(), name: textSchema, detail: objectSchema.optional() }),
  z.object({ type: z.literal('measure'), contentHeight: z.number() }),
  z.object({ type: z.literal('layout'), id: z.int(), value: objectSchema.optional() }),
])

/** Keyed by a random id that only the requesting tab receives. */
const previews = new Map<string, ScratchCard[]>()

const waitForAbort = async (signal: AbortSignal) => void (signal.aborted || (await once(signal, 'abort')))

const toSkillParts = ({ name, path, apis, cards }: Skill): SkillParts => ({
  name,
  apis: apis.map(({ skill, name, description, inputSchema, declaresQuery }) => ({
    id: `${skill}/${name}`,
    name,
    description,
    inputSchema,
    wantsQuery: declaresQuery,
  })),
  cards: cards.map((card) => ({ id: card.path, name: card.path.replace(`${path}/`, '') })),
})

export default [
  ...cloudProcedures,
  defineProcedure('workbench/list-skills', z.object({}), (_, { sessions }) =>
    sessions.options.project.skills.map(toSkillParts),
  ),
  defineProcedure(
    'workbench/call-interface',
    conversationInputSchema.extend({
      name: textSchema,
      arguments: objectSchema,
      query: textSchema.optional(),
    }),
    async (input, { sessions }) => {
      const { conversation } = sessions.get(input.conversation)
      return (await conversation.callInterface(input.name, input.arguments, input.query)).call.id
    },
  ),
  defineProcedure(
    'workbench/get-card-data',
    conversationInputSchema.extend({ card: textSchema }),
    ({ conversation, card }, { sessions }) =>
      getInitialCardData(sessions.get(conversation).conversation, card),
  ),
  defineProcedure(
    'workbench/preview-card',
    conversationInputSchema.extend({ card: textSchema, input: objectSchema, result: objectSchema }),
    async (input, { sessions, signal, report }) => {
      const source = sessions.get(input.conversation).conversation
      const preview = randomUUID()
      // The conversation's own project is stale while a turn is running.
      const { project } = sessions.options
      const variants = PREVIEW_VARIANTS.map(
        (it, variant) =>
          new ScratchCard(source, project, it, (update) => report({ preview, variant, ...update })),
      )
      previews.set(preview, variants)
      try {
        for (const variant of variants) if (!signal.aborted) await variant.mountCard(input.card, input)
        return await waitForAbort(signal)
      } finally {
        previews.delete(preview)
        await Promise.all(variants.map((variant) => variant.close()))
      }
    },
  ),
  defineProcedure(
    'workbench/dispatch-preview-input',
    z.object({ preview: textSchema, variant: z.int(), act: previewActionSchema }),
    (input) => previews.get(input.preview)?.[input.variant]?.dispatchAction(input.act),
  ),
  defineProcedure(
    'workbench/set-device',
    conversationInputSchema.extend({ settings: deviceSettingsSchema }),
    (input, { sessions }) => sessions.get(input.conversation).conversation.input.setDevice(input.settings),
  ),
  defineProcedure(
    'workbench/watch-storage',
    conversationInputSchema,
    (input, { sessions, signal, report }) => {
      const { conversation } = sessions.get(input.conversation)
      // User files are stored in the same map, but are not part of `wx` storage.
      const reportWrites = (writes: StorageWrite[]) =>
        report(writes.filter(([key]) => !key.startsWith(FILE_KEY_PREFIX)))
      reportWrites(Object.entries(conversation.storage))
      const unsubscribe = conversation.subscribe((notification) => {
        if (notification.type !== 'events') return
        for (const event of notification.events) if (event.type === 'storage') reportWrites(event.writes)
      })
      return waitForAbort(signal).finally(unsubscribe)
    },
  ),
  defineProcedure(
    'workbench/write-storage',
    conversationInputSchema.extend({ writes: storageValuesSchema, expected: storageValuesSchema.optional() }),
    ({ conversation, writes, expected }, { sessions }) =>
      sessions.get(conversation).conversation.developer.editStorage(writes, expected),
  ),
  defineProcedure('workbench/release-isolates', conversationInputSchema, ({ conversation }, { sessions }) =>
    sessions.get(conversation).conversation.developer.resetRuntime(),
  ),
]
