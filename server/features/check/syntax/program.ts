import { setImmediate } from 'node:timers/promises'
import type { Node } from 'estree'
import type { Diagnostic } from '../../../../protocol/diagnostics/index.ts'
import type { Project } from '../../../project/project.ts'
import {
  findEnclosingTry,
  getCalleeName,
  getGlobalPath,
  getNodeLocation,
  getNodeModule,
  getParentNode,
  getPropertyKey,
  getStringLiteral,
  isFunctionNode,
  listAncestorNodes,
  listChildNodes,
  type ParsedModule,
  parseModule,
  type TypedNode,
} from './tree.ts'

/** The code that is reachable from one entry module. */
export interface Program {
  entry?: ParsedModule
  nodes: Node[]
  calls: TypedNode<'CallExpression'>[]
  /** Every variable name, member name and string literal that the code references. */
  names: Set<string>
  /** False if a module could not be analyzed, in which case a missing name proves nothing. */
  isComplete: boolean
  /** Module load failures. */
  diagnostics: Diagnostic[]
}

/** npm packages detect their environment in ways that the rules cannot analyze. */
const NPM_MODULE_PATH = /(^|\/)miniprogram_npm\//

/** The name of a top-level definition or export, which is reachable only once that name is referenced. */
function getDefinitionName(node: Node): string | undefined {
  const definitionTypes = [
    'FunctionDeclaration',
    'VariableDeclarator',
    'Property',
    'MethodDefinition',
    'AssignmentExpression',
  ]
  if (!definitionTypes.includes(node.type) || listAncestorNodes(node).some(isFunctionNode)) return undefined
  if (node.type === 'FunctionDeclaration') return node.id?.name
  if (node.type === 'MethodDefinition') return node.kind === 'method' ? getPropertyKey(node) : undefined
  if (node.type === 'VariableDeclarator')
    return node.id.type === 'Identifier' && node.init && isFunctionNode(node.init) ? node.id.name : undefined
  const hasNoSideEffects = (value: Node) => isFunctionNode(value) || value.type === 'Identifier'
  if (node.type === 'AssignmentExpression')
    return hasNoSideEffects(node.right)
      ? getGlobalPath(node.left)?.match(/^(?:module\.)?exports\.(\w+)$/)?.[1]
      : undefined
  if (
    node.type !== 'Property' ||
    getParentNode(node).type !== 'ObjectExpression' ||
    !hasNoSideEffects(node.value)
  )
    return undefined
  const container = getParentNode(getParentNode(node))
  const isExport =
    (container.type === 'AssignmentExpression' && getGlobalPath(container.left) === 'module.exports') ||
    (container.type === 'CallExpression' && getCalleeName(container) === '__export')
  return isExport || container.type === 'VariableDeclarator' ? getPropertyKey(node) : undefined
}

function getReferencedName(node: Node): string | undefined {
  if (node.type !== 'Identifier') return getStringLiteral(node)
  const parent = getParentNode(node)
  const isPropertyKey =
    parent.type === 'Property' && parent.key === node && getParentNode(parent).type === 'ObjectExpression'
  return isPropertyKey ? undefined : node.name
}

/** Reads programs, and caches each parsed module. */
export class ProgramReader {
  readonly #project: Project
  readonly #modules = new Map<string, ParsedModule | undefined>()

  constructor(project: Project) {
    this.#project = project
  }

  /**
   * Follows `require` from `file`. A function is included once reachable code references its name, so a shared
   * module may hold functions for other contexts. `initialNames` count as referenced from the start.
   */
  async readProgram(file: string, initialNames: string[] = []): Promise<Program> {
    const program: Program = {
      nodes: [],
      calls: [],
      names: new Set(initialNames),
      isComplete: true,
      diagnostics: [],
    }
    const deferredNodes = new Map<string, Node[]>()
    const queue: Node[] = []
    const visitedModules = new Set<ParsedModule>()
    const visitModule = async (from: string, specifier: string, call?: Node) => {
      const { module, diagnostics } = await this.#loadModule(from, specifier)
      if (!module) program.isComplete = false
      else if (!visitedModules.has(module)) {
        visitedModules.add(module)
        queue.push(module.root)
      }
      if (!call || findEnclosingTry(call)) return module
      for (const failure of diagnostics)
        program.diagnostics.push(
          failure.file === from ? { ...failure, line: getNodeLocation(call).line } : failure,
        )
      return module
    }

    program.entry = await visitModule('', file)
    for (const node of queue) {
      for (const child of listChildNodes(node)) {
        const name = getDefinitionName(child)
        if (!name || program.names.has(name)) queue.push(child)
        else deferredNodes.set(name, [...(deferredNodes.get(name) ?? []), child])
      }
      if (node.type === 'Program') continue
      program.nodes.push(node)
      const name = getReferencedName(node)
      if (name && !program.names.has(name)) {
        program.names.add(name)
        queue.push(...(deferredNodes.get(name) ?? []))
      }
      if (node.type !== 'CallExpression') continue
      program.calls.push(node)
      if (getGlobalPath(node.callee) !== 'require') continue
      const specifier = getStringLiteral(node.arguments[0])
      const module =
        specifier === undefined ? undefined : await visitModule(getNodeModule(node).file, specifier, node)
      if (module) getNodeModule(node).required.set(node, module)
      else program.isComplete = false
    }
    return program
  }

  async #loadModule(
    from: string,
    specifier: string,
  ): Promise<{ module?: ParsedModule; diagnostics: Diagnostic[] }> {
    const { value, diagnostics } = await this.#project.loadResource('script', { from, specifier })
    if (!value || NPM_MODULE_PATH.test(value.path)) return { diagnostics }
    if (!this.#modules.has(value.path)) {
      await setImmediate()
      this.#modules.set(value.path, parseModule(value, this.#project.mapToSource))
    }
    return { module: this.#modules.get(value.path), diagnostics }
  }
}
