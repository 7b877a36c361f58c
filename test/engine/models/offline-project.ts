import { offlineModel } from '../../../server/models/offline/index.ts'

export const createStringSchema = (description, keywords = {}) => ({
  type: 'string',
  description,
  ...keywords,
})

/** `fields` names a required property with a trailing `!`. */
export const createTool = (skill, name, description, fields = {}, card = true) => ({
  skill,
  name,
  description,
  card,
  inputSchema: {
    type: 'object',
    properties: Object.fromEntries(
      Object.entries(fields).map(([key, schema]) => [key.replace('!', ''), schema]),
    ),
    required: Object.keys(fields)
      .filter((key) => key.endsWith('!'))
      .map((key) => key.slice(0, -1)),
  },
})

/** Simulates the agent loop. `results` maps an interface's name to its result, or to a function that returns it. */
export function startOfflineChat(tools, results = {}, skills = undefined) {
  const names = [...new Set(tools.map((tool) => tool.skill))]
  const offer = {
    system: '',
    tools,
    skills: skills ?? names.map((name) => ({ name, description: '', instructions: '' })),
  }
  const messages = [
    {
      role: 'context',
      source: 'date',
      text: 'Current date and time: 2027-01-02 16:40 Saturday (Asia/Shanghai)',
    },
  ]
  async function sendMessage(message) {
    messages.push(typeof message === 'string' ? { role: 'user', text: message } : message)
    const calls = []
    for (let step = 0; step < 8; step++) {
      let streamed = ''
      const onText = (delta) => {
        streamed += delta
      }
      const reply = await offlineModel.respond(
        { ...offer, messages },
        { signal: new AbortController().signal, onText },
      )
      const outcomes = reply.calls.map(({ name, arguments: json }) => {
        const args = JSON.parse(json)
        calls.push([name, args])
        const result = typeof results[name] === 'function' ? results[name](args) : results[name]
        return { tool: name, arguments: args, isError: false, text: '', ...result }
      })
      messages.push(JSON.parse(JSON.stringify({ role: 'assistant', model: 'offline', reply, outcomes })))
      if (!outcomes.length) return { calls, text: reply.text, streamed }
    }
    throw new Error('The turn did not end.')
  }
  return { sendMessage, messages, offer }
}
