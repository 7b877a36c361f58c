import * as z from 'zod/mini'
import { mockSchema, presetResponsesSchema } from '../../../project/config/schema.ts'

export const CASE_FILE_VERSION = 1
export const MAX_REPEAT_COUNT = 1000

const text = z.string().check(z.regex(/\S/, 'expected a text that is not empty or white space'))
const object = z.record(z.string(), z.unknown())
const createNonEmptyListSchema = <Item extends z.ZodMiniType>(item: Item) =>
  z.array(item).check(z.minLength(1, 'an empty list checks nothing. Add an item, or remove the key'))
const createOneOrMoreSchema = <Item extends z.ZodMiniType>(item: Item) =>
  z.union([item, createNonEmptyListSchema(item)])
const hasKeys = (value: object) => Object.keys(value).length > 0

const callObject = z.strictObject({ name: text, args: z.optional(object), isError: z.optional(z.boolean()) })

/** `NAME` or `SKILL/NAME`, alone or with some of its arguments. */
const call = z.union([text, callObject])

const textMatcherObject = z
  .partial(
    z.strictObject({
      has: createOneOrMoreSchema(text),
      lacks: createOneOrMoreSchema(text),
      lines: createNonEmptyListSchema(text),
    }),
  )
  .check(z.refine(hasKeys, 'an empty object checks nothing. Give `has`, `lacks` or `lines`'))

const textMatcherSchema = z.union([createOneOrMoreSchema(text), textMatcherObject])

const handoffObject = z.partial(z.strictObject({ path: text, query: object, payload: z.unknown() }))

const expectation = z
  .partial(
    z.strictObject({
      /** Any one of these, or `text`. */
      chooses: createOneOrMoreSchema(call),
      calls: z.array(call),
      order: z.enum(['listed', 'any', 'exact']),
      never: createOneOrMoreSchema(call),
      reply: textMatcherSchema,
      card: textMatcherSchema,
      page: textMatcherSchema,
      handoff: z.union([text, handoffObject]),
      /** Errors that do not fail the turn: all, or those whose message contains one of these texts. */
      allowErrors: z.union([z.literal(true), createOneOrMoreSchema(text)]),
    }),
  )
  .check(z.refine(hasKeys, 'an empty `expect` checks nothing. Add an expectation, or remove it'))

export const TURN_ACTIONS = ['user', 'tap', 'type', 'open', 'back', 'close'] as const

const turn = z
  .partial(
    z.strictObject({
      user: text,
      /** Paths relative to the case file, sent with `user`. */
      attach: z.union([text, z.array(text)]),
      tap: text,
      /** Which of the elements that show the text of `tap`, counted from 1. */
      nth: z.int().check(z.gte(1)),
      type: z.string(),
      into: text,
      open: z.literal(true),
      back: z.literal(true),
      close: z.literal(true),
      expect: expectation,
    }),
  )
  .check(
    z.refine(
      (it) => TURN_ACTIONS.filter((action) => it[action] !== undefined).length === 1,
      `a turn needs exactly one of ${TURN_ACTIONS.join(', ')}`,
    ),
    z.refine(({ nth, tap }) => nth === undefined || tap !== undefined, '`nth` goes with `tap`'),
    z.refine(({ into, type }) => into === undefined || type !== undefined, '`into` goes with `type`'),
    z.refine(({ attach, user }) => attach === undefined || user !== undefined, '`attach` goes with `user`'),
    z.refine(({ expect: { chooses, never: _, ...rest } = {}, user }) => {
      return chooses === undefined || (user !== undefined && Object.keys(rest).length === 0)
    }, '`chooses` runs nothing, so it goes with `user`, and with no expectation but `never`'),
  )

const fixture = z.partial(
  z.strictObject({
    /** Merged over the config's `storage`. */
    storage: object,
    /** Matched before the config's `mocks`. */
    mocks: z.array(mockSchema),
    answers: presetResponsesSchema,
    /** `time` and `seed` make `Date.now()` and `Math.random()` deterministic. */
    time: z.iso.datetime({
      offset: true,
      error: 'expected a time with its zone, such as 2026-07-01T09:00:00+08:00',
    }),
    seed: z.int(),
  }),
)

const settings = {
  fixture: z.optional(z.union([text, fixture])),
  repeat: z.optional(z.int().check(z.gte(1), z.lte(MAX_REPEAT_COUNT))),
  /** The fraction of attempts that must pass. */
  threshold: z.optional(
    z.number().check(z.gt(0, 'expected a share above 0, since no attempt would have to pass'), z.lte(1)),
  ),
}

const testCase = z.strictObject({
  name: z.optional(text),
  ...settings,
  turns: z.array(turn).check(
    z.minLength(1),
    z.refine(
      (turns) => turns.slice(0, -1).every(({ expect }) => expect?.chooses === undefined),
      '`chooses` runs nothing, so only the last turn can have it',
    ),
  ),
})

export const caseFileSchema = z.strictObject({
  $schema: z.optional(z.string()),
  version: z.optional(z.literal(CASE_FILE_VERSION)),
  ...settings,
  fixtures: z.optional(z.record(z.string(), fixture)),
  cases: z.array(testCase).check(z.minLength(1)),
})

/** The keys that are valid in the object at `path` of a case file. */
export function listValidKeys(path: PropertyKey[]): string[] {
  const parentKey = path.findLast((key) => typeof key === 'string') ?? ''
  const shapes: Record<string, object> = {
    '': caseFileSchema.shape,
    cases: testCase.shape,
    turns: turn.shape,
    expect: expectation.shape,
    fixture: fixture.shape,
    mocks: mockSchema.shape,
    handoff: handoffObject.shape,
    ...Object.fromEntries(['chooses', 'calls', 'never'].map((key) => [key, callObject.shape])),
    ...Object.fromEntries(['reply', 'card', 'page'].map((key) => [key, textMatcherObject.shape])),
  }
  return Object.keys(path.at(-2) === 'fixtures' ? fixture.shape : (shapes[parentKey] ?? {}))
}

export type RawCaseFile = z.infer<typeof caseFileSchema>
export type CaseFixture = z.infer<typeof fixture>
export type CaseTurn = z.infer<typeof turn>
export type Expectation = z.infer<typeof expectation>
export type ExpectedCall = z.infer<typeof call>
export type TextMatcher = z.infer<typeof textMatcherSchema>

/** A case with the file's defaults and its fixture filled in. */
export interface Case {
  name: string
  fixture: CaseFixture
  repeat?: number
  threshold: number
  turns: CaseTurn[]
  /** The directory of the case file. */
  directory: string
}
