import * as z from 'zod/mini'

const addDescription = <Schema extends z.ZodMiniType>(schema: Schema, description: string) =>
  schema.check(z.describe(description))
const createStringSchema = (description: string) =>
  addDescription(z.string().check(z.minLength(1)), description)
const createPartialSchema = <Shape extends z.core.$ZodShape>(shape: Shape) => z.partial(z.object(shape))

const objectSchema = createPartialSchema({
  type: z.literal('object'),
  properties: z.record(z.string(), z.unknown()),
  required: z.array(z.string()),
})

const apiSchema = z.object({
  name: createStringSchema('The name given to registerAPI. No other skill may use it.'),
  description: createStringSchema('What it does and when to call it. The model chooses by this.'),
  inputSchema: addDescription(objectSchema, 'A JSON Schema of the arguments.'),
  outputSchema: z.optional(addDescription(z.looseObject({}), 'A JSON Schema of structuredContent.')),
  _meta: z.optional(
    createPartialSchema({
      ui: createPartialSchema({
        componentPath: createStringSchema("The card that shows a result, from the skill's directory."),
        pagePath: createStringSchema('The page that a handoff opens, such as /pages/order/index.'),
      }),
      context: createPartialSchema({
        query: createPartialSchema({
          desc: createStringSchema(
            "Why the interface needs the user's words, which it gets as context.query.",
          ),
        }),
      }),
    }),
  ),
})

const componentSchema = z.object({
  path: createStringSchema('As in componentPath.'),
  relatedPage: createStringSchema("The page behind the link in the card's title bar."),
  ...createPartialSchema({
    expirable: addDescription(z.boolean(), 'Whether expireAllCards and expirePreviousCards affect it.'),
    expiredText: createStringSchema('Shown over an expired card.'),
    permissions: z.strictObject({
      'scope.dynamic': z.optional(
        createPartialSchema({ desc: createStringSchema('Why the card needs timers or wx.request.') }),
      ),
    }),
  }).shape,
})

/** For editors. mpsim reads the file field by field (`readMcpJson`), so that an error affects only one interface. */
export const mcpSchema = z.object({
  $schema: z.optional(z.string()),
  apis: z.array(apiSchema),
  components: z.optional(z.array(componentSchema)),
})
