import { spawnSync } from 'node:child_process'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { localize } from '../../protocol/i18n.ts'
import { packageRoot } from '../../server/install.ts'
import { writeProject } from '../support/project.ts'

test('localize resolves a catalog, a stored translation and a plain string', () => {
  const catalog = {
    group: { title: { en: 'Title', zh: '标题' } },
    count: { en: (n) => n, zh: (n) => `${n} 个` },
  }
  expect(localize(catalog, 'zh_CN').group).toEqual({ title: '标题' })
  expect(localize(catalog, 'zh').count(2)).toBe('2 个')
  expect(localize({ zh: '确定', en: 'OK' }, 'fr')).toBe('OK')
  expect(localize('en', 'zh')).toBe('en')
})

test('the compiler refuses a missing language, key or parameter', () => {
  const validLines = [
    `import { defineTranslations, localize } from ${JSON.stringify(join(packageRoot, 'protocol/i18n.ts'))}`,
    `const catalog = defineTranslations({ a: { b: { en: (n: number) => '' + n, zh: (n: number) => '' + n } } })`,
    `localize(catalog, 'zh').a.b(1)`,
  ]
  const invalidLines = [
    `defineTranslations({ a: { en: 'a' } })`,
    `defineTranslations({ a: { b: { zh: 'a' } } })`,
    `defineTranslations({ a: 'a' })`,
    `defineTranslations({ a: { en: (n: number) => '' + n } })`,
    `defineTranslations({ a: { en: (n: number) => '' + n, zh: 'a' } })`,
    `defineTranslations({ a: { en: (n: number) => '' + n, zh: () => 'a' } })`,
    `defineTranslations({ a: { en: () => 'a', zh: (n: number) => '' + n } })`,
    `defineTranslations({ a: { en: (n: number) => '' + n, zh: (n: string) => n } })`,
    `localize(catalog, 'zh').a.c`,
    `localize(catalog, 'zh').a.b()`,
  ]
  const directory = writeProject({
    'tsconfig.json': {
      extends: join(packageRoot, 'tsconfig.json'),
      compilerOptions: { types: [] },
      include: ['.'],
    },
    'catalog.ts': [...validLines, ...invalidLines].join('\n'),
  })
  const compiler = join(packageRoot, 'node_modules/typescript/bin/tsc')
  const { stdout } = spawnSync(process.execPath, [compiler, '--pretty', 'false'], {
    cwd: directory,
    encoding: 'utf8',
  })
  const errorLineNumbers = new Set(stdout.match(/(?<=^catalog\.ts\()\d+/gm).map(Number))
  expect([...errorLineNumbers]).toEqual(invalidLines.map((_, index) => validLines.length + index + 1))
})
