declare module 'less/lib/less/data/colors.js' {
  /** The CSS color keywords, each with its `#rrggbb` value. */
  const colors: Record<string, string>
  export default colors
}
