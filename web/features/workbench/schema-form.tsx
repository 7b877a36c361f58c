import { createContext, type ReactNode, use, useId, useState } from 'react'
import { isObject, type JsonObject } from '../../../protocol/json.ts'
import { unwrapSchema } from '../../../protocol/json-schema.ts'
import { isFileKind } from '../../../protocol/wx/local-files.ts'
import { Button } from '../../components/button.tsx'
import { ErrorMessage } from '../../components/error-message.tsx'
import { tryParseInput } from '../../components/json-text.ts'
import { useAsyncAction } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { uploadFileToDevice } from '../../state/upload.ts'
import { useWorkbenchTranslations } from './translations.ts'

/** An undefined `value` is omitted from the arguments. */
interface FieldProps {
  id: string
  schema: JsonObject
  value: unknown
  depth: number
  onChange(value: unknown): void
}

const formatValue = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value))

function TextField({ id, schema, value, onChange }: FieldProps) {
  return (
    <textarea
      id={id}
      className="workbench-field workbench-text"
      rows={1}
      placeholder={formatValue(schema.default)}
      value={String(value ?? '')}
      onChange={({ target }) => onChange(target.value || undefined)}
    />
  )
}

function NumberField({ id, schema, value, onChange }: FieldProps) {
  return (
    <input
      id={id}
      className="workbench-field"
      type="number"
      step="any"
      placeholder={formatValue(schema.default)}
      value={(value as number | undefined) ?? ''}
      onChange={({ target }) => onChange(target.value ? target.valueAsNumber : undefined)}
    />
  )
}

/** Also used for booleans, since a checkbox cannot represent an omitted value. */
function ChoiceField({ id, schema, value, onChange }: FieldProps) {
  const choices: unknown[] = Array.isArray(schema.enum) ? schema.enum : [true, false]
  return (
    <select
      id={id}
      className="workbench-field"
      value={choices.indexOf(value)}
      onChange={({ target }) => onChange(choices[Number(target.value)])}
    >
      <option value={-1} />
      {choices.map((choice, index) => (
        <option key={JSON.stringify(choice)} value={index}>
          {formatValue(choice)}
        </option>
      ))}
    </select>
  )
}

function FileField(props: FieldProps) {
  const translations = useWorkbenchTranslations()
  const { errorMessage, runAction } = useAsyncAction()
  async function uploadSelectedFile(input: HTMLInputElement) {
    const [file] = input.files ?? []
    if (file) props.onChange(await uploadFileToDevice(chatStore.get().conversation, file))
    input.value = ''
  }
  return (
    <div>
      <div className="workbench-item">
        <TextField {...props} />
        <label className="workbench-button">
          {translations.upload}
          <input
            type="file"
            className="visually-hidden"
            accept={props.schema.format === 'image' ? 'image/*' : undefined}
            onChange={({ target }) => runAction(() => uploadSelectedFile(target))}
          />
        </label>
      </div>
      <ErrorMessage text={errorMessage} />
    </div>
  )
}

/** The fallback for values that no other field can render. Invalid JSON blocks form submission. */
function RawJsonField({ id, value, onChange }: FieldProps) {
  const json = JSON.stringify(value) ?? ''
  const [draft, setDraft] = useState({ text: json, json, errorMessage: '' })
  const { text, errorMessage } = draft.json === json ? draft : { text: json, errorMessage: '' }
  function handleChange(next: string) {
    const parsed = tryParseInput((): unknown => (next.trim() ? JSON.parse(next) : undefined))
    setDraft({
      text: next,
      json: parsed.errorMessage ? json : (JSON.stringify(parsed.value) ?? ''),
      errorMessage: parsed.errorMessage ?? '',
    })
    if (!parsed.errorMessage) onChange(parsed.value)
  }
  return (
    <textarea
      id={id}
      ref={(element) => element?.setCustomValidity(errorMessage)}
      className="workbench-field workbench-text workbench-code"
      placeholder="JSON"
      spellCheck={false}
      aria-invalid={Boolean(errorMessage)}
      value={text}
      onChange={({ target }) => handleChange(target.value)}
    />
  )
}

/** Bounds the form of a recursive schema. */
const MAX_FORM_DEPTH = 4

const RootSchemaContext = createContext<JsonObject>({})

interface FieldKind {
  /** Whether `Field` can represent both `schema` and the current `value`. */
  canRender(schema: JsonObject, value: unknown, depth: number): boolean
  Field(props: FieldProps): ReactNode
  /** The value of an empty list item. */
  emptyValue?: unknown
}

const getSchemaType = ({ type }: JsonObject) => String([type].flat().filter((it) => it !== 'null'))
const isUndefinedOrType = (value: unknown, type: string) => value === undefined || typeof value === type

