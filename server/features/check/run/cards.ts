import { readFile } from 'node:fs/promises'
import type { Browser } from 'playwright-core'
import { createTextResult } from '../../../../protocol/events/result.ts'
import type { CardItem } from '../../../../protocol/events/transcript.ts'
import type {
  ContactSheetCard,
  ContactSheetMeasurement,
} from '../../../../protocol/features/check/contact-sheet.ts'
import { isObject } from '../../../../protocol/json.ts'
import { type Device, getCardDimensions } from '../../../../protocol/wx/device.ts'
import type { Conversation } from '../../../conversation/conversation.ts'
import { getDistPath } from '../../../install.ts'
import type { Skill } from '../../../project/project.ts'
import { generateSampleValue } from '../../../project/sample-values.ts'

/** Requests to this origin are intercepted and fulfilled. All others are aborted. */
const ORIGIN = 'http://contact-sheet.invalid'

/**
 * Renders `cards` in `browser`, reports each card's height to it, and saves a screenshot of both themes to `file`.
 */
export async function renderContactSheet(
  browser: Browser,
  cards: MountedCard[],
  device: Device,
  file: string,
): Promise<void> {
  const paintedCards = cards.flatMap((card) => {
    const tree = card.conversation.surfaces.get(card.item.card.id)
    return tree && !card.item.failure ? { ...card, card, paint: tree.toPaint() } : []
  })
  const page = await browser.newPage({
    viewport: { width: 6 * (getCardDimensions(device).width + 16) + 16, height: 200 },
  })
  await page.route('**/*', async (route) => {
    const { origin, pathname, searchParams } = new URL(route.request().url())
    if (origin !== ORIGIN) return route.abort()
    if (pathname === '/')
      return route.fulfill({ contentType: 'text/html', body: '<!doctype html><meta charset="utf-8">' })
    const asset = await paintedCards[Number(pathname.slice(1))]?.conversation.assets.loadAsset(
      searchParams.get('src') ?? '',
    )
    return asset ? route.fulfill({ contentType: asset.type, body: Buffer.from(asset.bytes) }) : route.abort()
  })
  await page.goto(ORIGIN)
  await page.evaluate(await readFile(getDistPath('contact-sheet.js'), 'utf8'))
  const sheet: ContactSheetCard[] = paintedCards.map(({ item, paint, hasRealData }) => ({
    caption: `${item.card.component
      .replace(/\/index$/, '')
      .split('/')
      .at(-1)}${hasRealData ? '' : ' (sample data)'}`,
    paint,
  }))
  const measurements: ContactSheetMeasurement[] = await page.evaluate(
    `drawSheet(${JSON.stringify(sheet)}, ${device.screenWidth})`,
  )
  await page.screenshot({ path: file, fullPage: true })

  for (const [index, { card, conversation, item, hasRealData }] of paintedCards.entries()) {
    const { contentHeight, blank } = measurements[index] as ContactSheetMeasurement
    card.isBlank = blank
    if (hasRealData) await conversation.input.recordContentHeight(item.card.id, contentHeight)
  }
}

export interface MountedCard {
  conversation: Conversation
  item: CardItem
  /** Whether the data came from an interface call. Otherwise it was generated from the schema, or is empty. */
  hasRealData: boolean
  /** Set by layout, if there is a browser: whether no text or image is displayed. */
  isBlank?: boolean
}

/** Returns one mounted card per card of `skill`: the one that a call mounted, or else one with sample data. */
export async function mountAllCards(conversation: Conversation, skill: Skill): Promise<MountedCard[]> {
  const { events, transcript } = conversation
  const mounted: MountedCard[] = []
  for (const card of skill.cards) {
    const cardEvents = events
      .filter((it) => it.type === 'card')
      .filter(({ component }) => component === card.path)
    let id = (cardEvents.find((it) => transcript.getCard(it.id)?.failure) ?? cardEvents.at(-1))?.id
    if (!id) {
      const data = generateSampleValue(skill.apis.find((api) => api.card === card)?.outputSchema, {
        optional: true,
      })
      const result = { ...createTextResult(''), structuredContent: isObject(data) ? data : {}, _meta: {} }
      id = await conversation.developer.previewCard({ skill: skill.name, card, input: {}, result })
    }
    mounted.push({
      conversation,
      item: transcript.getCard(id) as CardItem,
      hasRealData: cardEvents.length > 0,
    })
  }
  return mounted
}
