import type { ParseWarning, PastedTranscript } from '../../../protocol/features/fork/procedures.ts'
import type { Translation } from '../../../protocol/i18n.ts'
import { createTranslationHook } from '../../i18n/hooks.ts'

export const useForkTranslations = createTranslationHook({
  editTitle: { en: 'Edit and go on', zh: '编辑并继续' },
  editHint: {
    en: 'It goes on in a new chat, with storage and module state as they were. This chat stays as it is.',
    zh: '在新对话中继续，存储和模块状态与当时一致。当前对话保持不变。',
  },
  parts: {
    user: { en: 'Message', zh: '消息' },
    step: { en: 'Model step', zh: '模型步骤' },
    result: { en: 'Result', zh: '结果' },
  },
  partHints: {
    user: { en: 'The selected model answers this instead.', zh: '所选模型将改为回答这条消息。' },
    step: { en: 'These calls really run, with their requests.', zh: '这些调用会真实执行，包括其中的请求。' },
    result: {
      en: 'Nothing runs again. The model and the card get this instead.',
      zh: '不会重新执行。模型和卡片将收到此结果。',
    },
  },
  text: { en: 'Text', zh: '文本' },
  tool: { en: 'Tool', zh: '工具' },
  arguments: { en: 'Arguments', zh: '参数' },
  addCall: { en: 'Add a call', zh: '添加调用' },
  removeCall: { en: 'Remove this call', zh: '移除此调用' },
  cancel: { en: 'Cancel', zh: '取消' },
  fork: { en: 'Fork', zh: '创建分支' },
  notObject: {
    en: (label: string) => `${label} must be a JSON object.`,
    zh: (label: string) => `${label}必须是 JSON 对象。`,
  },
  paused: { en: 'Paused before', zh: '已暂停，即将调用' },
  step: { en: 'Step', zh: '单步' },
  continue: { en: 'Continue', zh: '继续' },
  stop: { en: 'Stop', zh: '停止' },
  pause: { en: 'Pause before a call', zh: '调用前暂停' },
  pauseNote: { en: 'to see or edit its arguments', zh: '以查看或修改参数' },
  pauseAt: { en: 'Pause at', zh: '暂停于' },
  never: { en: 'No call', zh: '不暂停' },
  always: { en: 'Every call', zh: '每次调用' },
  paste: { en: 'Paste a transcript', zh: '粘贴对话记录' },
  pasteNote: {
    en: 'plain lines, OpenAI or Anthropic messages, or mpsim chat --json',
    zh: '纯文本、OpenAI 或 Anthropic 的 messages，或 mpsim chat --json',
  },
  example: {
    en: 'User: A latte, please\nsearchDrinks({"keyword": "latte"})\n→ Two drinks found\nAI: Hot or iced?\nUser: Iced',
    zh: '用户：来杯拿铁\nsearchDrinks({"keyword": "拿铁"})\n→ 找到两款饮品\nAI：要热的还是冰的？\n用户：冰的',
  },
  preview: { en: 'How it was read', zh: '解析结果' },
  formats: {
    lines: { en: 'plain lines', zh: '纯文本' },
    messages: { en: 'messages JSON', zh: 'messages JSON' },
    chat: { en: 'mpsim chat --json', zh: 'mpsim chat --json' },
  } satisfies Record<PastedTranscript['format'], Translation>,
  roles: {
    user: { en: 'User', zh: '用户' },
    assistant: { en: 'AI', zh: 'AI' },
  },
  parseWarnings: {
    unread: { en: 'Not understood, and left out', zh: '无法识别，已略去' },
    system: { en: "Left out, since the project's prompt is used", zh: '已略去，改用项目的提示词' },
    'not-text': { en: 'Not text, and left out', zh: '不是文本，已略去' },
    arguments: { en: 'The arguments are not a JSON object', zh: '参数不是 JSON 对象' },
    'stray-result': { en: 'A result of no call, left out', zh: '结果没有对应的调用，已略去' },
    'no-result': { en: 'No result is given', zh: '未给出结果' },
    'unknown-tool': { en: 'Not an interface of this project', zh: '不是本项目的接口' },
    action: { en: 'An action that is not repeated', zh: '此操作不会重现' },
  } satisfies Record<ParseWarning['kind'], Translation>,
  noMessages: {
    en: 'No message was found. Start each with "User:" or "AI:".',
    zh: '没有找到消息。请以“用户：”或“AI：”开头。',
  },
  start: { en: 'Open as a new chat', zh: '作为新对话打开' },
  modelRequestHint: {
    en: (model: string) => `${model} answers the last message. No earlier call runs.`,
    zh: (model: string) => `${model} 将回答最后一条消息，之前的调用不会执行。`,
  },
  noRequestHint: { en: 'Nothing runs.', zh: '不会执行任何调用。' },
})