const FIELD_KINDS: FieldKind[] = [
  {
    canRender: ({ enum: choices }, value) =>
      Array.isArray(choices) && (value === undefined || choices.includes(value)),
    Field: ChoiceField,
  },
  {
    canRender: (it, value) => getSchemaType(it) === 'boolean' && isUndefinedOrType(value, 'boolean'),
    Field: ChoiceField,
  },
  {
    canRender: (it, value) => isFileKind(it.format) && isUndefinedOrType(value, 'string'),
    Field: FileField,
    emptyValue: '',
  },
  {
    canRender: (it, value) => getSchemaType(it) === 'string' && isUndefinedOrType(value, 'string'),
    Field: TextField,
    emptyValue: '',
  },
  {
    canRender: (it, value) =>
      /^(number|integer)$/.test(getSchemaType(it)) && isUndefinedOrType(value, 'number'),
    Field: NumberField,
  },
  {
    canRender: (it, value, depth) =>
      depth < MAX_FORM_DEPTH && isObject(it.items) && Array.isArray(value ?? []),
    Field: ListField,
    emptyValue: [],
  },
  {
    canRender: (it, value, depth) =>
      depth < MAX_FORM_DEPTH && isObject(it.properties) && isObject(value ?? {}),
    Field: ObjectField,
    emptyValue: {},
  },
]

const findFieldKind = (schema: JsonObject, value: unknown, depth: number): Omit<FieldKind, 'canRender'> =>
  FIELD_KINDS.find(({ canRender }) => canRender(schema, value, depth)) ?? { Field: RawJsonField }

function PropertyField({
  name,
  required,
  ...props
}: Omit<FieldProps, 'id'> & { name: string; required: boolean }) {
  const translations = useWorkbenchTranslations()
  const id = useId()
  const { description } = props.schema
  const { Field } = findFieldKind(props.schema, props.value, props.depth)
  return (
    <div className="workbench-property">
      <div>
        <label htmlFor={id}>
          <code>{name}</code>
        </label>
        {required && <span className="warning">{translations.required}</span>}
        <span className="muted">{getSchemaType(props.schema)}</span>
      </div>
      {typeof description === 'string' && <p className="muted">{description}</p>}
      <Field id={id} {...props} />
    </div>
  )
}

function ObjectField({ schema, value, depth, onChange }: Omit<FieldProps, 'id'>) {
  const root = use(RootSchemaContext)
  const values = new Map(Object.entries(value ?? {}))
  function setProperty(name: string, next: unknown) {
    const definedEntries = [...new Map(values).set(name, next)].filter(([, it]) => it !== undefined)
    onChange(definedEntries.length ? Object.fromEntries(definedEntries) : undefined)
  }
  return (
    <div className="workbench-fields">
      {Object.entries(Object(schema.properties)).map(([name, field]) => (
        <PropertyField
          key={name}
          name={name}
          required={[schema.required].flat().includes(name)}
          schema={unwrapSchema(root, field)}
          value={values.get(name)}
          depth={depth + 1}
          onChange={(next) => setProperty(name, next)}
        />
      ))}
    </div>
  )
}

function ListField({ id, schema, value, depth, onChange }: FieldProps) {
  const translations = useWorkbenchTranslations()
  const items = (value ?? []) as unknown[]
  const itemSchema = unwrapSchema(use(RootSchemaContext), schema.items)
  const { emptyValue = null } = findFieldKind(itemSchema, undefined, depth + 1)
  const rows = items.map((item, index) => {
    const { Field } = findFieldKind(itemSchema, item ?? undefined, depth + 1)
    const itemId = `${id}-${index}`
    return (
      <div className="workbench-item" key={itemId}>
        <label htmlFor={itemId} className="muted">
          {index}
        </label>
        <Field
          id={itemId}
          schema={itemSchema}
          value={item ?? undefined}
          depth={depth + 1}
          onChange={(next) => onChange(items.with(index, next ?? emptyValue))}
        />
        <Button
          icon="close"
          aria-label={translations.remove}
          onClick={() => onChange(items.length > 1 ? items.toSpliced(index, 1) : undefined)}
        />
      </div>
    )
  })
  return (
    <>
      {rows}
      <Button data-repeatable className="link" onClick={() => onChange([...items, emptyValue])}>
        {translations.addItem}
      </Button>
    </>
  )
}

interface SchemaFormProps {
  schema: JsonObject
  value: JsonObject
  onChange(value: unknown): void
}

/** Empty fields are omitted from `value`. Properties that `schema` does not declare are preserved. */
export function SchemaForm({ schema, value, onChange }: SchemaFormProps) {
  const translations = useWorkbenchTranslations()
  const resolvedSchema = unwrapSchema(schema, schema)
  if (!Object.keys(Object(resolvedSchema.properties)).length)
    return <p className="muted">{translations.noArguments}</p>
  return (
    <RootSchemaContext value={schema}>
      <ObjectField
        schema={resolvedSchema}
        value={value}
        depth={0}
        onChange={(next) => onChange(next ?? {})}
      />
    </RootSchemaContext>
  )
}
