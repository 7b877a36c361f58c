import { FileButton } from '../../components/button.tsx'
import { openRecordingUpload } from './state.ts'
import { useRecordingTranslations } from './translations.ts'

export function OpenRecordingButton() {
  const translations = useRecordingTranslations()
  return (
    <FileButton
      className="tool outlined"
      icon="file"
      accept=".json,application/json"
      onFiles={([file]) => openRecordingUpload(file)}
    >
      {translations.open}
    </FileButton>
  )
}
