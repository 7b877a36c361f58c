// The card benchmark on miniprogram-simulate: `node peer-card.ts PEER_DIRECTORY SKILL_DIRECTORY MOUNT_COUNT`. It
// prints the duration of each mount after the first.
import { createRequire } from 'node:module'
import { join } from 'node:path'

type Handler = (value: object) => unknown

const [peerDirectory = '', skillDirectory = '', mountCount] = process.argv.slice(2)
const require = createRequire(join(peerDirectory, 'package.json'))
const { window } = new (require('jsdom').JSDOM)()
const { document, Event, CustomEvent } = window
Object.assign(globalThis, { window, document, Event, CustomEvent })
const simulate = require('miniprogram-simulate')

// miniprogram-simulate has no AI mode, so this is a minimal stub of `wx.modelContext`.
const handlers = new Map<string, Handler>()
const registerHandler = (name: string, handler: Handler) => handlers.set(name, handler)
Reflect.get(globalThis, 'wx').modelContext = {
  registerAPI: registerHandler,
  getContext: () => ({ on: registerHandler }),
}
require(join(skillDirectory, 'index.js'))
const id = simulate.load(join(skillDirectory, 'card/index'), { rootPath: skillDirectory })

const times: number[] = []
while (times.length < Number(mountCount)) {
  const started = performance.now()
  const result = await handlers.get('list0x0')?.({})
  const card = simulate.render(id)
  card.attach(document.createElement('div'))
  handlers.get('result')?.({ result })
  if (!card.dom.textContent.includes('Item 4')) throw new Error('The card was not rendered')
  times.push(performance.now() - started)
}
console.log(JSON.stringify(times.slice(1)))
process.exit()
