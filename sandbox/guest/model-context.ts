import type { CardFilter } from '../../protocol/realm/effects.ts'
import { emitEffect } from './bridge.ts'
import { realm } from './realm.ts'

export function parseCardFilter(options: unknown): CardFilter {
  const { componentPaths, skillPath, match } = Object(options)
  return {
    componentPaths: componentPaths ? [componentPaths].flat().map(String) : undefined,
    skillPath: skillPath ? String(skillPath) : undefined,
    match: match === 'latest' ? 'latest' : 'all',
  }
}

/** The members of `wx.modelContext` shared by atomic interfaces and cards. */
export const sharedModelContext = {
  NotificationType: Object.freeze({
    Input: 'input',
    Result: 'result',
    Overflow: 'overflow',
    Expire: 'expire',
    Resize: 'resize',
    Ban: 'ban',
    UnBan: 'unban',
  } as const),
  getSessionId: (): string => realm.setup.sessionId,
  async expireAllCards(options?: unknown) {
    emitEffect({ type: 'act', act: { name: 'expire', filter: parseCardFilter(options) } })
    return { errMsg: 'expireAllCards:ok' }
  },
}
