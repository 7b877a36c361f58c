import { isAbsolute, join, relative, sep } from 'node:path'
import { watch } from 'chokidar'
import { TaskQueue } from '../../protocol/task-queue.ts'

/** An editor may save in several steps. */
const DEBOUNCE_MS = 12

/** Whether `path` is hidden or in node_modules, relative to each of `watchedPaths` that contains it. */
function isIgnoredPath(watchedPaths: string[], path: string): boolean {
  const segmentLists = watchedPaths
    .map((watchedPath) => relative(watchedPath, path))
    .filter((relativePath) => !isAbsolute(relativePath))
    .map((relativePath) => relativePath.split(sep))
    .filter(([first]) => first !== '..')
  const isIgnoredName = (name: string) => name === 'node_modules' || name.startsWith('.')
  return segmentLists.length > 0 && segmentLists.every((segments) => segments.some(isIgnoredName))
}

/**
 * Calls `onChange` after files under `root`, or `otherPaths`, have changed. Calls never overlap. `paths` is only a
 * hint, since it includes an editor's temporary files.
 */
export async function watchFiles(
  root: string,
  otherPaths: string[],
  onChange: (paths: string[]) => Promise<void>,
) {
  const watchedPaths = [root, ...otherPaths]
  const watcher = watch(watchedPaths, {
    ignoreInitial: true,
    followSymlinks: false,
    atomic: false,
    ignored: (path) => isIgnoredPath(watchedPaths, path),
  })
  const paths = new Set<string>()
  let timer: NodeJS.Timeout | undefined
  const queue = new TaskQueue()

  function scheduleChange(path?: string): void {
    if (path) paths.add(path)
    clearTimeout(timer)
    timer = setTimeout(() => {
      queue.add(() => {
        const changed = [...paths]
        paths.clear()
        return onChange(changed)
      })
    }, DEBOUNCE_MS)
  }

  watcher.on('all', (_event, path) => scheduleChange(path))
  // Chokidar drops a change that follows another within 50 ms. The system's own events miss none.
  watcher.on('raw', (_event, name, details) => {
    // The recursive backend of Windows and macOS reports the whole tree, by paths relative to `watchedPath`.
    const { watchedPath = root } = details as { watchedPath?: string }
    if (!isIgnoredPath(watchedPaths, join(watchedPath, name ?? ''))) scheduleChange()
  })
  // A directory that cannot be watched only loses reloading, so the error is ignored.
  watcher.on('error', () => {})
  await new Promise<void>((resolve) => watcher.once('ready', resolve))
  return async () => {
    clearTimeout(timer)
    await Promise.all([watcher.close(), queue.waitForCurrentTasks()])
  }
}
