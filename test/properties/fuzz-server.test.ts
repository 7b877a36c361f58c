import { expect, test } from 'vitest'
import { tapText } from '../../server/driver/headless-driver.ts'
import { parseRecording } from '../../server/features/recording/read.ts'
import { createRecording } from '../../server/features/recording/record.ts'
import { SOCKET_LIMITS } from '../../server/http/sessions/channel.ts'
import { openTab, signIn } from '../http/client.ts'
import { createFullProjectFiles, exerciseFullProject } from '../support/full-project.ts'
import { writeProject } from '../support/project.ts'
import { serveProject } from '../support/server.ts'
import {
  combineMutants,
  createJsonMutants,
  expectNoInternalError,
  FUZZ_TIMEOUT,
  runFuzzTest,
} from './fuzz.ts'

/** `tab/select-model` is omitted, since it would connect to a host. */
const createValidTabCalls = ({ id }, page) => [
  ['tab/send-message', { text: 'order', attachments: [] }],
  ['tab/request-suggestions', {}],
  ['tab/stop-turn', {}],
  ['tab/set-pause-condition', { condition: 'demo/other' }],
  ['tab/resume-call', { call: 'call-1', mode: 'step', arguments: { drink: 'tea' } }],
  ['tab/open-conversation', { conversation: id }],
  [
    'tab/respond-to-dialog',
    { dialog: 'prompt-2', response: { choice: 0, text: 'a', values: { a: 'b' }, failure: 'no' } },
  ],
  ...[
    { kind: 'related', card: 'card-1' },
    { kind: 'entry', entry: 'entry-1' },
    { kind: 'link', path: 'pages/index/index?v=1' },
  ].map((entryPoint) => ['tab/enter-mini-program', { entryPoint }]),
  ['tab/navigate', { navigation: { action: 'tab', index: 0 } }],
  ['tab/start-conversation', { resetDevice: true, choice: { profile: 'latest', cards: 'always' } }],
  ...[1, 2, 3].flatMap((node) => [
    ['tab/dispatch-event', { surface: 'card-1', node, name: 'tap', detail: { x: 1 } }],
    ['tab/dispatch-event', { surface: page, node, name: 'input', detail: { value: 'a' }, unprompted: false }],
  ]),
  ['tab/resolve-layout', { id: 1, value: { width: 1 } }],
  ['tab/measure-card', { surface: 'card-1', contentHeight: 10 }],
  ['tab/set-theme', { theme: 'dark' }],
]

const PASTED = [
  { role: 'user', content: [{ type: 'text', text: 'order' }] },
  {
    role: 'assistant',
    content: 'a',
    tool_calls: [{ id: '1', function: { name: 'order', arguments: '{"drink":"tea"}' } }],
  },
  {
    role: 'tool',
    tool_call_id: '1',
    content: '{"content":[{"type":"text","text":"a"}],"structuredContent":{"a":1}}',
  },
  { role: 'assistant', content: [{ type: 'tool_use', id: '2', name: 'deliver', input: {} }] },
  { role: 'user', content: [{ type: 'tool_result', tool_use_id: '2', content: 'a', is_error: false }] },
]

function createValidInputs({ id: conversation, events }, { id, version }) {
  const findSeq = (type) => events.find((event) => event.type === type).seq
  const createEventInput = (type, fields) => ({ conversation, seq: findSeq(type), ...fields })
  const createInput = (fields) => ({ conversation, ...fields })
  const edits = [{ id, version, text: 'New words' }]
  const card = 'skills/demo/components/cup/index'
  return [
    ['backends/watch-log', createInput()],
    ['backends/get-exchange', createEventInput('request')],
    ['backends/draft-mock', createEventInput('request')],
    ['backends/add-mock', { json: '{"api":"login","result":{}}' }],
    ['backends/select-environment', { environment: 'test' }],
    ['backends/set-login-code', { code: 'a'.repeat(32) }],
    ['backends/import-storage', createInput({ text: '{"a":{"data":"[1]","dataType":"Array"}}' })],
    ['chats/list', { allProjects: true, limit: 10 }],
    ['chats/delete', { conversation: 'none' }],
    ['workbench/replace-document', createInput({ collection: 'drinks', text: '{}', original: { _id: 'a' } })],
    ['workbench/list-documents', createInput({ collection: 'drinks', skip: 0 })],
    [
      'workbench/import-documents',
      createInput({
        collection: 'drinks',
        text: '{"_id":"b","at":{"$date":1},"n":{"$numberLong":"1"},"o":{"$oid":"a"}}',
      }),
    ],
    ['workbench/remove-document', createInput({ collection: 'drinks', id: 'b' })],
    ['workbench/run-function', createInput({ name: 'echo', event: { a: 1 } })],
    ['evaluation/run', { files: ['cases.yaml'], models: ['offline'], repeat: 1 }],
    ['evaluation/render-report', { language: 'zh' }],
    ['evaluation/open-recording', { recording: 'a.json' }],
    ['evaluation/draft-case', createInput({ name: 'a', correction: { turn: 0, chooses: 'deliver' } })],
    ['evaluation/save-cases', createInput({ file: 'saved.yaml', yaml: 'cases: [{ turns: [{ user: a }] }]' })],
    ['fork/get-editable-fields', createEventInput('call')],
    ['fork/start', createEventInput('user', { edit: { type: 'user', text: 'deliver' } })],
    [
      'fork/start',
      createEventInput('model', {
        edit: { type: 'step', text: '', calls: [{ name: 'order', arguments: '{"drink":"tea"}' }] },
      }),
    ],
    [
      'fork/start',
      createEventInput('result', {
        edit: {
          type: 'result',
          fields: {
            content: [{ type: 'text', text: 'a' }],
            structuredContent: { a: 1 },
            isError: false,
            _meta: {},
          },
        },
      }),
    ],
    ['fork/import-transcript', createInput({ text: 'User: order\nAI: Done' })],
    ['fork/import-transcript', createInput({ text: JSON.stringify(PASTED) })],
    ['inspector/list-rows', createEventInput('start')],
    ['inspector/get-row-events', createEventInput('call')],
    ['inspector/get-request', createEventInput('model')],
    ['knowledge/upload', { name: 'a.md', base64: 'YQ==' }],
    ['knowledge/remove', { name: 'a.md' }],
    ['knowledge/search', { query: 'a' }],
    ['demo/take-over', createEventInput('result')],
    ['recording/open', { name: 'a.json', json: '{}' }],
    ['sampling/get-step', createEventInput('model')],
    ['sampling/run', createEventInput('model', { n: 1, models: ['offline'], edits })],
    ['sampling/preview-edits', { edits }],
    ['demo/export', createInput({ redact: ['Cups'] })],
    ['workbench/call-interface', createInput({ name: 'order', arguments: { drink: 'tea' }, query: 'a' })],
    ['workbench/get-card-data', createInput({ card })],
    [
      'workbench/preview-card',
      createInput({ card, input: { a: 1 }, result: { content: [], structuredContent: {} } }),
    ],
    [
      'workbench/dispatch-preview-input',
      { preview: 'a', variant: 0, act: { type: 'measure', contentHeight: 1 } },
    ],
    [
      'workbench/set-device',
      createInput({
        settings: { clock: '+1h', networkType: 'wifi', user: { nickname: 'Li' }, permissions: {} },
      }),
    ],
    [
      'workbench/write-storage',
      createInput({
        writes: [
          ['a', '{"b":1}'],
          ['c', null],
        ],
      }),
    ],
  ]
}

