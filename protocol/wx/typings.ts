/// <reference types="miniprogram-api-typings/types/wx/lib.wx.api.d.ts" />

/**
 * A result type of the official typings, without `errMsg`, which is added later. `OmittedKey` names the fields that
 * mpsim omits: timings, and fields that only some systems return.
 */
export type OfficialResult<Result, OmittedKey extends keyof Result = never> = Omit<
  Result,
  'errMsg' | OmittedKey
>
