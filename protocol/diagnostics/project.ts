import type { DiagnosticCatalog } from './catalog.ts'

/** Reported while scripts, templates and styles are compiled. */
export const COMPILE_DIAGNOSTICS = {
  'syntax-error': ['error', 'A script cannot be parsed.', '脚本有语法错误，无法解析。'],
  'module-not-found': [
    'error',
    'A required module is not in the project.',
    '项目中找不到引用的模块，请检查路径；如果是 npm 包，请确认已安装。',
  ],
  'module-outside-subpackage': [
    'error',
    'An independent subpackage requires a module from outside itself.',
    '独立分包引用了分包之外的模块，请把该模块移入分包。',
  ],
  'component-not-found': [
    'error',
    "A component's template or script is not in the project.",
    '项目中找不到组件的模板或脚本，请检查组件路径。',
  ],
  'component-skipped': [
    'warning',
    'An entry of `usingComponents` cannot be resolved, and is skipped.',
    '`usingComponents` 中有组件无法解析，已跳过。请检查路径。',
  ],
  'compile-failed': ['error', 'A compiler failed on a script or component.', '脚本或组件编译失败。'],
  'template-error': ['error', 'A WXML template cannot be compiled.', 'WXML 模板编译失败，请检查语法。'],
  'template-warning': [
    'warning',
    'A WXML template compiles with a warning.',
    'WXML 模板可以编译，但写法有问题。',
  ],
  'style-invalid': [
    'warning',
    'Part of a stylesheet cannot be parsed, and is skipped.',
    '样式表中有一部分无法解析，已跳过。请检查语法。',
  ],
  'style-removed': [
    'warning',
    'Animation or vertical scrolling was removed from a card.',
    '原子组件不支持动画和纵向滚动，相关样式已被移除。',
  ],
  'style-unsupported': [
    'warning',
    "A card uses CSS outside the platform's list, which a device may ignore.",
    '原子组件使用了平台支持范围之外的 CSS，真机上可能不生效。',
  ],
} as const satisfies DiagnosticCatalog

/** Each applies to one file of the knowledge base. The other files remain searchable. */
export const KNOWLEDGE_DIAGNOSTICS = {
  'knowledge-folder': [
    'error',
    'The knowledge directory does not exist, or a config names one outside the project.',
    '知识库目录不存在，或配置的目录在项目之外。请检查路径。',
  ],
  'knowledge-format': [
    'warning',
    'A knowledge file has an unsupported format, or its content does not match its extension.',
    '知识库文件的格式不受支持，或内容与扩展名不符。请转换格式。',
  ],
  'knowledge-too-many': [
    'error',
    'The knowledge base has more than 10 files.',
    '知识库文件超过 10 个，请合并或删减。',
  ],
  'knowledge-too-large': [
    'error',
    'A knowledge file exceeds 10 MB, or the memory or time limit for reading it.',
    '知识库文件超过 10 MB，或读取时占用的内存、时间过多。请拆分或精简。',
  ],
  'knowledge-encoding': [
    'warning',
    'A knowledge file is not encoded as UTF-8, UTF-16 or GBK.',
    '知识库文件的编码不是 UTF-8、UTF-16 或 GBK，请另存为 UTF-8。',
  ],
  'knowledge-encrypted': [
    'warning',
    'A knowledge file is password-protected.',
    '知识库文件有密码保护，请去掉密码。',
  ],
  'knowledge-damaged': [
    'warning',
    'A knowledge file cannot be opened or parsed.',
    '知识库文件无法打开或解析，请重新导出。',
  ],
  'knowledge-no-text': [
    'warning',
    'A knowledge file, or some of its pages, has no text, as with a scan.',
    '知识库文件或其中部分页面没有文字，可能是扫描件。请先做文字识别。',
  ],
} as const satisfies DiagnosticCatalog

