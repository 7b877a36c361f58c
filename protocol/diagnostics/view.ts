import type { DiagnosticCatalog } from './catalog.ts'

/** Reported while a card runs. */
export const CARD_DIAGNOSTICS = {
  'card-failed': [
    'error',
    'A card could not be rendered, and shows the error in its frame.',
    '原子组件渲染失败，请按报错修改它的代码。',
  ],
  'follow-up-repeated': [
    'info',
    'A follow-up was dropped, since an identical one was queued or running.',
    '相同的上行消息正在排队或处理中，重复的这条已忽略。',
  ],
  'follow-up-expired': [
    'info',
    'A queued follow-up was not sent, since its card expired before its turn.',
    '卡片在排队期间已过期，这条上行消息未发送。',
  ],
  'turn-queue-full': [
    'info',
    'A follow-up was not sent, since too many turns were pending.',
    '排队的消息太多，这条上行消息未发送，请稍后再点。',
  ],
  'card-call-refused': [
    'warning',
    'A card method was called without a tap, too often or with invalid arguments.',
    '原子组件的方法调用被拒绝：不是由点击触发、过于频繁或参数有误。',
  ],
  'card-long-arguments': [
    'warning',
    "An `api/call` item's arguments exceed 1,000 characters.",
    '`api/call` 的参数超过 1000 个字符，请精简。',
  ],
  'card-overflow': [
    'warning',
    'A card is taller than it is wide, so its lower part is clipped.',
    '卡片的高度超过了宽度，下方内容被裁掉。请精简内容，或把详情放到半屏页面。',
  ],
  'card-unsupported-tag': [
    'warning',
    'A card uses a tag that cards do not support.',
    '原子组件使用了卡片不支持的标签，请换用支持的标签。',
  ],
  'card-unsupported-event': [
    'warning',
    "A card listens to an event other than `tap` or an image's own.",
    '原子组件监听了不支持的事件，只能使用 `tap` 和图片自身的事件。',
  ],
  'card-unsupported-attribute': [
    'warning',
    'A card uses `scroll-y` or `open-type`.',
    '原子组件不支持 `scroll-y` 和 `open-type`，请去掉该属性。',
  ],
  'card-unsupported-image': [
    'warning',
    'A card shows an image that is local, or neither PNG nor JPEG.',
    '原子组件使用了本地图片或不支持的格式，请改用 PNG 或 JPEG 网络图片。',
  ],
  'card-virtual-host': [
    'warning',
    'A card is declared as a virtual-host component.',
    '原子组件不能声明为虚拟组件，请去掉 `virtualHost`。',
  ],
  'card-expects-properties': [
    'warning',
    'A card declares properties and does not listen for its result.',
    '原子组件声明的 `properties` 不会被赋值，请改为监听原子接口的返回结果。',
  ],
  'binding-call': [
    'warning',
    'A binding calls a method, which renders as nothing.',
    'WXML 数据绑定中调用了方法，渲染结果为空。请先在脚本中算好再 `setData`。',
  ],
  'component-warning': [
    'warning',
    'The component framework reported a recoverable error.',
    '组件框架发现了问题，但仍继续运行。',
  ],
} as const satisfies DiagnosticCatalog

/** Reported when an entry point in the chat opens the Mini Program. */
export const ENTRY_POINT_DIAGNOSTICS = {
  'no-such-page': [
    'error',
    'A path names no page, or leaves the project, so nothing opens.',
    '路径没有对应的页面，或指向项目之外，无法打开。请核对 app.json 中的页面路径。',
  ],
  'page-failed': [
    'error',
    'A page could not be rendered, and shows the error in its frame.',
    '页面渲染失败，请按报错修改它的代码。',
  ],
  'query-not-decoded': [
    'warning',
    'A page shows a value of its query without decoding it.',
    '页面直接显示了未解码的 query 参数，请先用 `decodeURIComponent` 解码。',
  ],
  'page-not-built': [
    'info',
    'A page cannot open, since the project runs from sources with no app.json.',
    '项目直接从源码运行，没有 app.json，因此打不开页面。请先构建小程序。',
  ],
  'handoff-invalid': [
    'error',
    'A handoff has an invalid shape or no page, or its function threw.',
    '页面接力无效：`handoff` 格式有误、没有目标页面，或其函数抛出了异常。',
  ],
  'handoff-query-object': [
    'warning',
    "A handoff's `query` is an object, where the platform takes a string.",
    '页面接力的 `query` 是对象，平台要求字符串。请写成 `a=1&b=2` 的形式。',
  ],
  'handoff-missing': [
    'info',
    'An interface declares `pagePath`, and its result has no `handoff`.',
    '原子接口声明了 `pagePath`，但结果中没有 `handoff`。需要页面接力时请返回它。',
  ],
} as const satisfies DiagnosticCatalog

/** Reported while a page runs. */
export const PAGE_DIAGNOSTICS = {
  'page-call-refused': [
    'warning',
    "A page's call violated a rule of routing, the bars or returning to the chat.",
    '页面的调用不符合路由、导航栏、标签栏或返回对话的规则。',
  ],
  'page-placeholder': [
    'warning',
    'A page uses a tag, component or plugin that mpsim cannot run.',
    '页面使用了 mpsim 无法运行的标签、组件或插件，请在真机上查看。',
  ],
  'half-screen-blocked': [
    'warning',
    'A half-screen page tried to route, to leave or to show an ad.',
    '半屏页面中不能跳转页面、离开小程序或展示广告，请在半屏场景下隐藏这类入口。',
  ],
} as const satisfies DiagnosticCatalog

/** Reported when a page's controls are used. */
export const CONTROL_DIAGNOSTICS = {
  'open-type-simulated': [
    'warning',
    "A button's `open-type` returned simulated data.",
    '按钮的 `open-type` 返回的是模拟数据。',
  ],
  'open-type-unavailable': [
    'warning',
    'The `open-type` of a button or navigator is unknown, or needs WeChat itself.',
    'button 或 navigator 的 `open-type` 无法识别，或只能在微信中使用。',
  ],
} as const satisfies DiagnosticCatalog

/** Reported for layout requests from project code. */
export const LAYOUT_DIAGNOSTICS = {
  'not-measured': [
    'info',
    'No browser laid out a card or page, so its sizes were reported as 0.',
    '没有浏览器为卡片或页面排版，查询到的尺寸都是 0。',
  ],
} as const satisfies DiagnosticCatalog

/** Reported for a canvas, a map or a web-view, or for their mocks. */
export const MEDIA_DIAGNOSTICS = {
  'canvas-too-complex': [
    'warning',
    'A canvas exceeded the maximum number of commands between full clears.',
    'canvas 两次整屏清空之间的绘制命令超出上限，请在重绘前清空画布。',
  ],
  'web-view-not-loaded': [
    'warning',
    "A web-view's page, or a file that it names, could not be fetched.",
    'web-view 的网页或它引用的文件加载失败。',
  ],
  'mock-unreadable': [
    'error',
    "A mock's `file` is missing, too large or outside the project.",
    'mock 的 `file` 不存在、过大或在项目之外，请检查该文件。',
  ],
} as const satisfies DiagnosticCatalog