/** These procedures stream progress until they are aborted. */
const STREAMING_PROCEDURES = ['backends/watch-log', 'workbench/preview-card']

async function startShopServer() {
  const server = await serveProject(writeProject(createFullProjectFiles()))
  const tab = await openTab(server.url)
  const { conversation } = server.sessions().get(tab.hello.conversation)
  await exerciseFullProject(conversation)
  await tapText(conversation, 'Ask')
  return { server, tab, conversation }
}

/** Checks that every conversation reopens from the store as a valid log, and that conversation `id` can continue. */
async function expectValidStore(server, id) {
  await server.restart()
  const { store, project } = server.sessions().options
  for (const summary of store.listSummaries(project.root))
    parseRecording(
      JSON.stringify(createRecording(server.sessions().get(summary.id).conversation)),
      summary.id,
    )
  const tab = await openTab(server.url, { conversation: id })
  expect(await tab.runTurn('order')).toBe('Ordered')
}

test(
  'a mutated WebSocket message is handled or rejected, and the store stays valid',
  FUZZ_TIMEOUT,
  async () => {
    const { server, tab, conversation } = await startShopServer()
    const page = [...conversation.surfaces.keys()].at(-1)
    const mutants = combineMutants(
      createValidTabCalls(conversation, page).map(([name, input]) => [
        name,
        createJsonMutants({ id: -1, name, input }),
      ]),
    )
    await runFuzzTest(
      mutants.filter(({ text }) => text.length < SOCKET_LIMITS.messageBytes),
      200,
      async ({ text }) => {
        if (tab.hello.conversation !== conversation.id)
          await tab.callProcedure('tab/open-conversation', { conversation: conversation.id })
        tab.socket.send(text)
        await tab.waitUntilHandled()
        await server.sessions().get(conversation.id).conversation.waitUntilInteractive()
        for (const { type, message, error } of tab.received.splice(0))
          if (type === 'error' || error) expectNoInternalError(error ?? message)
      },
    )
    await expectValidStore(server, conversation.id)
  },
)

test(
  'a procedure with a mutated input responds or rejects, and the store stays valid',
  FUZZ_TIMEOUT,
  async () => {
    const { server, conversation } = await startShopServer()
    const { origin } = new URL(server.url)
    const headers = { origin, cookie: await signIn(server.url), 'content-type': 'application/json' }

    async function postProcedure(name, body) {
      const response = await fetch(`${origin}/api/${name}`, { method: 'POST', headers, body })
      expect(response.status).toBeLessThan(500)
      let text = ''
      for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
        text += chunk
        if (STREAMING_PROCEDURES.includes(name) && text.endsWith('\n')) break
      }
      const line = JSON.parse(text.trim().split('\n').at(-1))
      expectNoInternalError(line.message ?? line.error)
      if (line.output?.ok === false) expectNoInternalError(line.output.result)
      return line
    }

    const [promptText] = (await postProcedure('sampling/list-prompt-texts', '{}')).output
    const mutants = combineMutants(
      createValidInputs(conversation, promptText).map(([name, input]) => [name, createJsonMutants(input)]),
    )
    await runFuzzTest(mutants, 200, ({ name, text }) => postProcedure(name, text))
    await expectValidStore(server, conversation.id)
  },
)
