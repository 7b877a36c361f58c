// The package's public types. This file is published as it is, so it imports nothing.
/// <reference lib="esnext.disposable" />

export type JsonObject = Record<string, unknown>

/** Loads a Mini Program once. Rejects when `path` contains none, or its app.json or config cannot be read. */
export function loadProject(path: string | URL, options?: LoadOptions): Promise<Project>

export interface LoadOptions {
  /** A file to read in place of the project's mpsim.config.json. */
  config?: string | URL
  /** A directory to use as the knowledge base, instead of the project's. */
  knowledge?: string | URL
  /** Which version of the platform to follow. */
  profile?: 'latest' | 'xiaowei' | '2026-06'
  /** Loads only these skills. */
  skills?: string[]
}

export interface Project {
  readonly name: string
  /** `skill/name` of each atomic interface. */
  readonly interfaces: string[]
  /** Diagnostics from loading the project. */
  readonly diagnostics: Diagnostic[]
  /** Starts a simulation that shares no state with any other. */
  start(options?: StartOptions): Simulation
  /** Runs the current code against a recording or a recording file, with no model and no network. */
  replay(recording: Recording | string | URL): Promise<Replay>
  /** Runs a case file, a WeChat intent file, or a directory of them. */
  evaluate(file: string | URL, options?: EvaluateOptions): Promise<Evaluation>
}

export interface Surroundings {
  /** `offline` by default. A string is `PROVIDER/MODEL`, with its key in the environment. */
  model?: string | { model: string; baseUrl?: string; key?: string } | ModelFunction
  /** `off` by default, so that only mocks respond. A list allows only the matching requests. */
  network?: 'off' | 'live' | { host: string; method?: string }[]
}

export interface StartOptions extends Surroundings {
  /** Merged over the config's storage. */
  storage?: JsonObject
  /** Matched before the config's mocks. */
  mocks?: Mock[]
  /** Preset dialog responses by API, such as `{ requestPayment: 'confirm' }`. They override the config's. */
  answers?: Record<string, 'confirm' | 'cancel' | 'fail' | `fail: ${string}`>
  /** Seeds `Math.random()`. */
  seed?: number
  /** The clock's start time. It then advances only as work is executed. */
  time?: Date | string | number
  /** Timeout for one call, including its middleware. */
  timeoutMs?: number
}

/** A mock response to a network request, with `url` and a `body` or `file`, or to a device call, with `api`. */
export interface Mock {
  /** `*` matches any text. */
  url?: string
  /** A member of `wx`, such as `login` or `cloud.callFunction`. */
  api?: string
  /** Matches a subset of an API's options, or of a request's query and body. */
  args?: JsonObject
  /** Matches only one request; later requests fall through to later mocks. */
  once?: boolean
  /** In milliseconds. */
  delay?: number
  /** The text after `api:fail` in `errMsg`. */
  fail?: string
  /** The value passed to the API's callback. */
  result?: JsonObject
  method?: string
  body?: unknown
  /** Relative to the Mini Program's root. */
  file?: string
  status?: number
  headers?: Record<string, string>
  /** Mocks a WebSocket server. */
  socket?: {
    greeting?: unknown[]
    replies?: { when: string | JsonObject; send: unknown[] }[]
    echo?: boolean
  }
}

/** Each action resolves when the simulation waits for user input again, and rejects if it cannot be performed. */
export interface Simulation extends AsyncDisposable {
  /**
   * Runs one interface, `name` or `skill/name`, with no model. Taps each of `answers` in order on its dialogs,
   * and cancels any other dialog. `Data` is the type of its `structuredContent`, unchecked.
   */
  call<Data = JsonObject>(
    name: string,
    args?: object,
    options?: { answers?: string[] },
  ): Promise<Called<Data>>
  /** Closes any page, cancels any dialog, and sends a message. `attach` lists files on disk. */
  send(text: string, options?: { attach?: (string | URL)[] }): Promise<Turn>
  /** Taps the element that shows `text`: on the dialog, else the page, else the newest card that has it. */
  tap(text: string): Promise<Turn>
  /** Replaces a field's text. `into` is its placeholder, caption or name. */
  type(text: string, into?: string): Promise<Turn>
  /** Opens the home page, a page by its path, a handoff, or a card's related page. */
  open(target?: string | Handoff | Card): Promise<Turn>
  /** Cancels the top dialog, or else leaves the page. */
  back(): Promise<Turn>
  /** Returns to the chat from any page. */
  closePage(): Promise<Turn>
  /**
   * Reclaims the runtime as WeChat does when it is idle: the session id changes and module state is lost. Storage
   * is kept.
   */
  reclaim(): Promise<void>

  /** The current state of every card, oldest first. */
  readonly cards: Card[]
  /** The current state of the newest card. */
  readonly card: Card | undefined
  /** The top page of the stack. */
  readonly page: Page | undefined
  /** The open dialog. Respond to it with `tap`, `type` and `back`. */
  readonly prompt: Prompt | undefined
  /** A copy of the device's storage. */
  readonly storage: JsonObject
  /** All diagnostics of this simulation. */
  readonly diagnostics: Diagnostic[]

