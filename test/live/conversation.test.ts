import { expect, onTestFinished, test } from 'vitest'
import { Conversation } from '../../server/conversation/conversation.ts'
import { examplesPath } from '../../server/install.ts'
import { createModel } from '../../server/models/index.ts'
import { loadProject } from '../../server/project/load.ts'

const {
  MPSIM_LIVE_URL: url,
  MPSIM_LIVE_MODEL: name = 'default',
  MPSIM_LIVE_KEY: key,
  MPSIM_LIVE_PROVIDERS: providers = 'openai,anthropic',
} = process.env

if (!url)
  throw new Error('Set MPSIM_LIVE_URL to a base URL such as http://127.0.0.1:8080/v1. See docs/models.md.')

test.each(providers.split(','))('a real model looks up the weather through %s', async (provider) => {
  const project = await loadProject(examplesPath, { skills: ['weather'] })
  const conversation = Conversation.start({ project, network: 'off' })
  onTestFinished(() => conversation.close())
  const baseUrl = provider === 'anthropic' ? url.replace(/\/v1\/?$/, '') : url
  conversation.model = createModel({ model: `${provider}/${name}`, baseUrl, key })

  await conversation.sendMessage("What's the weather in London?")

  const findEvents = (type) => conversation.events.filter((event) => event.type === type)
  const steps = findEvents('model')
  for (const { reply, ms } of steps)
    console.log(`${provider}, ${Math.round(ms)} ms: ${JSON.stringify(reply)}`)
  expect(findEvents('turn-end')).toMatchObject([{ outcome: 'done' }])
  expect(findEvents('call')[0]).toMatchObject({
    by: 'model',
    name: 'getWeather',
    arguments: { city: expect.stringMatching(/london|伦敦/i) },
  })
  expect(findEvents('card')).not.toEqual([])
  expect(steps.at(-1).reply.text).not.toBe('')
})
