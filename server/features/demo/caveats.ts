import type { LogEvent } from '../../../protocol/events/events.ts'
import { type Caveat, SHIPPED_PROFILE } from '../../../protocol/features/demo/caveats.ts'
import { listAvailableApis } from '../../../protocol/platform/apis.ts'
import { PROFILES, type Profile, type ProfileName } from '../../../protocol/platform/profiles.ts'
import { toProjectPath } from '../../project/paths.ts'
import type { Project } from '../../project/project.ts'
import { type Program, ProgramReader } from '../check/syntax/program.ts'
import { getGlobalPath } from '../check/syntax/tree.ts'

const AGENT_APIS = ['wx.openAgent', 'wx.navigateBackAgent', 'wx.onAgentOpen']

const getStartProfile = (events: readonly LogEvent[]) => (events[0] as LogEvent<'start'>).profile

const isFeatureUnshipped = (profile: ProfileName, feature: keyof Profile) =>
  PROFILES[profile][feature] && !PROFILES[SHIPPED_PROFILE][feature]

const listCalledGlobals = ({ calls }: Program) => calls.map(({ callee }) => getGlobalPath(callee) ?? '')

function listCardCaveats(events: readonly LogEvent[], project?: Project): Caveat[] {
  if (!isFeatureUnshipped(getStartProfile(events), 'cards')) return []
  const callIdsWithCards = new Set(events.flatMap((event) => (event.type === 'card' ? event.call : [])))
  const shownNames = events.flatMap((event) =>
    event.type === 'call' && callIdsWithCards.has(event.id) ? event.name : [],
  )
  const otherNames = (project?.skills ?? [])
    .flatMap(({ apis }) => apis)
    .flatMap(({ name, card }) => (card && !shownNames.includes(name) ? name : []))
  return [
    { kind: 'cards', names: shownNames },
    { kind: 'other-cards', names: otherNames },
  ]
}

async function listApiCaveats(events: readonly LogEvent[], project?: Project): Promise<Caveat[]> {
  const profile = getStartProfile(events)
  const shippedApis = new Set(listAvailableApis('interface', SHIPPED_PROFILE))
  const removedApis = listAvailableApis('interface', profile).flatMap((name) =>
    shippedApis.has(name) ? [] : `wx.${name}`,
  )
  const interfaceCalls = events.flatMap((event) =>
    event.type === 'wx' && event.realm === 'interfaces' ? `wx.${event.api}` : [],
  )
  const pageCalls: string[] = []
  if (project) {
    const programs = new ProgramReader(project)
    for (const { path, apis } of removedApis.length ? project.skills : []) {
      const names = apis.map(({ name }) => name)
      interfaceCalls.push(
        ...listCalledGlobals(await programs.readProgram(toProjectPath('index.js', path), names)),
      )
    }
    for (const page of isFeatureUnshipped(profile, 'agentFromPages') ? ['app', ...project.pages] : [])
      pageCalls.push(...listCalledGlobals(await programs.readProgram(`${page}.js`)))
  }
  return [
    { kind: 'panels', names: removedApis.filter((name) => interfaceCalls.includes(name)) },
    { kind: 'agent', names: AGENT_APIS.filter((name) => pageCalls.includes(name)) },
  ]
}

/** Lists the differences from the released WeChat: in `events` and, given `project`, in possible later turns. */
export async function listCaveats(events: readonly LogEvent[], project?: Project): Promise<Caveat[]> {
  const availableProject = project?.absent ? undefined : project
  const caveats = [
    ...listCardCaveats(events, availableProject),
    ...(await listApiCaveats(events, availableProject)),
  ]
    .filter(({ names }) => names.length > 0)
    .map(({ kind, names }) => ({ kind, names: [...new Set(names)] }))
  const usedOfflineModel = events.some((event) => event.type === 'model' && event.model === 'offline')
  return usedOfflineModel ? [...caveats, { kind: 'offline', names: [] }] : caveats
}
