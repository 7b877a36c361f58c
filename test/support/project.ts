import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'

export type Files = Record<string, string | object>

/** Fields other than these go into the interface's entry in mcp.json. */
interface ApiFixture {
  code: string
  card?: string
  _meta?: object
  [field: string]: unknown
}

/** Fields other than these go into the component's entry in mcp.json. */
interface ComponentFixture {
  js?: string
  wxml: string
  wxss?: string
  json?: object
  [field: string]: unknown
}

export interface SkillFixture {
  name?: string
  apis?: Record<string, ApiFixture>
  /** Appended to index.js, where `skill` is in scope. */
  index?: string
  components?: Record<string, ComponentFixture>
  /** By path from the project's root. They replace generated files. */
  files?: Files
}

/** An `outputSchema` whose `path` is a page link, labelled by `name`. */
export const LINK_SCHEMA = {
  type: 'object',
  properties: {
    name: { type: 'string' },
    path: { type: 'string', format: 'page-link', 'x-link-text-field': 'name' },
  },
}

/** Writes a directory that is removed after the test. Bytes and strings are written as is, other objects as JSON. */
export function writeProject(
  files: Files,
  root = realpathSync(mkdtempSync(join(tmpdir(), 'mpsim-'))),
): string {
  onTestFinished(() => rmSync(root, { recursive: true, force: true, maxRetries: 3 }))
  for (const [path, content] of Object.entries(files)) {
    const raw = typeof content === 'string' || content instanceof Uint8Array
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), raw ? content : JSON.stringify(content, null, 2))
  }
  return root
}

/** Returns the files of a complete, valid Mini Program with these skills. */
export function createProjectFiles(first: SkillFixture = {}, ...otherSkills: SkillFixture[]): Files {
  const skills = [first, ...otherSkills].map((skill) => ({ name: 'demo', ...skill }))
  const app = {
    pages: ['pages/index/index'],
    window: { navigationBarTitleText: 'Demo' },
    lazyCodeLoading: 'requiredComponents',
    subPackages: [{ root: 'skills', pages: [], independent: true }],
    agent: {
      skills: skills.map(({ name }) => ({ name, description: `The ${name} skill`, path: `skills/${name}` })),
    },
  }
  return Object.assign(
    {
      'project.config.json': {
        appid: 'wx0123456789abcdef',
        packOptions: { include: [{ type: 'folder', value: 'skills' }] },
      },
      'app.json': app,
      'app.js': 'App({})\n',
      'pages/index/index.js': 'Page({})\n',
      'pages/index/index.json': {},
      'pages/index/index.wxml': '<view>Home</view>\n',
    },
    ...skills.map(createSkillFiles),
    ...skills.map((skill) => skill.files),
  )
}

function createSkillFiles({ name, apis = {}, index = '', components = {} }: SkillFixture): Files {
  const directory = `skills/${name}`
  const files: Files = {}
  const script = [`const skill = wx.modelContext.createSkill('${directory}')`]
  const mcp = { apis: [] as object[], components: [] as object[] }

  for (const [api, { code, card, ...fields }] of Object.entries(apis)) {
    script.push(`skill.registerAPI('${api}', ${code});`)
    mcp.apis.push({
      name: api,
      description: `Runs ${api}`,
      inputSchema: { type: 'object', properties: {} },
      ...fields,
      ...(card && { _meta: { ui: { componentPath: `components/${card}/index` }, ...fields._meta } }),
    })
  }
  for (const [component, { js, wxml, wxss, json, ...fields }] of Object.entries(components)) {
    const path = `components/${component}/index`
    mcp.components.push({ path, relatedPage: '/pages/index/index', ...fields })
    files[`${directory}/${path}.js`] = js ?? 'Component({})\n'
    files[`${directory}/${path}.wxml`] = wxml
    files[`${directory}/${path}.wxss`] = wxss ?? ''
    files[`${directory}/${path}.json`] = { component: true, ...json }
  }
  return {
    ...files,
    [`${directory}/SKILL.md`]: `# ${name}\n`,
    [`${directory}/mcp.json`]: mcp,
    [`${directory}/index.js`]: [...script, index].join('\n'),
  }
}
