import type { MenuItemConstructorOptions } from 'electron';
import type { AppStatus, Screen } from '../src-core/api/ipc-contract.ts';
import { PROVIDER_CARDS } from '../src-core/api/llm.ts';
import type { JsonObject } from '../src-core/common/json.ts';

const PAUSE_MINUTES = 15;
const MAX_ALERT_COUNT = 3;
const MAX_LABEL_LENGTH = 90;

export interface TrayActions {
  open: (screen?: Screen) => void;
  updateSettings: (patch: JsonObject) => void;
  setStartAtLogin: (isEnabled: boolean) => void;
  quit: () => void;
}

export interface TrayContent {
  icon: 'on' | 'paused' | 'attention';
  tooltip: string;
  menu: MenuItemConstructorOptions[];
}

const tokenFormat = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const timeFormat = new Intl.DateTimeFormat(undefined, { timeStyle: 'short' });

/** Truncates `text` and escapes `&`, which marks a mnemonic in a menu. */
const formatLabel = (text: string): string =>
  (text.length > MAX_LABEL_LENGTH ? `${text.slice(0, MAX_LABEL_LENGTH)}…` : text).replaceAll('&', '&&');

export function createTrayContent(status: AppStatus, savedToday: number, actions: TrayActions): TrayContent {
  const { settings, filtering, alerts: attention, startAtLogin } = status;
  const isPaused = settings.filteringEnabled && !filtering;
  const setFiltering = (filteringEnabled: boolean): void =>
    actions.updateSettings({ filteringEnabled, pausedUntil: null });
  const savings = `Saved today: ${savedToday === 0 ? 'nothing yet' : `about ${tokenFormat.format(savedToday)} tokens`}`;
  const inactiveLabel = isPaused ? `Paused until ${timeFormat.format(settings.pausedUntil)}` : 'Filtering is off';
  const provider = [PROVIDER_CARDS[settings.llmProvider].title];
  if (settings.llmProvider !== 'embedded' && settings.llmConfig.model) provider.push(settings.llmConfig.model);

  const isOffByChoice = !filtering && !settings.isFailClosed;

  return {
    icon: isOffByChoice ? 'paused' : attention.length > 0 ? 'attention' : 'on',
    tooltip: `Winnow. ${isOffByChoice ? inactiveLabel : (attention[0]?.message ?? savings)}`,
    menu: [
      { label: 'Filtering', type: 'checkbox', checked: filtering, click: () => setFiltering(!filtering) },
      isPaused
        ? { label: `${inactiveLabel}: resume now`, click: () => setFiltering(true) }
        : {
            label: `Pause for ${PAUSE_MINUTES} minutes`,
            enabled: filtering,
            click: () => actions.updateSettings({ pausedUntil: Date.now() + PAUSE_MINUTES * 60_000 }),
          },
      { type: 'separator' },
      ...attention
        .slice(0, MAX_ALERT_COUNT)
        .map(({ message, screen }) => ({ label: formatLabel(`⚠ ${message}`), click: () => actions.open(screen) })),
      { label: savings, click: () => actions.open('savings') },
      { label: formatLabel(`Provider: ${provider.join(', ')}`), click: () => actions.open('provider') },
      { type: 'separator' },
      { label: 'Open Winnow', click: () => actions.open() },
      {
        label: 'Start at login',
        type: 'checkbox',
        checked: startAtLogin,
        click: () => actions.setStartAtLogin(!startAtLogin),
      },
      { label: 'Quit Winnow', click: () => actions.quit() },
    ],
  };
}
