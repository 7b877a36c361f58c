/** The evaluation tab adds the class `embedded` to the root element, and sets its `color-scheme`. */
export const REPORT_STYLE = `
:root {
  color-scheme: light dark;
  --app-background: light-dark(#f4f5f7, #1f2023);
  --surface: light-dark(#fff, #17181a);
  --inset-background: light-dark(#f7f8fa, #1d1e21);
  --muted: light-dark(#686b70, #94979c);
  --line: light-dark(#00000017, #ffffff17);
  --ok: light-dark(#058a45, #4cc98a);
  --error: light-dark(#d1302f, #fa7373);
  --warning: light-dark(#a35f00, #e5a84b);
  --key: light-dark(#3d5a99, #94b3ee);
  --text: light-dark(#191919, #dcdcdc);
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", "PingFang SC", "Noto Sans CJK SC", monospace;
  background: var(--app-background);
}
* { box-sizing: border-box; margin: 0; scrollbar-width: thin }
body {
  max-width: 980px; margin: auto; padding: 32px 16px; color: var(--text); overflow-wrap: anywhere;
  font: 13px/1.5 -apple-system, BlinkMacSystemFont, "Segoe UI", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif;
  font-variant-numeric: tabular-nums;
}
h1 { font-size: 22px; font-weight: 600 }
h2 { margin-bottom: 8px; font-size: 14px; font-weight: 600 }
h3 { margin: 10px 0 6px; color: var(--muted); font-size: 12px; font-weight: 400 }
summary h2 { margin: 0 }
small { color: var(--muted); font-size: 12px; font-weight: 400 }
h2 small { margin-left: 6px }
code { font: 12px var(--mono) }
ul { padding: 0; list-style: none }
section { margin-top: 12px; padding: 16px; border: 1px solid var(--line); border-radius: 12px; background: var(--surface) }
:focus-visible { outline: 2px solid #07c160 }
.muted, .gone { color: var(--muted) }
.passed, .fixed { color: var(--ok) }
.failed, .regressed { color: var(--error) }
.error, .undecided, .note { color: var(--warning) }
.flaky, .new { color: var(--key) }
.note { margin-top: 8px; font-size: 12px }

.tiles { display: grid; grid-template-columns: repeat(4, 1fr); color: var(--muted) }
.tiles b { display: block; font-size: 28px; font-weight: 600; line-height: 1.2 }
.bar { display: block; width: 100%; height: 6px; margin: 10px 0; border-radius: 3px; background: var(--line); fill: currentColor }
.scroll { overflow-x: auto }
table { width: 100%; border-collapse: collapse; white-space: nowrap }
th, td { padding: 5px 0 5px 14px; text-align: right }
th { color: var(--muted); font-size: 12px; font-weight: 400 }
th:first-child { padding-left: 0; text-align: left }
th[scope=row] { color: inherit; font-family: var(--mono) }
tr + tr { border-top: 1px solid var(--line) }

.matrix { width: auto; border-collapse: separate; border-spacing: 2px }
.matrix td { min-width: 40px; height: 30px; padding: 0 4px; border-radius: 5px; background: var(--inset-background); text-align: center }
.matrix th[scope=row] { padding-right: 10px; text-align: right }
.matrix th[scope=col] { padding: 0 0 4px; color: inherit; font-family: var(--mono); text-align: center; vertical-align: bottom }
.matrix th span { display: inline-block; writing-mode: vertical-rl; text-orientation: sideways; rotate: 180deg }
.matrix :is(.axes, .rate) { padding: 0 10px; background: none; color: var(--muted); font-size: 12px; text-align: right; white-space: pre }
.matrix .axes { vertical-align: bottom }
.matrix .passed { --tone: var(--ok) }
.matrix .failed { --tone: var(--error) }
.matrix td[title] { background: color-mix(in srgb, var(--tone) var(--shade), transparent); color: var(--text); font-weight: 600 }
.shade-1 { --shade: 16% } .shade-2 { --shade: 26% } .shade-3 { --shade: 36% } .shade-4 { --shade: 46% }

.chips { display: flex; flex-wrap: wrap; gap: 4px; font: 12px/1.5 var(--mono) }
.chips li { padding: 1px 7px; border: 1px solid var(--line); border-radius: 6px }
.covered b { color: var(--ok) }
.uncovered li { border: 1px dashed; color: var(--warning) }

summary, .rows li { display: flex; align-items: baseline; gap: 8px; padding: 5px 0 }
summary { cursor: pointer }
summary::before { content: "›"; flex: none; width: 10px; color: var(--muted); text-align: center }
[open] > summary::before { rotate: 90deg }
.rows li { margin-left: 18px }
.rows li, .case { border-top: 1px solid var(--line) }
.estimates li { margin: 0 }
.estimates b { max-width: 40%; text-align: right }
.name { flex: 1; min-width: 0 }
.score, .tag { flex: none; padding: 0 7px; border-radius: 9px; background: color-mix(in srgb, currentColor 12%, transparent); font-size: 12px }
.case .name { font-weight: 500 }
.case > div { display: grid; gap: 8px; padding: 2px 0 12px 18px }
.reason { padding-left: 10px; border-left: 2px solid var(--error); white-space: pre-wrap }
.dialogue { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 4px 12px; padding: 10px 12px; border-radius: 8px; background: var(--inset-background) }
.dialogue:empty { display: none }
dt { color: var(--muted); font-size: 12px; line-height: 20px }
dd { white-space: pre-wrap }
dd.user { font-weight: 600 }
dd.call { color: var(--key); font: 12px/20px var(--mono) }
dd.result { color: var(--muted) }
.actions { display: flex; gap: 8px }
.actions :is(a, button) { padding: 3px 10px; border: 1px solid var(--line); border-radius: 7px; background: none; color: inherit; font: inherit; text-decoration: none; cursor: pointer }
:root:not(.embedded) button, .embedded :is(header, .on-disk) { display: none }
.embedded { background: var(--surface) }
.embedded body { max-width: none; padding: 0 }
.embedded section { margin: 0; border-width: 0 0 1px; border-radius: 0 }
`
