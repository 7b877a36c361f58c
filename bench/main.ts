import { cpus } from 'node:os'
import { benchmarkBrowser, benchmarkReload } from './browser.ts'
import { benchmarkCheck, benchmarkCli, benchmarkRecordings } from './cli.ts'
import { benchmarkEvaluation } from './eval.ts'
import { benchmarkKnowledge } from './knowledge.ts'
import { benchmarkCards, benchmarkLibrary } from './library.ts'
import { type BenchmarkRow, formatTableRow, TABLE_HEADER } from './measure.ts'
import { benchmarkMemory } from './memory.ts'
import { benchmarkPages, benchmarkRows } from './pages.ts'
import { benchmarkTurn } from './turn.ts'

const SUITES: Record<string, () => AsyncGenerator<BenchmarkRow>> = {
  turn: benchmarkTurn,
  cli: benchmarkCli,
  check: benchmarkCheck,
  recordings: benchmarkRecordings,
  library: benchmarkLibrary,
  cards: benchmarkCards,
  browser: benchmarkBrowser,
  reload: benchmarkReload,
  pages: benchmarkPages,
  rows: benchmarkRows,
  knowledge: benchmarkKnowledge,
  memory: benchmarkMemory,
  eval: benchmarkEvaluation,
}

const selectedSuites = process.argv.slice(2)
console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}\n\n${TABLE_HEADER}`)
for (const [name, suite] of Object.entries(SUITES)) {
  if (selectedSuites.length && !selectedSuites.includes(name)) continue
  for await (const row of suite()) console.log(formatTableRow(row))
}
