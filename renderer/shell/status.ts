import { createContext, use } from 'react';
import type { AppStatus, Screen } from '../../src-core/api/ipc-contract.ts';
import type { JsonObject } from '../../src-core/common/json.ts';
import { useIpcMutation } from '../api.ts';

export const StatusContext = createContext<AppStatus | undefined>(undefined);

export const useStatus = (): AppStatus => use(StatusContext)!;

/** Takes a merge patch, in which `null` restores a default. */
export const useSaveSettings = (): ((patch: JsonObject) => void) => useIpcMutation('updateSettings').mutate;

export function navigateTo(screen: Screen): void {
  window.location.hash = screen;
}
