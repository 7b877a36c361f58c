import { createDiagnostic, type Diagnostic, type DiagnosticCode } from '../../protocol/diagnostics/index.ts'
import type { Caller, NewEvent } from '../../protocol/events/events.ts'
import type { PromptPrefix, ToolCall } from '../../protocol/events/reply.ts'
import { type ApiCall, createErrorResult, createTextResult } from '../../protocol/events/result.ts'
import { isTooDeep, type JsonObject, parseJsonObject } from '../../protocol/json.ts'
import { SEARCH_KNOWLEDGE_TOOL } from '../../protocol/knowledge.ts'
import { LOAD_SKILL } from '../models/model.ts'
import type { AtomicInterface } from '../project/project.ts'
import type { AgentContext, CallCompletion } from './agent-context.ts'
import { checkFileArguments } from './file-arguments.ts'
import { searchKnowledge } from './knowledge.ts'
import type { PageTool } from './tool-registry.ts'
import { ToolRegistry } from './tool-registry.ts'

const MAX_CALLS_PER_STEP = 32
const MAX_CHAINED_CALLS = 16

/** A call that is about to be logged: an interface to run, a page to offer, a search, or a known completion. */
export type CallPlan = { event: NewEvent<'call'> } & (
  | { api: AtomicInterface }
  | { page: PageTool }
  | { search: true }
  | { finish: CallCompletion }
)

const createRejection = (code: DiagnosticCode, text: string, api?: AtomicInterface): CallCompletion => ({
  result: createErrorResult(text),
  failed: true,
  diagnostics: [createDiagnostic(code, text, api?.location)],
})

function createCallEvent(
  agent: AgentContext,
  by: Caller,
  tool: string,
  args: JsonObject,
  api?: AtomicInterface,
): NewEvent<'call'> {
  return {
    type: 'call',
    id: agent.allocateCallId(),
    by,
    tool,
    skill: api?.skill,
    name: api?.name ?? tool,
    arguments: args,
  }
}

export function parseArguments(json: string): JsonObject | undefined {
  const value = parseJsonObject(json.trim() || '{}')
  return isTooDeep(value) ? undefined : value
}

function loadSkill({ skills }: PromptPrefix, { name }: JsonObject): CallCompletion {
  if (skills.some((skill) => skill.name === name)) {
    const text = `Skill ${JSON.stringify(name)} is loaded: its instructions and tools are now available.`
    return { result: createTextResult(text) }
  }
  const known = skills.map((skill) => skill.name).join(', ')
  return createRejection(
    'unknown-tool',
    `There is no skill ${JSON.stringify(name)}. The skills are: ${known}.`,
  )
}

export function planModelCall(
  agent: AgentContext,
  prefix: PromptPrefix,
  call: ToolCall,
  index: number,
): CallPlan {
  const api = ToolRegistry.of(agent.project).apis.get(call.name)
  const args = parseArguments(call.arguments)
  const event = createCallEvent(agent, 'model', call.name, args ?? {}, api)
  const rejectCall = (code: DiagnosticCode, text: string) => ({
    event,
    finish: createRejection(code, text, api),
  })

  if (index >= MAX_CALLS_PER_STEP) {
    return rejectCall('too-many-calls', `Not run: one step may make ${MAX_CALLS_PER_STEP} calls.`)
  }
  if (!prefix.tools.some(({ name }) => name === call.name)) {
    const advice = api
      ? `First call ${LOAD_SKILL} for ${JSON.stringify(api.skill)}.`
      : 'Use a tool that is offered.'
    return rejectCall('unknown-tool', `There is no tool ${JSON.stringify(call.name)}. ${advice}`)
  }
  if (!args)
    return rejectCall('bad-arguments', `The arguments are not a JSON object: ${call.arguments.slice(0, 200)}`)
  if (api) return { event, api }
  if (call.name === SEARCH_KNOWLEDGE_TOOL) return { event, search: true }
  const page = ToolRegistry.of(agent.project).pages.get(call.name)
  return page ? { event, page } : { event, finish: loadSkill(prefix, args) }
}

/** Plans a call that no model made. `callingSkill` is the skill whose card or result requests it. */
export function planDirectCall(
  agent: AgentContext,
  by: Caller,
  call: ApiCall,
  callingSkill?: string,
): CallPlan {
  const registry = ToolRegistry.of(agent.project)
  const api = registry.findInterface(call.name, callingSkill)
  const event = createCallEvent(agent, by, api ? registry.getTool(api).name : call.name, call.arguments, api)
  if (api) return { event, api }
  return {
    event,
    finish: createRejection(
      'unknown-tool',
      `No mcp.json declares an interface ${JSON.stringify(call.name)}.`,
    ),
  }
}

