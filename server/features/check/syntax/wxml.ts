import { parseExpressionAt } from 'acorn'
import type { Node } from 'estree'
import { Parser } from 'htmlparser2'
import type { SourceLocation } from '../../../../protocol/diagnostics/index.ts'
import { createLineFinder } from '../../../project/lines.ts'
import { listChildNodes } from './tree.ts'

export interface ParsedTemplate {
  elements: { tag: string; attributes: Record<string, string>; location: SourceLocation }[]
  /** The variables that bindings read from the component's data. Those in a `<template name>` have data of their own. */
  bindings: { name: string; location: SourceLocation }[]
}

const BINDING = /\{\{((?:(?!\{\{).)*?)\}\}/gs
const INLINE_WXS = /(<wxs\b[^<>]*(?<!\/)>)(.*?)(?=<\/wxs>|$)/gs
const MARKUP_CHARACTERS = `<>"'`
const PLACEHOLDER_CHARACTERS = '\uE001\uE002\uE003\uE004'

const replaceCharacters = (text: string, from: string, to: string) =>
  text.replace(new RegExp(`[${from}]`, 'g'), (character) => to.charAt(from.indexOf(character)))

function listExpressionVariables(expression: string): string[] {
  const names: string[] = []
  try {
    const nodes = [parseExpressionAt(expression, 0, { ecmaVersion: 'latest' }) as Node]
    for (const node of nodes) {
      if (node.type === 'Identifier') names.push(node.name)
      else if (node.type === 'MemberExpression' && !node.computed) nodes.push(node.object)
      else nodes.push(...(node.type === 'Property' ? [node.value] : listChildNodes(node)))
    }
  } catch {
    // The template compiler reports the syntax error.
  }
  return names
}

/** Parses WXML as XML, after masking its bindings and inline wxs, which are not valid XML. */
export function parseTemplate(file: string, source: string): ParsedTemplate {
  const masked = source
    .replace(INLINE_WXS, (_, tag: string, code: string) => tag + code.replace(/./g, ' '))
    .replace(BINDING, (binding) => replaceCharacters(binding, MARKUP_CHARACTERS, PLACEHOLDER_CHARACTERS))
  const getLineNumber = createLineFinder(masked)
  const template: ParsedTemplate = { elements: [], bindings: [] }
  const inDefinition = [false]
  const collectBindings = (text: string) => {
    for (const { 1: expression = '', index } of inDefinition.at(-1) ? [] : text.matchAll(BINDING)) {
      const location = { file, line: getLineNumber(parser.startIndex + index) }
      for (const name of listExpressionVariables(
        replaceCharacters(expression, PLACEHOLDER_CHARACTERS, MARKUP_CHARACTERS),
      ))
        template.bindings.push({ name, location })
    }
  }
  const parser = new Parser(
    {
      onopentag(tag, attributes) {
        template.elements.push({
          tag,
          attributes,
          location: { file, line: getLineNumber(parser.startIndex) },
        })
        inDefinition.push(inDefinition.at(-1) || (tag === 'template' && 'name' in attributes))
        if (tag !== 'template') collectBindings(masked.slice(parser.startIndex, parser.endIndex))
      },
      onclosetag: () => void inDefinition.pop(),
      ontext: collectBindings,
    },
    { xmlMode: true, decodeEntities: false },
  )
  parser.end(masked)
  return template
}
