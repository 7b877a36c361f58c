/** Reduces a lower-case English `word` to its stem, so that `refunds`, `refunded` and `refunding` are equal. */
export const stemWord = (word: string): string =>
  word.length < 4
    ? word
    : word
        .replace(/ies$/, 'y')
        .replace(/([^su])s$/, '$1')
        .replace(/(?<=.{3})(ing|ed|e)$/, '')
        .replace(/(.)\1$/, '$1')
