// PDF.js needs these, and Node 20 lacks them.
import 'core-js/es/iterator/index.js'
import 'core-js/es/promise/try.js'
import 'core-js/es/promise/with-resolvers.js'
import { serveJobs } from '../worker-thread.ts'
import { indexFile } from './indexing.ts'
import { rankPassages } from './rank.ts'

const JOBS = { index: indexFile, rank: rankPassages }

export type KnowledgeJobs = typeof JOBS

serveJobs(JOBS)
