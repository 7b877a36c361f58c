import { createTranslationHook } from '../../../i18n/hooks.ts'

export const usePresentationTranslations = createTranslationHook({
  briefingTitle: { en: 'Before you start', zh: '开始之前' },
  loading: { en: 'Reading the conversation…', zh: '正在读取对话…' },
  caveatsTitle: {
    en: 'What your audience sees here, and would not in WeChat',
    zh: '观众在这里看到的内容，与微信有以下不同',
  },
  noCaveats: {
    en: 'Nothing was found that WeChat as shipped (xiaowei) would show otherwise.',
    zh: '没有发现与已发布的微信（xiaowei）不同之处。',
  },
  offline: {
    en: 'Live, the model is offline, which follows rules and is no LLM.',
    zh: '实时对话使用离线模型，它按规则作答，不是大模型。',
  },
  projectMismatch: {
    en: 'This recording is of another project, so you can step through it but not take over.',
    zh: '这是另一个项目的录制，可以逐步播放，但不能接管。',
  },
  recorded: {
    en: (stepCount: number) =>
      `${stepCount} ${stepCount === 1 ? 'step' : 'steps'}, played with no model or network.`,
    zh: (stepCount: number) => `共 ${stepCount} 步，播放时不使用模型和网络。`,
  },
  empty: {
    en: 'This chat has no messages yet, so the presentation is live from the start.',
    zh: '这段对话还没有消息，演示将直接以实时方式开始。',
  },
  shortcuts: {
    next: {
      keys: { en: 'Space  →  PageDown', zh: '空格  →  PageDown' },
      action: { en: 'Next step', zh: '下一步' },
    },
    previous: {
      keys: { en: '←  PageUp', zh: '←  PageUp' },
      action: { en: 'Step back', zh: '上一步' },
    },
    takeOver: {
      keys: { en: 'Enter', zh: 'Enter' },
      action: { en: 'Take over live', zh: '接管，实时对话' },
    },
    exit: {
      keys: { en: 'Esc', zh: 'Esc' },
      action: { en: 'Leave', zh: '退出' },
    },
  },
  start: { en: 'Start', zh: '开始' },
  next: { en: 'Next step', zh: '下一步' },
  previous: { en: 'Step back', zh: '上一步' },
  position: {
    en: (stepIndex: number, stepCount: number) => `Step ${stepIndex} of ${stepCount}`,
    zh: (stepIndex: number, stepCount: number) => `第 ${stepIndex} 步，共 ${stepCount} 步`,
  },
  takeOver: { en: 'Take over', zh: '接管' },
  live: { en: 'Live', zh: '实时' },
  exit: { en: 'Leave the presentation', zh: '退出演示' },
  simulated: { en: 'Simulated, profile', zh: '模拟，平台版本' },
})
