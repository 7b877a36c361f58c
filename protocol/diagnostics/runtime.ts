import type { DiagnosticCatalog } from './catalog.ts'

/** Reported for uncaught errors, exceeded realm limits and lost realms. */
export const REALM_DIAGNOSTICS = {
  'uncaught-error': [
    'error',
    'Project code had an uncaught exception or an unhandled rejection.',
    '项目代码中有未捕获的异常或未处理的 Promise 拒绝。',
  ],
  'console-capped': [
    'info',
    'The console output of a call or card exceeded the limit, and was truncated.',
    '一次调用或一张卡片的控制台输出过多，超出的部分没有保留。',
  ],
  'endless-loop': [
    'error',
    'Code ran for too long without yielding.',
    '代码连续运行太久，请检查是否有死循环。',
  ],
  runaway: [
    'error',
    'Code exceeded the limit on `wx` calls, paints or storage writes, and was paused or stopped.',
    '代码不停地调用 `wx`、渲染或写缓存，已被暂停或终止。请检查循环和定时器。',
  ],
  'too-deep': [
    'error',
    'Code passed `wx` or a view a value that exceeds the maximum nesting depth.',
    '传给 `wx` 或视图的数据嵌套过深，无法保存。请减少层级。',
  ],
  'out-of-memory': [
    'error',
    'A realm exceeded its memory limit.',
    '运行环境的内存占用超过上限，请检查是否有不断增长的数据。',
  ],
  'sandbox-died': [
    'error',
    'The sandbox process exited while code was running.',
    '沙箱进程在代码运行期间退出了。',
  ],
  'realm-corrupt': [
    'error',
    'Project code corrupted the built-ins that its realm needs to return results.',
    '项目代码破坏了运行环境回传结果所需的内置对象，请不要改写它们。',
  ],
  'state-lost': [
    'info',
    "Module state or a card's own state was discarded.",
    '模块状态或卡片自身的状态已被丢弃，需要保留的数据请写入本地缓存。',
  ],
} as const satisfies DiagnosticCatalog

export const WORKBENCH_DIAGNOSTICS = {
  'runtime-reclaimed': [
    'info',
    'The runtime was reclaimed on request, as WeChat does to an idle one.',
    '已按要求回收运行环境，微信也会这样回收闲置的运行环境。',
  ],
} as const satisfies DiagnosticCatalog

