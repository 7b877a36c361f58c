import { createTranslationHook } from '../../i18n/hooks.ts'

export const useKnowledgeTranslations = createTranslationHook({
  files: { en: 'Files', zh: '文件' },
  upload: { en: 'Upload', zh: '上传' },
  formats: {
    en: 'or drop files here: PDF, DOC, DOCX, PPTX, TXT, MD, XLSX, up to 10 MB each',
    zh: '或把文件拖到这里：PDF、DOC、DOCX、PPTX、TXT、MD、XLSX，每个不超过 10 MB',
  },
  noFiles: {
    en: 'No files yet. Upload some, or put them in a directory named knowledge in the project.',
    zh: '还没有文件。可以上传，也可以放进项目的 knowledge 文件夹。',
  },
  uploaded: { en: 'uploaded', zh: '已上传' },
  inDirectory: { en: 'directory', zh: '文件夹' },
  states: {
    waiting: { en: 'Waiting', zh: '等待中' },
    reading: { en: 'Reading', zh: '解析中' },
    ready: { en: 'Ready', zh: '可检索' },
    failed: { en: 'Left out', zh: '未收录' },
  },
  passages: {
    en: (count: number) => `${count.toLocaleString('en')} passage${count === 1 ? '' : 's'}`,
    zh: (count: number) => `${count.toLocaleString('zh')} 个片段`,
  },
  remove: { en: (name: string) => `Remove ${name}`, zh: (name: string) => `移除 ${name}` },
  tooLarge: {
    en: "It is over the platform's limit of 10 MB. Split it.",
    zh: '超过了平台 10 MB 的上限，请拆分。',
  },
  recall: { en: 'Recall test', zh: '召回测试' },
  queryPlaceholder: { en: 'Ask what a user would ask', zh: '像用户那样提问' },
  indexingHint: { en: 'The search waits until every file has been read.', zh: '所有文件解析完后才会检索。' },
  noMatch: { en: 'No passage matches.', zh: '没有匹配的片段。' },
  notSentToModel: { en: 'not given to the model', zh: '不会给模型' },
})
