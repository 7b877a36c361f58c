import type { DiagnosticCatalog } from './catalog.ts'

/** Reported by `check --run`. */
export const CHECK_RUN_DIAGNOSTICS = {
  'api-only-refused': [
    'info',
    'An interface returned `isError` for every set of arguments that mpsim generated.',
    '对 mpsim 生成的每一组参数，原子接口都返回了 `isError`。请用真实参数再试。',
  ],
  'card-blank': [
    'warning',
    'A card shows nothing for its result.',
    '卡片收到结果后没有显示任何内容，请检查数据绑定。',
  ],
  'page-blank': [
    'warning',
    'A page shows nothing after it has loaded.',
    '页面加载后没有显示任何内容，请检查数据绑定。',
  ],
  'layout-not-checked': [
    'info',
    'No browser is available, so overflow and cards hidden by a stylesheet were not checked.',
    '没有可用的浏览器，未检查卡片是否溢出或被样式隐藏。请安装 Chrome 或 Chromium。',
  ],
} as const satisfies DiagnosticCatalog

/** Reported only by the static analysis of code and prompt text in `mpsim check`. */
export const STATIC_CHECK_DIAGNOSTICS = {
  'skill-split': [
    'error',
    "A skill's files are in more than one package.",
    '一个 Skill 的文件分散在多个包中，请放进同一个独立分包。',
  ],
  'import-from-skill': [
    'warning',
    "A skill requires a module from another skill's directory.",
    'Skill 引用了另一个 Skill 目录下的模块，请把共用代码移到分包内的公共目录。',
  ],
  'card-file-missing': [
    'warning',
    'A card has no JSON file or no stylesheet.',
    '原子组件缺少 JSON 或样式文件，请补齐四个文件。',
  ],
  'mcp-json-nearly-full': [
    'warning',
    'mcp.json has reached 90% of its size limit.',
    'mcp.json 已用掉大小上限的九成，建议精简描述。',
  ],
  'page-path-form': [
    'warning',
    'A `pagePath` or `relatedPage` has no leading slash, or a `pagePath` has a query.',
    '`pagePath` 和 `relatedPage` 须以斜杠开头，且 `pagePath` 不能带 query。',
  ],
  'key-not-real': [
    'warning',
    'A key or hook from an unofficial copy of the documentation has no effect.',
    '这个字段或钩子出自非官方文档，不会生效。请以官方文档为准。',
  ],
  'method-not-real': [
    'error',
    'A call from an unofficial copy of the documentation cannot work.',
    '这种调用写法出自非官方文档，无法运行。请改用官方写法。',
  ],
  'api-not-declared': [
    'warning',
    'index.js registers an interface that mcp.json does not declare.',
    'index.js 注册的原子接口没有在 mcp.json 中声明，请补上声明或删除注册。',
  ],
  'handler-invalid': [
    'error',
    'The handler passed to `registerAPI` is not a function.',
    '传给 `registerAPI` 的不是函数，请检查导入和导出。',
  ],
  'api-always-caught': [
    'warning',
    'A `try` block calls an API that does not exist where it runs.',
    '`try` 中调用的 API 在当前运行环境不存在，每次都会进入 `catch`。',
  ],
  'query-undeclared': [
    'warning',
    'An interface reads `context.query` and does not declare it.',
    '原子接口读取了未声明的 `context.query`，请在 mcp.json 中声明。',
  ],
  'query-unused': [
    'warning',
    'An interface declares `context.query` and does not read it.',
    '原子接口声明了 `context.query` 却没有读取，用不到请删除声明。',
  ],
  'query-undescribed': [
    'warning',
    'A declaration of `context.query` has no `desc`.',
    '`context.query` 的声明缺少 `desc`，请补上用途说明。',
  ],
  'handoff-query-unread': [
    'warning',
    "A page reads no key of the handoff's query.",
    '接力页没有读取 handoff 的 query 中的任何参数，请核对两边的参数名。',
  ],
  'card-without-handoff': [
    'info',
    'An interface has a card and no handoff, so it is only text where cards are off.',
    '原子接口有卡片但没有页面接力，在不展示卡片的版本中只剩文本。建议补上 `handoff`。',
  ],
  'binding-without-data': [
    'warning',
    "A card's template reads a name that its script never sets.",
    '原子组件的模板用到了脚本从未设置的数据，请核对字段名。',
  ],
  'card-field-unreturned': [
    'warning',
    'A card reads a field of `structuredContent` that its interface never returns.',
    '原子组件读取的 `structuredContent` 字段，原子接口从未返回。请核对字段名。',
  ],
  'descriptions-overlap': [
    'warning',
    'Two interfaces have nearly identical descriptions.',
    '两个原子接口的描述几乎相同，模型容易选错。请写明各自的适用场景。',
  ],
  'field-undescribed': [
    'warning',
    'A field of `inputSchema` has no description.',
    '`inputSchema` 中有字段没有描述，请补上 `description`。',
  ],
  'field-source-unstated': [
    'info',
    "A field's description does not say where its value comes from.",
    '字段描述没有说明取值从哪里来，写明来源可避免模型编造。',
  ],
  'enum-not-english': [
    'warning',
    'An enum of `inputSchema` has Chinese values.',
    '`inputSchema` 的枚举值含有中文，建议改用英文，并在描述中说明含义。',
  ],
  'image-url-visible': [
    'warning',
    "An image's URL is in `structuredContent`, where the model reads it.",
    '图片地址放在了模型可见的 `structuredContent` 中，请移到 `_meta`。',
  ],
  'bare-instruction': [
    'warning',
    "A result's `content` has an instruction to the model and no data.",
    '返回的 `content` 只给模型下指令，没有陈述事实。请先写结果，再写下一步。',
  ],
  'destructive-unconfirmed': [
    'info',
    'An interface that deletes or cancels does not ask for confirmation.',
    '执行删除或取消的原子接口没有要求确认，建议写明须先征得用户同意。',
  ],
  'skill-md-link': [
    'warning',
    'SKILL.md refers to another file, which the platform does not read.',
    'SKILL.md 引用了其他文件，但平台不会读取。请把内容直接写进 SKILL.md。',
  ],
  'skill-md-url': [
    'warning',
    'SKILL.md contains a URL, which a model may copy.',
    'SKILL.md 中含有网址，模型可能照抄。建议删除。',
  ],
  'schema-invalid': [
    'error',
    'A keyword of a JSON Schema has a value that the standard does not allow.',
    'JSON Schema 中有关键字的值不合法，请按报错修改。',
  ],
  'unused-file-invalid': [
    'warning',
    'An unreferenced file cannot be parsed.',
    '未被引用的文件有语法错误。请修改、删除，或加入 `packOptions.ignore`。',
  ],
  'skill-not-included': [
    'warning',
    "A skill's files are not in `packOptions.include`, so DevTools may omit them as unused.",
    'SKILL 的文件不在 `packOptions.include` 中，可能被开发者工具当作无依赖文件过滤。',
  ],
  'skill-ignored': [
    'error',
    "`packOptions.ignore` excludes a skill's files from the upload.",
    'SKILL 的文件被 `packOptions.ignore` 排除，不会上传。',
  ],
  'package-too-large': [
    'error',
    "The main package or a subpackage exceeds the platform's size limit.",
    '主包或分包超过平台的大小上限，请精简或拆分。',
  ],
} as const satisfies DiagnosticCatalog
