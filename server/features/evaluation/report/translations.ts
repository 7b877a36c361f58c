import { defineTranslations, type Localized } from '../../../../protocol/i18n.ts'

export const REPORT_TRANSLATIONS = defineTranslations({
  title: { en: 'Evaluation', zh: '评测' },
  model: { en: 'Model', zh: '模型' },
  passed: { en: 'Passed', zh: '通过' },
  failed: { en: 'Failed', zh: '失败' },
  error: { en: 'Errors', zh: '出错' },
  flaky: { en: 'Flaky', zh: '不稳定' },
  attemptsPassed: { en: 'Attempts passed', zh: '尝试通过数' },
  meanTime: { en: 'Mean time', zh: '平均耗时' },
  tokens: { en: 'Tokens', zh: 'Token' },
  offline: {
    en: 'offline matches words, and is not a model: its choices say nothing about how one would choose.',
    zh: '“offline” 只做词语匹配，不是模型：它的选择不代表模型的行为。',
  },
  comparison: {
    en: (time: string) => `Against the run of ${time}`,
    zh: (time: string) => `与 ${time} 的运行对比`,
  },
  unchanged: { en: 'No verdict has changed.', zh: '结论没有变化。' },
  regressed: { en: 'Regressed', zh: '退步' },
  fixed: { en: 'Fixed', zh: '已修复' },
  undecided: { en: 'To or from an error', zh: '前后有一次出错' },
  new: { en: 'New', zh: '新增' },
  gone: { en: 'Gone', zh: '已移除' },
  confusion: { en: 'Confusion matrix', zh: '混淆矩阵' },
  axes: { en: 'expected ↓  chosen →', zh: '预期 ↓  实际 →' },
  coverage: { en: 'Interface coverage', zh: '接口覆盖' },
  uncovered: { en: 'Reached by no case', zh: '没有用例触达' },
  covered: { en: 'Reached, with the number of cases', zh: '已触达及用例数' },
  estimates: { en: 'Estimates', zh: '估算' },
  estimatesHint: { en: 'Computed locally, and not by WeChat.', zh: '在本地计算，不是微信的评分。' },
  errorHint: { en: 'An error says nothing about what the model chooses.', zh: '出错不代表模型选错。' },
  needed: { en: (count: number) => `${count} needed`, zh: (count: number) => `需 ${count} 次` },
  turn: { en: (number: number) => `Turn ${number}`, zh: (number: number) => `第 ${number} 步` },
  download: { en: 'Download the recording', zh: '下载录制' },
  open: { en: 'Open in the chat', zh: '在对话中打开' },
  notEmbedded: {
    en: (file: string) => `The recording is not embedded. It is in ${file}.`,
    zh: (file: string) => `录制未内嵌，见 ${file}。`,
  },
  more: {
    en: (count: number) => `${count} earlier lines are in the recording.`,
    zh: (count: number) => `之前的 ${count} 行见录制。`,
  },
  speakers: {
    user: { en: 'User', zh: '用户' },
    model: { en: 'Model', zh: '模型' },
    call: { en: 'Call', zh: '调用' },
    result: { en: 'Result', zh: '结果' },
    tap: { en: 'Tap', zh: '点击' },
    type: { en: 'Type', zh: '输入' },
    page: { en: 'Page', zh: '页面' },
  },
})

export type ReportTranslations = Localized<typeof REPORT_TRANSLATIONS>
