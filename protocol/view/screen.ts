import * as z from 'zod/mini'

const text = z.string()

const pageViewSchema = z.object({
  surface: text,
  /** Relative to the root, with the query. */
  url: text,
  title: text,
  background: text,
  /** Absent for a custom navigation bar. With `home`, it has a button for the home page. */
  navigationBar: z.optional(
    z.object({ background: text, loading: z.boolean(), home: z.optional(z.boolean()) }),
  ),
  /** Without `darkmode` in app.json, a page is light in either theme. */
  alwaysLight: z.optional(z.boolean()),
  /** The color of the title, the status bar and the capsule. */
  textStyle: z.enum(['black', 'white']),
})

const tabBarSchema = z.object({
  color: text,
  selectedColor: text,
  background: text,
  selected: z.int(),
  tabs: z.array(
    z.object({ text, icon: z.optional(text), selectedIcon: z.optional(text), badge: z.optional(text) }),
  ),
})

/** The Mini Program's UI over the chat. The last of `pages` is on top. */
export const screenSchema = z.object({
  form: z.enum(['full', 'half-screen']),
  pages: z.array(pageViewSchema),
  /** Present while the top page shows the standard tab bar. An empty `badge` is a red dot. */
  tabBar: z.optional(tabBarSchema),
})

export type Screen = z.infer<typeof screenSchema>
export type PageView = z.infer<typeof pageViewSchema>
export type TabBar = z.infer<typeof tabBarSchema>
