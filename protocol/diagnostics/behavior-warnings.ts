import type { DiagnosticCatalog } from './catalog.ts'

/** Behavior that the platform's specification warns against. These warnings do not affect the turn. */
export const BEHAVIOR_WARNINGS = {
  'invented-id': [
    'warning',
    'An ID argument appears nowhere in the model input.',
    '参数中的 ID 在模型看到的内容里从未出现，可能是编造的。',
  ],
  'repeated-failure': [
    'warning',
    'The model repeated a call that had failed in the same turn.',
    '模型重复了本轮已经失败的调用。建议在错误结果中写明下一步该怎么做。',
  ],
  'parallel-orders': [
    'warning',
    'One model step made several payment or order calls.',
    '模型在同一步中发起了多次支付或下单调用，可能造成重复下单。',
  ],
  'success-after-error': [
    'warning',
    'The model reported success after an error.',
    '调用已经出错，模型却告诉用户成功了。建议在结果中明确写出失败。',
  ],
  'call-as-text': [
    'warning',
    'The model printed a call as text, so nothing ran.',
    '模型把调用写成了普通文本，原子接口没有执行。',
  ],
  'image-url-for-model': [
    'warning',
    '`structuredContent` contains an image URL, which belongs in `_meta`.',
    '`structuredContent` 中含有图片地址，请移到 `_meta`。',
  ],
  'hidden-request-failure': [
    'warning',
    'A request failed inside a call that reports success.',
    '网络请求失败了，原子接口却返回成功。失败时请返回 `isError`。',
  ],
} as const satisfies DiagnosticCatalog

/** Reported under the card policy `model`. */
export const CARD_CHOICE_DIAGNOSTICS = {
  'card-not-chosen': [
    'info',
    'A card or handoff was not shown: the model did not select it.',
    '模型没有选择展示，因此卡片或页面接力未显示。',
  ],
  'card-trimmed': [
    'info',
    'The model trimmed a list that a card or handoff function received.',
    '模型筛选了传给卡片或接力函数的列表。',
  ],
} as const satisfies DiagnosticCatalog
