import './settings.css'
import { useId } from 'react'
import { PROFILE_NAMES, type ProfileName } from '../../protocol/platform/profiles.ts'
import { findPhonePreset, PHONE_PRESETS, type PhonePreset } from '../../protocol/view/phones.ts'
import type { DeviceChoice } from '../../protocol/wire.ts'
import type { Device } from '../../protocol/wx/device.ts'
import { Button } from '../components/button.tsx'
import { Icon } from '../components/icon.tsx'
import { useTranslations } from '../i18n/translations.ts'
import logo from '../logo.svg'
import { chatStore } from '../state/chat.ts'
import { enterMiniProgram } from '../state/pages.ts'
import { preferenceStore, setPreference } from '../state/preferences.ts'
import { callProcedure } from '../state/procedures.ts'
import { startNewChat } from '../state/session.ts'
import { openModelPicker, setPresenting } from '../state/view.ts'

const SWITCHES = ['streaming', 'suggestions'] as const

const formatPhoneLabel = ({ model, screenWidth, screenHeight }: PhonePreset) =>
  `${model} · ${screenWidth} × ${screenHeight}`

function SettingsPopover() {
  const translations = useTranslations()
  const id = useId()
  const configured = chatStore.use('project')?.device
  return (
    <>
      <Button icon="settings" className="tool" popoverTarget={id} label={translations.settings} />
      <div id={id} popover="auto" role="dialog" aria-label={translations.settings} className="settings">
        {configured && <SimulationSettings configured={configured} />}
        {SWITCHES.map((name) => (
          <PreferenceSwitch key={name} name={name} />
        ))}
      </div>
    </>
  )
}

/** On a real phone these settings cannot change while a Mini Program runs, so a change starts a new chat. */
function SimulationSettings({ configured }: { configured: Device }) {
  const translations = useTranslations()
  const profile = chatStore.use('profile')
  const phone = findPhonePreset(chatStore.use('device'))?.model
  const cards = chatStore.use('cardPolicy')
  const offline = chatStore.use('connection') !== 'online'
  const applyChange = (choice: DeviceChoice) =>
    callProcedure('tab/start-conversation', { choice: { profile, phone, cards, ...choice } })

  return (
    <fieldset disabled={offline}>
      <label>
        {translations.profile}
        <select
          value={profile}
          onChange={({ target }) => applyChange({ profile: target.value as ProfileName })}
        >
          {PROFILE_NAMES.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </select>
        <small>{translations.profiles[profile]}</small>
      </label>
      <label>
        {translations.device}
        <select
          value={phone ?? ''}
          onChange={({ target }) => applyChange({ phone: target.value || undefined })}
        >
          {(!phone || !findPhonePreset(configured)) && (
            <option value="">{translations.configuredDevice}</option>
          )}
          {PHONE_PRESETS.map((preset) => (
            <option key={preset.model} value={preset.model}>
              {formatPhoneLabel(preset)}
            </option>
          ))}
        </select>
      </label>
      <Switch
        name="cards"
        on={cards === 'model'}
        onChange={(on) => applyChange({ cards: on ? 'model' : 'always' })}
      />
      <small>{translations.settingsChangeHint}</small>
    </fieldset>
  )
}

function PreferenceSwitch({ name }: { name: (typeof SWITCHES)[number] }) {
  const applyChange = (on: boolean) => setPreference(name, on ? 'on' : 'off')
  return <Switch name={name} on={preferenceStore.use(name) === 'on'} onChange={applyChange} />
}

interface SwitchProps {
  name: (typeof SWITCHES)[number] | 'cards'
  on: boolean
  onChange(on: boolean): void
}

function Switch({ name, on, onChange }: SwitchProps) {
  const { label, hint } = useTranslations().switches[name]
  return (
    <label>
      {label}
      <input type="checkbox" role="switch" checked={on} aria-checked={on} onChange={() => onChange(!on)} />
      <small>{hint}</small>
    </label>
  )
}

export function TopBar() {
  const translations = useTranslations()
  const project = chatStore.use('project')
  const profile = chatStore.use('profile')
  const model = chatStore.use('models')?.selected
  const offline = chatStore.use('connection') !== 'online'
  const language = preferenceStore.use('language')
  const theme = preferenceStore.use('theme')
  const otherTheme = theme === 'dark' ? 'light' : 'dark'

  return (
    <header className="top-bar">
      <div className="project-summary">
        <img src={logo} alt="" width={22} height={22} />
        <h1>mpsim</h1>
        {project && (
          <>
            <span className="project-name">{project.name}</span>
            <span className="tag" title={`${translations.profile}: ${translations.profiles[profile]}`}>
              {profile}
            </span>
          </>
        )}
      </div>
      <div className="tools">
        <Button
          icon="model"
          className="tool outlined model-button"
          aria-haspopup="dialog"
          disabled={offline}
          onClick={openModelPicker}
        >
          <span className="visually-hidden">{translations.model}: </span>
          <span className="model-name">{model}</span>
          {model === 'offline' && <span className="muted">{translations.notAnLlm}</span>}
          <Icon name="expand" />
        </Button>
        <Button
          icon="miniProgram"
          className="tool"
          title={translations.openMiniProgram}
          disabled={offline}
          onClick={() => enterMiniProgram({ kind: 'home' })}
        >
          <span className="optional-label">{translations.openMiniProgram}</span>
        </Button>
        <Button icon="plus" className="tool" disabled={offline} onClick={() => startNewChat(false)}>
          {translations.newChat}
        </Button>
        <Button
          icon="reset"
          className="tool"
          title={translations.resetDeviceHint}
          disabled={offline}
          onClick={() => startNewChat(true)}
        >
          {translations.resetDevice}
        </Button>
        <Button
          icon="present"
          className="tool"
          title={translations.present}
          disabled={offline}
          onClick={() => setPresenting(true)}
        >
          <span className="optional-label">{translations.present}</span>
        </Button>
        <span className="divider" />
        <SettingsPopover />
        <Button
          className="tool"
          aria-label={translations.switchLanguage}
          onClick={() => setPreference('language', language === 'zh' ? 'en' : 'zh')}
        >
          {translations.otherLanguage}
        </Button>
        <Button
          icon={otherTheme}
          className="tool"
          label={translations.switchTheme[theme]}
          onClick={() => setPreference('theme', otherTheme)}
        />
      </div>
    </header>
  )
}
