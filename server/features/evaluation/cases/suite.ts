import { lstatSync, readdirSync, realpathSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { MpsimError } from '../../../../protocol/errors/index.ts'
import type { CaseFileSummary } from '../../../../protocol/features/evaluation/procedures.ts'
import type { Evaluation } from '../../../../protocol/features/evaluation/results.ts'
import { isObject } from '../../../../protocol/json.ts'
import {
  assertNoExternalLink,
  getRelativePath,
  isOutsideRoots,
  isVisibleInRoot,
} from '../../../project/paths.ts'
import type { Project } from '../../../project/project.ts'
import { EXTERNAL_LINK_MESSAGE, readSourceFile } from '../../../project/snapshot.ts'
import { computeEstimates } from '../intents/estimates.ts'
import { type IntentFile, isIntentFile, parseIntents, validateSkillNames } from '../intents/intent-file.ts'
import { createIntentRunnables } from '../intents/run-intent.ts'
import { type EvaluationRunOptions, evaluateCases, type RunnableCase } from '../run.ts'
import { runCaseAttempt } from './attempt.ts'
import { toItemList } from './expectations.ts'
import { isDataFile, parseCases, readDataFile } from './file.ts'
import { assertProjectLoaded, assertSkillCodeLoads } from './preflight.ts'
import type { Case } from './schema.ts'
import { ExpectationValidator, validateCases } from './validation.ts'

/** Case files are detected by their text, so that a file that does not parse is listed too, with its error. */
const CASES_KEY_PATTERN = /^cases\s*:|"cases"\s*:/m
const OUTPUT_FORMAT_PATTERN = /"format"\s*:\s*"mpsim-/

/**
 * Resolves `requestedPath`, which need not exist. Throws if it is hidden or outside the project, before or after
 * resolving symlinks.
 */
export function resolveCaseFilePath({ root }: Project, requestedPath: string): string {
  if (requestedPath.includes('\0')) throw new MpsimError('case-file-name-has-nul')
  const path = resolve(root, requestedPath)
  let existing = path
  while (isVisibleInRoot(root, existing) && !lstatSync(existing, { throwIfNoEntry: false }))
    existing = dirname(existing)
  if (isVisibleInRoot(root, path) && isVisibleInRoot(root, realpathSync.native(existing))) return path
  throw new MpsimError('case-file-outside-project', { path: requestedPath, root })
}

export function findCaseFiles(project: Project): CaseFileSummary[] {
  return listDataFiles(project.root).flatMap((file): CaseFileSummary | [] => {
    const path = getRelativePath(project.root, file)
    const text = lstatSync(file).isFile() && readSourceFile(file, path)
    if (typeof text !== 'string' || !CASES_KEY_PATTERN.test(text) || OUTPUT_FORMAT_PATTERN.test(text))
      return []
    try {
      return { path, cases: loadSuite([file], project).runnables.length }
    } catch (error) {
      return { path, cases: 0, problem: (error as Error).message }
    }
  })
}

/** Shard `index` of `count`, counted from 1. */
export interface SuiteShard {
  index: number
  count: number
}

export interface Suite {
  runnables: RunnableCase[]
  warnings: string[]
  intents?: IntentFile[]
}

const isDirectory = (path: string) => statSync(path, { throwIfNoEntry: false })?.isDirectory()

/** Lists data files recursively. Sharding requires the same order on every machine. */
export function listDataFiles(directory: string): string[] {
  return readdirSync(directory, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
    .toSorted((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(directory, entry.name)
      if (entry.isDirectory()) return listDataFiles(path)
      return isDataFile(entry.name) ? path : []
    })
}

function* readFiles(
  paths: readonly string[],
  { root }: Project,
  warnings: string[],
): Generator<[string, unknown]> {
  for (const path of new Set(paths)) {
    if (!isDirectory(path)) {
      assertNoExternalLink(path)
      yield [path, readDataFile(path)]
    } else
      for (const file of listDataFiles(path)) {
        if (isOutsideRoots([path, root], file)) {
          warnings.push(`${file} ${EXTERNAL_LINK_MESSAGE}`)
          continue
        }
        const value = readDataFile(file)
        const { cases, format } = isObject(value) ? value : ({} as Record<string, unknown>)
        if (cases !== undefined && format === undefined) yield [file, value]
        // Replies, reports and recordings are often in the same directory, and need no warning.
        else if (typeof format !== 'string' || !format.startsWith('mpsim-'))
          warnings.push(`${file} has no \`cases\`, so it was skipped.`)
      }
  }
}

/** Reports and recorded replies identify a case by its name, so names must be unique. */
function deduplicateNames(runnables: RunnableCase[]): RunnableCase[] {
  const usedNames = new Set<string>()
  const useCounts = new Map<string, number>()
  return runnables.map((runnable) => {
    let { name } = runnable
    while (usedNames.has(name)) {
      useCounts.set(runnable.name, (useCounts.get(runnable.name) ?? 1) + 1)
      name = `${runnable.name} (${useCounts.get(runnable.name)})`
    }
    usedNames.add(name)
    return { ...runnable, name }
  })
}

/** Prevents an untrusted case file from passing the user's other files to project code. */
function checkAttachments({ name, turns, directory }: Case, { root }: Project): void {
  const externalPath = turns
    .flatMap(({ attach }) => toItemList(attach))
    .find((path) => isOutsideRoots([directory, root], resolve(directory, path)))
  if (externalPath)
    throw new MpsimError('case-attachment-outside-project', { name, path: externalPath, directory })
}

function toRunnable(testCase: Case): RunnableCase {
  return {
    ...testCase,
    isDecisionOnly: testCase.turns[0]?.expect?.chooses !== undefined,
    runAttempt: (conversation) => runCaseAttempt(conversation, testCase),
  }
}

/** Reads case files and directories. Throws if `project` did not load, or an expectation is invalid for it. */
export function loadSuite(paths: readonly string[], project: Project): Suite {
  assertProjectLoaded(project)
  const warnings: string[] = []
  const validator = new ExpectationValidator(project)
  const suites = Array.from(readFiles(paths, project, warnings), ([file, value]): Omit<Suite, 'warnings'> => {
    if (isIntentFile(value)) {
      const intents = parseIntents(value, file)
      validateSkillNames(intents, project)
      return { runnables: createIntentRunnables(intents), intents: [intents] }
    }
    const cases = parseCases(value, file)
    for (const testCase of cases) checkAttachments(testCase, project)
    validateCases(cases, file, validator)
    return { runnables: cases.map(toRunnable) }
  })
  if (!suites.length) {
    throw new MpsimError('case-files-not-found', { paths })
  }
  return {
    runnables: suites.flatMap((suite) => suite.runnables),
    intents: suites.flatMap((suite) => suite.intents ?? []),
    warnings: [...new Set(warnings)],
  }
}

export interface SuiteOptions extends EvaluationRunOptions {
  shard?: SuiteShard
}

export async function runSuite(
  { runnables, warnings, intents }: Suite,
  options: SuiteOptions,
): Promise<Evaluation> {
  const { index, count } = options.shard ?? { index: 1, count: 1 }
  const shardCases = deduplicateNames(runnables).filter((_, caseIndex) => caseIndex % count === index - 1)
  if (!shardCases.length) {
    throw new MpsimError('shard-empty', { index, count, caseCount: runnables.length })
  }
  const firstRunningCode = shardCases.find(({ isDecisionOnly }) => !isDecisionOnly)
  if (firstRunningCode) await assertSkillCodeLoads(options.project, firstRunningCode.fixture)
  const evaluation = await evaluateCases(shardCases, options)
  const estimates = intents?.length
    ? computeEstimates(evaluation, intents, options.project, options.userModel?.id)
    : undefined
  return { ...evaluation, warnings: [...evaluation.warnings, ...warnings], estimates }
}

/** Loads and runs the cases in `paths`. */
export const evaluateFiles = async (paths: readonly string[], options: SuiteOptions): Promise<Evaluation> =>
  runSuite(loadSuite(paths, options.project), options)
