import type { Diagnostic, SourceLocation } from '../../../../protocol/diagnostics/index.ts'
import { isAppOwner } from '../../../../protocol/events/transcript.ts'
import type { EntryPoint } from '../../../../protocol/platform/entry-points.ts'
import { appendQuery, encodeQuery, parsePageUrl } from '../../../../protocol/wx/page-url.ts'
import type { Conversation } from '../../../conversation/conversation.ts'
import type { Project } from '../../../project/project.ts'
import { generateSampleValue } from '../../../project/sample-values.ts'
import { parseSkill } from '../parsed-skill.ts'
import { ProgramReader } from '../syntax/program.ts'
import { getCalleeName, getNodeLocation } from '../syntax/tree.ts'
import { resolvePartialString, resolveShapes, UNKNOWN_TEXT } from '../syntax/values.ts'
import type { MountedCard } from './cards.ts'
import { type CheckRunOutcome, hasThrown, isEmptySurface } from './outcomes.ts'

const OPEN_METHOD_NAME = 'openDetailPage'
const MAX_TAPS_PER_CARD = 50

/** A half-screen page that a card opens. */
interface HalfScreenPageTarget {
  card: MountedCard
  url: string
  hasRealQuery: boolean
  location: SourceLocation
}

/** Taps each element of `card` that has a tap listener, and returns the URLs passed to `openDetailPage`. */
async function collectTappedUrls({ conversation, item }: MountedCard): Promise<string[]> {
  const { id } = item.card
  const tappableNodes = [...(conversation.surfaces.get(id)?.nodes.values() ?? [])].filter(
    (node) => 'tag' in node && node.events?.includes('tap'),
  )
  const startIndex = conversation.events.length
  await conversation.developer.tapCardNodes(
    id,
    tappableNodes.slice(0, MAX_TAPS_PER_CARD).map((node) => node.id),
  )
  return conversation.events
    .slice(startIndex)
    .flatMap((event) => (event.type === 'delivery' && event.outward) || [])
    .flatMap((effect) => (effect.type === 'act' && effect.act.name === 'detail-page' ? effect.act.url : []))
}

/** The pages that taps on `cards` open, followed by the URLs in their code, which taps may not have reached. */
async function findHalfScreenPages(project: Project, cards: MountedCard[]): Promise<HalfScreenPageTarget[]> {
  if (!project.listScripts().some((file) => project.readText(file)?.includes(OPEN_METHOD_NAME))) return []
  const programs = new ProgramReader(project)
  const tapped: HalfScreenPageTarget[] = []
  const named: HalfScreenPageTarget[] = []
  for (const skill of project.skills) {
    const components = (await parseSkill(project, programs, skill))?.components ?? []
    for (const card of cards) {
      const calls = components
        .filter((component) => component.card.path === card.item.card.component)
        .flatMap(({ program }) => program.calls.filter((call) => getCalleeName(call) === OPEN_METHOD_NAME))
      const callSites = calls.map((call) => {
        const url = call.arguments[0] && resolveShapes({ node: call.arguments[0] })[0]?.fields.get('url')
        const text = url ? resolvePartialString(url) : UNKNOWN_TEXT
        return { text, path: text.replace(/\?.*/s, ''), location: getNodeLocation(call) }
      })
      const [firstCallSite] = callSites
      if (!firstCallSite) continue
      for (const url of await collectTappedUrls(card)) {
        const { location } = callSites.find(({ path }) => url.startsWith(path)) ?? firstCallSite
        tapped.push({ card, url, hasRealQuery: card.hasRealData, location })
      }
      for (const { text, path, location } of callSites)
        if (!path.includes(UNKNOWN_TEXT))
          named.push({ card, url: text.includes(UNKNOWN_TEXT) ? path : text, hasRealQuery: false, location })
    }
  }
  return [...tapped, ...named]
}

export interface PageTarget {
  path: string
  conversation: Conversation
  /** Whether the project's own code produced the query. Otherwise it is generated or absent. */
  hasRealQuery: boolean
  /** Where the project names the page. */
  location?: SourceLocation
  open(): Promise<void>
}

export interface OpenedPage {
  target: PageTarget
  isDrawn: boolean
  outcome: CheckRunOutcome<'pages'>
  diagnostics: Diagnostic[]
}

