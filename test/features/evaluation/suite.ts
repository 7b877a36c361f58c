import { join } from 'node:path'
import { evaluateFiles } from '../../../server/features/evaluation/cases/suite.ts'
import { createModel } from '../../../server/models/index.ts'
import { loadProject } from '../../../server/project/load.ts'
import { createResultSource } from '../../support/conversation.ts'
import { startTestModelServer } from '../../support/loopback.ts'
import { createProjectFiles, writeProject } from '../../support/project.ts'

const request = `({ url, method }) => new Promise((done) =>
  wx.request({ url, method, complete: ({ data, errMsg }) => done(${createResultSource('data ?? errMsg', 'structuredContent: { data }')}) }))`

export const EVALUATION_SHOP_FILES = createProjectFiles({
  apis: {
    search: {
      code: `() => ${createResultSource("'found'", "structuredContent: { data: 'Green tea' }")}`,
      card: 'list',
      inputSchema: { type: 'object', additionalProperties: true },
    },
    order: { code: `() => ${createResultSource("Date.now() + '-' + Math.random()")}` },
    cancel: { code: `() => ${createResultSource("'cancelled'")}` },
    crash: { code: "() => { throw new Error('boom') }" },
    visit: {
      code: `() => { const data = wx.getStorageSync('visits') + 1; wx.setStorageSync('visits', data)
        return ${createResultSource('data', 'structuredContent: { data }')} }`,
      card: 'list',
    },
    request: { code: request, card: 'list' },
  },
  components: {
    list: {
      wxml: '<view bind:tap="pick">Item {{data}}</view><view bind:tap="fold">Fold</view>',
      js: `Component({
        lifetimes: { created() {
          wx.modelContext.getContext(this).on('result', ({ result }) => this.setData(result.structuredContent))
        } },
        methods: {
          fold() { this.setData({ data: 'folded' }) },
          pick() {
            wx.modelContext.getContext(this).sendFollowUpMessage({ content: [
              { type: 'text', text: 'say Ordered' }, { type: 'api/call', data: { name: 'order', arguments: { id: 7 } } }] })
          },
        },
      })`,
    },
  },
})

export const writeCaseFile = (value, name = 'cases.json') => join(writeProject({ [name]: value }), name)

export const createSingleTurnCase = (user, expect) => ({ turns: [{ user, expect }] })

export async function startEvaluationModel(options = {}) {
  const server = await startTestModelServer(options)
  const baseUrl = `${server.url}/v1`
  const flags = ['--model', 'openai/scripted', '--base-url', baseUrl]
  return { ...server, flags, model: createModel({ model: 'openai/scripted', baseUrl }) }
}

/** Runs `cases` on `EVALUATION_SHOP_FILES`, by default with a scripted model. */
export async function evaluateShopCases(cases, options = {}) {
  return evaluateFiles([writeCaseFile({ cases })], {
    project: await loadProject(writeProject(EVALUATION_SHOP_FILES)),
    models: options.models ?? [(await startEvaluationModel()).model],
    network: 'off',
    concurrency: 4,
    ...options,
  })
}

export const listFirstProblems = ({ cases }) => cases.map(({ attempts }) => attempts[0].problem)
