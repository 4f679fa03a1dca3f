import type { ReactNode } from 'react';
import icon from '../../build/icons/window.png';
import type { Screen } from '../../src-core/api/ipc-contract.ts';
import { formatTime } from '../format.ts';
import { Switch } from '../ui/form.tsx';
import { DownloadProgress } from '../ui/states.tsx';
import { SCREENS } from './screens.ts';
import { useSaveSettings, useStatus } from './status.ts';

export function Sidebar({ current }: { current: Screen }): ReactNode {
  const { settings, filtering, alerts: attention, model } = useStatus();
  const saveSettings = useSaveSettings();
  const offText = settings.filteringEnabled ? `Paused until ${formatTime(settings.pausedUntil)}` : 'Results pass whole';

  return (
    <aside className="sidebar">
      <div className="brand row">
        <img src={icon} alt="" width={28} height={28} />
        Winnow
      </div>
      <nav aria-label="Screens">
        {Object.entries(SCREENS).map(([screen, { label, icon: Icon }]) => (
          <a key={screen} href={`#${screen}`} draggable={false} aria-current={screen === current ? 'page' : undefined}>
            <Icon /> {label}
          </a>
        ))}
      </nav>
      <div className="attention" aria-live="polite">
        {attention.slice(0, 2).map(({ message, screen }) => (
          <a key={message} href={`#${screen}`} className="notice tone-warning small" title={message} draggable={false}>
            <span>{message}</span>
          </a>
        ))}
      </div>
      {model?.state === 'downloading' && (
        <a href="#provider" className="card row sidebar-card" draggable={false}>
          <DownloadProgress label="Model" completedBytes={model.receivedBytes} totalBytes={model.totalBytes} />
        </a>
      )}
      <div className="card row sidebar-card">
        <div className="grow">
          <strong>Filtering</strong>
          <div className="muted small">{filtering ? 'On' : offText}</div>
        </div>
        <Switch
          label="Filtering"
          checked={filtering}
          onChange={(filteringEnabled) => saveSettings({ filteringEnabled, pausedUntil: null })}
        />
      </div>
    </aside>
  );
}
