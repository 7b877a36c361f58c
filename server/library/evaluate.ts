import { evaluateFiles } from '../features/evaluation/cases/suite.ts'
import type { Project } from '../project/project.ts'
import type * as Api from './api.d.ts'
import { resolveModelOption, resolvePathOption, validateOptions } from './options.ts'

export function evaluateFile(
  project: Project,
  file: string | URL,
  options: Api.EvaluateOptions = {},
): Promise<Api.Evaluation> {
  validateOptions('evaluate', options)
  const { model, userModel, network = 'off', repeat, concurrency = 8 } = options
  return evaluateFiles([resolvePathOption(file)], {
    project,
    models: [resolveModelOption(model)],
    userModel: userModel ? resolveModelOption(userModel) : undefined,
    network,
    repeat,
    concurrency,
  })
}
