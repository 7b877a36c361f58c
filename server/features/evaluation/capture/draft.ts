import { MpsimError } from '../../../../protocol/errors/index.ts'
import type { LogEvent } from '../../../../protocol/events/events.ts'
import type { CaseDraft, CaseDraftOptions } from '../../../../protocol/features/evaluation/procedures.ts'
import { TEXT_DECISION } from '../../../../protocol/features/evaluation/results.ts'
import { mapStrings } from '../../../../protocol/json.ts'
import type { Conversation } from '../../../conversation/conversation.ts'
import { SourceSnapshot } from '../../../project/snapshot.ts'
import { createReplayedRecording } from '../../recording/record.ts'
import { CASE_FILE_VERSION, type CaseFixture, type CaseTurn, type Expectation } from '../cases/schema.ts'
import {
  createExpectations,
  createOutcomeExpectation,
  createStabilityPredicate,
  getShortName,
  observeRecording,
} from './expectation-builder.ts'
import { createUrlMocks, extractPresetResponses, extractRequests } from './fixture.ts'
import { rerunCase } from './rerun.ts'
import { toYaml } from './save.ts'
import { extractUserActions } from './user-actions.ts'

const MAX_NAME_LENGTH = 40
const MIN_PASSWORD_LENGTH = 6

/**
 * Masks the text typed into password fields. A short password must equal `text`, since it could be part of any
 * word.
 */
function maskPasswords(text: string, passwords: string[]): string {
  const found = passwords.filter((it) => it === text || it.length >= MIN_PASSWORD_LENGTH)
  // A PIN field may accept only a fixed number of digits.
  const createPlaceholder = (password: string) =>
    /^\d+$/.test(password) ? '0'.repeat(password.length) : 'MASKEDx1'
  return found.reduce((rest, password) => rest.replaceAll(password, createPlaceholder(password)), text)
}

function createFixture({ seed, storage }: LogEvent<'start'>, time: number): CaseFixture {
  const values = Object.entries(storage).map(([key, json]) => [key, JSON.parse(json)])
  return {
    time: new Date(time).toISOString(),
    seed,
    ...(values.length > 0 && { storage: Object.fromEntries(values) }),
  }
}

const addExpectation = (turn: CaseTurn, expect: Expectation = {}): CaseTurn =>
  Object.keys(expect).length ? { ...turn, expect } : turn

/**
 * Creates a case that repeats the user's actions and expects their results, with the storage and mocks that it
 * needs.
 */
export async function draftCase(
  conversation: Conversation,
  { name: requestedName, correction }: CaseDraftOptions = {},
): Promise<CaseDraft> {
  const { project, profile } = conversation
  const recording = await createReplayedRecording(conversation, { preservesProjectData: true })
  const { actions, notes } = extractUserActions(recording)
  if (!actions.length) throw new MpsimError('case-draft-empty')
  if (profile !== project.config.profile) notes.addNote('otherProfile', profile)
  const recordedTurns = observeRecording(recording, actions)
  const correctedTurn = correction && recordedTurns[correction.turn]
  if (correction && correctedTurn?.turn.user === undefined)
    throw new MpsimError('case-turn-not-message', { index: correction.turn })

  const passwords = actions.flatMap(({ isPassword, turn }) => (isPassword && turn.type) || [])
  const maskValue = <Value>(value: Value) => mapStrings(value, (text) => maskPasswords(text, passwords))
  const fixture = createFixture(recording.events[0] as LogEvent<'start'>, recordedTurns[0]?.time ?? 0)
  const savedTurns = recordedTurns.slice(0, correction?.turn)
  const exchanges = extractRequests(
    recording.events.slice(actions[0]?.seq, actions[savedTurns.length]?.seq),
    notes,
  )
  const fixedInputs = [
    actions.map(({ turn }) => turn),
    fixture.storage,
    exchanges.map(({ response }) => response.data),
  ]
  const isFixed = createStabilityPredicate(new SourceSnapshot(project.root).texts, fixedInputs)
  const isStable = (text: string) => maskValue(text) === text && isFixed(text)
  if (exchanges.length) fixture.mocks = createUrlMocks(exchanges, isStable)
  const answers = extractPresetResponses(recording.events)
  if (Object.keys(answers).length) fixture.answers = answers

  const outcomeTurns = savedTurns.map((recordedTurn) =>
    addExpectation(recordedTurn.turn, createOutcomeExpectation(project, recordedTurn)),
  )
  const reruns = await rerunCase(
    conversation,
    maskValue(recording.events),
    maskValue(outcomeTurns),
    maskValue(fixture),
  )
  const expectations = createExpectations(project, savedTurns, reruns, isStable)
  const turns = savedTurns.map(({ turn }, index) => addExpectation(turn, expectations[index]))
  const { problem } = reruns[0] ?? {}
  if (problem) notes.addNote('failedRerun', problem)
  if (expectations.some(({ allowErrors }) => allowErrors)) notes.addNote('allowedErrors')
  if (savedTurns.some(({ date }) => date !== recordedTurns[0]?.date)) notes.addNote('changedDate')
  // Later turns depend on the incorrect choice, so the case ends at the corrected turn.
  if (correctedTurn) turns.push({ ...correctedTurn.turn, expect: { chooses: correction.chooses } })

  const firstMessage = actions.find(({ turn }) => turn.user)?.turn.user ?? project.name
  const name =
    requestedName?.trim() ||
    [...maskValue(firstMessage).replace(/\s+/g, ' ').trim()].slice(0, MAX_NAME_LENGTH).join('')
  const cases = [{ name, fixture: name, turns: maskValue(turns) }]
  const yaml = toYaml({ version: CASE_FILE_VERSION, cases, fixtures: { [name]: maskValue(fixture) } })
  return {
    name,
    yaml,
    decisions: recordedTurns.flatMap(({ turn: { user }, observation }, turn) => {
      const [first] = observation.calls
      return user === undefined
        ? []
        : { turn, user, chosen: first ? getShortName(project, first) : TEXT_DECISION }
    }),
    choices: [
      ...project.skills.flatMap(({ apis }) => apis.map((api) => getShortName(project, api))),
      TEXT_DECISION,
    ],
    masked:
      recording.masked.filter(({ placeholder }) => yaml.includes(placeholder)).length + passwords.length,
    notes: notes.listNotes(),
  }
}