const toPagePath = (url: string) => parsePageUrl(url)?.path ?? url

function createTarget(
  conversation: Conversation,
  url: string,
  entryPoint: EntryPoint,
  hasRealQuery: boolean,
): PageTarget {
  return {
    path: toPagePath(url),
    conversation,
    hasRealQuery,
    open: () => conversation.input.openEntryPoint(entryPoint),
  }
}

/** The handoffs and page links that the calls of `conversation` returned. */
function* listReturnedTargets(conversation: Conversation): Generator<PageTarget> {
  const { items, links } = conversation.transcript
  for (const item of items)
    if (item.type === 'entry')
      yield createTarget(conversation, item.entry.url, { kind: 'entry', entry: item.entry.id }, true)
  for (const path of links.keys()) yield createTarget(conversation, path, { kind: 'link', path }, true)
}

function* listRelatedTargets({
  conversation,
  item: { card },
  hasRealData,
}: MountedCard): Generator<PageTarget> {
  const url = conversation.transcript.getCard(card.id)?.relatedPage
  const location = { file: `${card.component}.wxml` }
  if (url)
    yield { ...createTarget(conversation, url, { kind: 'related', card: card.id }, hasRealData), location }
}

function* listDeclaredTargets(
  { skills, pageMetadata }: Project,
  conversation: Conversation,
): Generator<PageTarget> {
  const createHomeTarget = (path: string) => createTarget(conversation, path, { kind: 'home', path }, false)
  for (const { apis, cards } of skills) {
    for (const { pagePath, location } of apis)
      if (pagePath) yield { ...createHomeTarget(pagePath), location: location }
    for (const { relatedPage, path } of cards)
      if (relatedPage) yield { ...createHomeTarget(relatedPage), location: { file: `${path}.wxml` } }
  }
  for (const { path, query } of pageMetadata)
    yield createHomeTarget(
      appendQuery(path, encodeQuery(Object(generateSampleValue(query, { optional: false })))),
    )
}

/** One target for each page that the skills lead to. A target with a real query is preferred. */
export async function findPageTargets(
  project: Project,
  conversations: Conversation[],
  cards: MountedCard[],
): Promise<PageTarget[]> {
  const halfScreenTargets = (await findHalfScreenPages(project, cards)).map(
    ({ card: { conversation, item }, url, hasRealQuery, location }): PageTarget => ({
      path: toPagePath(url),
      conversation,
      hasRealQuery,
      location,
      open: () => conversation.developer.openHalfScreenPage(item.card.id, url),
    }),
  )
  const targets = [
    ...conversations.flatMap((conversation) => [...listReturnedTargets(conversation)]),
    ...halfScreenTargets,
    ...cards.flatMap((card) => [...listRelatedTargets(card)]),
    ...(conversations[0] ? listDeclaredTargets(project, conversations[0]) : []),
  ]
  return [...Map.groupBy(targets, ({ path }) => path).values()].flatMap(
    (group) => group.find(({ hasRealQuery }) => hasRealQuery) ?? group.slice(0, 1),
  )
}

export async function openPageTarget(target: PageTarget): Promise<OpenedPage> {
  const { conversation } = target
  const startIndex = conversation.events.length
  const isTopPageEmpty = () =>
    isEmptySurface(conversation.surfaces.get(conversation.transcript.screen?.pages.at(-1)?.surface ?? ''))
  await target.open()
  await conversation.waitUntilIdle()
  // Its content may depend on a pending request or timer.
  if (isTopPageEmpty()) await conversation.waitUntilInteractive()
  const isEmpty = isTopPageEmpty()
  await conversation.input.performNavigation({ action: 'close' })
  const events = conversation.events.slice(startIndex)
  const diagnostics = events.flatMap((event) =>
    event.type === 'diagnostic' &&
    (event.diagnostic.code === 'no-such-page' || isAppOwner(event.owner ?? 'app'))
      ? event.diagnostic
      : [],
  )
  const isDrawn =
    events.some((event) => event.type === 'screen' && event.screen) &&
    !events.some(({ type }) => type === 'page-failed')
  const outcome = !isDrawn || hasThrown(diagnostics) ? 'failed' : isEmpty ? 'empty' : 'succeeded'
  return { target, isDrawn, outcome, diagnostics }
}
