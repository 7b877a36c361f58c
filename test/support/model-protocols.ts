import type { JsonObject } from '../../protocol/json.ts'

function checkSchema(schema: Schema, path: string): void {
  if (['image', 'file', 'page-link'].includes(schema.format ?? ''))
    rejectRequest(`${path}: unsupported format ${schema.format}`)
  if (schema.type === 'array' && !schema.items) rejectRequest(`${path}: array schema is missing items`)
  for (const [key, child] of Object.entries(schema.properties ?? {})) checkSchema(child, `${path}.${key}`)
  if (schema.items) checkSchema(schema.items, `${path}[]`)
}

/** Rejects the requests that hosted models reject. */
export function validateModelRequest({ tools, messages }: ParsedModelRequest, quirks: boolean): void {
  if (tools.length > 128) rejectRequest('more than 128 tools')
  if (new Set(tools.map((tool) => tool.name)).size < tools.length) rejectRequest('tool names must be unique')
  for (const { name, schema } of tools) {
    if (!/^[a-zA-Z][\w-]{0,63}$/.test(name)) rejectRequest(`invalid tool name ${name}`)
    if (schema?.type !== 'object') rejectRequest(`${name}: the root schema must be an object`)
    checkSchema(schema, name)
  }
  const openCalls = new Set()
  for (const { role, calls, answers, reasoned } of messages) {
    for (const id of answers) if (!openCalls.delete(id)) rejectRequest(`tool result ${id} answers no call`)
    if (openCalls.size && role !== 'tool') rejectRequest(`tool call ${[...openCalls]} has no result`)
    if (quirks && calls.length && !reasoned) rejectRequest('the reasoning of a tool turn must be sent back')
    for (const id of calls) openCalls.add(id)
  }
  if (openCalls.size) rejectRequest(`tool call ${[...openCalls]} has no result`)
}

export class RequestRejectedError extends Error {}

export function rejectRequest(message: string): never {
  throw new RequestRejectedError(message)
}

interface Block {
  type: string
  text?: string
  id?: string
  tool_use_id?: string
  signature?: string
}

type Content = string | Block[] | null

export interface Schema {
  type?: string
  format?: string
  items?: Schema
  properties?: Record<string, Schema>
}

/** The fields of all protocols' requests that the server reads. */
export interface ModelRequestBody {
  stream?: boolean
  max_tokens?: number
  store?: boolean
  include?: string[]
  input?: {
    type?: string
    role?: string
    content: Content
    call_id?: string
    arguments: string
    encrypted_content?: string
  }[]
  tools?: {
    name: string
    input_schema: Schema
    parameters: Schema
    strict?: boolean
    function: { name: string; parameters: Schema }
  }[]
  messages: {
    role: string
    content: Content
    tool_calls?: { id: string; function: { arguments: string } }[]
    thinking?: string
    tool_call_id: string
    reasoning_content?: string
  }[]
}

export interface ParsedModelRequest {
  tools: { name: string; schema: Schema }[]
  messages: { role: string; text: string; calls: unknown[]; answers: unknown[]; reasoned: boolean }[]
}

export interface ScriptedReply {
  text: string
  calls: { id: string; name: string; json: string }[]
}

export interface MockProtocol {
  parseRequest(body: ModelRequestBody): ParsedModelRequest
  streamReply(reply: ScriptedReply, quirks: boolean): Iterable<string>
  contextLimitMessage: string
  /** The stream is lines of JSON, not server-sent events. */
  isNdjson?: boolean
}

const REASONING = 'thinking it over'

const toBlocks = (content: Content): Block[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? [])
const filterBlocks = (content: Content, type: string) =>
  toBlocks(content).filter((streamBlock) => streamBlock.type === type)
const getContentText = (content: Content) =>
  filterBlocks(content, 'text')
    .map((streamBlock) => streamBlock.text)
    .join('\n')
const splitText = (text: string) => text.match(/.{1,12}/gsu) ?? []

const formatEvent = (type: string, rest?: JsonObject) =>
  `event: ${type}\ndata: ${JSON.stringify({ type, ...rest })}\n\n`

function isJsonObject(json: string): boolean {
  try {
    return JSON.parse(json)?.constructor === Object
  } catch {
    return false
  }
}

