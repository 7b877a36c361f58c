import { performUserAction } from '../../../../server/driver/user-actions.ts'
import { createPortableRecording } from '../../../../server/features/recording/record.ts'
import { attachScriptedModel, createResultSource, startConversation } from '../../../support/conversation.ts'
import { createProjectFiles, LINK_SCHEMA } from '../../../support/project.ts'

export const INJECTED_MARKUP = '</script><!--<script><img src=x onerror="top.ran=1">'

const PIXEL_PNG_BASE64 =
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='

const project = createProjectFiles({
  apis: {
    order: {
      card: 'receipt',
      description: 'UNSEEN-description',
      outputSchema: LINK_SCHEMA,
      code: `async () => {
        wx.setStorageSync('note', 'UNSEEN-storage')
        console.log('UNSEEN-console')
        return ${createResultSource("'UNSEEN-content'", "structuredContent: { name: 'Latte', path: '/pages/sheet?UNSEEN-link', id: 'UNSEEN-id' }, _meta: { cost: 'UNSEEN-meta' }")}
      }`,
    },
    hand: {
      code: `async () => { await wx.modelContext.expireAllCards(); return ${createResultSource("'ok'", "handoff: { query: 'q=UNSEEN-query', payload: { it: 'UNSEEN-payload' } }")} }`,
      _meta: { ui: { pagePath: '/pages/checkout' } },
    },
  },
  components: {
    receipt: {
      expirable: true,
      expiredText: 'Too late',
      relatedPage: '/pages/sheet?UNSEEN-related',
      wxml: `<view class="row {{id}}" id="{{id}}" data-id="{{id}}" extra="{{id}}">{{name}} for <text>Ada </text><text>Lovelace</text></view>
        <image src="/UNSEEN-address.png" aria-label="Ada Lovelace" />
        <view hidden="{{true}}">UNSEEN-hidden</view><view style="display: none">UNSEEN-inline</view>
        <view class="folded">UNSEEN-class</view><view class="folded open">Unfolded</view>
        <view bindtap="open">Details</view>`,
      wxss: `/* UNSEEN-comment */ .row { color: rgb(1, 2, 3) } .row::after { content: ' Ada Lovelace' } image { width: 9px; height: 9px }
        .folded { display: none } .folded.open { display: block } .unused::after { content: 'UNSEEN-rule' }`,
      js: `Component({
        created() { wx.modelContext.getContext(this).on('result', ({ result }) => this.setData(result.structuredContent)) },
        methods: { open() { wx.modelContext.getViewContext(this).openDetailPage({ url: '/pages/sheet?UNSEEN-page' }) } } })`,
    },
  },
})

const html =
  '<p title="UNSEEN-title">Dear A&#100;a <b>Love</b>lace<!-- UNSEEN-remark --></p>' +
  `<script>top.ran = 'UNSEEN-script'</script><img src="https://127.0.0.1:9/UNSEEN-remote.png" onerror="top.ran=1">`

const files = {
  ...project,
  'app.json': { ...project['app.json'], pages: ['pages/checkout', 'pages/sheet'] },
  'UNSEEN-address.png': Buffer.from(PIXEL_PNG_BASE64, 'base64'),
  'pages/sheet.js': `Page({ data: ${JSON.stringify({ html })} })`,
  'pages/sheet.wxml':
    '<rich-text nodes="{{html}}" /><input password value="UNSEEN-password" /><input value="Ada Lovelace" />',
  'pages/checkout.js': 'Page({})',
  'pages/checkout.json': { navigationBarTitleText: 'Ada Lovelace' },
  'pages/checkout.wxml': '<view>Pay here</view>',
}

/**
 * Records a card, a half-screen page, an expiry and a handoff. All content that is not displayed contains UNSEEN.
 */
export async function recordShop() {
  const conversation = await startConversation(files)
  await attachScriptedModel(conversation)
  const reply = `Done, **Ada** Lovelace: [see](/pages/sheet?UNSEEN-link) ![a cup](https://127.0.0.1:9/UNSEEN) ${INJECTED_MARKUP}`
  for (const step of [
    { type: 'user', text: `call order {"note":"UNSEEN-argument"}\nsay ${reply}` },
    { type: 'tap', text: 'Details' },
    { type: 'user', text: 'call hand {}\nsay Go on there.' },
  ]) {
    const actionError = await performUserAction(conversation, step)
    if (actionError) throw new Error(actionError)
  }
  await conversation.input.openEntryPoint({ kind: 'entry', entry: 'entry-1' })
  await conversation.waitUntilInteractive()
  const recording = await createPortableRecording(conversation)
  // Replaces the user messages, which were commands for the scripted model.
  const text = `I am ada lovelace ${INJECTED_MARKUP}`
  return {
    ...recording,
    events: recording.events.map((event) => (event.type === 'user' ? { ...event, text } : event)),
  }
}
