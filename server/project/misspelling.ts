/** Bounds the edit distance's quadratic cost. */
const MAX_COMPARED_LENGTH = 80

/** Removes differences of letter case, character width and word separators. */
const normalizeName = (name: string): string[] => [
  ...name
    .slice(0, MAX_COMPARED_LENGTH)
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s\p{Cf}_-]/gu, ''),
]

/** The number of insertions, deletions, substitutions and transpositions between two normalized names. */
export function getEditDistance(first: string, second: string): number {
  const [source, target] = [normalizeName(first), normalizeName(second)]
  let previousRow: number[] = []
  let row = Array.from({ length: target.length + 1 }, (_, index) => index)
  for (const [rowIndex, character] of source.entries()) {
    const next = [rowIndex + 1]
    for (const [index, other] of target.entries()) {
      const isTransposed = character === target[index - 1] && other === source[rowIndex - 1]
      const substitution = (row[index] as number) + Number(character !== other)
      const transposition = isTransposed ? (previousRow[index - 1] as number) + 1 : substitution
      next.push(
        Math.min(substitution, transposition, (row[index + 1] as number) + 1, (next[index] as number) + 1),
      )
    }
    previousRow = row
    row = next
  }
  return row.at(-1) as number
}

/** The one of `validNames` that `name` misspells: by case, by one edit, or by two if it has over 5 characters. */
export function findIntendedName(name: string, validNames: readonly string[]): string | undefined {
  return validNames
    .map((valid) => ({ valid, distance: getEditDistance(name, valid) }))
    .filter(({ valid, distance }) => distance <= (valid.length > 5 ? 2 : 1))
    .sort((a, b) => a.distance - b.distance)[0]?.valid
}
