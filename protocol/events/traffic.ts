import type { EventData } from './events.ts'

export type LoggedRequest = EventData['request']
export type LoggedResponse = EventData['response']
export type LoggedContent = Pick<LoggedRequest, 'headers' | 'bytes' | 'body'>

/** Matches the codes that mpsim's `wx.login` returns. */
export const SIMULATED_LOGIN_CODE_PATTERN = /mpsim[\da-f]{27}(?![\da-f])/

/** WeChat's login codes have 32 characters. */
export const REAL_LOGIN_CODE_PATTERN = /^[\w-]{16,128}$/
