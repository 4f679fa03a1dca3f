// Measures round trips through `wrap` with `maskSecrets` off and on. Every result holds a secret.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRandomText, SECRET_GENERATORS } from '../../masking/generated-secrets.ts';
import { formatTable } from '../eval/table.ts';
import type { Client } from './client.ts';
import { SIZES, writeInput } from './inputs.ts';
import { NONCE_PLACEHOLDER, PROBES } from './probes.ts';
import { withSessions, WRAP, type BenchContext, type Route } from './routes.ts';
import { checkLimitForEach, formatNumber, measureInterleaved, type Report } from './targets.ts';
import { getInputServerCommand } from './timed-calls.ts';

const MAX_RATIO = 2;
const SMALL_CALLS_PER_ROUND = 250;
const WARM_UP_ROUNDS = 2;
const ROUNDS = 5;
const LARGE_FORMATS = ['json', 'log'] as const;
const { value: SECRET } = SECRET_GENERATORS['GitHub token'](createRandomText('speed'));

const createRoute = (rules: object): Route => ({
  ...WRAP,
  getLaunchOptions(server, env) {
    writeFileSync(join(env.WINNOW_HOME!, 'config.json'), JSON.stringify({ servers: { bench: rules } }));
    return WRAP.getLaunchOptions(server, env);
  },
});

/** Returns the median times of `input`, unmasked and masked. `filter` false makes the result pass whole. */
function timeInput(tempDirectory: string, input: string, filter: boolean, callsPerRound: number) {
  const routes = [false, true].map((maskSecrets) => createRoute({ maskSecrets, filter }));
  let callCount = 0;
  return withSessions(routes, getInputServerCommand(tempDirectory), tempDirectory, async (sessions) => {
    const clients = await Promise.all(sessions.map((session) => session.connect()));
    async function timeRound(client: Client) {
      const times = [];
      while (times.length < callsPerRound) {
        const nonce = `${++callCount} ${SECRET} `;
        const { ms, text } = await client.call('export', { input, nonce, intent: PROBES[0].intent });
        if (client === clients[1] && text.includes(SECRET)) throw new Error(`The secret in ${input} was not masked`);
        times.push(ms);
      }
      return times;
    }
    await measureInterleaved(clients, WARM_UP_ROUNDS, timeRound);
    return measureInterleaved(clients, ROUNDS, timeRound);
  });
}

export async function measureMasking({ tempDirectory }: BenchContext): Promise<Report> {
  writeFileSync(join(tempDirectory, 'small.txt'), `${'One line of a small file.\n'.repeat(40)}${NONCE_PLACEHOLDER}\n`);
  const rows = [
    {
      group: 'a small call',
      input: '1 KB',
      times: await timeInput(tempDirectory, 'small.txt', true, SMALL_CALLS_PER_ROUND),
    },
  ];
  for (const format of LARGE_FORMATS) {
    const input = writeInput(tempDirectory, format, SIZES['10MB']);
    rows.push({ group: '10 MB, filtered', input: format, times: await timeInput(tempDirectory, input, true, 1) });
    rows.push({
      group: '10 MB that passes whole',
      input: format,
      times: await timeInput(tempDirectory, input, false, 1),
    });
    rmSync(join(tempDirectory, input));
  }
  const targets = [...Map.groupBy(rows, ({ group }) => group)].flatMap(([group, members]) =>
    checkLimitForEach(
      `\`maskSecrets\` on ${group}, against unmasked`,
      MAX_RATIO,
      'x',
      members.map(({ input, times: [off, on] }) => [input, on! / off!]),
    ),
  );
  const lines = rows.map(({ group, input, times: [off, on] }) => ({
    '`maskSecrets`, median ms': `${group}: ${input}`,
    Off: formatNumber(off!),
    On: formatNumber(on!),
  }));
  return { targets, details: formatTable(lines) };
}
