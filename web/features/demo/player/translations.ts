import type { ProfileName } from '../../../../protocol/platform/profiles.ts'
import { createTranslationHook } from '../../../i18n/hooks.ts'

export const usePlayerTranslations = createTranslationHook({
  controls: { en: 'Playback', zh: '播放控制' },
  play: { en: 'Play', zh: '播放' },
  pause: { en: 'Pause', zh: '暂停' },
  playAgain: { en: 'Play again', zh: '重新播放' },
  previous: { en: 'Previous frame', zh: '上一帧' },
  next: { en: 'Next frame', zh: '下一帧' },
  frame: { en: 'Frame', zh: '帧' },
  theme: { en: 'Switch theme', zh: '切换主题' },
  otherLanguage: { en: '中文', zh: 'EN' },
  profile: {
    en: (name: ProfileName) => `Simulated · profile ${name}`,
    zh: (name: ProfileName) => `模拟 · 平台版本 ${name}`,
  },
  cardsDiffer: { en: 'WeChat as shipped shows no cards', zh: '微信现行版本不显示卡片' },
})
