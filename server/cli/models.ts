import { MpsimError } from '../../protocol/errors/index.ts'
import { createModel } from '../models/index.ts'
import type { Model } from '../models/model.ts'
import type { ModelCliOptions, SharedOptions } from './options.ts'

/** Uses saved keys but ignores the model selected in the browser, so that a script never incurs costs implicitly. */
export async function chooseModel({ model = 'offline', baseUrl, dataDir }: SharedOptions): Promise<Model> {
  if (model === 'offline' && baseUrl)
    throw new MpsimError('option-required', { option: '--base-url', required: '--model PROVIDER/MODEL' })
  if (model === 'offline') return createModel({ model })
  const [{ ModelPicker }, { getDataDirectory }] = await Promise.all([
    import('../models/picker.ts'),
    import('../store/data-directory.ts'),
  ])
  return new ModelPicker({ model, baseUrl, dataDir: getDataDirectory(dataDir) }).model
}

export async function chooseModels(
  modelOptions: ModelCliOptions[],
  options: SharedOptions,
): Promise<Model[]> {
  const ids = modelOptions.map(({ model }) => model)
  const duplicateId = ids.find((id, index) => ids.indexOf(id) < index)
  if (duplicateId) throw new MpsimError('model-duplicate', { id: duplicateId })
  const choices = modelOptions.length ? modelOptions : [options]
  return Promise.all(choices.map((choice) => chooseModel({ ...choice, dataDir: options.dataDir })))
}
