import { existsSync, readFileSync } from 'node:fs'
import { join, posix } from 'node:path'
import { expect, test } from 'vitest'
import { packageRoot } from '../../server/install.ts'
import { DOC_PAGES, readDocPage, readDocProse } from './pages.ts'

const platformPageUrl = new URL('../../docs/platform.md', import.meta.url)

test('every test file that docs/platform.md cites exists', () => {
  const cited = readFileSync(platformPageUrl, 'utf8').match(/\.\.\/test\/[^)]+/g)
  expect(cited.length).toBeGreaterThan(0)
  expect(cited.filter((path) => !existsSync(new URL(path, platformPageUrl)))).toEqual([])
})

test('every test file that docs/security.md cites exists', () => {
  const cited = readDocProse('docs/security.md').match(/(?<=`)[\w/-]+\.test\.ts(?=`)/g)
  expect(cited.length).toBeGreaterThan(0)
  expect(cited.filter((file) => !existsSync(join(packageRoot, file)))).toEqual([])
})

/** Derives anchors from headings as GitHub does. */
const listAnchors = (page) =>
  [...readDocProse(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  )

function listLinks(page) {
  const prose = readDocProse(page).replace(/`[^`\n]*`/g, '')
  return [...prose.matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)].map(([, path, anchor]) => ({
    file: path ? posix.join(posix.dirname(page), decodeURI(path)) : page,
    anchor,
  }))
}

const isLinkValid = ({ file, anchor }) =>
  existsSync(join(packageRoot, file)) && (!anchor || listAnchors(file).includes(decodeURI(anchor)))

test.each(DOC_PAGES)('every link and anchor in %s resolves', (page) => {
  expect(listLinks(page).filter((link) => !isLinkValid(link))).toEqual([])
})

test('the index lists every page', () => {
  const listed = ['docs/README.md', ...listLinks('docs/README.md').map(({ file }) => file)]
  expect(DOC_PAGES.filter((page) => page.startsWith('docs/') && !listed.includes(page))).toEqual([])
})

test('both READMEs link to the same pages and have the same sections', () => {
  const getOutline = (page) => ({
    pages: new Set(listLinks(page).flatMap(({ file }) => file.match(/^docs\/.*\.md$/) ?? [])),
    sections: readDocPage(page).match(/^#+ /gm),
  })
  expect(getOutline('README.zh-CN.md')).toEqual(getOutline('README.md'))
})

const SOURCE_PATH_PATTERN = /(?<=`)(?:protocol|sandbox|server|test|web)\/[\w./-]*(?=`)/g

test('every source path that a page in docs/ cites exists', () => {
  const pages = DOC_PAGES.filter((page) => page.startsWith('docs/'))
  const cited = pages.flatMap((page) => readDocProse(page).match(SOURCE_PATH_PATTERN) ?? [])
  expect(cited.length).toBeGreaterThan(0)
  expect(cited.filter((path) => !existsSync(join(packageRoot, path)))).toEqual([])
})
