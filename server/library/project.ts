import { findSandboxRuntime } from '../../bin/setup/runtime.js'
import { prewarmSandbox } from '../../sandbox/host/process.ts'
import { Conversation } from '../conversation/conversation.ts'
import { loadProject } from '../project/load.ts'
import type { Project } from '../project/project.ts'
import type * as Api from './api.d.ts'
import { resolveModelOption, resolvePathOption, validateOptions } from './options.ts'
import { Simulation } from './simulation.ts'

function startSimulation(project: Project, options: Api.StartOptions = {}): Simulation {
  validateOptions('start', options)
  const { network = 'off', storage = {}, mocks, seed, time, timeoutMs } = options
  const model = resolveModelOption(options.model)
  // As on a device, values that are not JSON-serializable are dropped.
  const values = JSON.parse(JSON.stringify(storage))
  const frozenAt = time === undefined ? undefined : new Date(time).getTime()
  const conversation = Conversation.start({
    project,
    network,
    values,
    mocks,
    answers: options.answers,
    seed,
    frozenAt,
    ...(frozenAt !== undefined && { device: { clock: '' } }),
    timeoutMs,
    unref: true,
  })
  conversation.model = model
  return new Simulation(conversation)
}

async function replayProject(project: Project, source: Api.Recording | string | URL): Promise<Api.Replay> {
  const [{ parseRecording, readRecording }, engine] = await Promise.all([
    import('../features/recording/read.ts'),
    import('../features/recording/replay.ts'),
  ])
  const isFile = typeof source === 'string' || source instanceof URL
  const recording = isFile
    ? readRecording(resolvePathOption(source))
    : parseRecording(JSON.stringify(source), 'The value')
  return engine.replayRecording(project, recording)
}

export async function openProject(path: string | URL, options: Api.LoadOptions = {}): Promise<Api.Project> {
  validateOptions('loadProject', options)
  const [project] = await Promise.all([
    loadProject(resolvePathOption(path), {
      ...options,
      config: options.config && resolvePathOption(options.config),
      knowledge: options.knowledge && resolvePathOption(options.knowledge),
    }),
    // Rejects here, rather than on the first call, if this machine cannot run the sandbox.
    findSandboxRuntime(),
  ])
  prewarmSandbox(project.config.device)
  return {
    name: project.name,
    interfaces: project.skills.flatMap(({ apis }) => apis.map(({ skill, name }) => `${skill}/${name}`)),
    diagnostics: structuredClone(project.diagnostics),
    start: (methodOptions) => startSimulation(project, methodOptions),
    replay: (source) => replayProject(project, source),
    evaluate: async (file, methodOptions) =>
      (await import('./evaluate.ts')).evaluateFile(project, file, methodOptions),
  }
}
