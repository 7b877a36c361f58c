import { type Model, ModelError } from '../../models/model.ts'

export const BUDGET_EXHAUSTED_MESSAGE = '此演示的模型额度已用完。This demo has used up its model budget.'

export interface TokenBudget {
  remainingTokens: number
}

/** Overestimates for English, and is about right for Chinese. */
const estimateTokens = (value: unknown): number => Math.ceil(Buffer.byteLength(JSON.stringify(value)) / 3)

/** Reserved until the reply's size is known. An aborted reply may still be billed. */
const RESERVED_REPLY_TOKENS = 2000

/**
 * Wraps the owner's current model and deducts its usage from all `budgets`. Tokens are reserved before a request is
 * sent, so that concurrent requests cannot exceed a budget.
 */
export function createMeteredModel(getCurrentModel: () => Model, budgets: TokenBudget[]): Model {
  return {
    get id() {
      return getCurrentModel().id
    },
    get cacheKey() {
      return getCurrentModel().cacheKey
    },
    async respond(request, listeners) {
      const model = getCurrentModel()
      if (model.id === 'offline') return model.respond(request, listeners)
      const deductTokens = (tokens: number) => {
        for (const budget of budgets) budget.remainingTokens -= tokens
      }
      const reservedTokens = estimateTokens(request) + RESERVED_REPLY_TOKENS
      if (budgets.some(({ remainingTokens }) => remainingTokens < reservedTokens))
        throw new ModelError('rejected', BUDGET_EXHAUSTED_MESSAGE)
      deductTokens(reservedTokens)
      try {
        const reply = await model.respond(request, listeners)
        const { usage } = reply
        deductTokens(
          ((usage && usage.input + usage.output) || estimateTokens([request, reply])) - reservedTokens,
        )
        return reply
      } catch (error) {
        if (!(error instanceof ModelError)) throw error
        // The provider's message may contain its URL or the account, and project code could display it.
        throw new ModelError(error.kind, 'The model could not answer.')
      }
    },
  }
}
