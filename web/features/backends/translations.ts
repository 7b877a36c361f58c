import { createTranslationHook } from '../../i18n/hooks.ts'

export const useBackendTranslations = createTranslationHook({
  filter: { en: 'Filter requests', zh: '筛选请求' },
  environment: { en: 'Environment', zh: '环境' },
  noEnvironment: { en: 'URLs as written', zh: '不改写 URL' },
  logIn: { en: 'Log in…', zh: '登录…' },
  privateHosts: { en: 'Local and private addresses', zh: '本机和内网地址' },
  hostAllowed: { en: 'Allowed for this project', zh: '已允许此项目访问' },
  hostDenied: { en: 'Denied until mpsim stops', zh: '本次运行已拒绝' },
  yourModel: { en: 'your model', zh: '你的模型' },
  allow: { en: 'Allow', zh: '允许' },
  revoke: { en: 'Revoke', zh: '撤销' },
  noRequests: { en: 'Requests are listed here as they are made.', zh: '发出的请求会列在这里。' },
  noMatch: { en: 'No request matches.', zh: '没有匹配的请求。' },
  hiddenRequestCount: {
    en: (count: number) => `${count} earlier requests are hidden. Filter to find them.`,
    zh: (count: number) => `更早的 ${count} 个请求未显示，可筛选查找。`,
  },
  routes: {
    live: { en: 'live', zh: '真实' },
    mocked: { en: 'mocked', zh: 'mock' },
    refused: { en: 'refused', zh: '已拦截' },
    simulated: { en: 'simulated', zh: '模拟' },
  },
  failed: { en: 'failed', zh: '失败' },
  sentTo: {
    en: (environment: string) => `Sent by ${environment} to`,
    zh: (environment: string) => `${environment} 环境发往`,
  },
  addedHeaders: { en: 'with', zh: '附加' },
  request: { en: 'Request', zh: '请求' },
  response: { en: 'Response', zh: '响应' },
  headers: { en: (count: number) => `Headers (${count})`, zh: (count: number) => `Header（${count}）` },
  bodyNotStored: {
    en: (bytes: number) => `${bytes} bytes, not kept: an image, not text, or over 1 MB.`,
    zh: (bytes: number) => `${bytes} 字节，未保留：图片、非文本或超过 1 MB。`,
  },
  saveAsMock: { en: 'Mock this', zh: '存为 mock' },
  editMock: { en: 'Edit as mock…', zh: '编辑为 mock…' },
  mock: { en: 'Mock', zh: 'Mock' },
  mockHint: { en: 'Write the response that the server gives on success.', zh: '请填入服务端成功时的响应。' },
  maskedHint: { en: 'Secrets are masked.', zh: '敏感值已遮盖。' },
  saveMock: { en: 'Save to config', zh: '写入配置' },
  saved: {
    en: (file: string) => `Saved in ${file}. It answers the next request.`,
    zh: (file: string) => `已写入 ${file}，下一次请求生效。`,
  },
  copy: { en: 'Copy', zh: '复制' },
  copied: { en: 'Copied', zh: '已复制' },

  simulatedCode: {
    en: 'A simulated login code was sent to a real server. WeChat rejects such a code.',
    zh: '模拟的登录 code 发给了真实服务端，微信会拒绝它。',
  },
  loginMethods: {
    storage: { en: 'Import storage', zh: '导入存储' },
    code: { en: 'Paste a real code', zh: '粘贴真实 code' },
    mock: { en: 'Mock the exchange', zh: 'Mock 这次请求' },
  },
  storageHint: {
    en: 'Once logged in, run this in the console of WeChat DevTools, and paste what it prints.',
    zh: '在微信开发者工具中登录，在控制台运行这一行，再粘贴输出。',
  },
  codeHint: {
    en: 'Run this in the console of WeChat DevTools. A code works once, within five minutes.',
    zh: '在微信开发者工具的控制台运行这一行。code 五分钟内有效，只能用一次。',
  },
  pasteHere: { en: 'Paste here', zh: '粘贴到这里' },
  import: { en: 'Import', zh: '导入' },
  useCode: { en: 'Use this code', zh: '使用此 code' },
  imported: {
    en: (keys: string[]) => `Imported ${keys.join(', ')}, and restarted the skills. Ask again.`,
    zh: (keys: string[]) => `已导入 ${keys.join('、')}，技能已重启。请再问一次。`,
  },
  codeSaved: {
    en: 'The next wx.login gives this code. Ask again.',
    zh: '下一次 wx.login 将返回此 code。请再问一次。',
  },
  openAndRestart: { en: 'Open the Mini Program and restart the skills', zh: '打开小程序并重启技能' },
  restarted: { en: 'The skills have restarted. Ask again.', zh: '技能已重启。请再问一次。' },
  missingStorageKeys: {
    en: (keys: string[]) => `The Mini Program did not write ${keys.join(', ')}.`,
    zh: (keys: string[]) => `小程序没有写入 ${keys.join('、')}。`,
  },
})
