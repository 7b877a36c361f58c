import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'

const temporaryRoot = mkdtempSync(join(tmpdir(), 'mpsim-bench-'))
process.on('exit', () => rmSync(temporaryRoot, { recursive: true, force: true }))

export const createTemporaryDirectory = (): string => mkdtempSync(join(temporaryRoot, 'run-'))

const CARD_FILES = {
  json: '{ "component": true }',
  js: `Component({
    data: { items: [] },
    lifetimes: { created() {
      wx.modelContext.getContext(this).on('result', ({ result }) => this.setData({ items: result.structuredContent.items.slice(0, 5) }))
    } },
    methods: { pick(event) { this.setData({ picked: event.currentTarget.dataset.id }) } },
  })`,
  wxml: `<view class="list"><view wx:for="{{items}}" wx:key="id" class="row {{picked === item.id ? 'on' : ''}}"
    data-id="{{item.id}}" bind:tap="pick"><text>{{item.name}}</text><text class="price">¥{{item.price}}</text></view></view>`,
  wxss: '.list { padding: 24rpx } .row { display: flex; justify-content: space-between } .on .price { color: red }',
}

function generateSkillFiles(skill: number, resultKb: number): Record<string, string> {
  const item = { type: 'object', properties: { id: { type: 'number' }, name: { type: 'string' } } }
  const apis = Array.from({ length: 8 }, (_, api) => ({
    name: `list${skill}x${api}`,
    description: `Lists the ${skill + api ? 'goods' : 'bestsellers'} of shelf ${skill}x${api}. `.padEnd(
      2600,
      'Use it for nothing else. ',
    ),
    inputSchema: { type: 'object', properties: { keyword: { type: 'string' } } },
    outputSchema: { type: 'object', properties: { items: { type: 'array', items: item } } },
    ...(api === 0 && { _meta: { ui: { componentPath: 'card/index' } } }),
  }))
  const handler = `async () => {
    wx.setStorageSync('last', Date.now())
    const items = Array.from({ length: ${resultKb * 10} }, (_, id) => ({ id, name: 'Item ' + id, price: id, note: 'x'.repeat(45) }))
    return { content: [{ type: 'text', text: 'Found them.' }], structuredContent: { items } }
  }`
  return {
    'SKILL.md': `# Shelf ${skill}\n`.padEnd(16_000, 'Serve the customer well.\n'),
    'mcp.json': JSON.stringify({ apis, components: [{ path: 'card/index', relatedPage: '/pages/home' }] }),
    'index.js': `for (let n = 0; n < 8; n++) wx.modelContext.registerAPI('list${skill}x' + n, ${handler})`,
    ...Object.fromEntries(
      Object.entries(CARD_FILES).map(([extension, text]) => [`card/index.${extension}`, text]),
    ),
  }
}

/** A project of full-size skills. In each, `listNx0` has a card and the other interfaces have none. */
export function generateProject(
  skillCount: number,
  resultKb = 2,
  extraFiles: Record<string, string> = {},
): string {
  const paths = Array.from({ length: skillCount }, (_, skill) => `skills/shelf${skill}`)
  const files: Record<string, string> = {
    'app.json': JSON.stringify({
      pages: ['pages/home'],
      lazyCodeLoading: 'requiredComponents',
      subPackages: [{ root: 'skills', pages: [], independent: true }],
      agent: {
        skills: paths.map((path, skill) => ({ name: `shelf${skill}`, description: `Shelf ${skill}`, path })),
      },
    }),
    'pages/home.js': 'Page({})',
    'pages/home.wxml': '<view>Home</view>',
  }
  for (const [skill, path] of paths.entries()) {
    for (const [name, text] of Object.entries(generateSkillFiles(skill, resultKb)))
      files[`${path}/${name}`] = text
  }
  Object.assign(files, extraFiles)

  const root = createTemporaryDirectory()
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    writeFileSync(join(root, path), text)
  }
  return root
}
