import type * as z from 'zod/mini'
import type { EVENT_SCHEMAS } from './schema.ts'

export type EventType = keyof typeof EVENT_SCHEMAS

/** zod infers `Record<string, never>` for an empty object, which would forbid `type`, `seq` and `time`. */
type InferFields<Schema> = z.infer<Schema> extends Record<string, never> ? object : z.infer<Schema>

export type EventData = { [Type in EventType]: InferFields<(typeof EVENT_SCHEMAS)[Type]> }

export type NewEvent<Type extends EventType = EventType> = { [T in Type]: { type: T } & EventData[T] }[Type]

/** `seq` is the event's index in its log. */
export type LogEvent<Type extends EventType = EventType> = NewEvent<Type> & { seq: number; time: number }

export type Caller = EventData['call']['by']

export type TurnOutcome = EventData['turn-end']['outcome']
