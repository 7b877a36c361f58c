import { QUOTA_EXCEEDED } from '../../../../protocol/wx/local-files.ts'

/** The platform's `errno` and message for each file system error. */
export const FILE_ERRORS = {
  notPermitted: [1300001, 'operation not permitted'],
  missing: [1300002, 'no such file or directory'],
  exists: [1301005, 'file already exists'],
  denied: [1300013, 'permission denied'],
  notDirectory: [1300020, 'not a directory'],
  isDirectory: [1301003, 'illegal operation on a directory'],
  invalid: [1300022, 'Invalid argument'],
  length: [1301006, 'value of length is out of range'],
  position: [1301009, 'value of position is out of range'],
  longName: [1300036, 'File name too long'],
  notEmpty: [1300066, 'directory not empty'],
  quota: [1300202, QUOTA_EXCEEDED],
} as const

export class FileSystemError extends Error {
  readonly errno: number

  constructor(kind: keyof typeof FILE_ERRORS, subject: string) {
    const [errno, message] = FILE_ERRORS[kind]
    super(`${message}, ${subject}`)
    this.errno = errno
  }
}
