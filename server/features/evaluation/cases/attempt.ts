import { resolve } from 'node:path'
import {
  type AttemptProblem,
  type CaseAttempt,
  TEXT_DECISION,
} from '../../../../protocol/features/evaluation/results.ts'
import { prewarmSandbox } from '../../../../sandbox/host/process.ts'
import type { Conversation } from '../../../conversation/conversation.ts'
import {
  cancelDialogsUntil,
  isDialogAction,
  performUserAction,
  type UserAction,
} from '../../../driver/user-actions.ts'
import {
  findFailedExpectation,
  getExpectedCallName,
  hasCallName,
  type TurnObservation,
  toItemList,
} from './expectations.ts'
import { findAttemptError, observeCalls, observeTurn } from './observe.ts'
import { type Case, type CaseTurn, type Expectation, TURN_ACTIONS } from './schema.ts'

function toUserAction(turn: CaseTurn, directory: string): UserAction {
  const type = TURN_ACTIONS.find((action) => turn[action] !== undefined) as UserAction['type']
  return {
    type,
    text: turn.user ?? turn.tap ?? turn.type,
    into: turn.into,
    nth: turn.nth,
    files: toItemList(turn.attach).map((file) => resolve(directory, file)),
    decideOnly: turn.expect?.chooses !== undefined,
  }
}

/** Returns the confusion matrix entry of a turn that specifies the model's first decision. */
function getTurnDecisions(
  { user, expect = {} }: CaseTurn,
  { calls }: TurnObservation,
): CaseAttempt['decisions'] {
  const { chooses, calls: listed, order } = expect
  const first = listed && (order === 'any' ? listed : listed.slice(0, 1))
  const options = (chooses === undefined ? (first ?? []) : toItemList(chooses)).map(getExpectedCallName)
  if (user === undefined || (!options.length && !listed)) return []
  const isExpected = (call: (typeof calls)[number]) => options.some((option) => hasCallName(call, option))
  // Calls that precede the expected call, such as a lookup, do not count as an incorrect choice.
  const call = (chooses === undefined && calls.find(isExpected)) || calls[0]
  const chosen = call?.name ?? TEXT_DECISION
  const isMatch = call ? isExpected(call) : options.includes(TEXT_DECISION)
  return [{ expected: isMatch ? chosen : (options[0]?.replace(/^.*\//, '') ?? TEXT_DECISION), chosen }]
}

/** Runs `turns` in a new conversation, and stops at the first failure. */
export async function runCaseAttempt(
  conversation: Conversation,
  { turns, directory }: Pick<Case, 'turns' | 'directory'>,
  onTurnPassed?: (observation: TurnObservation) => void,
) {
  const decisions: CaseAttempt['decisions'] = []
  // A turn whose call waits for a dialog is checked again until that call has its result.
  let pendingTurns: { index: number; expect: Expectation; seen: TurnObservation }[] = []
  const actions = turns.map((turn) => toUserAction(turn, directory))
  if (!actions[0]?.decideOnly) prewarmSandbox(conversation.device)
  for (const [index, turn] of turns.entries()) {
    const fromSeq = conversation.events.length
    const [userAction, next] = [actions[index] as UserAction, actions[index + 1]]
    const actionError = await performUserAction(conversation, userAction)
    await cancelDialogsUntil(conversation, ({ question }) =>
      next ? isDialogAction(conversation, next) : !question.scope,
    )
    const createFailure = (problem: Omit<AttemptProblem, 'turn'>, turnIndex = index) => ({
      decisions,
      problem: { turn: turnIndex + 1, ...problem },
    })

    const newEvents = conversation.events.slice(fromSeq)
    const error = findAttemptError(newEvents)
    if (error) return createFailure(error)
    const observation = observeTurn(conversation, fromSeq, userAction.decideOnly)
    decisions.push(...getTurnDecisions(turn, observation))
    const turnEndMessage = newEvents.findLast((it) => it.type === 'turn-end')?.message
    if (actionError) return createFailure({ kind: 'expectation', message: actionError })
    for (const pending of pendingTurns)
      pending.seen.calls = observeCalls(conversation.transcript, pending.seen.calls)
    pendingTurns.push({ index, expect: turn.expect ?? {}, seen: observation })
    for (const pending of pendingTurns) {
      const message = findFailedExpectation(pending.expect, pending.seen, !next)
      if (message) return createFailure({ kind: 'expectation', message }, pending.index)
    }
    if (turnEndMessage) return createFailure({ kind: 'expectation', message: turnEndMessage })
    pendingTurns = pendingTurns.filter((pending) =>
      pending.seen.calls.some(({ outcome }) => outcome === 'pending'),
    )
    onTurnPassed?.(observation)
  }
  return { decisions }
}
