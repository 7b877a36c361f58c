import { hash as digest } from 'node:crypto'
import { existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { DatabaseSync, SQLInputValue, StatementSync } from 'node:sqlite'
import { hasErrorCode, MpsimError } from '../../protocol/errors/index.ts'
import type { LogEvent } from '../../protocol/events/events.ts'
import type { ConversationSummary } from '../../protocol/features/chats/procedures.ts'
import type { TimedPaint } from '../../protocol/view/paint.ts'
import { buildTypeCondition, decodeEvent, encodeEvent, MIGRATIONS, MIN_CHUNK_BYTES } from './schema.ts'
import { BUSY_TIMEOUT_MS, enableWal, openDatabase } from './sqlite.ts'

export const STORE_FILE = 'conversations.db'

const buildEventsClause = (type: string) =>
  `FROM events WHERE conversation = id AND ${buildTypeCondition(type)}`

const RECORDED_NAME = `(SELECT json ->> '$.recording.project.name' FROM events WHERE conversation = id AND seq = 0)`
const NEWEST_FIRST = 'ORDER BY updated DESC, rowid DESC'
const CONTENT_REFERENCES =
  'SELECT conversation, hash FROM assets UNION SELECT conversation, hash FROM event_chunks'

const SUMMARIES_SQL = `
  WITH page AS MATERIALIZED (
    SELECT rowid, * FROM conversations WHERE project = coalesce(?, project) ${NEWEST_FIRST} LIMIT ?
  ), content_sizes AS MATERIALIZED (
    SELECT conversation, sum(length(bytes) * (user_count = 1)) AS own, sum(length(bytes) * (user_count > 1)) AS shared
    FROM (SELECT *, count(*) OVER (PARTITION BY hash) AS user_count FROM (${CONTENT_REFERENCES}))
    JOIN contents USING (hash) GROUP BY conversation
  )
  SELECT id, project, updated, ${RECORDED_NAME} AS recordingOf,
    coalesce((SELECT substr(json ->> 'text', 1, 200) ${buildEventsClause('user')} ORDER BY seq LIMIT 1), '') AS title,
    (SELECT count(*) ${buildEventsClause('user')}) AS turns,
    (SELECT json ->> 'model' ${buildEventsClause('model')} ORDER BY seq DESC LIMIT 1) AS model,
    (SELECT json ->> '$.fork.of' ${buildEventsClause('origin')} ORDER BY seq DESC LIMIT 1) AS forkOf,
    coalesce(own, 0) + (SELECT total(octet_length(json)) FROM events WHERE conversation = id)
      + (SELECT total(octet_length(json)) FROM paints WHERE conversation = id) AS bytes,
    coalesce(shared, 0) AS sharedBytes
  FROM page LEFT JOIN content_sizes ON conversation = id ${NEWEST_FIRST}`

export interface Asset {
  type: string
  bytes: Uint8Array
}

/** Stores every conversation of one data directory. */
export class Store {
  readonly directory: string
  readonly #file: string
  readonly #database: DatabaseSync
  readonly #statements = new Map<string, StatementSync>()

  constructor(dataDir: string) {
    const file = join(dataDir, STORE_FILE)
    this.directory = dataDir
    this.#file = file
    try {
      mkdirSync(dataDir, { recursive: true, mode: 0o700 })
      // SQLite would let other users read it. Its journals take the same mode.
      if (!existsSync(file)) writeFileSync(file, '', { flag: 'a', mode: 0o600 })
      this.#database = openDatabase(file, BUSY_TIMEOUT_MS)
      enableWal(this.#database)
      // On macOS, a plain fsync leaves the data in the drive's cache.
      this.#database.exec('PRAGMA secure_delete = ON; PRAGMA fullfsync = ON')
      this.runTransaction(() => this.#migrate())
    } catch (cause) {
      if (hasErrorCode(cause, 'store-write-failed')) throw cause
      throw new MpsimError('store-open-failed', { file, cause })
    }
    try {
      // Free pages remain after a migration, and after a deletion that was interrupted.
      if (this.#readPragma('freelist_count') > 0) this.compact()
    } catch {
      // The store is intact, and the next start or deletion compacts it.
    }
  }

  /** Excludes conversations that were opened from a recording. */
  findNewestId(project: string): string | undefined {
    const sql = `SELECT id FROM conversations WHERE project = ? AND ${RECORDED_NAME} IS NULL
      ${NEWEST_FIRST} LIMIT 1`
    return this.#runQuery<{ id: string }>(sql, project)[0]?.id
  }

  /** Newest first. Without `project`, of every project. */
  listSummaries(project?: string, limit = -1): ConversationSummary[] {
    return this.#runQuery(SUMMARIES_SQL, project ?? null, limit)
  }

  /** Newest first. Unlike `listSummaries`, it reads no events. */
  listConversations(): { id: string; project: string }[] {
    return this.#runQuery(`SELECT id, project FROM conversations ${NEWEST_FIRST}`)
  }

  /** The size of the database and its write-ahead log. */
  getDiskBytes(): number {
    const getSize = (file: string) => statSync(file, { throwIfNoEntry: false })?.size ?? 0
    return getSize(this.#file) + getSize(`${this.#file}-wal`)
  }

  deleteConversation(id: string): void {
    this.deleteRows([id])
    this.compact()
  }

  /** Also deletes the contents that no other conversation uses. Their bytes leave the disk with `compact`. */
  deleteRows(ids: readonly string[]): void {
    this.runTransaction(() => {
      for (const id of ids) {
        for (const table of ['events', 'event_chunks', 'paints', 'assets'])
          this.#runQuery(`DELETE FROM ${table} WHERE conversation = ?`, id)
        this.#runQuery('DELETE FROM conversations WHERE id = ?', id)
      }
      this.#runQuery(`DELETE FROM contents WHERE hash NOT IN (SELECT hash FROM (${CONTENT_REFERENCES}))`)
    }, true)
  }

  /**
   * Rewrites the database without its deleted rows, and empties the write-ahead log. `secure_delete` alone misses
   * the copies that a row leaves behind when it moves between pages, and does not shrink the file.
   */
  compact(): void {
    const truncateLog = () => !this.#runQuery<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)')[0]?.busy
    try {
      // First, because it needs no free disk space, and VACUUM does.
      if (truncateLog()) this.#database.exec('VACUUM')
      if (!truncateLog()) throw new MpsimError('store-being-read')
    } catch (cause) {
      throw new MpsimError('store-compact-failed', { file: this.#file, cause })
    }
  }

  getProjectRoot(id: string): string | undefined {
    return this.#runQuery<{ project: string }>('SELECT project FROM conversations WHERE id = ?', id)[0]
      ?.project
  }

  /** Whether the conversation `id` was stored with an open dialog. */
  hasOpenDialog(id: string): boolean {
    const buildCountQuery = (type: string) => `(SELECT count(*) ${buildEventsClause(type)})`
    const sql = `SELECT 1 FROM conversations WHERE id = ? AND ${buildCountQuery('prompt')} > ${buildCountQuery('prompt-closed')}`
    return this.#runQuery(sql, id).length > 0
  }

  hasConversation(id: string, project: string): boolean {
    return this.getProjectRoot(id) === project
  }

  /** The commit that ends a turn is synced to disk, and with it every earlier commit. */
  append(id: string, project: string, events: readonly LogEvent[]): void {
    const endsTurn = events.some(({ type }) => type === 'turn-end')
    this.runTransaction(() => {
      for (const event of events) this.#insertEvent(id, event)
      const lastActivity = events.findLast(
        ({ type }) => type === 'start' || type === 'user' || type === 'origin',
      )
      if (!lastActivity) return
      const sql =
        'INSERT INTO conversations VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET updated = excluded.updated'
      this.#runQuery(sql, id, project, lastActivity.time)
    }, endsTurn)
  }

  readEvents(id: string): LogEvent[] {
    const chunkRows = this.#runQuery<{ seq: number; bytes: Uint8Array }>(
      'SELECT seq, bytes FROM event_chunks JOIN contents USING (hash) WHERE conversation = ? ORDER BY seq, position',
      id,
    )
    const chunksBySeq = Map.groupBy(chunkRows, ({ seq }) => seq)
    const rows = this.#runQuery<{ seq: number; json: string }>(
      'SELECT seq, json FROM events WHERE conversation = ? ORDER BY seq',
      id,
    )
    return rows.map(({ seq, json }) =>
      decodeEvent(
        json,
        chunksBySeq.get(seq)?.map(({ bytes }) => bytes),
      ),
    )
  }

  appendPaints(id: string, paints: readonly TimedPaint[]): void {
    this.#writeIfStored(id, () => {
      for (const paint of paints)
        this.#runQuery('INSERT INTO paints VALUES (?, ?)', id, JSON.stringify(paint))
    })
  }

  readPaints(id: string): TimedPaint[] {
    const rows = this.#runQuery<{ json: string }>(
      'SELECT json FROM paints WHERE conversation = ? ORDER BY rowid',
      id,
    )
    return rows.map(({ json }) => JSON.parse(json))
  }

  saveAsset(id: string, src: string, { type, bytes }: Asset): void {
    this.#writeIfStored(id, () => {
      this.#runQuery(
        'INSERT OR REPLACE INTO assets VALUES (?, ?, ?, ?)',
        id,
        src,
        type,
        this.#saveContent(bytes),
      )
    })
  }

  readAsset(id: string, src: string): Asset | undefined {
    const sql = 'SELECT type, bytes FROM assets JOIN contents USING (hash) WHERE conversation = ? AND src = ?'
    return this.#runQuery<Asset>(sql, id, src)[0]
  }

  readAssets(id: string): Map<string, Asset> {
    const sql = 'SELECT src, type, bytes FROM assets JOIN contents USING (hash) WHERE conversation = ?'
    return new Map(this.#runQuery<Asset & { src: string }>(sql, id).map(({ src, ...asset }) => [src, asset]))
  }

  close(): void {
    if (this.#database.isOpen) this.#database.close()
  }

  /** Runs the writes of `task` atomically. With `synced`, they are on disk when it returns. Calls can nest. */
  runTransaction(task: () => void, synced = false): void {
    if (this.#database.isTransaction) return task()
    try {
      if (synced) this.#database.exec('PRAGMA synchronous = FULL')
      this.#runQuery('BEGIN IMMEDIATE')
      task()
      this.#runQuery('COMMIT')
    } catch (cause) {
      if (!Object(cause).errcode) throw cause
      throw new MpsimError('store-write-failed', { file: this.#file, cause })
    } finally {
      if (this.#database.isTransaction) this.#runQuery('ROLLBACK')
      if (synced) this.#database.exec('PRAGMA synchronous = NORMAL')
    }
  }

  #migrate(): void {
    const version = this.#readPragma('user_version')
    if (version > MIGRATIONS.length) throw new MpsimError('store-version-unsupported', { version })
    if (version === MIGRATIONS.length) return
    for (const script of MIGRATIONS.slice(version)) this.#database.exec(script)
    // Format 1 stored large fields inline. One row is read at a time, since a store can exceed memory.
    const largeRows = this.#runQuery<{ conversation: string; seq: number }>(
      'SELECT conversation, seq FROM events WHERE octet_length(json) >= ?',
      MIN_CHUNK_BYTES,
    )
    for (const { conversation, seq } of largeRows) {
      const sql = 'DELETE FROM events WHERE conversation = ? AND seq = ? RETURNING json'
      for (const { json } of this.#runQuery<{ json: string }>(sql, conversation, seq))
        this.#insertEvent(conversation, JSON.parse(json))
    }
    this.#database.exec(`PRAGMA user_version = ${MIGRATIONS.length}`)
  }

  #insertEvent(id: string, event: LogEvent): void {
    const { json, chunks } = encodeEvent(event)
    this.#runQuery('INSERT INTO events VALUES (?, ?, ?)', id, event.seq, json)
    for (const [position, chunk] of chunks.entries())
      this.#runQuery(
        'INSERT INTO event_chunks VALUES (?, ?, ?, ?)',
        id,
        event.seq,
        position,
        this.#saveContent(chunk),
      )
  }

  /** Returns the hash that `bytes` are stored under. */
  #saveContent(bytes: Uint8Array): string {
    const hash = digest('sha256', bytes)
    this.#runQuery('INSERT OR IGNORE INTO contents VALUES (?, ?)', hash, bytes)
    return hash
  }

  /** A download or a checkpoint can end after its conversation was deleted, and must then leave no row. */
  #writeIfStored(id: string, write: () => void): void {
    this.runTransaction(() => {
      if (this.getProjectRoot(id) !== undefined) write()
    })
  }

  #readPragma(name: string): number {
    return this.#runQuery<Record<string, number>>(`PRAGMA ${name}`)[0]?.[name] ?? 0
  }

  #runQuery<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql)
    this.#statements.set(sql, statement)
    return statement.all(...values) as Row[]
  }
}
