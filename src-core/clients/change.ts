import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { ClientAction, ClientChange, ClientId } from '../api/clients.ts';
import { WinnowError } from '../common/errors.ts';
import { CLIENTS, type HostEnvironment } from './catalog.ts';
import { readConfig, runWithLock, writeConfig, type ConfigFile } from './config/file.ts';
import { getLauncherPath } from './launcher/launcher.ts';
import { planChange, type Plan } from './plan.ts';
import { readRecords, saveRecord } from './records.ts';

/** Returns the change that `applyChange` would make, without writing. `path` overrides the client's default file. */
export function previewChange(host: HostEnvironment, id: ClientId, action: ClientAction, path?: string): ClientChange {
  return prepareChange(host, id, action, path).change;
}

/** Actions that connect or add an entry require that `installLauncher` has run. */
export async function applyChange(
  host: HostEnvironment,
  id: ClientId,
  action: ClientAction,
  path?: string,
): Promise<ClientChange> {
  const initial = prepareChange(host, id, action, path);
  if (initial.change.changes.length === 0) {
    updateRecord(host, initial.file.path, initial.plan, action);
    return initial.change;
  }
  if (isLauncherRequired(action) && !existsSync(getLauncherPath(host))) {
    throw new WinnowError('no-launcher', `${getLauncherPath(host)} is missing. Restart Winnow, then try again.`);
  }
  return runWithLock(initial.file.path, () => {
    // The previous lock owner may have changed the file.
    const { file, plan, change } = prepareChange(host, id, action, initial.file.path);
    if (change.changes.length === 0) return change;
    const backup = writeConfig(file, plan.text, join(host.winnowHome, 'backups', id));
    updateRecord(host, file.path, plan, action);
    return { ...change, backup };
  });
}

export const isLauncherRequired = ({ type }: ClientAction): boolean =>
  type !== 'disconnect' && type !== 'remove-remote';

function prepareChange(
  host: HostEnvironment,
  id: ClientId,
  action: ClientAction,
  path = CLIENTS[id].getConfigPath(host),
): { file: ConfigFile; plan: Plan; change: ClientChange } {
  const file = readConfig(path, CLIENTS[id].format);
  const plan = planChange(host, CLIENTS[id], file, action);
  return { file, plan, change: { client: id, file: path, changes: plan.changes, skipped: plan.skipped } };
}

/** Entries that `action` did not target keep their `new` or `reverted` state. */
function updateRecord(
  { winnowHome }: HostEnvironment,
  path: string,
  { entries, changes }: Plan,
  action: ClientAction,
): void {
  const previous = readRecords(winnowHome)[path];
  if (!previous && changes.length === 0) return;
  const targetIds = action.type === 'connect' || action.type === 'disconnect' ? action.entries : [];
  const isTargeted = (id: string): boolean => !previous?.connected.length || !targetIds || targetIds.includes(id);
  saveRecord(winnowHome, path, {
    changedAt: previous && changes.length === 0 ? previous.changedAt : Date.now(),
    seen: entries.filter(({ id }) => isTargeted(id) || previous?.seen.includes(id)).map(({ id }) => id),
    connected: entries
      .filter(
        ({ id, isWrapped, isAdded }) =>
          (isWrapped && !isAdded) || (!isTargeted(id) && previous?.connected.includes(id)),
      )
      .map(({ id }) => id),
  });
}
