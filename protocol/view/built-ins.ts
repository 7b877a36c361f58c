interface BuiltInMetadata {
  /** The attributes that affect appearance. An export drops all others, which hold project data or behavior. */
  visualAttributes?: string
  /** Renders its own content, and never its children. */
  leaf?: boolean
  /** Rendered by mpsim as a part of another built-in. Templates cannot use it. */
  isInternal?: boolean
}

const FIELD_ATTRIBUTES = 'value placeholder placeholder-class placeholder-style disabled auto-height'
const CHOICE_ATTRIBUTES = 'checked disabled type color'
const COLOR_ATTRIBUTES = 'color activeColor active-color selected-color backgroundColor background-color'

/** The built-in components that mpsim renders in a page. Any other tag is a placeholder. */
export const BUILT_INS: ReadonlyMap<string, BuiltInMetadata> = new Map(
  Object.entries<BuiltInMetadata>({
    view: {},
    text: {},
    image: { leaf: true, visualAttributes: 'src mode' },
    button: { visualAttributes: 'type size plain disabled loading' },
    canvas: { leaf: true, visualAttributes: 'drawing' },
    map: {
      leaf: true,
      visualAttributes:
        'latitude longitude scale min-scale max-scale include-points padding markers polyline polygons circles',
    },
    'scroll-view': { visualAttributes: 'scroll-x scroll-y type scroll-left scroll-top' },
    swiper: {
      visualAttributes: `vertical current circular display-multiple-items previous-margin next-margin indicator-dots
        indicator-color indicator-active-color`,
    },
    'swiper-item': {},
    icon: { leaf: true, visualAttributes: 'type size color' },
    progress: {
      leaf: true,
      visualAttributes: `percent show-info stroke-width border-radius font-size ${COLOR_ATTRIBUTES}`,
    },
    'rich-text': { leaf: true, visualAttributes: 'class-prefixes space' },
    video: { visualAttributes: 'src poster controls object-fit' },
    'web-view': { leaf: true },
    'cover-view': {},
    'cover-image': { leaf: true, visualAttributes: 'src mode' },
    'root-portal': { visualAttributes: 'enable' },
    'page-meta': { leaf: true, visualAttributes: 'page-style root-font-size' },
    navigator: {},
    form: {},
    label: {},
    input: { leaf: true, visualAttributes: FIELD_ATTRIBUTES },
    textarea: { leaf: true, visualAttributes: FIELD_ATTRIBUTES },
    checkbox: { visualAttributes: CHOICE_ATTRIBUTES },
    'checkbox-group': {},
    radio: { visualAttributes: CHOICE_ATTRIBUTES },
    'radio-group': {},
    switch: { visualAttributes: CHOICE_ATTRIBUTES },
    slider: {
      leaf: true,
      visualAttributes: `value min max step disabled show-value block-color block-size ${COLOR_ATTRIBUTES}`,
    },
    picker: { visualAttributes: 'disabled open' },
    'picker-column': { isInternal: true, visualAttributes: 'value' },
  } satisfies Record<string, BuiltInMetadata>),
)

export const isPageTag = (tag: string): boolean => BUILT_INS.has(tag) && !BUILT_INS.get(tag)?.isInternal
