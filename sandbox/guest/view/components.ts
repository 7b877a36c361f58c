import { glassEasel, MiniProgramEnv, type types } from 'glass-easel-miniprogram-adapter'
import { isObject, type JsonObject } from '../../../protocol/json.ts'
import { type CompiledComponent, STYLE_SCOPE_PLACEHOLDER } from '../../../protocol/realm/resources.ts'
import { emitEffect, evaluateGlobally, loadResource, reportUncaught } from '../bridge.ts'
import { readMonotonicClock } from '../determinism.ts'
import { requireScript } from '../modules.ts'
import { realm } from '../realm.ts'
import { handlerResults } from './built-ins/control.ts'
import { FORM_BEHAVIORS } from './built-ins/form.ts'
import { getScopePrefix, toEventTarget } from './node.ts'
import { scheduleMicrotask } from './scheduler.ts'
import { findSurface, unwrapComponent } from './surface-registry.ts'

type Template = glassEasel.template.ComponentTemplate
type Groups = NonNullable<Template['groupList']>

/** Handlers receive the platform's plain, serializable event object, without glass-easel nodes. */
const callHandler: glassEasel.template.EventListenerWrapper = (caller, event, handler) => {
  const { type, detail, mark, target, currentTarget } = event
  // glass-easel's `timeStamp` is relative to its real load time, which differs in a replay.
  const timeStamp = readMonotonicClock() - (findSurface(caller)?.creationTime ?? 0)
  const targets = {
    target: toEventTarget({ element: target }),
    currentTarget: toEventTarget({ element: currentTarget }),
  }
  const plain = { ...event.extraFields, type, timeStamp, detail, mark: { ...mark }, ...targets }
  const handlerResult = handler.call(caller, plain as typeof event)
  if (isObject(detail)) handlerResults.set(detail, handlerResult)
}

const instrumented = new WeakSet<object>()

/** glass-easel silently ignores an event that is bound to a missing method. */
function reportMissingHandlers(wrapper: Parameters<ReturnType<Template['content']>>[0]): void {
  if (instrumented.has(wrapper)) return
  instrumented.add(wrapper)
  const bindEvent = wrapper.v
  const reported = new Set<string>()
  wrapper.v = (element, event, method, ...rest) => {
    bindEvent(element, event, method, ...rest)
    const component = element.ownerShadowRoot?.getHostNode()
    if (!component || !method || typeof method !== 'string' || reported.has(method)) return
    if (typeof glassEasel.Component.getMethod(component, method) === 'function') return
    reported.add(method)
    emitEffect({ type: 'missing-handler', component: component.is, event, method })
  }
}

const BINDING_CALL_MESSAGE =
  'A binding calls a method, which WeChat renders as nothing. Compute the value in the script or in wxs.'

/** The compiled code for a bound `slot` on glass-easel's fast update path, which reads stale conditions. */
const SLOT_BINDING = 'R.s(N,'

const getRegExp = (source: string, flags?: string) => new RegExp(source, flags)
const getDate = (...parts: unknown[]): Date => Reflect.construct(Date, parts)

function loadTemplate({ path, template }: CompiledComponent): Template {
  const file = `${path}.wxml`
  const instantiate = evaluateGlobally(`(reportBindingCall, getRegExp, getDate) => (${template})`, file)
  const groupList = (instantiate as (...freeVariables: unknown[]) => Groups)(
    () => findSurface()?.warn('binding-call', BINDING_CALL_MESSAGE, { file }),
    getRegExp,
    getDate,
  )
  const group = groupList[path]
  if (!group) throw new Error(`${file} has no compiled template.`)
  return {
    groupList,
    content:
      (name) =>
      (wrapper, ...rest) => {
        wrapper.setEventListenerWrapper(callHandler)
        reportMissingHandlers(wrapper)
        return group(name)(wrapper, ...rest)
      },
    updateMode: template.includes(SLOT_BINDING) ? 'virtualTree' : undefined,
    // Without this, `bindtap` works only with a colon.
    fallbackListenerOnNativeNode: true,
  }
}

const space = new MiniProgramEnv().createCodeSpace('', true)
const componentSpace = space.getComponentSpace()
const sources = new Map<string, CompiledComponent>()
/** The components that are loading or loaded, each with its load error, if any. */
const loadStates = new Map<string, { error?: unknown }>()
const reportedPaths = new Set<string>()
/** `Component()` defines the component whose script is running, from whichever file it is called. */
let currentDefinition: { path: string; config: JsonObject } | undefined

/** An empty component to mount others in, so that even a virtual host has an element around it. */
export const ROOT_COMPONENT = componentSpace.define().registerComponent().general()

// The adapter does not expose the scope of app.wxss, but assigns it to any component without a JSON file.
space.component('shared-scope').register()
export const SHARED_SCOPE = componentSpace
  .getComponentByUrl('shared-scope', '')
  .getComponentOptions().styleScope

