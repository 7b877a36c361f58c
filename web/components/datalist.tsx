/** Suggests `values` for the input whose `list` attribute is `id`. */
export const Datalist = ({ id, values }: { id: string; values: readonly string[] }) => (
  <datalist id={id}>
    {[...new Set(values)].map((value) => (
      <option key={value} value={value} />
    ))}
  </datalist>
)
