import type { DiagnosticCatalog } from './catalog.ts'

/** Reported for attachments, and for files that project code reads. */
export const FILE_DIAGNOSTICS = {
  'attachment-missing': [
    'warning',
    'An `image` or `file` argument is missing, or names no attachment.',
    '`image` 或 `file` 类型的参数缺失，或不是已上传的附件。请先上传。',
  ],
  'file-not-packaged': [
    'warning',
    'Code reads a project file that is not in the uploaded package.',
    '代码读取的文件不会上传到代码包，真机上不存在。请改用 json 等支持的类型，并检查 `packOptions.ignore`。',
  ],
} as const satisfies DiagnosticCatalog

/** Reported when a `wx` call opens a dialog. */
export const DIALOG_DIAGNOSTICS = {
  'prompt-invalid': [
    'warning',
    "A dialog (modal, action sheet or preview) violated the platform's rules, and was not shown.",
    '弹窗、操作菜单或预览不符合平台规则，没有显示。请检查参数。',
  ],
  'parameter-invalid': [
    'warning',
    'A `wx` call had a missing or invalid parameter, so its dialog was not shown.',
    '`wx` 调用缺少参数或参数有误，相应的界面没有弹出。',
  ],
  'private-info-undeclared': [
    'error',
    "A location or address API failed, since app.json's `requiredPrivateInfos` does not name it.",
    '位置或地址类 API 调用失败，请先在 app.json 的 `requiredPrivateInfos` 中声明它。',
  ],
  'device-offline': [
    'warning',
    "A call needed the network while the device's `networkType` was `none`.",
    '调用需要联网，但模拟设备的 `networkType` 是 `none`。',
  ],
} as const satisfies DiagnosticCatalog

/** Reported for a project's requests to its own backend. */
export const BACKEND_DIAGNOSTICS = {
  'simulated-login-code': [
    'warning',
    'A code from the simulated `wx.login` was sent to a real server.',
    '模拟的 `wx.login` 生成的 code 被发给了真实服务器，无法通过校验。请 mock 登录请求，或改用真实的 code。',
  ],
  'storage-key-missing': [
    'info',
    'A skill read a storage key that only the rest of the Mini Program writes.',
    'Skill 读取的本地缓存只由小程序的其他部分写入，目前还没有值。请先打开小程序，或在配置中预置。',
  ],
  'environment-missing': [
    'error',
    'The selected environment is no longer in the config, so no request is sent.',
    '所选环境已不在配置中，请求没有发出。请重新选择环境。',
  ],
} as const satisfies DiagnosticCatalog

/** Reported for cloud functions and the cloud database. */
export const CLOUD_DIAGNOSTICS = {
  'cloud-function-missing': [
    'error',
    'The project has no cloud function of that name.',
    '项目中没有这个云函数，请核对名称，或 mock 它。',
  ],
  'cloud-function-failed': [
    'error',
    'A cloud function threw, exports no `main`, or timed out.',
    '云函数执行失败：抛出了异常、没有导出 `main` 或运行超时。',
  ],
  'cloud-function-declined': [
    'info',
    'A cloud function ran, and its return value indicates a failure.',
    '云函数已执行，但返回值看起来表示失败。',
  ],
  'cloud-module-missing': [
    'warning',
    'A cloud function used a module that mpsim does not provide. Mock the function.',
    '云函数用到了 mpsim 未提供的模块，请 mock 这个云函数。',
  ],
  'cloud-collection-empty': [
    'info',
    'A collection with no documents was read.',
    '读取的云数据库集合没有任何记录，可在配置中预置数据。',
  ],
  'cloud-call-assumed': [
    'info',
    'A `cloud.openapi` call returned a simulated success, and nothing was validated or sent.',
    '`cloud.openapi` 调用直接按成功返回，实际没有校验，也没有发送。',
  ],
  'cloud-export-invalid': [
    'error',
    'A collection in the config, or the export that it names, cannot be read.',
    '无法读取配置中的集合或它指定的导出文件，请检查路径和格式。',
  ],
} as const satisfies DiagnosticCatalog

/** Reported for file system, socket and hardware APIs. */
export const DEVICE_DIAGNOSTICS = {
  'api-unlisted': [
    'warning',
    'An API works here, and the platform does not list it for this context.',
    '这个 API 在 mpsim 中可用，但平台没有把它列入当前运行环境。请在真机上确认。',
  ],
  'hardware-absent': [
    'info',
    'A call failed as on a phone without that hardware.',
    '模拟设备没有相应的硬件，调用失败。',
  ],
  'socket-limit': [
    'warning',
    'A WebSocket was rejected or closed for exceeding a limit.',
    'WebSocket 超出限制，连接被拒绝或关闭。',
  ],
} as const satisfies DiagnosticCatalog
