import type { DiagnosticCode } from '../../../../protocol/diagnostics/index.ts'
import type { Project } from '../../../project/project.ts'
import type { CheckRule } from '../parsed-skill.ts'
import {
  checkBindingsHaveData,
  checkCardMarkup,
  checkReadFieldsAreReturned,
  checkVirtualHost,
} from './cards.ts'
import { checkApiAvailability, checkNonexistentMethods } from './contexts.ts'
import {
  checkComponentFiles,
  checkCrossSkillImports,
  checkMcpJsonSize,
  checkPagePaths,
  checkRealtimeKey,
  checkSingleSubpackage,
} from './packaging.ts'
import { checkDescriptionOverlap, checkPageMetadataKey } from './project.ts'
import {
  checkBareInstructions,
  checkDestructiveInterfaces,
  checkImageUrls,
  checkInputFields,
  checkSkillMarkdown,
} from './prompt-text.ts'
import {
  checkContextQuery,
  checkHandlerIsFunction,
  checkRegistrationsMatchDeclarations,
  checkSkillPath,
} from './registration.ts'
import {
  checkCardsHaveHandoffs,
  checkHandoffQueryIsRead,
  checkHandoffs,
  checkOutputMatchesSchema,
  checkPageLinks,
} from './results.ts'
import { validateSchemas } from './schemas.ts'
import { validateSources } from './sources.ts'
import { validatePackageSizes, validateSkillUpload } from './upload.ts'

/** Run on each skill. Diagnostics with the same file and line are reported in the order of their rules. */
export const SKILL_RULES: CheckRule[] = [
  checkComponentFiles,
  checkMcpJsonSize,
  checkSingleSubpackage,
  checkPagePaths,
  checkRealtimeKey,
  checkCrossSkillImports,
  checkContextQuery,
  checkRegistrationsMatchDeclarations,
  checkHandlerIsFunction,
  checkSkillPath,
  checkApiAvailability,
  checkNonexistentMethods,
  checkCardsHaveHandoffs,
  checkHandoffQueryIsRead,
  checkHandoffs,
  checkOutputMatchesSchema,
  checkBindingsHaveData,
  checkCardMarkup,
  checkReadFieldsAreReturned,
  checkVirtualHost,
  checkPageLinks,
  checkBareInstructions,
  checkDestructiveInterfaces,
  checkImageUrls,
  checkInputFields,
  checkSkillMarkdown,
]

/** Run once, after `SKILL_RULES`. */
export const PROJECT_RULES: CheckRule<Project>[] = [
  checkDescriptionOverlap,
  checkPageMetadataKey,
  validateSchemas,
  validateSources,
  validatePackageSizes,
  validateSkillUpload,
]

/** mpsim can run past these, and so only warns at run time. The platform cannot. */
export const PLATFORM_REJECTED_CODES: DiagnosticCode[] = [
  'skill-packaging',
  'page-unknown',
  'related-page-missing',
  'card-unsupported-tag',
  'card-unsupported-event',
  'card-unsupported-attribute',
  'card-virtual-host',
  'style-invalid',
  'style-not-compiled',
]