/** Reported while a project is loaded. */
export const PROJECT_DIAGNOSTICS = {
  'project-not-found': [
    'error',
    'The directory is not a Mini Program.',
    '这个目录不是小程序项目，请指定 app.json 或 project.config.json 所在的目录。',
  ],
  'several-apps': [
    'error',
    'The directory contains more than one Mini Program with skills.',
    '目录中有多个带 Skill 的小程序，请指定其中一个。',
  ],
  guessed: [
    'info',
    'mpsim inferred a value that the project does not declare, which may change the system prompt.',
    '项目没有声明的内容由 mpsim 推测得出，可能影响提示词。',
  ],
  'style-not-compiled': [
    'warning',
    'An scss, sass or less file cannot be compiled.',
    'scss、sass 或 less 文件编译失败。',
  ],
  'node-global': [
    'warning',
    'A skill is created with `__dirname`, which a device does not have.',
    '创建 Skill 时用了 `__dirname`，真机上没有这个变量。请直接写出 Skill 的路径。',
  ],
  'project-too-large': [
    'error',
    "The directory exceeds mpsim's limit on file count or total size.",
    '目录的文件数或总大小超出 mpsim 的读取上限，请只指定小程序所在的目录。',
  ],
  'file-missing': [
    'error',
    'A file or directory that the project references does not exist.',
    '项目引用的文件或目录不存在，请检查路径。',
  ],
  'file-unreadable': [
    'error',
    'A file is too large, not UTF-8, not readable by this user, or outside the project.',
    '文件无法读取：过大、不是 UTF-8 编码、没有权限或在项目之外。',
  ],
  'json-invalid': ['error', 'A JSON file cannot be parsed.', 'JSON 文件解析失败，请检查语法。'],
  'field-invalid': [
    'error',
    'A field of app.json, mcp.json or the page metadata is missing or malformed.',
    'app.json、mcp.json 或页面元数据中有字段缺失或格式不对。',
  ],
  'config-invalid': [
    'error',
    "mpsim's config has a misspelled key or an invalid value.",
    'mpsim 的配置中有拼错的键或无法使用的值，请修改。',
  ],
  'config-ignored': [
    'warning',
    "A key of mpsim's config is unknown, or cannot be set by a project.",
    'mpsim 的配置项无法识别，或不允许由项目设置，已被忽略。',
  ],
  'no-skills': [
    'error',
    'app.json declares no skills.',
    'app.json 没有声明任何 Skill，请在 `agent.skills` 中添加。',
  ],
  'skill-unknown': ['error', 'A requested skill is not declared.', '指定的 Skill 没有声明，请核对名称。'],
  'skill-duplicate': [
    'error',
    'Two skills have the same name or directory.',
    '两个 Skill 的名称或目录相同，请修改其中一个。',
  ],
  'skill-packaging': [
    'warning',
    'A skill is in no independent subpackage, or lazy code loading is off.',
    'Skill 不在独立分包中，或没有开启按需注入。请修改 app.json。',
  ],
  'too-many-skills': [
    'error',
    'app.json declares more skills than the platform allows.',
    'app.json 声明的 Skill 数量超过平台上限，请合并或删减。',
  ],
  'file-too-large': [
    'error',
    "A file exceeds the platform's size limit.",
    '文件超过平台的大小上限，请精简。',
  ],
  'mcp-json-bytes': [
    'warning',
    'mcp.json is within its limit in characters, but not in bytes.',
    'mcp.json 按字符数没有超限，按字节数已经超限。建议精简。',
  ],
  'api-duplicate': [
    'error',
    'Two atomic interfaces have the same name.',
    '两个原子接口同名，请给其中一个改名。',
  ],
  'permission-unknown': [
    'warning',
    'A component declares a permission that the platform does not have.',
    '原子组件声明了平台不存在的权限，请核对名称。',
  ],
  'related-page-missing': [
    'warning',
    'A card has no `relatedPage`.',
    '原子组件没有关联页面，请在 mcp.json 中补上 `relatedPage`。',
  ],
  'page-unknown': [
    'warning',
    'A path names no page of app.json.',
    '路径不是 app.json 中的页面，请核对路径或注册该页面。',
  ],
} as const satisfies DiagnosticCatalog