async function checkAndRun(
  agent: AgentContext,
  api: AtomicInterface,
  { id, by, arguments: args }: NewEvent<'call'>,
): Promise<CallCompletion> {
  agent.prepareCard(api)
  const findings = await agent.checkArguments(api, id, args)
  if (!findings.length) return agent.runInterface(api, id, args)

  const text = `The arguments of ${api.name} do not match its inputSchema: ${findings.join('; ')}.`
  if (by === 'model' && agent.project.config.badArguments === 'reject')
    return createRejection('bad-arguments', text, api)
  const finish = await agent.runInterface(api, id, args)
  return {
    ...finish,
    diagnostics: [createDiagnostic('bad-arguments', text, api.location), ...(finish.diagnostics ?? [])],
  }
}

/**
 * A model's call is rejected if an attachment is missing. Any other call runs, as it does with invalid arguments.
 */
async function checkFilesAndRun(
  agent: AgentContext,
  api: AtomicInterface,
  event: NewEvent<'call'>,
): Promise<CallCompletion> {
  const fileErrors = checkFileArguments(api.inputSchema, event.arguments, agent.findFile)
  if (!fileErrors) return checkAndRun(agent, api, event)

  const text = `${api.name} needs the local path of an attached ${fileErrors.wants}: ${fileErrors.findings.join('; ')}.`
  if (event.by === 'model') {
    const advice = `It was not run. Unless the user has attached that ${fileErrors.wants}, ask them to upload it.`
    return { ...createRejection('attachment-missing', `${text} ${advice}`, api), wants: fileErrors.wants }
  }
  const finish = await checkAndRun(agent, api, event)
  return {
    ...finish,
    diagnostics: [createDiagnostic('attachment-missing', text, api.location), ...(finish.diagnostics ?? [])],
  }
}

async function resolvePlan(agent: AgentContext, plan: CallPlan): Promise<CallCompletion> {
  if ('finish' in plan) return plan.finish
  if ('api' in plan) return checkFilesAndRun(agent, plan.api, plan.event)
  if ('search' in plan) return searchKnowledge(agent, plan.event.arguments)
  const { tool, page } = plan.page
  const findings = await agent.checkArguments(tool, plan.event.id, plan.event.arguments)
  if (findings.length)
    return createRejection('bad-arguments', `The query of ${page.path} is not valid: ${findings.join('; ')}.`)
  return {
    result: createTextResult(
      `A card that opens the page ${JSON.stringify(page.name)} is shown below your reply.`,
    ),
  }
}

const createDiagnosticEvent = (owner: string, found: Diagnostic): NewEvent => ({
  type: 'diagnostic',
  owner,
  diagnostic: found,
})

async function executePlan(agent: AgentContext, plan: CallPlan) {
  const { id, skill } = plan.event
  const args = 'api' in plan ? await agent.waitIfPaused(plan.event) : plan.event.arguments
  const startTime = performance.now()
  const { diagnostics = [], ...finish } = await resolvePlan(agent, {
    ...plan,
    event: { ...plan.event, arguments: args },
  })
  const ms = Math.round(performance.now() - startTime)
  agent.append(...diagnostics.map((found) => createDiagnosticEvent(id, found)), {
    type: 'result',
    call: id,
    ...finish,
    ms,
  })
  return (finish.result.apiCalls ?? []).map((call) => ({ call, skill, askedBy: id }))
}

/** Runs logged calls concurrently, and then runs the `apiCalls` of their results sequentially. */
export async function runCalls(agent: AgentContext, plans: CallPlan[]): Promise<void> {
  const chain = (await Promise.all(plans.map((plan) => executePlan(agent, plan)))).flat()
  for (const [index, { call, skill, askedBy }] of chain.entries()) {
    if (agent.signal.aborted) return
    if (index >= MAX_CHAINED_CALLS) {
      const message = `apiCalls asked for more than ${MAX_CHAINED_CALLS} calls in a row. The rest were not run.`
      agent.append(createDiagnosticEvent(askedBy, createDiagnostic('too-many-calls', message)))
      return
    }
    const plan = planDirectCall(agent, 'chain', call, skill)
    agent.append(plan.event)
    if ('api' in plan && plan.api.skill !== skill) {
      const message = `apiCalls names ${call.name} of skill ${plan.api.skill}. A device may allow only its own skill's.`
      agent.append(createDiagnosticEvent(askedBy, createDiagnostic('api-calls-other-skill', message)))
    }
    chain.splice(index + 1, 0, ...(await executePlan(agent, plan)))
  }
}
