import { homedir } from 'node:os'
import { basename, join } from 'node:path'
import { expect, test } from 'vitest'
import { draftMock } from '../../../server/features/backends/draft-mock.ts'
import { parseRecording } from '../../../server/features/recording/read.ts'
import { createPortableRecording, createRecording } from '../../../server/features/recording/record.ts'
import { replayRecording } from '../../../server/features/recording/replay.ts'
import { replaceSecrets, USER_MESSAGE_FIELD } from '../../../server/features/recording/secrets.ts'
import { abbreviateHome, anonymizePath, expandPath } from '../../../server/project/home-path.ts'
import { loadProject } from '../../../server/project/load.ts'
import {
  attachScriptedModel,
  createResultSource,
  getResultText,
  startConversation,
} from '../../support/conversation.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const toJwt = (claims) =>
  `eyJhbGciOi.${Buffer.from(JSON.stringify(claims)).toString('base64url')}.c2lnbmF0dXJl`

/** Each is a value and the part of it that must not be in a recording. */
const SECRETS = [
  [{ payPassword: 135790 }, '135790'],
  [{ smsCode: 4821 }, '4821'],
  [{ sms_code: '058213' }, '058213'],
  [{ phone: '13912345671', code: '902143' }, '902143'],
  [{ aesKey: 'plainwordskey' }, 'plainwordskey'],
  [[{ name: 'X-Auth-Token', value: 'hdrvalue' }], 'hdrvalue'],
  [[['X-Auth-Token', 'pair42value']], 'pair42value'],
  [{ userToken: { data: 'nestedvalue', expires: 1 } }, 'nestedvalue'],
  [{ userToken: { data: { value: 'deepervalue' } } }, 'deepervalue'],
  [{ contact: 13812345672 }, '13812345672'],
  ['电话+8613812345673，谢谢', '13812345673'],
  ['138 1234 5674', '1234 5674'],
  [{ user_13812345675: 1 }, '13812345675'],
  ['身份证11010519491231002X', '19491231'],
  ['6222 0212 3456 7890 128', '3456 7890'],
  ['4111111111111111', '4111111111111111'],
  ['zhang.san@example.com', 'zhang.san'],
  [
    `a?q=${encodeURIComponent('{"pwd":"abc","to":"li.si@example.com","tel":"13812345676"}')}`,
    /abc%22|li\.si|13812345676/,
  ],
  [`Sent ${JSON.stringify({ name: 'token', value: 'inprosevalue' })}.`, 'inprosevalue'],
  [JSON.stringify({ body: JSON.stringify({ payPassword: 246801 }) }), '246801'],
  [toJwt({ tel: '13812345677' }), toJwt({ tel: '13812345677' }).split('.')[1]],
]

async function expectMaskedReplay(chat, secrets) {
  const json = JSON.stringify(createRecording(chat))
  // A hash or a time can contain any four digits.
  const text = json.replace(/\b[\da-f]{32,}\b|\b1\d{12}\b|"seed":-?\d+|mpsim-\w+/g, '')
  for (const secret of secrets) expect.soft(text).not.toMatch(secret)
  const recording = parseRecording(json, 'a.json')
  expect((await replayRecording(chat.project, recording)).difference).toBeUndefined()
  return recording
}

test.each([
  ['storage', "wx.getStorageSync('values')"],
  ['the source', JSON.stringify(SECRETS.map(([value]) => value))],
])('secrets and personal data from %s are masked in every copy, and replay', async (_, source) => {
  const code = `async () => {
    const values = ${source}
    const json = JSON.stringify(values)
    console.log(json)
    wx.setStorageSync('copy', json)
    await new Promise((complete) => wx.request({ url: 'https://a.example/?q=' + encodeURIComponent(json), data: values, complete }))
    return ${createResultSource("'Values: ' + json", 'structuredContent: { values }')}
  }`
  const chat = await startConversation(createProjectFiles({ apis: { run: { code } } }), {
    values: { values: SECRETS.map(([value]) => value) },
  })
  expect(getResultText(await chat.callInterface('run'))).toContain('135790')
  await expectMaskedReplay(
    chat,
    SECRETS.map(([, secret]) => secret),
  )
})

