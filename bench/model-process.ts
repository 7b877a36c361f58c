import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'

// A model server for OpenAI's protocol that calls the tool named by the user's last word, and then replies. It is
// minimal, since it shares the machine with the measured process. It prints its base URL.

const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 }

function createReply({ role, content }: { role: string; content: string }) {
  if (role !== 'user') return { role: 'assistant', content: 'Here they are.' }
  const call = { name: content.split(' ').at(-1), arguments: '{"keyword":"tea"}' }
  return { role: 'assistant', tool_calls: [{ index: 0, id: 'call_1', type: 'function', function: call }] }
}

const server = createServer((request, response) => {
  const chunks: Buffer[] = []
  request.on('data', (chunk) => chunks.push(chunk))
  request.on('end', () => {
    const { messages, stream } = JSON.parse(Buffer.concat(chunks).toString())
    const message = createReply(messages.at(-1))
    const choice = {
      [stream ? 'delta' : 'message']: message,
      finish_reason: message.content ? 'stop' : 'tool_calls',
    }
    const json = JSON.stringify({ choices: [choice], usage })
    response.setHeader('content-type', stream ? 'text/event-stream' : 'application/json')
    response.end(stream ? `data: ${json}\n\ndata: [DONE]\n\n` : json)
  })
})
server.listen(0, '127.0.0.1', () =>
  console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`),
)
