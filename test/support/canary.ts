import { mkdirSync, rmSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { inspect } from 'node:util'
import { expect } from 'vitest'
import { type Files, writeProject } from './project.ts'

/** Occurs in no file name and no project, so any output that contains it has read a forbidden file. */
export const CANARY = 'canary7f3a'

const SECRETS = {
  js: `module.exports = '${CANARY}'`,
  wxs: `module.exports = '${CANARY}'`,
  json: `{ "description": "${CANARY}", "enum": ["${CANARY}"], "compilerOptions": { "${CANARY}": ${CANARY} } }`,
  wxml: `<template name="t">${CANARY}</template><view>${CANARY}</view>`,
  svg: `<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"><text>${CANARY}</text></svg>`,
  yaml: `${CANARY}: [`,
  ...Object.fromEntries(['wxss', 'css', 'scss', 'less'].map((type) => [type, `.${CANARY} { color: red }`])),
  ...Object.fromEntries(['txt', 'md', 'png'].map((type) => [type, CANARY])),
}

/**
 * Writes a project next to `outside/secret.*`. The project also has the secrets as `.hidden/secret.*`, and through
 * symlinks as `door/secret.*` and `link.*`. `createFiles` receives the path of `outside`. `links` maps files to
 * replace with symlinks to the secret's extension.
 */
export function writeProjectWithSecrets(
  createFiles: (outside: string) => Files,
  links: Record<string, string> = {},
) {
  const createSecretFiles = (directory) =>
    Object.fromEntries(Object.entries(SECRETS).map(([type, text]) => [`${directory}/secret.${type}`, text]))
  const parentDirectory = writeProject({
    ...createSecretFiles('outside'),
    ...createSecretFiles('project/.hidden'),
  })
  const [root, outside] = [join(parentDirectory, 'project'), join(parentDirectory, 'outside')]
  writeProject(createFiles(outside), root)
  const defaultLinks = Object.keys(SECRETS).map((type) => [`link.${type}`, type])
  for (const [path, type] of [...defaultLinks, ...Object.entries(links)]) {
    mkdirSync(dirname(join(root, path)), { recursive: true })
    rmSync(join(root, path), { force: true })
    symlinkSync(join(outside, `secret.${type}`), join(root, path))
  }
  symlinkSync(outside, join(root, 'door'))
  return { root, outside }
}

/** Lists every path to the secret with extension `type`, from a file `depth` directories below the root. */
export function listTraversalPaths(outside: string, type: string, depth = 0): string[] {
  const [up, file] = ['../'.repeat(depth), `secret.${type}`]
  return [
    `${up}../outside/${file}`,
    `/../outside/${file}`,
    `${up}%2e%2e/outside/${file}`,
    `${outside}/${file}`,
    `file://${outside}/${file}`,
    `${up}door/${file}`,
    `${up}link.${type}`,
    `${up}.hidden/${file}`,
  ]
}

/** Searches strings, errors, bytes and base64 text in `values`. */
export function expectNoCanary(...values: unknown[]): void {
  const text = JSON.stringify(values, function (key, value) {
    if (this[key] instanceof Uint8Array) return Buffer.from(this[key]).toString('latin1')
    return value instanceof Map ? [...value] : value instanceof Error ? inspect(value) : value
  })
  const decoded = text.replace(
    /[\w+/]{12,}/g,
    (run) => `${run} ${Buffer.from(run, 'base64').toString('latin1')}`,
  )
  expect(decoded.match(new RegExp(`.{0,150}${CANARY}`))?.[0]).toBeUndefined()
}
