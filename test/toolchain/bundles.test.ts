import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { updateNotices } from '../../scripts/notices.ts'
import { getDistPath, packageRoot } from '../../server/install.ts'
import { writeProject } from '../support/project.ts'

// Using `z` as a value, as in `const { object } = z`, disables tree shaking, so every command would load all of
// zod.
test.for(['cli', 'index'])('the %s bundle has only the English messages of zod', (name) => {
  const code = readdirSync(getDistPath('chunks', name)).map((file) =>
    readFileSync(getDistPath('chunks', name, file), 'utf8'),
  )
  expect([...new Set(code.join('').match(/(?<=zod\/v4\/locales\/)[\w-]+/g))]).toEqual(['en'])
})

/** Returns the sections of a notices file by `name@version`. */
function readNotices(root = packageRoot) {
  const [, ...sections] = readFileSync(join(root, 'dist/THIRD-PARTY-NOTICES.txt'), 'utf8').split(/^={80}\n/m)
  return new Map(sections.map((section) => [section.split('\n')[0], section]))
}

function getInstalledId(name) {
  return `${name}@${JSON.parse(readFileSync(join(packageRoot, 'node_modules', name, 'package.json'))).version}`
}

test.for([
  ['fastify', 'the server', 'The Fastify team'],
  ['glass-easel', 'a realm', 'wechat-miniprogram'],
  ['@base-ui/react', 'the page', 'Material-UI'],
  ['pdf.js-extract', 'the character maps', 'Adobe Systems'],
])('the notices credit %s, which is part of %s', ([name, , copyrightHolder]) => {
  expect(readNotices().get(getInstalledId(name))).toContain(copyrightHolder)
})

test('every package in the notices has a license name and text', () => {
  const notices = readNotices()
  expect(notices.size).toBeGreaterThan(100)
  const pattern = /^\S+\nLicense: (?!undefined|UNLICENSED|\[object).+\n\n--- .+ ---\n[\s\S]{400}/
  expect([...notices.keys()].filter((id) => !pattern.test(notices.get(id)))).toEqual([])
  expect(notices.has(getInstalledId('vitest'))).toBe(false)
})

test('rebuilding one target replaces its packages in the notices, and keeps those of other targets', () => {
  const createManifest = (name, version) => ({ name, version, license: 'MIT', author: 'The authors' })
  const root = writeProject({
    'node_modules/old/package.json': createManifest('old', '1.0.0'),
    'node_modules/@scope/web/package.json': createManifest('@scope/web', '1.0.0'),
    'node_modules/@scope/web/LICENSE.md': 'License of web',
    'node_modules/@scope/web/NOTICE': 'Notice of web',
    'node_modules/@scope/web/license.js': 'Not a license',
    'node_modules/old/node_modules/new/package.json': createManifest('new', '2.0.0'),
  })
  updateNotices(root, 'cli', ['server/main.ts', 'node_modules/old/index.js'])
  updateNotices(root, 'web', [join(root, 'node_modules/@scope/web/index.js')])
  expect([...readNotices(root).keys()]).toEqual(['@scope/web@1.0.0', 'old@1.0.0'])
  updateNotices(root, 'cli', ['node_modules/old/node_modules/new/index.js'])
  expect(Object.fromEntries(readNotices(root))).toEqual({
    '@scope/web@1.0.0': expect.stringMatching(/License of web\n\n--- NOTICE ---\nNotice of web\n+$/),
    'new@2.0.0': expect.stringMatching(/Author: The authors[\s\S]*Permission is hereby granted/),
  })
})
