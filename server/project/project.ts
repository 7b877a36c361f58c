import type { Diagnostic } from '../../protocol/diagnostics/index.ts'
import type { CardPolicy } from '../../protocol/events/result.ts'
import type { JsonObject } from '../../protocol/json.ts'
import type { ProfileName } from '../../protocol/platform/profiles.ts'
import type { Resource, ResourceKind, Resources } from '../../protocol/realm/resources.ts'
import type { DocumentChange } from '../../protocol/wx/cloud.ts'
import type { Device } from '../../protocol/wx/device.ts'
import type { PresetResponses } from '../../protocol/wx/dialog.ts'
import type { Mock } from '../../protocol/wx/mock.ts'
import type { Environment } from './config/schema.ts'
import type { Knowledge } from './knowledge.ts'
import type { LoadOptions } from './load.ts'

/** An atomic component, as mcp.json declares it. */
export interface CardSpec {
  /** Relative to the root, without an extension. */
  path: string
  dynamic: boolean
  relatedPage?: string
  /** Present when the card is `expirable`. */
  expiredText?: string
}

/** An atomic interface, as mcp.json declares it. */
export interface AtomicInterface {
  name: string
  /** The skill's name. */
  skill: string
  description: string
  inputSchema: JsonObject
  outputSchema?: JsonObject
  card?: CardSpec
  pagePath?: string
  /** Whether `_meta.context.query` is declared. */
  declaresQuery: boolean
  /** Where mcp.json declares it. */
  location: { file: string; line: number }
}

export interface Skill {
  /** Unique in the project. */
  name: string
  description: string
  /** Relative to the root, with no leading or trailing slash. */
  path: string
  /** SKILL.md. */
  instructions: string
  apis: AtomicInterface[]
  /** Every component that mcp.json names, whether or not an interface uses it. */
  cards: CardSpec[]
}

/** mpsim.config.json, with defaults filled in. */
export interface ProjectConfig {
  profile: ProfileName
  /** The initial values of storage. */
  storage: JsonObject
  /** The initial documents of the cloud database. */
  collections?: DocumentChange[]
  device: Device
  /** A config can turn the network off, and never on. */
  network?: 'off'
  mocks: Mock[]
  answers?: PresetResponses
  /** None applies unless the user chooses it. */
  environments: Record<string, Environment>
  /** Whether every skill is in the prompt, or each is loaded by `load_skill`. `auto` decides by size. */
  skillLoading: 'auto' | 'all' | 'on-demand'
  /** How to handle a model's arguments that violate `inputSchema`. */
  badArguments: 'reject' | 'pass'
  cards: CardPolicy
  /** The maximum number of model steps in one turn. */
  maxSteps: number
}

export interface CloudFunctions {
  /** The path of each function's index.js, by its name. */
  entries: ReadonlyMap<string, string>
  /** The real path of cloudfunctionRoot, if it has a separate snapshot. */
  folder?: string
  /** A description of the searched directories, for error messages. */
  searched: string
}

export interface SourcePosition {
  file: string
  line: number
  column: number
}

/** An immutable version of a Mini Program. Its sources were read once, at load time. */
export interface Project {
  /** The real path of the directory that holds app.json. */
  root: string
  /** The real path of the directory that holds project.config.json. */
  settingsDirectory?: string
  /** What `loadProject` was called with, so that a worker thread can load the project too. */
  loadArguments?: [path: string, options: LoadOptions]
  /** Changes with any source file. */
  hash: string
  /** `codeHash` covers the files that interface state depends on, and `viewHash` those of card and page state. */
  codeHash: string
  viewHash: string
  /** Content hashes by file. */
  digests: ReadonlyMap<string, string>
  name: string
  /** True for a placeholder that represents a recording's project and has no code. */
  absent?: boolean
  /** A path for `readAsset`. */
  icon?: string
  /** The text of the file that `agent.instruction` names, or an empty string. */
  instruction: string
  skills: Skill[]
  /** Every page's path, subpackages included. */
  pages: string[]
  homePage: string
  /** app.json's `requiredPrivateInfos`. Undefined without an app.json, in which case no declaration is required. */
  privateInfos?: string[]
  /** The initial navigation bar title of `page`. */
  getPageTitle(page: string): string
  /** From `agent.pageMetadata`. */
  pageMetadata: { path: string; name: string; description: string; query?: JsonObject }[]
  /** Starter messages, from the config or else from the examples in the skills. */
  starters: string[]
  knowledge: Knowledge
  cloud: CloudFunctions
  config: ProjectConfig
  /** An absolute path. The file may not exist. */
  configFile: string
  diagnostics: Diagnostic[]

  /** Resolves and compiles on first use. It never rejects. */
  loadResource<Kind extends ResourceKind>(
    kind: Kind,
    query: Resources[Kind]['query'],
  ): Promise<Resource<Kind>>
  /** Maps a position in a `Script`'s code to its source. Lines and columns are one-based. */
  mapToSource(position: SourcePosition): SourcePosition
  listScripts(): string[]
  /** Compiles a .wxml, .wxss or .wxs `file` by itself, and returns the diagnostics. */
  validateViewFile(file: string): Promise<Diagnostic[]>
  /** A source file as it was when the project was loaded. */
  readText(file: string): string | undefined
  /** An image or font inside the root, after following links. */
  readAsset(path: string): Promise<{ type: string; bytes: Uint8Array } | undefined>
}

/** The directory is not a Mini Program, or its app.json or config cannot be read. */
export class ProjectError extends Error {
  readonly diagnostics: Diagnostic[]

  constructor(diagnostics: Diagnostic[]) {
    super(diagnostics.map(({ message }) => message).join('\n'))
    this.diagnostics = diagnostics
  }
}
