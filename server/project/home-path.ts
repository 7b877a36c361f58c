import { homedir } from 'node:os'
import { basename, sep } from 'node:path'

const USER_SEGMENT = '{user}'

const splitSegments = (path: string) => path.split(/([\\/])/)

/** Writes `~` for the home directory at the start of each path in `text`. */
export function abbreviateHome(text: string): string {
  const home = homedir() + sep
  if (!text.includes(home)) return text
  return text
    .split(home)
    .reduce((head, rest) => head + (/(^|[\s"'(（：=])$/.test(head.slice(-1)) ? `~${sep}` : home) + rest)
}

/** Returns `path` without the user's name, in a form that `expandPath` restores on the same machine. */
export const anonymizePath = (path: string): string =>
  splitSegments(abbreviateHome(path))
    .map((segment) => (segment && segment === basename(homedir()) ? USER_SEGMENT : segment))
    .join('')

export const expandPath = (path: string): string =>
  splitSegments(path)
    .map((segment, index) => {
      if (segment === USER_SEGMENT) return basename(homedir())
      return segment === '~' && index === 0 ? homedir() : segment
    })
    .join('')
