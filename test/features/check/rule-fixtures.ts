import { expect, test } from 'vitest'
import { checkProject } from '../../../server/features/check/index.ts'
import { type LoadOptions, loadProject } from '../../../server/project/load.ts'
import { createProjectFiles, type Files, type SkillFixture, writeProject } from '../../support/project.ts'

export const checkFiles = async (files: Files, options?: LoadOptions) =>
  checkProject(await loadProject(writeProject(files), options))

/** A skill whose one interface, `act`, has this code and these fields in mcp.json. */
export const createApiFiles = (code: string, fields = {}, skillOptions: SkillFixture = {}) =>
  createProjectFiles({ apis: { act: { code, ...fields } }, ...skillOptions })

export const createHandlerCode = (fields: string) => `async () => ({ content: [], ${fields} })`

export const createCardFiles = (
  component: object,
  code = createHandlerCode('structuredContent: { name: 1 }'),
  files = {},
) => createApiFiles(code, { card: 'c' }, { components: { c: { wxml: '<view />', ...component } }, files })

export const patchJsonFile = (files: Files, file: string, fields: object): Files => ({
  ...files,
  [file]: { ...(files[file] as object), ...fields },
})

/** Each project in `reports` must produce `code` once, with its key in the message. Those in `accepts` must not. */
export function testRule(
  code: string,
  { reports, accepts }: { reports: Record<string, Files>; accepts: Record<string, Files> },
) {
  const listDiagnostics = async (files: Files) =>
    (await checkFiles(files)).filter((each) => each.code === code)
  test.each(Object.entries(reports))(`${code} reports %s`, async (text, files) => {
    expect(await listDiagnostics(files)).toEqual([
      expect.objectContaining({ message: expect.stringContaining(text) }),
    ])
  })
  test.each(Object.entries(accepts))(`${code} accepts %s`, async (_, files) => {
    expect(await listDiagnostics(files)).toEqual([])
  })
}
