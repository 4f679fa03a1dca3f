import { Activity, AppWindow, ChartColumn, Server, Settings, Sparkles, type LucideIcon } from 'lucide-react';
import type { ComponentType } from 'react';
import type { Screen } from '../../src-core/api/ipc-contract.ts';
import { ActivityScreen } from '../activity/activity-screen.tsx';
import { ClientsScreen } from '../clients/clients-screen.tsx';
import { ProviderScreen } from '../provider/provider-screen.tsx';
import { SavingsScreen } from '../savings/savings-screen.tsx';
import { ServersScreen } from '../servers/servers-screen.tsx';
import { SettingsScreen } from '../settings/settings-screen.tsx';

export const SCREENS: Record<Screen, { label: string; icon: LucideIcon; View: ComponentType }> = {
  savings: { label: 'Savings', icon: ChartColumn, View: SavingsScreen },
  activity: { label: 'Activity', icon: Activity, View: ActivityScreen },
  servers: { label: 'Servers', icon: Server, View: ServersScreen },
  clients: { label: 'Clients', icon: AppWindow, View: ClientsScreen },
  provider: { label: 'Provider', icon: Sparkles, View: ProviderScreen },
  settings: { label: 'Settings', icon: Settings, View: SettingsScreen },
};
