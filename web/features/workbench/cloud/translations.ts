import type { WriteConflict } from '../../../../protocol/features/workbench/cloud-procedures.ts'
import { createTranslationHook } from '../../../i18n/hooks.ts'

const MAX_LISTED_IDS = 3

const formatIds = (ids: unknown[]) =>
  ids
    .slice(0, MAX_LISTED_IDS)
    .map((id) => JSON.stringify(id))
    .join(', ') + (ids.length > MAX_LISTED_IDS ? ', …' : '')

export const useCloudTranslations = createTranslationHook({
  collection: { en: 'Collection', zh: '集合' },
  noCollections: {
    en: 'The cloud database is empty. Name a collection, then add a document or import an export.',
    zh: '云数据库是空的。输入集合名称，再添加记录或导入文件。',
  },
  noDocuments: { en: 'This collection has no documents.', zh: '此集合没有记录。' },
  add: { en: 'Add', zh: '添加' },
  import: { en: 'Import JSON lines', zh: '导入 JSON Lines' },
  imported: {
    en: (count: number) => `${count} ${count === 1 ? 'document' : 'documents'} imported`,
    zh: (count: number) => `已导入 ${count} 条记录`,
  },
  notUtf8: {
    en: (name: string) => `${name} is not UTF-8. Save it as UTF-8, and import it again.`,
    zh: (name: string) => `${name} 不是 UTF-8 编码。请另存为 UTF-8 后再导入。`,
  },
  tooLarge: {
    en: (name: string) => `${name} is over 10 MB. Split it.`,
    zh: (name: string) => `${name} 超过 10 MB，请拆分。`,
  },
  document: { en: 'Document, as JSON', zh: '记录（JSON）' },
  conflict: {
    en: (conflict: WriteConflict): string =>
      conflict.type === 'duplicate-id'
        ? `Nothing was saved: the collection already has the _id ${formatIds(conflict.ids)}.`
        : {
            'id-changed': 'Not saved: _id cannot be changed. Add a new document instead.',
            'not-one-document': 'Not saved: the text must be exactly one document.',
            stale:
              'Not saved: the document changed while you were editing. Copy your text, cancel, and edit again.',
          }[conflict.type],
    zh: (conflict: WriteConflict) =>
      conflict.type === 'duplicate-id'
        ? `未保存：集合中已有 _id 为 ${formatIds(conflict.ids)} 的记录。`
        : {
            'id-changed': '未保存：_id 不能修改。请另外添加一条记录。',
            'not-one-document': '未保存：内容必须恰好是一条记录。',
            stale: '未保存：编辑期间此记录已被修改。请复制你的内容，取消后重新编辑。',
          }[conflict.type],
  },
  overwrite: {
    en: (count: number) => `Import, and overwrite ${count} ${count === 1 ? 'document' : 'documents'}`,
    zh: (count: number) => `导入并覆盖 ${count} 条记录`,
  },
  save: { en: 'Save', zh: '保存' },
  cancel: { en: 'Cancel', zh: '取消' },
  delete: { en: 'Delete', zh: '删除' },
  confirmDelete: { en: 'Delete for good?', zh: '永久删除？' },
  previous: { en: 'Previous', zh: '上一页' },
  next: { en: 'Next', zh: '下一页' },
  function: { en: 'Function', zh: '云函数' },
  noFunctions: {
    en: (searched: string) => `No cloud function was found. mpsim looked in ${searched}.`,
    zh: (searched: string) => `没有找到云函数。查找范围：${searched}`,
  },
  event: { en: 'Event, as JSON', zh: '事件（JSON）' },
  notObject: { en: 'The event must be a JSON object.', zh: '事件必须是 JSON 对象。' },
  run: { en: 'Run', zh: '运行' },
  result: { en: 'Result', zh: '返回结果' },
  console: { en: 'Console', zh: '控制台' },
})
