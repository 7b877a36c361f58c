import type { Diagnostic } from '../diagnostics/index.ts'
import { formatCause, formatLocationSuffix, formatSuggestion, quote } from './format.ts'

/** Characters that resemble YAML and JSON punctuation. They come from web pages and Chinese input methods. */
const LOOKALIKE_NAMES: Record<string, string> = {
  '\u00a0': 'a no-break space',
  '\u3000': 'a full-width space',
  '：': 'a full-width colon',
  '，': 'a full-width comma (，)',
  '、': 'an ideographic comma (、)',
  '；': 'a full-width semicolon (；)',
}

/** The first character of a file that resembles punctuation. */
export interface Lookalike {
  line: number
  character: string
}

const formatLookalike = (lookalike?: Lookalike) =>
  lookalike
    ? `\nLine ${lookalike.line} has ${LOOKALIKE_NAMES[lookalike.character]}. Replace it with the ASCII one.`
    : ''

export const EVALUATION_ERRORS = {
  'case-file-layout-unsupported': (p: { file: string; cause: unknown }) =>
    `Cannot append to ${p.file}: its layout is not supported. Choose another file, or paste the case in.`,
  'case-file-name-invalid': (p: { file: string }) =>
    `${p.file} is not a valid case file name: expected the extension .yaml or .json.`,
  'case-separator-full-width': (p: { separator: string; key: string; text: string }) =>
    `${LOOKALIKE_NAMES[p.separator]} does not separate the items of \`${p.key}\`, so ${p.text} would be one item. Type an ASCII comma, or put the text in quotes if it is meant: ${quote(p.text)}.`,
  'case-quotes-full-width': (p: { text: string }) =>
    `the full-width quotes or brackets of ${p.text} would be part of the text. Type ASCII ones, or put the text in quotes if they are meant: ${quote(p.text)}.`,
  'case-key-duplicate': (p: { key: string }) =>
    `duplicate key ${quote(p.key)}. Merge the two values, or remove one.`,
  'case-file-source-invalid': (p: { file: string; line: number; cause: unknown }) =>
    `${p.file}, line ${p.line}: ${formatCause(p.cause)}`,
  'case-file-too-complex': (p: { maxValues: number; maxDepth: number }) =>
    `it exceeds the maximum of ${p.maxValues} values or ${p.maxDepth} levels of nesting.`,
  'case-file-aliases-too-large': (p: { max: number }) => `its aliases expand to over ${p.max} characters.`,
  'case-file-not-json': (p: { diagnostic?: Diagnostic; lookalike?: Lookalike }) =>
    `Line ${p.diagnostic?.line} of ${p.diagnostic?.message}${formatLookalike(p.lookalike)}`,
  'case-file-not-yaml': (p: { file: string; cause: unknown; lookalike?: Lookalike }) =>
    `${p.file} cannot be read as YAML: ${Object(p.cause).message}${formatLookalike(p.lookalike)}`,
  'case-file-version-unsupported': (p: { file: string; version: number }) =>
    `${p.file} has version ${p.version}, which requires a newer mpsim. Update mpsim.`,
  'case-file-invalid': (p: { file: string; cause: string }) => `${p.file} is not a case file. ${p.cause}`,
  'case-fixture-not-found': (p: { file: string; index: number; fixture: string; nearestName?: string }) =>
    `In ${p.file}, cases[${p.index}] names the fixture "${p.fixture}", which \`fixtures\` lacks.${formatSuggestion(p.nearestName)}`,
  'case-attachment-not-found': (p: { file: string; index: number; path: string }) =>
    `In ${p.file}, cases[${p.index}] attaches ${p.path}, which does not exist relative to that file.`,
  'evaluation-load-failed': (p: { diagnostic: Diagnostic }) =>
    `No case was run, since the project does not load: ${p.diagnostic.message}${formatLocationSuffix(p.diagnostic)}`,
  'case-file-name-has-nul': () => 'A file name cannot contain a NUL character.',
  'case-file-outside-project': (p: { path: string; root: string }) =>
    `${p.path} is outside the project, or hidden. Specify a file under ${p.root}.`,
  'case-attachment-outside-project': (p: { name: string; path: string; directory: string }) =>
    `The case "${p.name}" attaches ${p.path}, which is hidden, or is outside both the project and the directory of the case file. Copy the file into ${p.directory}.`,
  'case-files-not-found': (p: { paths: readonly string[] }) =>
    `No case file was found in ${p.paths.join(', ')}: expected YAML or JSON with \`cases\`.`,
  'shard-empty': (p: { index: number; count: number; caseCount: number }) =>
    `Shard ${p.index}/${p.count} has no case to run: the case count is ${p.caseCount}. Use fewer shards.`,
  'case-expectations-invalid': (p: { file: string; causes: string[]; isTruncated: boolean }) =>
    `${p.file} has expectations that can never fail, or never pass:\n${p.causes.join('\n')}${p.isTruncated ? '\nFurther errors are not listed.' : ''}`,
  'intent-file-invalid': (p: { path: string; cause: string }) =>
    `${p.path} is not an intent file. ${p.cause}`,
  'intent-skill-not-found': (p: { path: string; skill: string; nearestName?: string }) =>
    `${p.path} names the skill ${quote(p.skill)}, which the project lacks.${formatSuggestion(p.nearestName)}`,
  'user-model-reply-invalid': (p: { reply: unknown }) =>
    `its reply is not a valid action: ${quote(p.reply).slice(0, 200)}`,
  'evaluation-running': () => 'An evaluation is already running. Wait for it, or stop it.',
  'evaluation-recording-not-found': (p: { recording: unknown }) =>
    `Recording ${p.recording} is not in the latest run. Run the evaluation again.`,
  'replies-unreadable': (p: { path: string; cause: unknown }) =>
    `The replies in ${p.path} cannot be read: ${formatCause(p.cause)} Record them with --record-replies.`,
  'replies-model-missing': (p: { model?: string }) =>
    `The recorded replies have none of ${p.model ?? 'any model'}. Record them with --record-replies.`,
  'previous-run-unreadable': (p: { file: string; cause: unknown }) =>
    `Cannot compare with ${p.file}: ${formatCause(p.cause)}`,
  'run-output-unreadable': (p: { systemCode?: string; cause: unknown }) =>
    p.systemCode ? `${p.systemCode}.` : `it is not JSON (${Object(p.cause).message.replace(/\s+/g, ' ')}).`,
  'run-output-invalid': (p: { cause: string }) =>
    `it is damaged, of another kind, or from a newer mpsim. At ${p.cause}`,
}
