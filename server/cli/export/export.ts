import { existsSync, realpathSync, writeFileSync } from 'node:fs'
import { MpsimError } from '../../../protocol/errors/index.ts'
import { formatCaveat } from '../../../protocol/features/demo/caveats.ts'
import { listCaveats } from '../../features/demo/caveats.ts'
import { exportDemo, exportVisibleDemo } from '../../features/demo/export/index.ts'
import { readRecording } from '../../features/recording/read.ts'
import { escapeTerminalText, formatCountedNoun, styleTerminalText } from '../format.ts'
import type { SharedOptions } from '../options.ts'
import { EXIT_STATUS, prepareOutputFile, printJson, printLine } from '../output.ts'

const DEFAULT_OUTPUT_FILE = 'demo.html'

export async function runExportCommand(
  file: string,
  options: SharedOptions & { out?: string; redact?: string[]; browser: boolean },
): Promise<number> {
  const recording = readRecording(file)
  const outputFile = prepareOutputFile(options.out ?? DEFAULT_OUTPUT_FILE)
  if (existsSync(outputFile) && !options.out) throw new MpsimError('output-file-exists', { file: outputFile })
  if (existsSync(outputFile) && realpathSync.native(outputFile) === realpathSync.native(file))
    throw new MpsimError('output-file-is-input', { file: outputFile })

  const { html, ...summary } = await (options.browser ? exportVisibleDemo : exportDemo)(
    recording,
    options.redact,
  )
  const { frames, profile, missingImages, unmatched } = summary
  const bytes = Buffer.byteLength(html)
  const caveats = (await listCaveats(recording.events)).map((caveat) => formatCaveat(caveat))
  writeFileSync(outputFile, html)
  if (options.json) {
    printJson({ file: outputFile, bytes, ...summary, caveats })
    return EXIT_STATUS.success
  }
  printLine(
    `${styleTerminalText('green', '✓')} ${escapeTerminalText(outputFile)}: ${formatCountedNoun(frames, 'frame')}, ${Math.ceil(bytes / 1024)} KB, profile ${profile}`,
  )
  const printWarning = (text: string) =>
    printLine(`${styleTerminalText('yellow', '!')} ${escapeTerminalText(text)}`)
  for (const text of caveats) printWarning(text)
  for (const text of unmatched)
    printWarning(`${JSON.stringify(text)} is nowhere on screen as text. Check its spelling, and the images.`)
  if (missingImages)
    printWarning(
      `The recording lacks ${formatCountedNoun(missingImages, 'image')}. To get remote ones, save it from the browser with the network on.`,
    )
  return EXIT_STATUS.success
}
