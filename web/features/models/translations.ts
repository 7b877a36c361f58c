import type { ModelFailureCause } from '../../../protocol/events/reply.ts'
import type { Translation } from '../../../protocol/i18n.ts'
import { createTranslationHook } from '../../i18n/hooks.ts'

export const usePickerTranslations = createTranslationHook({
  listModels: { en: 'List models', zh: '获取模型列表' },
  listing: { en: 'Loading the model list…', zh: '正在获取模型列表…' },
  availableModels: { en: 'Available models', zh: '可用模型' },
  modelCount: {
    en: (count: number) => `Models that the provider lists: ${count}`,
    zh: (count: number) => `服务商当前提供 ${count} 个模型`,
  },
  listUnavailable: {
    en: 'No model list could be loaded from this URL. Check it, or type the name and test the connection.',
    zh: '无法从该地址获取模型列表。请检查接口地址，或直接填写模型名称后测试连接。',
  },
  testConnection: { en: 'Test connection', zh: '测试连接' },
  testing: { en: 'Testing the connection…', zh: '正在测试连接…' },
  testPassed: { en: 'Connected. The model can call tools.', zh: '连接成功，该模型可以调用工具。' },
  failures: {
    key: {
      en: 'The API key is missing or invalid, or has no access. Check that it belongs to this URL.',
      zh: 'API 密钥缺失、无效或没有权限。请确认密钥属于这个接口地址。',
    },
    url: {
      en: 'No model service answers at this base URL. Check the URL and your network.',
      zh: '该接口地址上没有可用的模型服务。请检查地址和网络。',
    },
    model: {
      en: 'The model does not exist, is retired, or is not enabled for this account. Choose one from the list.',
      zh: '模型不存在、已下线，或当前账号尚未开通。请从模型列表中选择。',
    },
    balance: {
      en: "The account's balance or quota is used up. Check it in the provider's console.",
      zh: '账户余额不足或额度已用完。请到服务商控制台查看。',
    },
    tools: {
      en: 'The model did not call a tool, so it cannot run atomic interfaces. Choose one that supports tools.',
      zh: '该模型没有调用工具，无法运行原子接口。请换用支持工具调用的模型。',
    },
    protocol: {
      en: 'This model calls tools only through the Responses API. Choose the provider "Responses API".',
      zh: '该模型只能通过 Responses API 调用工具。请在服务商中选择“Responses API”。',
    },
    'rate-limit': {
      en: 'The provider is rate limiting this key. Try again later.',
      zh: '请求被服务商限流，请稍后重试。',
    },
    'content-filter': {
      en: "The provider's content filter blocked the request.",
      zh: '请求被服务商的内容审核拦截。',
    },
    'output-limit': {
      en: 'The model reached its output limit before the reply was complete.',
      zh: '模型达到了输出长度上限，回复不完整。',
    },
    unknown: { en: 'The request failed.', zh: '请求失败。' },
  } satisfies Record<ModelFailureCause, Translation>,
})
