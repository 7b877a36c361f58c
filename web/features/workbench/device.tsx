import './device.css'
import { type ReactNode, useEffect, useState } from 'react'
import { SCOPE_NAMES, SCOPES } from '../../../protocol/platform/scopes.ts'
import {
  type DeviceSettings,
  getDeviceLocation,
  getDeviceNetworkType,
  getDeviceUser,
  isClockSetting,
  NETWORK_TYPES,
  type NetworkType,
  toDeviceTime,
} from '../../../protocol/wx/device.ts'
import { Button } from '../../components/button.tsx'
import { ErrorMessage } from '../../components/error-message.tsx'
import { useLocalizer } from '../../i18n/hooks.ts'
import { PanelSection } from '../../shell/panel/section.tsx'
import { useAsyncAction } from '../../state/async-state.ts'
import { chatStore } from '../../state/chat.ts'
import { callProcedure } from '../../state/procedures.ts'
import { useWorkbenchTranslations } from './translations.ts'

interface SettingProps {
  label: string
  hint?: string
  value?: string | number
  choices?: [value: string, label: string][]
  onCommit(text: string): unknown
}

/** A select commits on change, and a text input on Enter or blur. Rejected text stays in the input. */
function DeviceSetting({ label, hint, value = '', choices, onCommit }: SettingProps) {
  const [draft, setDraft] = useState<string>()
  const { errorMessage, runAction } = useAsyncAction()
  async function commitDraft() {
    if (draft !== undefined && (await runAction(() => onCommit(draft.trim()))))
      setDraft((latest) => (latest === draft ? undefined : latest))
  }
  const commonProps = {
    className: 'workbench-field',
    'aria-label': label,
    'aria-invalid': Boolean(errorMessage),
  }
  return (
    <div className="workbench-setting" title={hint}>
      <span>{label}</span>
      {choices ? (
        <select
          {...commonProps}
          value={value}
          onChange={({ target }) => runAction(() => onCommit(target.value))}
        >
          {choices.map(([choice, text]) => (
            <option key={choice} value={choice}>
              {text}
            </option>
          ))}
        </select>
      ) : (
        <input
          {...commonProps}
          placeholder={hint}
          value={draft ?? value}
          onChange={({ target }) => setDraft(target.value)}
          onBlur={commitDraft}
          onKeyDown={({ key, nativeEvent }) => key === 'Enter' && !nativeEvent.isComposing && commitDraft()}
        />
      )}
      <ErrorMessage text={errorMessage} />
    </div>
  )
}

const GRANTS = { ask: undefined, allow: true, deny: false }

const updateDevice = (settings: DeviceSettings) =>
  callProcedure('workbench/set-device', { conversation: chatStore.get().conversation, settings })

const listEntries = <Key extends string, Value>(table: Record<Key, Value>) =>
  Object.entries(table) as [Key, Value][]

export default function DeviceSection() {
  const translations = useWorkbenchTranslations()
  const translate = useLocalizer()
  const device = chatStore.use('device')
  const user = getDeviceUser(device)
  const location = getDeviceLocation(device)
  const { permissions } = device

  function setClock(clock: string) {
    if (!isClockSetting(clock)) throw new Error(translations.invalidClock)
    return updateDevice({ clock })
  }

  function setLocation(field: keyof typeof location, text: string) {
    const numeric = typeof location[field] === 'number'
    if (numeric && Number.isNaN(Number(text || undefined))) throw new Error(translations.notNumber)
    return updateDevice({ location: { ...location, [field]: numeric ? Number(text) : text } })
  }

  return (
    <>
      <ReclaimRuntimeBar />
      <SettingGroup title={translations.system} note={<DeviceClock />}>
        <DeviceSetting
          label={translations.clock}
          hint={translations.clockHint}
          value={device.clock}
          onCommit={setClock}
        />
        <DeviceSetting
          label={translations.networkType}
          value={getDeviceNetworkType(device)}
          choices={NETWORK_TYPES.map((type) => [type, type])}
          onCommit={(type) => updateDevice({ networkType: type as NetworkType })}
        />
      </SettingGroup>
      <SettingGroup title={translations.location}>
        {listEntries(translations.locationFields).map(([field, label]) => (
          <DeviceSetting
            key={field}
            label={label}
            value={location[field]}
            onCommit={(text) => setLocation(field, text)}
          />
        ))}
      </SettingGroup>
      <SettingGroup title={translations.user}>
        {listEntries(translations.userFields).map(([field, label]) => (
          <DeviceSetting
            key={field}
            label={label}
            value={user[field]}
            onCommit={(text) => updateDevice({ user: { ...device.user, [field]: text } })}
          />
        ))}
      </SettingGroup>
      <SettingGroup title={translations.address}>
        {listEntries(translations.addressFields).map(([field, label]) => (
          <DeviceSetting
            key={field}
            label={label}
            value={user.address[field]}
            onCommit={(text) =>
              updateDevice({ user: { ...device.user, address: { ...user.address, [field]: text } } })
            }
          />
        ))}
      </SettingGroup>
      <SettingGroup title={translations.permissions}>
        {SCOPE_NAMES.map((scope) => (
          <DeviceSetting
            key={scope}
            label={scope.replace('scope.', '')}
            hint={translate(SCOPES[scope])}
            value={listEntries(GRANTS).find(([, value]) => value === permissions?.[scope])?.[0]}
            choices={listEntries(translations.grants)}
            onCommit={(grant) =>
              updateDevice({ permissions: { ...permissions, [scope]: GRANTS[grant as 'ask'] } })
            }
          />
        ))}
      </SettingGroup>
    </>
  )
}

function SettingGroup({ children, ...header }: { title: string; note?: ReactNode; children: ReactNode }) {
  return (
    <PanelSection {...header}>
      <div className="workbench-columns workbench-settings">{children}</div>
    </PanelSection>
  )
}

function DeviceClock() {
  const device = chatStore.use('device')
  const [, setNow] = useState(0)
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000)
    return () => clearInterval(timer)
  }, [])
  const { timeZone } = device
  // The `sv` locale formats dates as YYYY-MM-DD, like the clock setting.
  return `${new Date(toDeviceTime(device, Date.now())).toLocaleString('sv', { timeZone })} ${timeZone}`
}

function ReclaimRuntimeBar() {
  const translations = useWorkbenchTranslations()
  const conversation = chatStore.use('conversation')
  const { busy, errorMessage, runAction } = useAsyncAction()
  return (
    <div className="workbench-bar">
      <Button
        className="workbench-button"
        disabled={busy}
        onClick={() => runAction(() => callProcedure('workbench/release-isolates', { conversation }))}
      >
        {translations.reclaim}
      </Button>
      <span className="muted workbench-grow">{translations.reclaimHint}</span>
      <ErrorMessage text={errorMessage} />
    </div>
  )
}
