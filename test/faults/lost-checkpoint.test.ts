import { expect, onTestFinished, test } from 'vitest'
import { Conversation } from '../../server/conversation/conversation.ts'
import { getVisibleText } from '../../server/driver/headless-driver.ts'
import { Store } from '../../server/store/store.ts'
import { startWithPages } from '../support/pages.ts'
import { writeProject } from '../support/project.ts'

test('a log truncated at any event, with no checkpoint, reopens with no blank card or page', async () => {
  const { chat, home } = await startWithPages({ home: {} })
  await chat.callInterface('show', { size: 'large' })
  await home()
  const store = new Store(writeProject({}))
  onTestFinished(() => store.close())

  for (let length = chat.transcript.getCard('card-1').card.seq + 1; length <= chat.events.length; length++) {
    store.append(`cut ${length}`, chat.project.root, chat.events.slice(0, length))
    const reopened = Conversation.open(`cut ${length}`, { store, project: chat.project, network: 'off' })
    await reopened.waitUntilIdle()
    const pages = reopened.transcript.screen?.pages.map(({ surface }) => surface) ?? []
    expect([...reopened.surfaces.keys()]).toEqual(expect.arrayContaining(['card-1', ...pages]))
    expect(getVisibleText(reopened)).toContain(pages.length ? 'home' : 'Details large')
    await reopened.close()
  }
})
