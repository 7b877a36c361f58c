import './sheet.css'
import { type FormEvent, useId, useState } from 'react'
import {
  type DialogField,
  FAIL_LABEL,
  FAILURE_REASON_LABEL,
  MAX_DIALOG_RESPONSE_LENGTH,
} from '../../../protocol/wx/dialog.ts'
import { Button } from '../../components/button.tsx'
import { Datalist } from '../../components/datalist.tsx'
import { useLocalizer } from '../../i18n/hooks.ts'
import { useTranslations } from '../../i18n/translations.ts'
import { chatStore } from '../../state/chat.ts'
import { sendDialogResponse } from '../../state/dialogs.ts'
import { uploadFileToDevice } from '../../state/upload.ts'
import type { DialogProps } from './buttons.tsx'

interface SheetFieldProps {
  field: DialogField
  onChange(value: string): void
  onBusy(busy: boolean): void
}

const UPLOAD_TIMEOUT_MS = 120_000
function FilesControl({ field: { accept, most: maxCount = 1 }, onChange, onBusy }: SheetFieldProps) {
  const translations = useTranslations()
  const [status, setStatus] = useState<{ text: string; failed?: true }>()

  async function uploadFiles(files: File[]) {
    const { conversation = '' } = chatStore.get()
    const paths: string[] = []
    onBusy(true)
    try {
      for (const file of files)
        paths.push(await uploadFileToDevice(conversation, file, AbortSignal.timeout(UPLOAD_TIMEOUT_MS)))
      setStatus({ text: files.map(({ name }) => name).join(', ') })
    } catch (error) {
      setStatus({ text: (error as Error).message, failed: true })
    }
    onChange(paths.join('\n'))
    onBusy(false)
  }

  return (
    <span className="wx-sheet-files" role={status?.failed && 'alert'}>
      {status?.text || translations.chooseFile}
      <input
        type="file"
        accept={accept}
        multiple={maxCount > 1}
        onChange={({ target }) => uploadFiles([...(target.files ?? [])].slice(0, maxCount))}
      />
    </span>
  )
}

const FIELD_CONTROLS = {
  files: FilesControl,
  fixed: ({ field }: SheetFieldProps) => <output>{field.value}</output>,
  switch: ({ field, onChange }: SheetFieldProps) => (
    <input
      type="checkbox"
      defaultChecked={field.value === 'on'}
      onChange={({ target }) => onChange(target.checked ? 'on' : 'off')}
    />
  ),
  text: ({ field, onChange }: SheetFieldProps) => (
    <input
      defaultValue={field.value}
      maxLength={MAX_DIALOG_RESPONSE_LENGTH}
      onChange={({ target }) => onChange(target.value)}
    />
  ),
}

function SheetField(props: SheetFieldProps) {
  const { label, type = 'text' } = props.field
  const Control = FIELD_CONTROLS[type]
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: each of CONTROLS is a control
    <label data-type={type}>
      <span>{useLocalizer()(label)}</span>
      <Control {...props} />
    </label>
  )
}

/** Simulates a native WeChat screen. The second form, which a real phone lacks, makes the call fail. */
export function SheetDialog({ dialog: { id, question } }: DialogProps) {
  const translations = useTranslations()
  const translate = useLocalizer()
  const { title, content, choices, cancel, api, fields = [], failures = [] } = question
  const [values, setValues] = useState<Record<string, string>>({})
  const [reason, setReason] = useState('')
  const [uploading, setUploading] = useState(false)
  const datalistId = useId()

  const createSubmitHandler = (action: () => void) => (event: FormEvent) => {
    event.preventDefault()
    action()
  }
  return (
    <>
      <form
        className="wx-sheet"
        onSubmit={createSubmitHandler(() => sendDialogResponse(id, { choice: 0, values }))}
      >
        <header>
          <span>{translations.simulated}</span>
          <code>{api}</code>
        </header>
        <h3>{translate(title)}</h3>
        {content && <p>{translate(content)}</p>}
        <div className="wx-sheet-fields">
          {fields.map((field) => (
            <SheetField
              key={field.name}
              field={field}
              onChange={(value) => setValues((others) => ({ ...others, [field.name]: value }))}
              onBusy={setUploading}
            />
          ))}
        </div>
        <footer>
          <Button onClick={() => sendDialogResponse(id)}>{translate(cancel?.label)}</Button>
          <button type="submit" disabled={uploading}>
            {translate(choices[0]?.label)}
          </button>
        </footer>
      </form>
      <form
        className="wx-sheet-fail"
        onSubmit={createSubmitHandler(() => sendDialogResponse(id, { failure: reason }))}
      >
        <input
          list={datalistId}
          maxLength={MAX_DIALOG_RESPONSE_LENGTH}
          aria-label={translate(FAILURE_REASON_LABEL)}
          placeholder={failures[0]}
          onChange={({ target }) => setReason(target.value)}
        />
        <Datalist id={datalistId} values={failures} />
        <button type="submit">{translate(FAIL_LABEL)}</button>
      </form>
    </>
  )
}
