import type { ReactNode } from 'react';
import { useIpcMutation } from '../api.ts';
import { navigateTo, useSaveSettings, useStatus } from '../shell/status.ts';
import { Button } from '../ui/button.tsx';
import { SegmentedControl, Switch } from '../ui/form.tsx';
import { Notice } from '../ui/notice.tsx';
import { ListRow, Page, Section } from '../ui/page.tsx';
import { StorageSection } from './storage-section.tsx';
import { PriceSetting, TextSetting } from './text-setting.tsx';

const THEMES = { system: 'System', light: 'Light', dark: 'Dark' };

export function SettingsScreen(): ReactNode {
  const { settings, settingProblems, startAtLogin, theme, version, home } = useStatus();
  const saveSettings = useSaveSettings();
  const setStartAtLogin = useIpcMutation('setStartAtLogin');
  const setTheme = useIpcMutation('setTheme');
  const openHome = useIpcMutation('openHome');

  return (
    <Page title="Settings" description="Changes apply to the next call. Empty a field to restore its default.">
      {settingProblems.length > 0 && (
        <Notice tone="warning">
          <strong>{settings.isFailClosed ? 'config.json cannot be used' : 'Part of config.json cannot be used'}</strong>
          {`\n${settingProblems.join('\n')}`}
        </Notice>
      )}
      <Section title="General">
        <ListRow title="Start at login" description="While Winnow is not running, results pass whole.">
          <Switch label="Start at login" checked={startAtLogin} onChange={setStartAtLogin.mutate} />
        </ListRow>
        <ListRow title="Appearance">
          <SegmentedControl label="Appearance" options={THEMES} value={theme} onChange={setTheme.mutate} />
        </ListRow>
        <PriceSetting />
      </Section>
      <Section title="Filtering">
        <TextSetting
          path="tokenThreshold"
          title="Filter results larger than"
          description="Smaller results reach Claude unchanged."
          unit="tokens"
        />
        <TextSetting
          path="llmConfig.maxTokensPerFilter"
          title="Largest view"
          description="The most that Claude gets in answer to one question. It can always ask for more."
          unit="tokens"
        />
        <ListRow title="Rank by meaning" description="Uses a small model, downloaded once, that runs on this computer.">
          <Switch
            label="Rank by meaning"
            checked={settings.embeddedModel}
            onChange={(embeddedModel) => saveSettings({ embeddedModel })}
          />
        </ListRow>
        <ListRow title="LLM" description="The provider, its model and its address.">
          <Button onClick={() => navigateTo('provider')}>Choose…</Button>
        </ListRow>
        <TextSetting
          path="llmConfig.timeoutMs"
          title="Wait for the LLM at most"
          description="After this long, Claude gets the built-in view."
          unit="ms"
        />
      </Section>
      <StorageSection />
      <Section title="Advanced">
        <TextSetting
          path="filterCacheSize"
          title="Decision cache size"
          description="Work on identical content is reused. The server is always asked."
          unit="entries"
        />
        <TextSetting
          path="filterCacheTtl"
          title="Decision cache lifetime"
          description="How long an entry is kept."
          unit="seconds"
        />
        <TextSetting
          path="mcpdUrl"
          title="Default mcpd address"
          description="Used when an mcpd entry names none."
          placeholder="https://mcpd.example.com"
        />
        <ListRow title={`Winnow ${version}`} description={`Settings, logs and backups are in ${home}`}>
          <Button onClick={() => openHome.mutate(undefined)}>Open folder</Button>
        </ListRow>
      </Section>
    </Page>
  );
}
