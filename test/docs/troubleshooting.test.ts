import { once } from 'node:events'
import { appendFileSync, mkdirSync, realpathSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { runCli } from '../cli/run.ts'
import { writeProject } from '../support/project.ts'
import { readDocPage } from './pages.ts'

// Each `console` block of the page is real output. `npm test -- test/docs -u` regenerates the blocks.

/** The page shows this port instead of the test server's. */
const DOCUMENTED_PORT = '3000'
const CONSOLE_BLOCK_PATTERN = /^### (.+)\n\n```console\n\$ mpsim (.+)\n[\s\S]*?^```$/gm
const SKILL_DIRECTORY = 'my-app/skills/shop'

const createRequestCode = (options) =>
  `await new Promise((success, fail) => wx.request({ ${options}, success, fail }))`

function createProjectFiles(origin) {
  const handlers = {
    searchDrinks: '',
    payOrder: 'await wx.requestPayment({})',
    getOrder: 'await new Promise(() => {})',
    readMenu: "wx.getFileSystemManager().readFileSync('/skills/shop/menu.csv')",
    listOrders: createRequestCode(`url: '${origin}/orders'`),
    logIn: `const data = await wx.login(); ${createRequestCode(`url: '${origin}/login', data: { code: data.code }`)}`,
  }
  const registrations = Object.entries(handlers).map(
    ([name, code]) =>
      `skill.registerAPI('${name}', async () => { ${code}; return { content: [{ type: 'text', text: 'ok' }] } })`,
  )
  const apis = Object.keys(handlers).map((name) => ({
    name,
    description: name,
    inputSchema: { type: 'object', properties: {} },
    ...(name === 'searchDrinks' && { _meta: { ui: { componentPath: 'list/index' } } }),
  }))
  const formatCase = (name) => `cases: [{ turns: [{ user: searchDrinks, expect: { calls: [${name}] } }] }]`
  return {
    'my-app/app.json': {
      pages: [],
      lazyCodeLoading: 'requiredComponents',
      subPackages: [{ root: 'skills', pages: [], independent: true }],
      agent: { skills: [{ name: 'shop', description: 'Sells drinks.', path: 'skills/shop' }] },
    },
    [`${SKILL_DIRECTORY}/SKILL.md`]: 'Sells drinks.\n',
    [`${SKILL_DIRECTORY}/mcp.json`]: { apis, components: [{ path: 'list/index' }] },
    [`${SKILL_DIRECTORY}/index.js`]: [
      "const skill = wx.modelContext.createSkill('skills/shop')",
      ...registrations,
    ].join('\n'),
    [`${SKILL_DIRECTORY}/list/index.js`]: 'Component({})',
    [`${SKILL_DIRECTORY}/list/index.wxml`]: '<view>Latte</view>',
    [`${SKILL_DIRECTORY}/menu.csv`]: 'latte',
    'cases.yaml': formatCase('searchDrinks'),
    'misspelled.yaml': formatCase('serchDrinks'),
  }
}

const matchDiagnostic = (code) => new RegExp(`^ *\\w+  ${code}\\b.*\\n.*`, 'm')
const CLI_ERROR_PATTERN = /^mpsim: .*(\n.+)*/m

/** By heading: the part of the output that the page quotes, and set-up that may return another working directory. */
const SYMPTOMS = {
  'The project is not found': {
    excerpt: matchDiagnostic('project-not-found'),
    setUp(root) {
      mkdirSync(join(root, 'projects'))
      return join(root, 'projects')
    },
  },
  'The config does not load': {
    excerpt: matchDiagnostic('config-invalid'),
    setUp: (root) => writeFileSync(join(root, 'my-app/mpsim.config.json'), '{ "Network": "off" }'),
  },
  'The port is in use': { excerpt: CLI_ERROR_PATTERN },
  'An interface is not registered': {
    excerpt: matchDiagnostic('api-not-registered'),
    setUp: (root) =>
      writeFileSync(join(root, SKILL_DIRECTORY, 'index.js'), "wx.modelContext.createSkill('skills/shop')"),
  },
  '`wx.requestPayment is not a function`, or `getApp is not defined`': {
    excerpt: matchDiagnostic('api-not-in-context'),
  },
  'A call hangs or times out': { excerpt: matchDiagnostic('api-timeout') },
  'A card does not appear': { excerpt: matchDiagnostic('card-not-in-profile') },
  'A file cannot be read': { excerpt: matchDiagnostic('file-not-packaged') },
  '`request:fail url not in domain list`': { excerpt: matchDiagnostic('network-consent-missing') },
  '`request:fail network is off`': { excerpt: matchDiagnostic('request-refused') },
  'The backend rejects the login': { excerpt: matchDiagnostic('simulated-login-code') },
  'The model request fails': { excerpt: /^model-error: .*/m },
  '`eval` exits with status 2 before running a case': { excerpt: CLI_ERROR_PATTERN },
  'A case ends in an error with recorded replies': {
    excerpt: /^ *turn 1: .*/m,
    async setUp(root) {
      await runCli(['eval', 'my-app', 'cases.yaml', '--record-replies', 'replies.json'], { cwd: root })
      appendFileSync(join(root, SKILL_DIRECTORY, 'SKILL.md'), 'Be brief.\n')
    },
  },
}

/** Starts a server that answers every request with a web page, and returns its port. */
async function startWebServer() {
  const server = createServer((_request, response) => {
    response.setHeader('content-type', 'text/html').end('<html></html>')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close())
  return String(server.address().port)
}

async function reproduceSymptom(heading, command, port) {
  const { excerpt, setUp } = SYMPTOMS[heading]
  const root = realpathSync(writeProject(createProjectFiles(`http://127.0.0.1:${port}`)))
  const cwd = (await setUp?.(root)) ?? root
  const { stdout, stderr } = await runCli(command.replace(DOCUMENTED_PORT, port).split(' '), { cwd })
  const output = `${stdout}\n${stderr}`
  expect(output, heading).toMatch(excerpt)
  const [quoted] = output.match(excerpt)
  return quoted.replaceAll(cwd, '/home/me/projects').replaceAll(port, DOCUMENTED_PORT).replace(/^ +/gm, '')
}

test('docs/troubleshooting.md quotes the output of its commands', { timeout: 300_000 }, async () => {
  const port = await startWebServer()
  let page = readDocPage('docs/troubleshooting.md')
  const blocks = [...page.matchAll(CONSOLE_BLOCK_PATTERN)]
  expect(blocks.map(([, heading]) => heading)).toEqual(Object.keys(SYMPTOMS))
  for (const [block, heading, command] of blocks) {
    const output = await reproduceSymptom(heading, command, port)
    page = page.replace(block, () => `### ${heading}\n\n\`\`\`console\n$ mpsim ${command}\n${output}\n\`\`\``)
  }
  await expect(page).toMatchFileSnapshot('../../docs/troubleshooting.md')
})
