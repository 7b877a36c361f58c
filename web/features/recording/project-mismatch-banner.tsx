import './recordings.css'
import { useRecordingTranslations } from './translations.ts'

export default function ProjectMismatchBanner({ name }: { name: string }) {
  return <p className="banner project-mismatch">{useRecordingTranslations().projectMismatch(name)}</p>
}
