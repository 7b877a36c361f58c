export type Severity = 'error' | 'warning' | 'info'

/**
 * By stable code: the severity, a one-line meaning, and the summary that precedes the message in the Chinese UI.
 * docs/diagnostics.md is generated from them. The required Chinese full stop makes an empty or English summary a
 * type error.
 */
export type DiagnosticCatalog = Record<string, readonly [Severity, meaning: string, chinese: `${string}。`]>
