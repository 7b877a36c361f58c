/** Returns a function that maps an offset in `text` to its one-based line number. */
export function createLineFinder(text: string) {
  const newlineOffsets = Array.from(text.matchAll(/\n/g), ({ index }) => index)
  return (offset: number) => {
    let [low, high] = [0, newlineOffsets.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if ((newlineOffsets[middle] as number) < offset) low = middle + 1
      else high = middle
    }
    return low + 1
  }
}