export const openai: MockProtocol = {
  contextLimitMessage:
    "This model's maximum context length is exceeded. Please reduce the length of the messages.",
  parseRequest: (body) => ({
    tools: (body.tools ?? []).map(({ function: f }) => ({ name: f.name, schema: f.parameters })),
    messages: body.messages.map((m) => ({
      role: m.role,
      text: m.role === 'tool' ? '' : getContentText(m.content),
      calls: (m.tool_calls ?? []).map(({ id, function: f }) =>
        isJsonObject(f.arguments)
          ? id
          : rejectRequest(`tool-call arguments must be a JSON object: ${f.arguments}`),
      ),
      answers: m.role === 'tool' ? [m.tool_call_id] : [],
      reasoned: typeof m.reasoning_content === 'string',
    })),
  }),
  *streamReply({ text, calls }, quirks) {
    const formatFrame = (rest: JsonObject) =>
      `data: ${JSON.stringify({ id: 'scripted', object: 'chat.completion.chunk', model: 'scripted', ...rest })}\n\n`
    const formatChunk = (delta: JsonObject, finish_reason: string | null = null) =>
      formatFrame({ choices: [{ index: 0, delta, finish_reason }] })
    yield formatChunk({ role: 'assistant' })
    if (quirks) yield formatChunk({ reasoning_content: REASONING })
    for (const content of splitText(text)) yield formatChunk({ content })
    for (const [index, { id, name, json }] of calls.entries()) {
      const indexField = quirks ? {} : { index }
      yield formatChunk({
        tool_calls: [{ ...indexField, id, type: 'function', function: { name, arguments: '' } }],
      })
      for (const piece of splitText(json))
        yield formatChunk({ tool_calls: [{ ...indexField, function: { arguments: piece } }] })
      if (quirks) yield formatChunk({ tool_calls: [{ id: '', function: {} }] })
    }
    yield formatChunk({}, calls.length && !quirks ? 'tool_calls' : 'stop')
    yield formatFrame({
      choices: [],
      usage: { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 },
    })
    yield 'data: [DONE]\n\n'
  },
}

export const anthropic: MockProtocol = {
  contextLimitMessage: 'prompt is too long',
  parseRequest(body) {
    if (!body.max_tokens) rejectRequest('max_tokens is required')
    for (const { role, content } of body.messages) {
      if (!['user', 'assistant'].includes(role)) rejectRequest(`unexpected role ${role}`)
      if (!toBlocks(content).length || filterBlocks(content, 'text').some((streamBlock) => !streamBlock.text))
        rejectRequest('content must not be empty')
    }
    return {
      tools: (body.tools ?? []).map((tool) => ({ name: tool.name, schema: tool.input_schema })),
      messages: body.messages.map(({ role, content }) => ({
        role,
        text: getContentText(content),
        calls: filterBlocks(content, 'tool_use').map((streamBlock) => streamBlock.id),
        answers: filterBlocks(content, 'tool_result').map((streamBlock) => streamBlock.tool_use_id),
        reasoned: filterBlocks(content, 'thinking').some((streamBlock) => streamBlock.signature === 'signed'),
      })),
    }
  },
  *streamReply({ text, calls }, quirks) {
    let index = 0
    function* streamBlock(content_block: JsonObject, deltas: JsonObject[]) {
      yield formatEvent('content_block_start', { index, content_block })
      for (const delta of deltas) yield formatEvent('content_block_delta', { index, delta })
      yield formatEvent('content_block_stop', { index: index++ })
    }
    const usage = { input_tokens: 100, output_tokens: 1 }
    const message = {
      id: 'scripted',
      type: 'message',
      role: 'assistant',
      model: 'scripted',
      content: [],
      usage,
    }
    yield formatEvent('message_start', { message })
    if (quirks)
      yield* streamBlock({ type: 'thinking', thinking: '', signature: '' }, [
        { type: 'thinking_delta', thinking: REASONING },
        { type: 'signature_delta', signature: 'signed' },
      ])
    if (text)
      yield* streamBlock(
        { type: 'text', text: '' },
        splitText(text).map((piece) => ({ type: 'text_delta', text: piece })),
      )
    for (const { id, name, json } of calls)
      yield* streamBlock(
        { type: 'tool_use', id, name, input: {} },
        (json === '{}' ? [''] : splitText(json)).map((partial_json) => ({
          type: 'input_json_delta',
          partial_json,
        })),
      )
    const stop_reason = calls.length ? 'tool_use' : 'end_turn'
    yield formatEvent('message_delta', { delta: { stop_reason }, usage: { output_tokens: 10 } })
    yield formatEvent('message_stop')
  },
}

