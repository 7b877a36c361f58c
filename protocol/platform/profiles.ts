/** What differs between releases of the platform. */
export interface Profile {
  summary: string
  sdkVersion: string
  /** Whether atomic cards are shown. */
  cards: boolean
  /** Whether payment, pickers and native panels exist inside atomic interfaces. */
  panelsInInterfaces: boolean
  /** Whether `openAgent`, `navigateBackAgent` and `onAgentOpen` work in pages. */
  agentFromPages: boolean
}

export const PROFILES = {
  latest: {
    summary: 'Every documented feature, with the current API matrix',
    sdkVersion: '3.17.5',
    cards: true,
    panelsInInterfaces: false,
    agentFromPages: true,
  },
  xiaowei: {
    summary: 'As WeChat has shipped it since July 2026: no atomic cards',
    sdkVersion: '3.17.5',
    cards: false,
    panelsInInterfaces: false,
    agentFromPages: false,
  },
  '2026-06': {
    summary: 'The June 2026 beta: payment and pickers work inside atomic interfaces',
    sdkVersion: '3.16.1',
    cards: true,
    panelsInInterfaces: true,
    agentFromPages: true,
  },
} as const satisfies Record<string, Profile>

export type ProfileName = keyof typeof PROFILES

export const PROFILE_NAMES = Object.keys(PROFILES) as [ProfileName, ...ProfileName[]]