  /** The conversation so far, with keys and tokens masked. As JSON it is a file for `mpsim replay`. */
  recording(options?: RecordingOptions): Promise<Recording>
  /** Stops what is running, and frees the isolates. */
  close(): Promise<void>
}

/** The results of one action. */
export interface Turn {
  /** The model's reply text. */
  reply: string
  /** The knowledge base passages that the model received. */
  sources: Passage[]
  calls: Call[]
  /** The cards that appeared or were redrawn. */
  cards: Card[]
  handoff?: Handoff
  page?: Page
  /** The open dialog. The turn continues after the response. */
  prompt?: Prompt
  toasts: string[]
  /** Console output of interfaces, cards and pages. */
  console: ConsoleLine[]
  diagnostics: Diagnostic[]
}

export interface Passage {
  file: string
  page?: number
  slide?: number
  sheet?: string
  heading?: string
  text: string
  /** From 0 to 1. */
  score: number
}

export interface Call<Data = JsonObject> {
  skill?: string
  name: string
  arguments: JsonObject
  /** Absent while the call waits for a dialog response. */
  result?: Result<Data>
  console: ConsoleLine[]
  diagnostics: Diagnostic[]
}

/** A finished call. Its `console` and `diagnostics` include its card's. */
export interface Called<Data = JsonObject> extends Call<Data> {
  result: Result<Data>
  card?: Card
  handoff?: Handoff
}

export interface Result<Data = JsonObject> {
  /** Also true when the interface threw or timed out. */
  isError: boolean
  /** The blocks of `content`, one per line. */
  text: string
  structuredContent?: Data
  _meta?: JsonObject
}

export interface Card {
  id: string
  component: string
  /** Its visible text, in lines. */
  text: string
  relatedPage?: string
  /** The overlay text of an expired card. */
  expired?: string
  /** The error message, if rendering failed. */
  error?: string
}

/** A card that leads into the Mini Program: a call's `handoff`, or the `account` card of a page. */
export interface Handoff {
  id: string
  kind: 'handoff' | 'account'
  title: string
  url: string
  payload?: unknown
}

export interface Page {
  form: 'full' | 'half-screen'
  url: string
  title: string
  text: string
  tabs?: string[]
  error?: string
}

export interface Prompt {
  kind: 'modal' | 'action-sheet' | 'consent' | 'preview' | 'sheet'
  /** The API that opened a sheet, and the sheet's rows. */
  api?: string
  fields?: { name: string; label: string; value: string }[]
  title: string
  content?: string
  choices: string[]
}

export interface ConsoleLine {
  level: string
  text: string
  file?: string
  line?: number
}

export interface Diagnostic {
  code: string
  severity: 'error' | 'warning' | 'info'
  message: string
  file?: string
  line?: number
}

/** A custom model, called at each model step. A string is a text reply, which ends the turn. */
export type ModelFunction = (request: ModelRequest) => ModelReply | Promise<ModelReply>

export interface ModelRequest {
  system: string
  tools: { name: string; description: string; inputSchema: JsonObject }[]
  messages: Message[]
}

export type Message =
  /** A `context` message comes from the platform: the date, or a card's `updateModelContext`. */
  | { role: 'user' | 'context' | 'assistant'; text: string }
  | {
      role: 'tool'
      tool: string
      arguments: JsonObject
      isError: boolean
      text: string
      structuredContent?: JsonObject
    }

export type ModelReply = string | { text?: string; calls?: { name: string; arguments?: object }[] }

/** Its other fields are internal to mpsim. */
export interface Recording {
  format: 'mpsim-recording'
  version: number
}

export interface RecordingOptions {
  /** Also keeps the storage keys, files and cloud documents that the conversation started with and did not read. */
  includeUnreadData?: boolean
}

export interface Replay {
  turns: number
  calls: number
  /** The first difference between the current run and the recording. */
  difference?: { turn: number; subject: string; path: string; recorded: unknown; now: unknown }
  /** Set only without a `difference`: the aspects that could not be compared. */
  uncompared?: ('colors' | 'timer-delays' | 'pending-timers')[]
}

export interface EvaluateOptions extends Surroundings {
  /** Simulates the user of an intent file. Defaults to `model`. */
  userModel?: Surroundings['model']
  /** Overrides each case's `repeat`. */
  repeat?: number
  /** 8 by default. */
  concurrency?: number
}

/** `error` is not a verdict on the model's choice: the model was unavailable, or a request had no mock. */
export type Verdict = 'passed' | 'failed' | 'error'

export interface Evaluation {
  total: number
  passed: number
  failed: number
  errors: number
  warnings: string[]
  cases: {
    name: string
    verdict: Verdict
    flaky: boolean
    attempts: { verdict: Verdict; problem?: { turn: number; message: string } }[]
  }[]
  /** Present for an intent file. */
  estimates?: { label: string; value: string; method: string }[]
}
