import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'

const SAMPLE_INTERVAL_MS = 25

export interface ProcessCost {
  ms: number
  /** The sum of each process's peak memory. Available only on Linux. */
  mb: number
}

function readProcFile(path: string): string {
  try {
    return readFileSync(path, 'utf8')
  } catch {
    return ''
  }
}

function listProcessTree(pid: string): string[] {
  const children: string[] = readProcFile(`/proc/${pid}/task/${pid}/children`).match(/\d+/g) ?? []
  return [pid, ...children.flatMap(listProcessTree)]
}

function recordPeakMemory(rootPid: string, peaks: Map<string, number>): void {
  for (const pid of listProcessTree(rootPid)) {
    const [, kb] = readProcFile(`/proc/${pid}/status`).match(/VmHWM:\s*(\d+)/) ?? []
    if (kb) peaks.set(pid, Number(kb))
  }
}

/** Returns the current memory of `rootPid` and its descendants. Shared pages count once. */
export function measureMemoryMb(rootPid: number): number {
  const kb = listProcessTree(String(rootPid)).map(
    (pid) => readProcFile(`/proc/${pid}/smaps_rollup`).match(/^Pss:\s*(\d+)/m)?.[1],
  )
  return kb.reduce((sum, value) => sum + Number(value ?? 0), 0) / 1024
}

/** Measures the time and memory of Node with `args`, including its child processes. It must exit with status 0. */
export async function measureProcessCost(args: string[], env = process.env): Promise<ProcessCost> {
  const started = performance.now()
  const child = spawn(process.execPath, args, { env, stdio: ['ignore', 'ignore', 'inherit'] })
  const peaks = new Map<string, number>()
  const sampler = setInterval(() => recordPeakMemory(String(child.pid), peaks), SAMPLE_INTERVAL_MS)
  const [status] = await once(child, 'exit')
  clearInterval(sampler)
  if (status !== 0) throw new Error(`${args.join(' ')} exited with ${status}`)
  const kb = [...peaks.values()].reduce((sum, peak) => sum + peak, 0)
  return { ms: performance.now() - started, mb: kb / 1024 }
}

export interface BenchmarkRow {
  title: string
  ms: number
  /** A reference measured in the same run, which makes `ms` comparable across machines. */
  baseline: { name: string; ms: number }
  targetMs?: number
  /** The unit of all three values, if they are not milliseconds. */
  unit?: string
}

export function computeMedian(values: number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN
}

export async function measureDuration(operation: () => unknown): Promise<number> {
  const started = performance.now()
  await operation()
  return performance.now() - started
}

/** Returns the median of `sampleCount` samples, after one warm-up sample. */
export async function sampleMedian(sampleCount: number, takeSample: () => Promise<number>): Promise<number> {
  const values: number[] = []
  for (let index = 0; index <= sampleCount; index++) values.push(await takeSample())
  return computeMedian(values.slice(1))
}

export const TABLE_HEADER = '| Work | Median | Target | Against | Ratio |\n|---|---|---|---|---|'

export function formatTableRow({ title, ms, baseline, targetMs, unit = 'ms' }: BenchmarkRow): string {
  const formatValue = (value: number) => `${value.toFixed(value < 20 ? 1 : 0)} ${unit}`
  const target = targetMs ? `${targetMs} ${unit}${ms > targetMs ? ', missed' : ''}` : ''
  const comparisonCells = baseline.ms
    ? [`${baseline.name}, ${formatValue(baseline.ms)}`, (ms / baseline.ms).toFixed(2)]
    : [baseline.name, '']
  return `| ${[title, formatValue(ms), target, ...comparisonCells].join(' | ')} |`
}
