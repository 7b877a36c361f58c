import type { ModelRequest } from '../model.ts'
import { getInterfaceCatalog } from './catalog.ts'
import { readChatState } from './chat-state.ts'
import { planStep } from './plan.ts'
import { isChinese } from './terms.ts'

const MAX_PHRASE_COUNT = 24

/**
 * Returns the `phrases` that this model could act on next, starting with one per interface that was not just
 * called.
 */
export function orderPhrases(request: ModelRequest, phrases: string[]): string[] {
  const catalog = getInterfaceCatalog(request)
  const { chinese, recentResults } = readChatState(request.messages)
  const last = recentResults.find((source) => typeof source !== 'string')?.tool
  const getSkillName = (tool = '') => catalog.apis.get(tool)?.tool.skill
  const seen = new Set([last])
  const sameLanguagePhrases = phrases.filter((phrase) => isChinese(phrase) === chinese)
  return (sameLanguagePhrases.length ? sameLanguagePhrases : phrases)
    .slice(0, MAX_PHRASE_COUNT)
    .flatMap((text) => {
      const { calls, goals } = planStep(catalog, readChatState([...request.messages, { role: 'user', text }]))
      const tool = goals[0]?.tool ?? calls[0]?.name
      if (!tool) return []
      const distance = (getSkillName(tool) === getSkillName(last) ? 0 : 2) + (seen.has(tool) ? 1 : 0)
      seen.add(tool)
      return { text, distance }
    })
    .toSorted((a, b) => a.distance - b.distance)
    .map(({ text }) => text)
}
