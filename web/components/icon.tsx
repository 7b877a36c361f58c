/** A count of diagnostics or behavior warnings. `label` is its accessible name. */
export const CountBadge = ({
  icon,
  label,
  children,
}: {
  icon: 'warning' | 'flag'
  label: string
  children: number
}) => (
  <span className="count-badge" role="img" aria-label={label} title={label}>
    <Icon name={icon} />
    {children}
  </span>
)

const CIRCLE_PATH = 'M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0'

const ICON_PATHS = {
  back: 'm15 4-8 8 8 8',
  forward: 'm9 5 7 7-7 7',
  expand: 'm6 9 6 6 6-6',
  up: 'M12 19V5m-6 6 6-6 6 6',
  down: 'M12 5v14m-6-6 6 6 6-6',
  close: 'M6 6l12 12M18 6 6 18',
  home: 'M4 11l8-7 8 7v9h-5.5v-5.5h-5V20H4z',
  miniProgram: 'M16.5 11.8A4 4 0 1 0 12 7.8v8.4a4 4 0 1 1-4.5-4',
  plus: 'M12 5v14M5 12h14',
  compose: `${CIRCLE_PATH}M12 8v8M8 12h8`,
  reset: 'M4 12a8 8 0 1 0 2.6-5.9L4 8.5M4 4v4.5h4.5',
  edit: 'M4 20l1-4.5L16.5 4 20 7.5 8.5 19zM14 6.5l3.5 3.5',
  fork: 'M7 4v16m0-5c0-4 10-2 10-7V4',
  present: 'M3 4.5h18v12H3zM8 20.5h8M10.5 8l4 2.5-4 2.5z',
  paused: 'M9 5v14m6-14v14',
  play: 'M8 5v14l11-7z',
  stop: 'M8 8h8v8H8z',
  light:
    'M16 12a4 4 0 1 1-8 0 4 4 0 0 1 8 0M12 2v2m0 16v2M2 12h2m16 0h2M5 5l1.4 1.4m11.2 11.2L19 19M5 19l1.4-1.4M17.6 6.4 19 5',
  dark: 'M20 14.5A8.5 8.5 0 0 1 9.5 4 8.5 8.5 0 1 0 20 14.5',
  model: 'm12 3 2.2 6.8L21 12l-6.8 2.2L12 21l-2.2-6.8L3 12l6.8-2.2z',
  running: 'M21 12a9 9 0 1 1-9-9',
  ok: 'm4.5 12.5 5 5 10-11',
  error: `${CIRCLE_PATH}M9 9l6 6m0-6-6 6`,
  attach: 'm20 11.5-8 8a5 5 0 0 1-7-7l8.5-8.5a3.3 3.3 0 0 1 4.7 4.7l-8.5 8.5a1.7 1.7 0 0 1-2.4-2.4L15 7',
  image: 'M3.5 4.5h17v15h-17zm0 12 5-5 4.5 4.5 3-3 4.5 4.5M15.5 9v.01',
  file: 'M14 3H5.5v18h13V7.5zm0 0v4.5h4.5M9 13h6m-6 4h4',
  settings: 'M4 7h9m4 0h3M4 17h3m4 0h9M17 7a2 2 0 1 1-4 0 2 2 0 0 1 4 0M11 17a2 2 0 1 1-4 0 2 2 0 0 1 4 0',
  flag: 'M5 21V4h14l-3.5 4.5L19 13H5',
  warning: 'M12 3.5 2.5 20h19zM12 10v4m0 3v.01',
  info: `${CIRCLE_PATH}M12 11v5m0-8v.01`,
}

export type IconName = keyof typeof ICON_PATHS

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className={`icon icon-${name}`} viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICON_PATHS[name]} />
    </svg>
  )
}