const namedBehaviors = new Map<unknown, unknown>(
  Object.entries(FORM_BEHAVIORS).map(([name, each]) => [name, space.behavior().definition(each).register()]),
)

/** Built-in behaviors such as `wx://component-export` are strings, which the adapter does not accept. */
const resolveBehaviors = (definition: JsonObject) => ({
  ...definition,
  behaviors: Array.isArray(definition.behaviors)
    ? definition.behaviors.map((each) => namedBehaviors.get(each) ?? each).filter(isObject)
    : [],
})

function startDefinition(caller: string, definition?: JsonObject) {
  if (!currentDefinition) throw new Error(`${caller}() can only be called while its own script first runs.`)
  const { path, config } = currentDefinition
  // The adapter reads these two only from the JSON file; WeChat also reads them from `options`.
  const { styleIsolation, addGlobalClass } = isObject(definition?.options) ? definition.options : {}
  const merged = { styleIsolation, addGlobalClass, ...config, component: !sources.get(path)?.isPage }
  space.addComponentStaticConfig(path, merged as types.ComponentStaticConfig)
  return space.component(path)
}

function Page(definition: JsonObject = {}): void {
  startDefinition('Page', definition).pageDefinition(resolveBehaviors(definition)).register()
}

function Component(definition?: JsonObject) {
  const builder = startDefinition('Component', definition)
  return definition ? void builder.definition(resolveBehaviors(definition)).register() : builder
}

function Behavior(definition?: JsonObject) {
  return definition ? space.behavior().definition(resolveBehaviors(definition)).register() : space.behavior()
}

const isAppRealm = () => realm.setup.kind === 'app'

/** Adds `methods` to every component, and implements `ready` and `getPageId`, which the adapter omits. */
export function installComponents(methods = {}): void {
  space.setOverallBehavior(
    componentSpace
      .defineWithMethodCaller()
      .methods({
        ...methods,
        getPageId() {
          return findSurface(this)?.pageId
        },
      })
      .lifetime('attached', function () {
        scheduleMicrotask(() => unwrapComponent(this)?.triggerLifetime('ready', []))
      })
      .registerBehavior()
      .general(),
  )
  Object.assign(globalThis, { Component, Behavior }, isAppRealm() && { Page })
}

/** In a page, a component that fails to load is reported, and its tag stays a plain node. */
function loadDependency(path: string): boolean {
  try {
    ensureLoaded(path)
    return true
  } catch (error) {
    if (!isAppRealm()) throw error
    if (!reportedPaths.has(path)) reportUncaught(error)
    reportedPaths.add(path)
    return false
  }
}

function defineComponent(path: string): void {
  const compiled = loadResource('component', { path, inPage: isAppRealm() })
  // A tag whose component did not resolve stays a plain node. The project has reported it.
  const using = Object.entries(compiled.config.usingComponents ?? {}).filter(
    ([, target]) => String(target).startsWith('/') && loadDependency(String(target).slice(1)),
  )
  for (const generic of Object.values(compiled.config.componentGenerics ?? {})) {
    if (isObject(generic)) loadDependency(String(generic.default).slice(1))
  }
  sources.set(path, compiled)
  space.addCompiledTemplate(path, loadTemplate(compiled))
  currentDefinition = { path, config: { ...compiled.config, usingComponents: Object.fromEntries(using) } }
  try {
    requireScript(compiled.script)
    // The platform renders a page whose script is empty.
    if (compiled.isPage && !space.getComponentStaticConfig(path)) Page()
  } finally {
    currentDefinition = undefined
  }
  if (!space.getComponentStaticConfig(path)) {
    throw new Error(`${compiled.script} does not call Component(). Add Component({}) to it.`)
  }
}

function ensureLoaded(path: string): void {
  if (!loadStates.has(path)) {
    loadStates.set(path, {})
    try {
      defineComponent(path)
    } catch (error) {
      loadStates.set(path, { error })
    }
  }
  const loadState = loadStates.get(path)
  if (loadState && 'error' in loadState) throw loadState.error
}

/** Loads the component at `path` and its dependencies, once per realm. */
export function loadComponentDefinition(path: string): glassEasel.GeneralComponentDefinition {
  ensureLoaded(path)
  return componentSpace.getComponentByUrl(path, '')
}

/** A component's stylesheet follows those of its dependencies, so that it can override them. */
export function getComponentStylesheets(definition: glassEasel.GeneralComponentDefinition): string[] {
  return [...new Set([...definition.behavior.getComponentDependencies(), definition])].flatMap((each) => {
    const prefix = getScopePrefix(each.getComponentOptions().styleScope)
    return sources.get(each.is)?.css.replaceAll(STYLE_SCOPE_PLACEHOLDER, prefix) || []
  })
}

export const getComponentConfig = (path: string): JsonObject | undefined => sources.get(path)?.config

export const getStyleIsolation = (path: string): string | undefined =>
  space.getComponentStaticConfig(path)?.styleIsolation

export const getComponentScriptPath = (path: string): string | undefined => sources.get(path)?.script
