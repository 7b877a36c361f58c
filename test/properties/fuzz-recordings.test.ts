import { expect, onTestFinished, test } from 'vitest'
import { MpsimError } from '../../protocol/errors/index.ts'
import { Conversation } from '../../server/conversation/conversation.ts'
import { tapText } from '../../server/driver/headless-driver.ts'
import { NetworkLog } from '../../server/features/backends/network-log.ts'
import { listCaveats } from '../../server/features/demo/caveats.ts'
import { exportDemo } from '../../server/features/demo/export/index.ts'
import { takeOverConversation } from '../../server/features/demo/take-over.ts'
import { draftCase } from '../../server/features/evaluation/capture/draft.ts'
import { rebuildStepRequest } from '../../server/features/inspector/request.ts'
import { Timeline } from '../../server/features/inspector/timeline.ts'
import { parseRecording } from '../../server/features/recording/read.ts'
import {
  convertRecordingToSnapshot,
  createPortableRecording,
  createRecording,
} from '../../server/features/recording/record.ts'
import { replayRecording } from '../../server/features/recording/replay.ts'
import { findModelStep, sampleModelStep } from '../../server/features/sampling/sample.ts'
import { Store } from '../../server/store/store.ts'
import { startConversation } from '../support/conversation.ts'
import { createFullProjectFiles, exerciseFullProject } from '../support/full-project.ts'
import { writeProject } from '../support/project.ts'
import {
  createJsonMutants,
  expectNoInternalError,
  FUZZ_TIMEOUT,
  ignoreRejection,
  runFuzzTest,
} from './fuzz.ts'

test(
  'a mutated recording is rejected, or can be opened, inspected, replayed, exported, sampled and taken over',
  FUZZ_TIMEOUT,
  async () => {
    const source = await startConversation(createFullProjectFiles(), { seed: 1, frozenAt: 1.8e12 })
    await exerciseFullProject(source)
    const { project, model } = source
    const store = new Store(writeProject({}))
    onTestFinished(() => store.close())
    const options = { project, network: 'off', store, model, timeoutMs: 2000 }
    let openedCount = 0

    await runFuzzTest(createJsonMutants(await createPortableRecording(source)), 60, async ({ text }) => {
      const recording = await Promise.try(parseRecording, text, 'a.json').catch((error) => {
        if (!(error instanceof MpsimError)) throw error
      })
      if (!recording) return
      openedCount++
      const { events } = recording
      const conversation = Conversation.from(convertRecordingToSnapshot(recording), options)
      try {
        expect(store.readEvents(conversation.id)).toHaveLength(conversation.events.length)
        store.listSummaries(project.root)
        new Timeline(events).getRowsSince(0)
        new NetworkLog(events)
        await listCaveats(events, project)
        await ignoreRejection(() => exportDemo(recording, ['拿铁']))
        await ignoreRejection(() => replayRecording(project, recording))
        await ignoreRejection(() => draftCase(conversation, {}))
        await ignoreRejection(async () => {
          const { seq } = findModelStep(events).step
          await rebuildStepRequest(events, seq)
          await sampleModelStep(conversation.snapshot, seq, { project, models: [model], n: 1 })
        })
        const fork = await ignoreRejection(() =>
          takeOverConversation(conversation, events.length - 1, options),
        )
        await fork?.done.finally(() => fork.conversation.close())
        await ignoreRejection(() => tapText(conversation, 'Ask'))
        await conversation.sendMessage('order')
        expectNoInternalError(conversation.events.findLast(({ type }) => type === 'turn-end').message)
        parseRecording(JSON.stringify(createRecording(conversation)), 'b.json')
      } finally {
        await conversation.close()
      }
    })
    expect(openedCount).toBeGreaterThan(10)
  },
)
