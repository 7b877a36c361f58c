import { DIAGNOSTICS, type DiagnosticCode } from '../../protocol/diagnostics/index.ts'
import { formatCount, type Translation } from '../../protocol/i18n.ts'
import { PROFILES, type ProfileName } from '../../protocol/platform/profiles.ts'
import { FILE_LIMITS, MEGABYTE } from '../../protocol/wx/local-files.ts'
import { createTranslationHook } from './hooks.ts'

export const useTranslations = createTranslationHook({
  otherLanguage: { en: '中文', zh: 'EN' },
  switchLanguage: { en: '切换到中文', zh: 'EN: Switch to English' },
  switchTheme: {
    light: { en: 'Switch to dark theme', zh: '切换到深色模式' },
    dark: { en: 'Switch to light theme', zh: '切换到浅色模式' },
  },
  profile: { en: 'Profile', zh: '平台版本' },
  present: { en: 'Present', zh: '演示' },
  newChat: { en: 'New chat', zh: '新对话' },
  resetDevice: { en: 'Reset device', zh: '重置设备' },
  resetDeviceHint: {
    en: 'Start a new chat with storage back at its configured seed',
    zh: '开始新对话，并把本地缓存恢复为配置的初始值',
  },
  reconnecting: { en: 'Reconnecting to mpsim…', zh: '正在重新连接 mpsim…' },
  close: { en: 'Close', zh: '关闭' },
  dismiss: { en: 'Dismiss', zh: '知道了' },

  phone: { en: 'Simulated phone', zh: '模拟手机' },
  conversation: { en: 'Conversation', zh: '对话' },
  openPanel: { en: 'Open tools', zh: '打开工具' },
  greeting: { en: 'What can I do for you?', zh: '有什么可以帮你？' },
  message: { en: 'Message', zh: '消息' },
  placeholder: { en: 'Send a message', zh: '发消息' },
  send: { en: 'Send', zh: '发送' },
  stop: { en: 'Stop', zh: '停止' },
  thinking: { en: 'Thinking', zh: '正在思考' },
  scrollToLatest: { en: 'Jump to latest', zh: '回到最新消息' },
  retrying: {
    en: (seconds: number) => `Trying again in ${seconds} s`,
    zh: (seconds: number) => `${seconds} 秒后重试`,
  },
  waitingForModel: {
    en: (model: string, seconds: number, attempt: number) =>
      `Waiting for ${model || 'the model'} · ${seconds} s · attempt ${attempt}`,
    zh: (model: string, seconds: number, attempt: number) =>
      `正在等待${model ? ` ${model}` : '模型'} · 已等 ${seconds} 秒 · 第 ${attempt} 次尝试`,
  },
  queued: { en: 'Queued until this turn ends:', zh: '排队中，本轮结束后发送' },
  reloadPending: { en: 'Saved changes apply when this turn ends.', zh: '文件改动待生效，本轮结束后重新加载' },
  serverStopped: {
    en: 'The mpsim server stopped during this turn.',
    zh: 'mpsim 服务已停止，本轮对话因此中断',
  },
  turnOutcomes: {
    stopped: { en: 'Stopped', zh: '已停止' },
    'step-limit': { en: 'The turn reached its step limit', zh: '本轮已达到步数上限' },
    'model-error': { en: 'The model could not answer', zh: '模型未能回答' },
    interrupted: {
      en: 'The turn was interrupted. Send the message again to go on.',
      zh: '本轮对话被中断，重新发送即可继续',
    },
  },
  forks: {
    edit: { en: 'Edit and go on', zh: '编辑并继续' },
    retry: { en: 'Retry from here', zh: '从这里重试' },
    edited: { en: 'Edited', zh: '已编辑' },
    forkedAt: { en: (turn: number) => `Forked at turn ${turn}`, zh: (turn: number) => `从第 ${turn} 轮分出` },
    original: { en: 'Open the original', zh: '打开原对话' },
    pasted: { en: 'From a pasted transcript', zh: '来自粘贴的对话记录' },
  },
  changeModel: { en: 'Change model', zh: '更换模型' },
  relatedPage: { en: 'Open', zh: '进入小程序' },
  consent: {
    agreed: { en: 'Agreed', zh: '已同意' },
    declined: { en: 'Declined', zh: '已拒绝' },
    expired: { en: 'Expired', zh: '已过期' },
  },
  previewUnavailable: { en: 'This cannot be shown', zh: '无法显示' },
  chooseFile: { en: 'Choose from this computer…', zh: '从电脑选择…' },
  simulated: { en: 'Simulated', zh: '模拟' },
  previousMedia: { en: 'Previous', zh: '上一张' },
  nextMedia: { en: 'Next', zh: '下一张' },
  cardFailed: { en: 'This card failed', zh: '卡片运行出错' },

  miniProgram: { en: 'Mini Program', zh: '小程序' },
  openMiniProgram: { en: 'Open the Mini Program', zh: '打开小程序' },
  closeMiniProgram: { en: 'Close the Mini Program', zh: '关闭小程序' },
  more: { en: 'More', zh: '更多' },
  askAgent: { en: 'Ask AI', zh: '问 AI' },
  back: { en: 'Back', zh: '返回' },
  home: { en: 'Home page', zh: '返回首页' },
  tabBar: { en: 'Tab bar', zh: '标签栏' },
  pageFailed: { en: 'This page failed', zh: '页面运行出错' },
  pageStack: { en: 'Page stack', zh: '页面栈' },
  noPage: { en: 'No page is open.', zh: '没有打开的页面。' },
  scene: { en: 'scene', zh: '场景值' },
  entryPoints: {
    home: { en: 'Home page', zh: '首页' },
    related: { en: 'Related page', zh: '关联页面' },
    account: { en: 'Account card', zh: '账号卡片' },
    link: { en: 'Page link', zh: '文字链' },
    handoff: { en: 'Handoff', zh: '页面接力' },
    detail: { en: 'Half-screen page', zh: '半屏页面' },
    agreement: { en: 'Agreement page', zh: '协议页面' },
  },

  status: {
    paused: { en: 'Paused', zh: '已暂停' },
    running: { en: 'Running', zh: '运行中' },
    ok: { en: 'Succeeded', zh: '成功' },
    error: { en: 'Failed', zh: '失败' },
  },
  reloadFailed: {
    en: 'This edit cannot be run. The last version that worked is still running.',
    zh: '这次修改无法运行，仍在使用上一个可用的版本。',
  },
  callers: {
    model: { en: 'by model', zh: '模型调用' },
    card: { en: 'by card', zh: '卡片调用' },
    page: { en: 'by page', zh: '页面调用' },
    chain: { en: 'by apiCalls', zh: 'apiCalls 调用' },
    developer: { en: 'by developer', zh: '开发者调用' },
  },
  severities: {
    error: { en: 'error', zh: '错误' },
    warning: { en: 'warning', zh: '警告' },
    info: { en: 'info', zh: '提示' },
  },
  diagnosticCount: {
    en: (count: number) => formatCount(count, 'diagnostic'),
    zh: (count: number) => `${count} 个问题`,
  },

  panel: { en: 'Details', zh: '详情' },
  tabs: {
    project: { en: 'Project', zh: '项目' },
    inspector: { en: 'Inspector', zh: '检查器' },
    workbench: { en: 'Workbench', zh: '工作台' },
    knowledge: { en: 'Knowledge', zh: '知识库' },
    recordings: { en: 'Recordings', zh: '录制' },
    evaluation: { en: 'Evaluation', zh: '评测' },
    sample: { en: 'Sample', zh: '采样' },
    debug: { en: 'Debug', zh: '调试' },
    app: { en: 'Mini Program', zh: '小程序' },
  },
  skills: { en: 'Skills', zh: 'Skill' },
  interfaceCount: {
    en: (count: number) => formatCount(count, 'interface'),
    zh: (count: number) => `${count} 个原子接口`,
  },
  noSkills: {
    en: 'No skill loaded. Declare skills under agent.skills in app.json.',
    zh: '没有加载任何 Skill。请在 app.json 的 agent.skills 中声明。',
  },
  errors: { en: 'Errors', zh: '错误' },
  diagnostics: { en: 'Diagnostics', zh: '诊断' },
  checking: { en: 'Checking…', zh: '正在检查…' },
  noDiagnostics: { en: 'No diagnostics.', zh: '未发现问题。' },
  resizePanel: { en: 'Resize the panel', zh: '调整面板宽度' },
  selectHint: {
    en: 'Select a call in the chat to see its arguments, result and console.',
    zh: '点选对话中的调用，查看它的参数、结果和控制台输出。',
  },
  arguments: { en: 'Arguments', zh: '参数' },
  console: { en: 'Console', zh: '控制台' },
  cardConsole: { en: 'Card console', zh: '卡片控制台' },
  moreCharacters: { en: (count: number) => `${count} more`, zh: (count: number) => `还有 ${count} 字` },
  noOutput: { en: 'No output', zh: '没有输出' },

  attach: { en: 'Attach images or files', zh: '添加图片或文件' },
  attachments: { en: 'Attachments', zh: '附件' },
  removeFile: { en: (name: string) => `Remove ${name}`, zh: (name: string) => `移除 ${name}` },
  sources: { en: 'Sources', zh: '参考资料' },
  dropHere: { en: 'Drop to attach', zh: '松开即可添加' },
  fileTooLarge: {
    en: (name: string) => `${name} was not attached: it is over ${FILE_LIMITS.fileBytes / MEGABYTE} MB.`,
    zh: (name: string) => `${name} 超过 ${FILE_LIMITS.fileBytes / MEGABYTE} MB，未添加。`,
  },
  tooManyFiles: {
    en: `A message can have ${FILE_LIMITS.perMessage} attachments, so the rest were left out.`,
    zh: `一条消息最多 ${FILE_LIMITS.perMessage} 个附件，其余未添加。`,
  },
  uploadRequests: {
    image: {
      need: { en: 'This needs an image', zh: '需要一张图片' },
      choose: { en: 'Upload image', zh: '上传图片' },
    },
    file: {
      need: { en: 'This needs a file', zh: '需要一个文件' },
      choose: { en: 'Upload file', zh: '上传文件' },
    },
  },
  suggestions: { en: 'You might ask', zh: '猜你想问' },

  settings: { en: 'Settings', zh: '设置' },
  profiles: {
    latest: { en: PROFILES.latest.summary, zh: '文档中的全部能力，使用当前的 API 支持表' },
    xiaowei: { en: PROFILES.xiaowei.summary, zh: '与 2026 年 7 月起的微信一致：不显示原子组件卡片' },
    '2026-06': { en: PROFILES['2026-06'].summary, zh: '2026 年 6 月内测版：原子接口内可用支付和选择器' },
  } satisfies Record<ProfileName, Translation>,
  device: { en: 'Phone', zh: '机型' },
  configuredDevice: { en: 'As configured', zh: '按项目配置' },
  settingsChangeHint: {
    en: 'Changing one of these starts a new chat. Storage is kept.',
    zh: '切换后会开始新对话，本地存储保留。',
  },
  switches: {
    cards: {
      label: { en: 'The model picks cards', zh: '由模型决定卡片' },
      hint: {
        en: 'As on WeChat, it may leave out a card or trim its lists.',
        zh: '与微信一致：模型可以不出卡片，或筛选其中的列表。',
      },
    },
    streaming: {
      label: { en: 'Stream replies', zh: '流式输出' },
      hint: {
        en: 'When off, a reply appears whole, as on WeChat.',
        zh: '关闭后回复一次性出现，与微信一致。',
      },
    },
    suggestions: {
      label: { en: 'Suggested questions', zh: '猜你想问' },
      hint: { en: 'Each turn costs one more small model request.', zh: '每轮对话多一次简短的模型请求。' },
    },
  },

  model: { en: 'Model', zh: '模型' },
  notAnLlm: { en: 'not an LLM', zh: '非大模型' },
  offline: { en: 'Offline', zh: '离线' },
  offlineHint: {
    en: 'Not an LLM. It matches your words against the descriptions and schemas in mcp.json, with no key and no network. Choose a provider to see how a real model picks interfaces.',
    zh: '这不是大模型：它只把你的话与 mcp.json 中的描述和 schema 做匹配，无需密钥，也不联网。想看真实模型如何选择接口，请选一个服务商。',
  },
  provider: { en: 'Provider', zh: '服务商' },
  modelName: { en: 'Model name', zh: '模型名称' },
  baseUrl: { en: 'Base URL', zh: '接口地址' },
  key: { en: 'API key', zh: 'API 密钥' },
  keyStates: {
    saved: { en: 'Saved. Leave empty to keep it', zh: '已保存，留空则沿用' },
    environment: { en: 'Set in the environment', zh: '已通过环境变量设置' },
    'not-needed': { en: 'Not needed', zh: '无需密钥' },
    missing: { en: 'Paste a key', zh: '粘贴密钥' },
  },
  keyHint: {
    en: 'The key stays on the mpsim server, out of logs and recordings.',
    zh: '密钥只保存在 mpsim 服务端，不会写入日志和录制文件。',
  },
  deleteKey: { en: 'Forget saved key', zh: '删除已保存的密钥' },
  useModel: { en: 'Use this model', zh: '使用此模型' },
  cancel: { en: 'Cancel', zh: '取消' },
})

export type Translations = ReturnType<typeof useTranslations>

export type DiagnosticSummarizer = (code?: string) => string

/** Returns the summary shown before a diagnostic's message. It is empty in English. */
export const useDiagnosticSummary = createTranslationHook<Translation<DiagnosticSummarizer>>({
  en: () => '',
  // A recording may contain a `code` that this version does not define.
  zh: (code = '') =>
    Object.hasOwn(DIAGNOSTICS, code) ? DIAGNOSTICS[code as DiagnosticCode][2].replaceAll('`', '') : '',
})