/** Follows `ResponseStreamEvent` and `ResponseInputItem` of the openai package. */
export const responses: MockProtocol = {
  contextLimitMessage:
    'Your input exceeds the context window of this model. Please adjust your input and try again.',
  parseRequest({ store, tools = [], input = [] }) {
    if (store !== false) rejectRequest('store must be false')
    if (tools.some(({ strict }) => strict !== false))
      rejectRequest('a strict schema must require every property')
    const messages: ParsedModelRequest['messages'] = []
    for (const { type = 'message', role, content, call_id, arguments: json, encrypted_content } of input) {
      const itemRole = type === 'function_call_output' ? 'tool' : (role ?? 'assistant')
      // Consecutive output items form one assistant message.
      if (itemRole !== 'assistant' || messages.at(-1)?.role !== 'assistant')
        messages.push({ role: itemRole, text: '', calls: [], answers: [], reasoned: false })
      const message = messages.at(-1) as ParsedModelRequest['messages'][number]
      if (type === 'reasoning' && encrypted_content !== 'encrypted')
        rejectRequest('Item not found. Items are not persisted when `store` is set to false.')
      if (type === 'function_call' && !isJsonObject(json))
        rejectRequest(`arguments must be a JSON object: ${json}`)
      if (type === 'reasoning') message.reasoned = true
      if (type === 'function_call') message.calls.push(call_id)
      if (type === 'function_call_output') message.answers.push(call_id)
      if (role === 'user') message.text = filterBlocks(content, 'input_text')[0]?.text ?? ''
    }
    return { tools: tools.map(({ name, parameters }) => ({ name, schema: parameters })), messages }
  },
  *streamReply({ text, calls }, quirks) {
    const output: JsonObject[] = []
    function* streamItem(item: JsonObject, emptyFields: JsonObject, deltaType: string, content: string) {
      const output_index = output.push(item) - 1
      yield formatEvent('response.output_item.added', { output_index, item: { ...item, ...emptyFields } })
      for (const delta of splitText(content))
        yield formatEvent(`response.${deltaType}.delta`, { output_index, delta })
      yield formatEvent('response.output_item.done', { output_index, item })
    }
    yield formatEvent('response.created', { response: { status: 'in_progress', output: [] } })
    if (quirks) {
      const summary = [{ type: 'summary_text', text: REASONING }]
      const item = { type: 'reasoning', id: 'rs_1', summary, encrypted_content: 'encrypted' }
      yield* streamItem(item, { summary: [], encrypted_content: 'enc' }, 'reasoning_summary_text', '')
    }
    if (text) {
      const content = [{ type: 'output_text', text, annotations: [] }]
      const item = { type: 'message', id: 'msg_1', role: 'assistant', status: 'completed', content }
      yield* streamItem(item, { content: [] }, 'output_text', text)
    }
    for (const { id, name, json } of calls) {
      const item = { type: 'function_call', id: `fc_${id}`, call_id: id, name, arguments: json }
      yield* streamItem(item, { arguments: '' }, 'function_call_arguments', json)
    }
    const usage = { input_tokens: 100, output_tokens: 10, input_tokens_details: { cached_tokens: 0 } }
    yield formatEvent('response.completed', {
      response: { status: 'completed', output: quirks ? [] : output, usage },
    })
  },
}

/** Follows `ChatRequest` and `ChatResponse` in Ollama's api/types.go. */
export const ollama: MockProtocol = {
  contextLimitMessage: 'the prompt is longer than the context length currently available to the model',
  isNdjson: true,
  parseRequest: ({ tools = [], messages }) => ({
    tools: tools.map(({ function: tool }) => ({ name: tool.name, schema: tool.parameters })),
    messages: messages.map(({ role, content, tool_calls = [], tool_call_id, thinking }) => ({
      role,
      text: typeof content === 'string' ? content : rejectRequest('content must be a string'),
      calls: tool_calls.map(({ id, function: call }) =>
        typeof call.arguments === 'object' ? id : rejectRequest('arguments must be an object'),
      ),
      answers: role === 'tool' ? [tool_call_id] : [],
      reasoned: thinking === REASONING,
    })),
  }),
  *streamReply({ text, calls }, quirks) {
    const formatLine = (message: JsonObject, fields: JsonObject = { done: false }) =>
      `${JSON.stringify({ message: { role: 'assistant', content: '', ...message }, ...fields })}\n`
    if (quirks) yield formatLine({ thinking: REASONING })
    for (const content of splitText(text)) yield formatLine({ content })
    for (const { id, name, json } of calls)
      yield formatLine({ tool_calls: [{ id, function: { name, arguments: JSON.parse(json) } }] })
    yield formatLine({}, { done: true, done_reason: 'stop', prompt_eval_count: 100, eval_count: 10 })
  },
}