test.each([
  ['我的密码是 Zx81qq77', '我的密码是 *'],
  ['支付密码135790，验证码 4821。', '支付密码*，验证码 *。'],
  ['把密码改成hunter', '把密码改成*'],
  ['4821是验证码', '*是验证码'],
  ['my password is Pw55tt99.', 'my password is *.'],
  ['My PIN is 4821, and the verification code: 902143', 'My PIN is *, and the verification code: *'],
  ['Pw55tt99 is my password', '* is my password'],
  ...[
    '我忘记密码了',
    '验证码 6 位',
    '密码 8-20 位',
    'my password is wrong',
    '订单 20270107123456789012',
    'icon@2x.png',
  ].map((text) => [text, text]),
])('the message %s becomes %s', (text, masked) => {
  expect(replaceSecrets(text, () => '*', USER_MESSAGE_FIELD)).toBe(masked)
})

const LOGIN = `({ tel, id, sms }) => {
  const checksum = '10X98765432'[[...id.slice(0, 17)].reduce((sum, digit, at) => sum + digit * 2 ** (17 - at), 0) % 11]
  if (!/^1[3-9]\\d{9}$/.test(tel) || checksum !== id[17] || sms !== '4821') throw new Error('invalid')
  return ${createResultSource("tel.slice(0, 3) + '****' + tel.slice(-4) + ' ' + id.slice(0, 6) + '********' + id.slice(-4)")}
}`

test('code that validates, abbreviates or compares masked values replays, also after a comment is added', async () => {
  const chat = await startConversation(createProjectFiles({ apis: { login: { code: LOGIN } } }))
  await attachScriptedModel(chat)
  await chat.sendMessage('我的密码是 Zx81qq77，验证码 4821')
  const call = await chat.callInterface('login', {
    tel: '13812345678',
    id: '11010519491231002X',
    sms: '4821',
  })
  expect(getResultText(call)).toBe('138****5678 110105********002X')
  const recording = await expectMaskedReplay(chat, ['Zx81qq77', '4821', '13812345678', '19491231'])
  const replayWith = async (code) =>
    (
      await replayRecording(
        await loadProject(writeProject(createProjectFiles({ apis: { login: { code } } }))),
        recording,
      )
    ).difference
  expect(await replayWith(`/* 2027 */\n${LOGIN}`)).toBeUndefined()
  expect(await replayWith(LOGIN.replace('tel.slice(-4)', 'tel.slice(-3)'))).toMatchObject({
    path: 'content[0].text',
  })
})

test('a value that code derives from a secret is masked, and replays', async () => {
  const code = `() => ${createResultSource("'h=' + [...wx.getStorageSync('token')].reverse().join('')")}`
  const chat = await startConversation(createProjectFiles({ apis: { run: { code } } }), {
    values: { token: 'abcdefgh12345' },
  })
  expect(getResultText(await chat.callInterface('run'))).toBe('h=54321hgfedcba')
  const recording = await createPortableRecording(chat)
  expect(JSON.stringify(recording)).not.toContain('hgfedcba')
  expect(await replayRecording(chat.project, recording)).toEqual({ turns: 0, calls: 1 })
})

test('the prefixes of a typed mobile number are masked', async () => {
  const files = {
    'pages/index/index.wxml':
      '<input placeholder="Phone" value="{{tel}}" bindinput="on" /><view>{{tel}}</view>',
    'pages/index/index.js': 'Page({ on({ detail }) { this.setData({ tel: detail.value }) } })',
  }
  const chat = await startConversation(createProjectFiles({ files }))
  await chat.input.openEntryPoint({ kind: 'home' })
  for (const [typed, into] of [['1381234', 'Phone'], ['1381234567'], ['13812345678']])
    await chat.type(typed, into)
  await expectMaskedReplay(chat, ['1381234'])
})

test('a drafted mock has no mobile number, and does not depend on one', async () => {
  const code = `async ({ tel }) => {
    await new Promise((complete) => wx.request({ url: 'https://a.example/users/' + tel, data: { tel }, complete }))
    return ${createResultSource(1)}
  }`
  const chat = await startConversation(createProjectFiles({ apis: { run: { code } } }))
  await chat.callInterface('run', { tel: '13812345678' })
  const { mock } = draftMock(chat.events, chat.events.find(({ type }) => type === 'request').seq)
  expect(mock.url).toBe('https://a.example/users/*')
  expect(JSON.stringify(mock)).not.toContain('138')
})

test('anonymizePath removes the user name, and expandPath restores it on the same machine', () => {
  for (const path of [join(homedir(), 'shop'), join('/mnt', basename(homedir()), 'shop')]) {
    expect(anonymizePath(path)).not.toContain(basename(homedir()))
    expect(expandPath(anonymizePath(path))).toBe(path)
  }
  expect(abbreviateHome(`Cannot read "${join(homedir(), 'a.json')}"`)).toBe(
    `Cannot read "${join('~', 'a.json')}"`,
  )
})
