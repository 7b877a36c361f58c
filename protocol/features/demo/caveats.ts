import { defineTranslations, type Language, localize } from '../../i18n.ts'
import type { ProfileName } from '../../platform/profiles.ts'

/** The profile of the released version of WeChat. */
export const SHIPPED_PROFILE: ProfileName = 'xiaowei'

const CAVEAT_TEXTS = defineTranslations({
  cards: {
    en: 'WeChat as shipped shows no atomic cards. The cards of these interfaces would be missing here, and so would all that follows from tapping them',
    zh: '已发布的微信不显示原子卡片。这段对话中，以下接口的卡片不会出现，点按卡片之后的内容也不会出现',
  },
  'other-cards': {
    en: 'If you go on live, these interfaces show cards that WeChat as shipped would not',
    zh: '继续实时对话时，以下接口会显示卡片，而已发布的微信不会',
  },
  panels: {
    en: 'In WeChat as shipped these APIs do not exist inside atomic interfaces, so calling them fails',
    zh: '在已发布的微信中，原子接口内没有以下 API，调用会失败',
  },
  agent: {
    en: 'In WeChat as shipped a page cannot lead back to the chat, so these APIs do not work',
    zh: '在已发布的微信中，页面无法回到对话，以下 API 不起作用',
  },
  offline: {
    en: 'These replies came from the offline model, which follows rules and is no LLM. WeChat would word them differently, and might choose other interfaces',
    zh: '这些回复来自离线模型，它按规则作答，不是大模型。微信的措辞会不同，也可能选择别的接口',
  },
})

const CAVEAT_FORMAT = defineTranslations({
  en: (text: string, names: string[]) => `${text}${names.length ? `: ${names.join(', ')}` : ''}.`,
  zh: (text: string, names: string[]) => `${text}${names.length ? `：${names.join('、')}` : ''}。`,
})

/** A difference from the released WeChat that could mislead an audience. `names` are interface or API names. */
export interface Caveat {
  kind: keyof typeof CAVEAT_TEXTS
  names: string[]
}

export function formatCaveat({ kind, names }: Caveat, language: Language = 'en'): string {
  return localize(CAVEAT_FORMAT, language)(localize(CAVEAT_TEXTS[kind], language), names)
}