/** Reported while project code or a model runs. */
export const RUNTIME_DIAGNOSTICS = {
  'skill-load-failed': [
    'error',
    "A skill's index.js threw while it was loaded.",
    'Skill 的 index.js 在加载时抛出了异常。',
  ],
  'skill-path-mismatch': [
    'warning',
    '`createSkill` names a path that is no skill in app.json.',
    '`createSkill` 的路径不是 app.json 中的 Skill，请让两处保持一致。',
  ],
  'api-not-registered': [
    'error',
    'An interface is declared in mcp.json, and index.js does not register it.',
    '原子接口已在 mcp.json 中声明，但 index.js 没有注册。请用 `registerAPI` 注册。',
  ],
  'api-registered-twice': [
    'warning',
    'A skill registers one name twice, and the later handler is used.',
    'Skill 重复注册了同名的原子接口，只有后一次生效。请删掉其中一处。',
  ],
  'api-threw': ['error', 'An interface or its middleware threw.', '原子接口或它的中间件抛出了异常。'],
  'api-timeout': [
    'error',
    'An interface and its middleware exceeded the timeout.',
    '原子接口连同中间件的执行时间超过了上限。',
  ],
  'api-stalled': [
    'warning',
    'A call awaits a promise that no pending timer or request can settle.',
    '调用在等待一个 Promise，但已没有定时器或请求能让它结束。请检查是否漏了 `resolve` 或 `reject`。',
  ],
  'middleware-no-next': [
    'error',
    'Middleware neither called `next()` nor returned a result.',
    '中间件既没有调用 `next()`，也没有返回结果。请补上其中之一。',
  ],
  'result-invalid': [
    'error',
    'A result is missing, has an invalid shape or cannot be serialized as JSON.',
    '原子接口没有返回结果，或结果格式有误、无法序列化为 JSON。',
  ],
  'result-too-large': [
    'error',
    'A field of a result exceeds 200 KB.',
    '返回结果中有字段超过 200 KB，请精简或分页。',
  ],
  'result-shape': [
    'warning',
    'A result has a shape that the specification does not describe.',
    '返回结果的结构不在官方文档的约定之内，请按文档调整。',
  ],
  'output-schema': [
    'warning',
    '`structuredContent` does not match `outputSchema`.',
    '`structuredContent` 与 `outputSchema` 不符，请修改返回值或 schema。',
  ],
  'page-link-invalid': [
    'warning',
    'A `page-link` field produces no page link.',
    '`page-link` 字段无法生成文字链，请检查它的声明和取值。',
  ],
  'bad-arguments': ['warning', 'Arguments do not match `inputSchema`.', '调用参数与 `inputSchema` 不符。'],
  'schema-unusable': [
    'warning',
    'A schema does not compile or times out, so nothing is validated against it.',
    'schema 无法编译或校验太慢，已跳过校验。请修正或简化它。',
  ],
  'unknown-tool': [
    'warning',
    'A model, a card or `apiCalls` named an interface that is not available.',
    '模型、卡片或 `apiCalls` 调用了当前未提供的原子接口，请核对名称。',
  ],
  'api-calls-other-skill': [
    'warning',
    '`apiCalls` names an interface of another skill.',
    '`apiCalls` 指定了另一个 Skill 的原子接口。',
  ],
  'too-many-calls': [
    'error',
    'One turn made more calls or follow-ups than mpsim allows.',
    '一轮对话中的调用或上行消息次数超过了 mpsim 的上限，请检查是否循环触发。',
  ],
  'api-not-in-context': [
    'error',
    'Code used an API that does not exist where it runs.',
    '代码使用了当前运行环境中不存在的 API。原子接口、原子组件和页面可用的 API 各不相同。',
  ],
  'api-in-other-profile': [
    'info',
    'Code accessed an API that only another profile provides in this context.',
    '代码用到的 API 在这里只有其他平台版本才提供，可在设置中切换平台版本。',
  ],
  'api-not-simulated': [
    'warning',
    'The platform has this API and mpsim does not, so it failed.',
    '平台有这个 API，但 mpsim 没有模拟，调用失败。',
  ],
  'request-awaited': [
    'warning',
    'Code awaited `wx.request`, which the official typings do not allow.',
    '按官方类型定义，`wx.request` 不能直接 `await`。请用 Promise 包装。',
  ],
  'request-refused': [
    'warning',
    'A request failed because the network is off or its address is blocked.',
    '网络已关闭或该地址禁止访问，请求失败。可以 mock 这个请求。',
  ],
  'network-consent-missing': [
    'warning',
    'A request to a loopback or private address, or to your model, failed because you have not allowed it.',
    '你尚未允许此项目访问该本机、内网地址或模型，请求未发出。可在「工作台 → 网络」中允许。',
  ],
  'card-not-in-profile': [
    'info',
    'The profile shows no atomic cards.',
    '当前平台版本不展示原子组件卡片，可在设置中切换平台版本。',
  ],
  'context-trimmed': [
    'info',
    "The conversation exceeded the model's context window, so the model input was trimmed.",
    '对话超出了模型的上下文长度，模型只能看到其中一部分。',
  ],
  'image-not-sent': [
    'info',
    "The model received only an attached image's path.",
    '模型不接受这张图片，或图片的格式、大小超出限制，模型只收到了图片路径。',
  ],
  'reply-truncated': [
    'warning',
    'The model reached its output limit.',
    '模型达到了输出长度上限，回复被截断。',
  ],
} as const satisfies DiagnosticCatalog
