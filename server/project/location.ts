import { existsSync, realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Diagnostic } from '../../protocol/diagnostics/index.ts'
import { type JsonField, parseJsonFile } from './json/file.ts'
import { getRelativePath, isVisibleInRoot, toProjectPath } from './paths.ts'
import { readSourceInRoots } from './snapshot.ts'

const DEVTOOLS_SETTINGS_FILE = 'project.config.json'
const MAX_SETTINGS_ANCESTOR_DEPTH = 3

/** The directories of a Mini Program, and its settings from DevTools' project.config.json. */
export interface ProjectLocation {
  /** The real path that the user named. */
  directory: string
  /** The real path of the directory that holds app.json, or would if the project were built. */
  root: string
  /** Directories with an mcp.json, relative to the root. Set only when app.json declares no skills. */
  skillPaths?: string[]
  /** Whether the user named one skill's directory, in which case the other skills are not loaded. */
  isSingleSkill?: boolean
  /** The real path of the directory that holds project.config.json. */
  settingsDirectory?: string
  appId?: string
  projectName?: string
  /** cloudfunctionRoot, relative to the root. */
  cloudFunctions?: string
}

/** project.config.json is in `root`, or in an ancestor directory whose `miniprogramRoot` is `root`. */
export function createProjectLocation(directory: string, root: string): ProjectLocation {
  for (
    let ancestor = root, level = 0;
    level <= MAX_SETTINGS_ANCESTOR_DEPTH;
    ancestor = dirname(ancestor), level++
  ) {
    const settings = readDevToolsSettings(ancestor, [])
    const belongsToProject =
      ancestor === root ||
      isVisibleInRoot(directory, ancestor) ||
      getDeclaredRoot(ancestor, settings) === root
    if (settings && belongsToProject)
      return { directory, root, settingsDirectory: ancestor, ...readSettingsFields(settings, ancestor, root) }
  }
  return { directory, root }
}

export function readDevToolsSettings(directory: string, diagnostics: Diagnostic[]): JsonField | undefined {
  const path = join(directory, DEVTOOLS_SETTINGS_FILE)
  return existsSync(path)
    ? parseJsonFile(
        DEVTOOLS_SETTINGS_FILE,
        readSourceInRoots([directory], path, DEVTOOLS_SETTINGS_FILE),
        diagnostics,
      )
    : undefined
}

export function getDeclaredRoot(directory: string, settings: JsonField | undefined): string | undefined {
  const path = join(directory, toProjectPath(settings?.at('miniprogramRoot').optional('text') ?? ''))
  const realPath = existsSync(path) ? realpathSync.native(path) : undefined
  return realPath && isVisibleInRoot(directory, realPath) ? realPath : undefined
}

function readSettingsFields(settings: JsonField, directory: string, root: string) {
  const [appId, projectName, cloud] = ['appid', 'projectname', 'cloudfunctionRoot'].map((key) =>
    settings.at(key).optional('text'),
  )
  return {
    appId,
    projectName,
    cloudFunctions: cloud && getRelativePath(root, join(directory, toProjectPath(cloud))),
  }
}
