/** Where the platform publishes no error code, `errCode` is absent and `reason` is mpsim's own text. */
export interface HardwareFailure {
  reason: string
  errCode?: number
}

interface HardwareFailureRules {
  /** The failure of each API in the group that matches none of `overrides`. */
  defaultFailure: HardwareFailure
  /** With `null`, the call succeeds, since there is nothing to stop. */
  overrides: [names: RegExp, absence: HardwareFailure | null][]
}

export const UNSUPPORTED_HARDWARE_FAILURE: HardwareFailure = { reason: 'system not support' }

/** The hardware that the simulated phone lacks, by group name in `API_GROUPS`. */
export const HARDWARE_FAILURES: Record<string, HardwareFailureRules> = {
  Bluetooth: {
    defaultFailure: { reason: 'not init', errCode: 10000 },
    overrides: [
      [/^openBluetoothAdapter$/, { reason: 'not available', errCode: 10001 }],
      [/^closeBluetoothAdapter$/, null],
    ],
  },
  'Wi-Fi': {
    defaultFailure: { reason: 'not init', errCode: 12000 },
    overrides: [[/^startWifi$/, { ...UNSUPPORTED_HARDWARE_FAILURE, errCode: 12001 }]],
  },
  Sensors: { defaultFailure: UNSUPPORTED_HARDWARE_FAILURE, overrides: [[/^stop/, null]] },
  mDNS: {
    defaultFailure: UNSUPPORTED_HARDWARE_FAILURE,
    overrides: [[/^stop/, { reason: 'task not found' }]],
  },
  'TCP and UDP': { defaultFailure: UNSUPPORTED_HARDWARE_FAILURE, overrides: [] },
  Face: { defaultFailure: UNSUPPORTED_HARDWARE_FAILURE, overrides: [] },
}
