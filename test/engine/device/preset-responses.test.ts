import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runCli } from '../../cli/run.ts'
import { createResultSource } from '../../support/conversation.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const createErrMsgInterface = (call) => ({
  code: `async () => ${createResultSource(`(await ${call}.catch((error) => error)).errMsg`)}`,
})

function writeShopProject(extraFiles = {}) {
  const files = createProjectFiles({
    apis: {
      locate: createErrMsgInterface('wx.getLocation()'),
      phone: createErrMsgInterface('wx.getPhoneNumber()'),
    },
  })
  const app = { ...files['app.json'], requiredPrivateInfos: ['getLocation'] }
  return writeProject({ ...files, 'app.json': app, ...extraFiles })
}

test.each([
  [['locate'], 'getLocation:ok'],
  [['locate', '--answer', 'getLocation=cancel'], 'getLocation:fail auth deny'],
  [['phone'], 'getPhoneNumber:fail user deny'],
  [['phone', '--answer', 'getPhoneNumber=confirm'], 'getPhoneNumber:ok'],
  [['phone', '--answer', '*=fail'], 'getPhoneNumber:fail no permission'],
])('mpsim call %j gives %s', async (args, errMsg) => {
  expect((await runCli(['call', writeShopProject(), ...args])).stdout).toContain(errMsg)
})

test('an invalid --answer value is rejected', async () => {
  expect(
    (await runCli(['call', writeShopProject(), 'phone', '--answer', 'getPhoneNumber=yes'])).stderr,
  ).toContain('confirm, cancel')
})

test("a case's last turn is granted its permission, and a fixture's preset responses handle other dialogs", async () => {
  const cases = [
    { turns: [{ user: 'locate', expect: { reply: 'getLocation:ok' } }] },
    {
      fixture: { answers: { getPhoneNumber: 'confirm' } },
      turns: [{ user: 'phone', expect: { reply: 'getPhoneNumber:ok' } }],
    },
  ]
  const root = writeShopProject({ 'cases.json': { cases } })
  expect(await runCli(['eval', root, join(root, 'cases.json')])).toMatchObject({ status: 0 })
})
