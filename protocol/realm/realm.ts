import type * as z from 'zod/mini'
import type { deliverySchema, realmKindSchema } from './delivery-schema.ts'

export type { ConsoleLevel, Effect } from './effects.ts'

export type RealmKind = z.infer<typeof realmKindSchema>

/** A realm runs only in response to a delivery. The same deliveries in the same order produce the same effects. */
export type Delivery = z.infer<typeof deliverySchema>

type OmitEnvelope<Each> = Each extends Delivery ? Omit<Each, 'time' | 'owner' | 'device'> : never

export type DeliveryPayload = OmitEnvelope<Delivery>
export type RealmSetup = Extract<Delivery, { type: 'start' }>['setup']
export type ViewEvent = Omit<Extract<DeliveryPayload, { type: 'event' }>, 'type'>

/** The sandbox process's functions that a realm can call. Only strings cross the boundary. */
export interface RealmHost {
  /** Returns a `Resource` as JSON, or an `ExternalFile` if `kind` is `file`. */
  load(kind: string, query: string): string
  read(key: string): string | undefined
  /** A null `json` removes the key. Returns an error message if the write exceeds a quota. */
  write(key: string, json: string | null): string | undefined
  /** Returns `{ keys, bytes, files }` as JSON. `files` has the keys that hold user files. */
  usage(): string
}

/** The realm's functions that the sandbox process can call. */
export interface RealmGuest {
  deliver(json: string): void
  /** The effects since the last drain, as JSON. It is called once the delivery's microtasks have run. */
  drain(): string
}

/** The global through which `RealmHost` and `RealmGuest` are exchanged. It is deleted before project code runs. */
export const HANDSHAKE_GLOBAL = '__mpsim'

/** The URL scheme of project code in stack frames. */
export const SOURCE_SCHEME = 'project:///'
