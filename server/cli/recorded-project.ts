import { MpsimError } from '../../protocol/errors/index.ts'
import type { Recording } from '../../protocol/features/recording/recording.ts'
import { expandPath } from '../project/home-path.ts'
import { isMiniProgram } from '../project/load.ts'

/** Windows authenticates to the host of a UNC path on first access, and a recording is untrusted input. */
const isNetworkPath = (path: string) => /^[\\/]{2}/.test(path)

/** Returns `explicitDirectory`, else the working directory if it is a Mini Program, else the recorded root. */
export function resolveRecordedProjectDirectory(
  { project }: Pick<Recording, 'project'>,
  explicitDirectory?: string,
): string {
  if (explicitDirectory) return explicitDirectory
  if (isMiniProgram('.')) return '.'
  const root = expandPath(project.root)
  if (!isNetworkPath(root) && isMiniProgram(root)) return root
  throw new MpsimError('recorded-project-not-found', { name: project.name, root: project.root })
}
