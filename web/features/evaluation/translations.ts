import { formatCount } from '../../../protocol/i18n.ts'
import { createTranslationHook } from '../../i18n/hooks.ts'

export const useEvaluationTranslations = createTranslationHook({
  files: { en: 'Case files', zh: '用例文件' },
  caseCount: { en: (count: number) => formatCount(count, 'case'), zh: (count: number) => `${count} 个用例` },
  noFiles: {
    en: 'This project has no case files. Chat until the model does something worth keeping, then save it as a test.',
    zh: '项目中还没有用例文件。先对话，遇到值得保留的情形时存为测试。',
  },
  models: { en: 'Models', zh: '模型' },
  addModel: { en: 'Add provider/model', zh: '添加 provider/model' },
  repeat: { en: 'Repeats', zh: '重复次数' },
  repeatPerCase: { en: 'as written', zh: '按用例' },
  run: { en: 'Run', zh: '运行' },
  stop: { en: 'Stop', zh: '停止' },
  networkOff: { en: 'Skills run with the network off', zh: 'SKILL 在断网状态下运行' },
  progress: {
    en: (passed: number, failed: number, errors: number) =>
      `${passed} passed, ${failed} failed, ${errors} in error`,
    zh: (passed: number, failed: number, errors: number) => `通过 ${passed}，失败 ${failed}，出错 ${errors}`,
  },
  report: { en: 'Report', zh: '报告' },
  downloadReport: { en: 'Download the report', zh: '下载报告' },
  saveAsTest: { en: 'Save as test', zh: '存为测试' },
  drafting: {
    en: 'Running the chat again, to find the text that stays the same…',
    zh: '正在重新运行对话，找出不会变化的文字…',
  },
  name: { en: 'Name', zh: '名称' },
  expectedChoice: { en: 'The model should first choose', zh: '模型应当首先选择' },
  actualChoice: { en: (name: string) => `${name} (as it did)`, zh: (name: string) => `${name}（实际选择）` },
  textReply: { en: 'a reply in words', zh: '文字回复' },
  yaml: { en: 'The case, in YAML', zh: '用例（YAML）' },
  discardEdits: { en: 'Discard my edits', zh: '放弃手动修改' },
  masked: {
    en: (count: number) => `${count} masked. Check for other secrets before you commit it.`,
    zh: (count: number) => `已遮盖 ${count} 处密钥。提交前请检查是否还有遗漏。`,
  },
  file: { en: 'Add to', zh: '添加到' },
  download: { en: 'Download', zh: '下载' },
  save: { en: 'Save', zh: '保存' },
  cancel: { en: 'Cancel', zh: '取消' },
})
