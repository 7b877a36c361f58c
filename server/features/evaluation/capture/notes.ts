import type { CaseDraftNote } from '../../../../protocol/features/evaluation/procedures.ts'
import type { AttemptProblem } from '../../../../protocol/features/evaluation/results.ts'
import { defineTranslations } from '../../../../protocol/i18n.ts'

const DRAFT_NOTES = defineTranslations({
  failedRequest: {
    en: (request: string) => `${request} failed in the chat, so its mock fails too.`,
    zh: (request: string) => `${request} 在对话中失败了，因此它的 mock 也会失败。`,
  },
  unmockedRequest: {
    en: (request: string) =>
      `${request} got bytes or no response, so it has no mock. Add one to the fixture.`,
    zh: (request: string) => `${request} 返回了二进制数据或没有响应，因此没有 mock。请在 fixture 中添加。`,
  },
  unlabeledField: {
    en: () => 'A field has no label of its own, so the case may type into another.',
    zh: () => '有一个输入框没有自己的文字，用例可能会输入到别的输入框。',
  },
  unsupportedEvent: {
    en: (name: string) => `A case has no step for a "${name}" event, so it is left out.`,
    zh: (name: string) => `用例不支持 "${name}" 事件，已略去。`,
  },
  unlabeledTap: {
    en: () => 'A tap on something with no text is left out.',
    zh: () => '有一次点击的目标没有文字，已略去。',
  },
  ambiguousTap: {
    en: (text: string) => `Several things show "${text}", and the case may tap another.`,
    zh: (text: string) => `有多处显示「${text}」，用例可能会点到另一处。`,
  },
  otherProfile: {
    en: (profile: string) => `The chat ran on profile ${profile}. Run the case with it too.`,
    zh: (profile: string) => `对话使用的 profile 是 ${profile}，运行用例时请使用同一个。`,
  },
  failedRerun: {
    en: ({ turn, message }: AttemptProblem) =>
      `The case does not pass yet, and has no text from turn ${turn} on: ${message}`,
    zh: ({ turn, message }: AttemptProblem) =>
      `用例目前无法通过，第 ${turn} 轮起没有保存界面文字：${message}`,
  },
  allowedErrors: {
    en: () => 'The chat had errors, which the case lists under `allowErrors`. Remove each once it is fixed.',
    zh: () => '对话中出现了错误，已列在用例的 `allowErrors` 下。修复后请删除对应的条目。',
  },
  changedDate: {
    en: () => "The device's date changed during the chat. The case runs on the first date.",
    zh: () => '对话期间设备的日期变了，用例按最初的日期运行。',
  },
})

/** Collects the differences between a saved case and its conversation, without duplicates. */
export class DraftNotes {
  readonly #notes = new Map<string, CaseDraftNote>()

  addNote<Key extends keyof typeof DRAFT_NOTES>(
    key: Key,
    ...args: Parameters<(typeof DRAFT_NOTES)[Key]['en']>
  ): void {
    const { en, zh } = DRAFT_NOTES[key]
    const note: CaseDraftNote = {
      en: Reflect.apply(en, undefined, args),
      zh: Reflect.apply(zh, undefined, args),
    }
    this.#notes.set(note.en, note)
  }

  listNotes(): CaseDraftNote[] {
    return [...this.#notes.values()]
  }
}
