import { delimiter, dirname } from 'node:path'

/** An expected failure. Only its message is printed, without a stack. */
export class SetupError extends Error {}

/** @typedef {import('node:child_process').SpawnOptions} SpawnOptions */
/** @typedef {{ code: number | null, signal: NodeJS.Signals | null }} ExitStatus */

/** @type {NodeJS.Signals[]} */
const FORWARDED_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP']

/**
 * Prepends the directory of `node` to PATH, so that `node` and `npm` in a child process resolve to it.
 * @param {string} node
 */
function createChildEnvironment(node) {
  return { ...process.env, PATH: `${dirname(node)}${delimiter}${process.env.PATH ?? ''}` }
}

/**
 * @param {string} command
 * @param {string[]} args
 * @param {SpawnOptions} options
 * @returns {Promise<ExitStatus>}
 */
async function runProcess(command, args, options) {
  const { spawn } = await import('node:child_process')
  const child = spawn(command, args, options)
  // A Windows console signals the child itself, and kill() there would interrupt its clean-up.
  const forwardSignal = (/** @type {NodeJS.Signals} */ signal) =>
    process.platform === 'win32' || child.kill(signal)
  for (const signal of FORWARDED_SIGNALS) process.on(signal, forwardSignal)
  try {
    return await new Promise((resolve, reject) => {
      child.once('error', reject).once('exit', (code, signal) => resolve({ code, signal }))
    })
  } finally {
    for (const signal of FORWARDED_SIGNALS) process.off(signal, forwardSignal)
  }
}

/**
 * Runs `node` with inherited stdio. With `tied`, the child has an IPC channel that closes when this process exits.
 * @param {string} node
 * @param {string[]} args
 */
export function runNode(node, args, { tied = false } = {}) {
  const stdio = /** @type {const} */ (['inherit', 'inherit', 'inherit'])
  return runProcess(node, args, {
    env: createChildEnvironment(node),
    stdio: tied ? [...stdio, 'ipc'] : [...stdio],
  })
}

/** @param {ExitStatus} exit */
export function exitWithStatus({ code, signal }) {
  process.exitCode = code ?? 1
  if (signal) process.kill(process.pid, signal)
}

/**
 * A step writes to standard error only: standard output belongs to the command, and may be JSON.
 * @param {{ description: string, command: string[], advice: string, node?: string, cwd?: string }} step
 */
export async function runSetupStep({ description, command: [program = '', ...args], advice, node, cwd }) {
  console.error(`mpsim: ${description}…`)
  const env = node ? createChildEnvironment(node) : process.env
  const outcome = await runProcess(program, args, { cwd, env, stdio: ['ignore', 2, 2] }).then(
    ({ code, signal }) => signal ?? code,
    (error) => error.message,
  )
  if (outcome !== 0) throw new SetupError(`mpsim: ${description} failed (${program}: ${outcome}).\n${advice}`)
}

/**
 * On Windows npm is a batch file, which only cmd.exe can start.
 * @param {string[]} args
 */
export function buildNpmCommand(...args) {
  const shell = process.platform === 'win32' ? ['cmd.exe', '/d', '/c'] : []
  return [
    ...shell,
    'npm',
    ...args,
    '--prefix=.',
    '--global=false',
    '--no-audit',
    '--no-fund',
    '--no-update-notifier',
    '--loglevel=error',
  ]
}
