import type { Diagnostic } from '../diagnostics/index.ts'
import type { TabProcedures } from '../wire.ts'
import type { BackendProcedures } from './backends/procedures.ts'
import type { ChatProcedures } from './chats/procedures.ts'
import type { DemoProcedures } from './demo/procedures.ts'
import type { EvaluationProcedures } from './evaluation/procedures.ts'
import type { ForkProcedures } from './fork/procedures.ts'
import type { InspectorProcedures } from './inspector/procedures.ts'
import type { KnowledgeProcedures } from './knowledge/procedures.ts'
import type { ModelProcedures } from './models/procedures.ts'
import type { Procedure } from './procedure.ts'
import type { RecordingProcedures } from './recording/procedures.ts'
import type { SamplingProcedures } from './sampling/procedures.ts'
import type { CloudProcedures } from './workbench/cloud-procedures.ts'
import type { WorkbenchProcedures } from './workbench/procedures.ts'

/** All procedures by name, `FEATURE/ACTION`. CONTRIBUTING.md describes how to add one. */
export interface Procedures
  extends TabProcedures,
    ForkProcedures,
    ChatProcedures,
    CloudProcedures,
    BackendProcedures,
    EvaluationProcedures,
    InspectorProcedures,
    KnowledgeProcedures,
    ModelProcedures,
    RecordingProcedures,
    DemoProcedures,
    WorkbenchProcedures,
    SamplingProcedures {
  /** Reloads the project's files for every open conversation. */
  'project/reload': Procedure<Record<string, never>>
  /** Returns the diagnostics of `mpsim check` for the current project. */
  'project/check': Procedure<Record<string, never>, Diagnostic[]>
}
