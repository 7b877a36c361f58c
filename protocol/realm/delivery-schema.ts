import * as z from 'zod/mini'
import {
  apiCallSchema,
  apiResultSchema,
  flag,
  integer,
  jsonObject,
  text,
  timeSchema,
} from '../events/value-schemas.ts'
import { ENTRY_SCENES, type EntryKind, type NavigationAction } from '../platform/entry-points.ts'
import { PROFILE_NAMES } from '../platform/profiles.ts'
import { deviceSchema, deviceSettingsSchema } from '../wx/device-schema.ts'

const optional = z.optional

/** The simulated phone, as reported by `wx.getDeviceInfo` and related APIs. */
export const resolvedDeviceSchema = z.extend(z.required(deviceSchema), {
  ...deviceSettingsSchema.shape,
  /** The offset computed from `clock` when it was set. */
  clockOffsetMs: optional(integer.check(z.gte(-1e14), z.lte(1e14))),
})

/** Realms share the conversation's storage and nothing else. */
export const realmKindSchema = z.enum(['interfaces', 'cards', 'dynamic-cards', 'app', 'cloud'])

export const entryKindSchema = z.enum(Object.keys(ENTRY_SCENES) as EntryKind[])

const realmSetupSchema = z.object({
  kind: realmKindSchema,
  seed: integer,
  /** Differs for each restart of a conversation's realm, so that surface ids stay unique. */
  life: integer,
  sessionId: text,
  profile: z.enum(PROFILE_NAMES),
  /** The paths of the project's skills. */
  skills: z.array(text),
})

const pageUrlSchema = z.object({ path: text, query: text })

const navigationActionSchema: z.ZodMiniType<NavigationAction> = z.discriminatedUnion('action', [
  z.object({ action: z.enum(['back', 'close', 'agent']) }),
  z.object({ action: z.literal('tab'), index: integer }),
])

/** The identity of a cloud request's caller. */
const caller = z.object({
  openId: text,
  appId: text,
  source: z.enum(['wx_client', 'wx_client,scf', 'wx_devtools']),
})

/** A task for the cloud realm. `entry` is the path of the function's index.js. */
export const cloudTaskSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('function'), name: text, entry: text, event: jsonObject, caller }),
  z.object({ kind: z.literal('database'), request: jsonObject, caller }),
])

const defineDelivery = <Type extends string, Shape extends z.core.$ZodShape>(type: Type, payload: Shape) =>
  z.object({
    type: z.literal(type),
    time: timeSchema,
    /** The id of the call or card that the code runs for. Its timers and requests inherit it. */
    owner: text,
    /** Present on a realm's first delivery, and whenever the device has changed since the last. */
    device: optional(resolvedDeviceSchema),
    ...payload,
  })

export const deliverySchema = z.discriminatedUnion('type', [
  defineDelivery('start', { setup: realmSetupSchema }),
  defineDelivery('call', {
    skill: text,
    ...apiCallSchema.shape,
    context: optional(z.object({ query: text })),
  }),
  defineDelivery('timer', { id: integer }),
  /** The response to a `request` effect. */
  defineDelivery('settle', { id: integer, ok: z.boolean(), value: jsonObject }),
  defineDelivery('mount', { component: text, input: jsonObject, result: apiResultSchema }),
  /** A tap, or an image's `load` or `error`, on a painted node. A `scripted` tap is not throttled. */
  defineDelivery('event', { node: integer, name: text, detail: optional(jsonObject), scripted: flag }),
  /** The height of a card's content at its first layout. */
  defineDelivery('measure', { contentHeight: z.number() }),
  defineDelivery('expire', { expiredText: text }),
  defineDelivery('unmount', {}),
  /** Requests the value of the handoff function that the owning call returned. */
  defineDelivery('handoff', { result: apiResultSchema }),
  /** Opens `page`, which must exist. */
  defineDelivery('open', {
    entry: entryKindSchema,
    page: pageUrlSchema,
    payload: optional(z.unknown()),
    above: optional(z.array(pageUrlSchema)),
  }),
  defineDelivery('move', { move: navigationActionSchema }),
  /** Has no payload other than the changed `device`. */
  defineDelivery('device', {}),
  /** A cloud task. The realm responds with a `served` or `not-served` effect of the same `id`. */
  defineDelivery('serve', { id: integer, task: cloudTaskSchema }),
])
