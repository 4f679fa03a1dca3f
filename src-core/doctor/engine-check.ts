import { dirname, join } from 'node:path';
import type { Check } from '../api/clients.ts';
import type { ServerRecord } from '../api/history.ts';
import type { HostEnvironment } from '../clients/catalog.ts';
import { readLauncherTarget } from '../clients/launcher/launcher.ts';
import { getErrorCode, getErrorMessage } from '../common/errors.ts';
import { createEngineClient } from '../rpc/protocol.ts';
import { Supervisor } from '../rpc/supervisor.ts';

const subject = 'Engine';

export interface EngineCheckResult {
  check: Check;
  /** Undefined when the history cannot be read. */
  servers?: ServerRecord[];
}

/** Starts the launcher's engine. A relay works without an engine, so listing tools does not test it. */
export async function checkEngine(host: HostEnvironment): Promise<EngineCheckResult | undefined> {
  const target = readLauncherTarget(host);
  if (!target) return undefined;
  const engineScript = join(dirname(target.script), 'engine-process.js');
  const engine = new Supervisor({ home: host.winnowHome, execPath: target.execPath, engineScript, keepWarm: false });
  try {
    const servers = await createEngineClient(engine).listServers();
    return {
      check: { subject, status: 'ok', message: 'Starts and reads its history.' },
      servers,
    };
  } catch (error) {
    if (getErrorCode(error) === 'engine-away') {
      const message = `${engineScript} does not start, so results pass whole.`;
      return { check: { subject, status: 'failed', message, fix: 'Install Winnow again.' } };
    }
    return { check: { subject, status: 'warning', message: 'Savings are not recorded.', fix: getErrorMessage(error) } };
  } finally {
    await engine.close();
  }
}
