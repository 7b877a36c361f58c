import type { OmittedDataCounts } from '../../../protocol/features/recording/recording.ts'
import { formatCount } from '../../../protocol/i18n.ts'
import { createTranslationHook } from '../../i18n/hooks.ts'

export const useRecordingTranslations = createTranslationHook({
  save: { en: 'Save recording', zh: '保存录制' },
  open: { en: 'Open recording', zh: '打开录制' },
  replay: { en: 'Replay against the current code', zh: '用当前代码回放' },
  exporting: {
    open: { en: 'Export demo', zh: '导出演示' },
    hint: {
      en: 'One HTML file that plays this conversation with no network. It holds only what was on screen. Text inside pictures is not redacted.',
      zh: '导出为一个 HTML 文件，无需联网即可播放这段对话。文件只含屏幕上出现过的内容。图片中的文字不会被遮盖。',
    },
    redact: { en: 'Text to redact, one on each line', zh: '要遮盖的文字，每行一条' },
    noBrowser: {
      en: 'mpsim needs Chrome or Edge on its machine to remove hidden content. Install one, or set MPSIM_BROWSER.',
      zh: '去除被隐藏的内容需要运行 mpsim 的电脑上有 Chrome 或 Edge。请安装，或设置 MPSIM_BROWSER。',
    },
    keepHidden: {
      en: 'Export without Chrome or Edge on the server. Hidden content stays in the file',
      zh: '不使用服务端的 Chrome 或 Edge 导出（被隐藏的内容会留在文件中）',
    },
    download: { en: 'Download HTML', zh: '下载 HTML' },
    done: {
      en: (frames: number, profile: string) =>
        `Exported ${formatCount(frames, 'frame')}, profile ${profile}.`,
      zh: (frames: number, profile: string) => `已导出 ${frames} 帧，平台版本 ${profile}。`,
    },
    unmatched: {
      en: (text: string) => `“${text}” is nowhere on screen as text. Check its spelling, and the images.`,
      zh: (text: string) => `屏幕上没有文字“${text}”。请检查拼写，并查看图片。`,
    },
    missing: {
      en: (count: number) => `The file lacks ${formatCount(count, 'image')} that never loaded.`,
      zh: (count: number) => `有 ${count} 张图片未能加载，文件中不含这些图片。`,
    },
  },
  history: { en: 'Past conversations', zh: '历史对话' },
  allProjects: { en: 'All projects', zh: '所有项目' },
  storeSize: {
    en: (size: string) => `The store takes ${size}`,
    zh: (size: string) => `对话数据共占用 ${size}`,
  },
  sharedSize: { en: (size: string) => `${size} shared`, zh: (size: string) => `共用 ${size}` },
  emptyChat: { en: '(empty chat)', zh: '（空对话）' },
  fork: { en: 'fork', zh: '分支' },
  showMore: {
    en: (count: number) => `Show more (${count} left)`,
    zh: (count: number) => `显示更多（还有 ${count} 个）`,
  },
  deleteAll: { en: 'Delete all', zh: '全部删除' },
  confirmDeleteAll: {
    en: (count: number, allProjects: boolean) =>
      `Permanently delete ${formatCount(count, 'conversation')} of ${allProjects ? 'all projects' : 'this project'}, including the one shown? Their storage, files and cloud data are deleted too.`,
    zh: (count: number, allProjects: boolean) =>
      `永久删除${allProjects ? '所有项目' : '此项目'}的 ${count} 个对话（含当前对话）？其中的存储、文件和云数据也会一并删除。`,
  },
  notDeleted: {
    en: (count: number) => `${formatCount(count, 'conversation')} could not be deleted.`,
    zh: (count: number) => `有 ${count} 个对话未能删除。`,
  },
  dropHint: {
    en: 'Drop a recording anywhere in the window to open it.',
    zh: '把录制文件拖到窗口任意位置即可打开。',
  },
  untitled: { en: '(no text)', zh: '（无文字）' },
  current: { en: 'shown', zh: '当前' },
  recordingSource: { en: (name: string) => `recording of ${name}`, zh: (name: string) => `${name} 的录制` },
  turnCount: { en: (count: number) => formatCount(count, 'turn'), zh: (count: number) => `${count} 轮` },
  saveRow: { en: 'Save', zh: '保存' },
  delete: { en: 'Delete', zh: '删除' },
  confirmDelete: { en: 'Delete for good?', zh: '永久删除？' },
  cancel: { en: 'Cancel', zh: '取消' },
  close: { en: 'Close', zh: '关闭' },
  working: { en: 'Working…', zh: '处理中…' },
  download: { en: 'Download', zh: '下载' },
  masked: {
    en: (count: number) => (count ? `${formatCount(count, 'value')} masked` : 'Nothing found to mask'),
    zh: (count: number) => (count ? `已脱敏 ${count} 个值` : '未发现需要脱敏的值'),
  },
  columns: {
    name: { en: 'Name', zh: '名称' },
    source: { en: 'Found in', zh: '出现位置' },
    replacement: { en: 'Saved as', zh: '保存为' },
  },
  more: { en: (count: number) => `and ${count} more`, zh: (count: number) => `另有 ${count} 个` },
  maskingHint: {
    en: 'Keys, tokens, passwords, verification codes, e-mail addresses, and mobile, ID and bank card numbers are masked. Names, addresses, prompts and attachments are saved as they are.',
    zh: '密钥、令牌、密码、验证码、邮箱、手机号、身份证号和银行卡号会被脱敏。姓名、地址、提示词和附件原样保存。',
  },
  omitted: {
    en: ({ storageKeys, files, documents }: OmittedDataCounts) =>
      `Left out, since this conversation did not read them: ${formatCount(storageKeys, 'storage key')}, ${formatCount(files, 'file')}, ${formatCount(documents, 'cloud document')}.`,
    zh: ({ storageKeys, files, documents }: OmittedDataCounts) =>
      `本次对话未读取，因此不保存：${storageKeys} 个缓存键、${files} 个文件、${documents} 条云数据库记录。`,
  },
  includeUnreadData: { en: 'Include the data that was not read', zh: '同时保存未读取的数据' },
  identical: {
    en: (turns: number, calls: number) =>
      `Identical: ${formatCount(turns, 'turn')}, ${formatCount(calls, 'call')}`,
    zh: (turns: number, calls: number) => `行为一致：${turns} 轮，${calls} 次调用`,
  },
  uncompared: {
    colors: {
      en: 'Not compared: colors and the formatting of styles, which have changed.',
      zh: '未比较：颜色和样式的书写格式（已有改动）。',
    },
    'timer-delays': {
      en: 'Not compared: new timers and their delays, which a recording of mpsim 0.1.0 does not list.',
      zh: '未比较：新增的定时器及其延时，mpsim 0.1.0 的录制不含这些信息。',
    },
    'pending-timers': {
      en: 'Not compared: the callbacks of timers that had not fired when the recording ended.',
      zh: '未比较：录制结束时尚未触发的定时器回调。',
    },
  },
  firstDifference: {
    en: (turn: number) => `The first difference is ${turn ? `in turn ${turn}` : 'before any message'}`,
    zh: (turn: number) => (turn ? `第一处差异在第 ${turn} 轮` : '第一处差异在首条消息之前'),
  },
  message: { en: 'Message', zh: '消息' },
  subject: { en: 'In', zh: '对象' },
  path: { en: 'At', zh: '位置' },
  recorded: { en: 'Recorded', zh: '录制时' },
  now: { en: 'Now', zh: '现在' },
  missingValue: { en: '(nothing)', zh: '（无）' },
  projectMismatch: {
    en: (name: string) =>
      `This is a recording of ${name}. Another project is being served, so it can be read but not tapped or continued.`,
    zh: (name: string) => `这是「${name}」的录制。当前运行的是另一个项目，因此只能查看，不能点按或继续对话。`,
  },
})
