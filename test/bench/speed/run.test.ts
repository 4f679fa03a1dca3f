import { join } from 'node:path';
import { execaNode } from 'execa';
import { expect, test } from 'vitest';
import { summarizeTargets } from './summary.ts';
import { checkLimit, checkLimitForEach } from './targets.ts';

test('times each interface on a generated input, and finds its answer in every reply', { tags: 'slow' }, async () => {
  const options = '--no-app --no-peers --parts sizes --formats csv --sizes 1MB'.split(' ');
  const { stdout } = await execaNode(join(import.meta.dirname, 'run.ts'), options);
  expect(stdout).toMatch(
    /1MB, ms +\| +direct \| +wrap \| +winnow_query \| +filter \|\n.*\n\| csv +(\| +[\d.,]+ ){4}\|/,
  );
  expect(stdout).toMatch(/lacked the answer \| +0 \| +0 \| yes/);
});

test('fails the target and names the value that exceeds the limit', () => {
  const [result] = checkLimitForEach('Time', 5, 'x', Object.entries({ json: 2, log: 5.5, csv: 5 }));
  expect(result).toEqual({ metric: 'Time', target: '5x', measured: '2 to 5.5x; over: log', isMet: false });
});

test('the short table merges related targets, counts secondary ones and keeps the rest', () => {
  const targets = [
    checkLimit('Start-up of `wrap`, over direct', 100, ' ms', 80),
    checkLimit('Another target', 2, 'x', 1),
    checkLimit('Start-up of `bridge`, over direct', 200, ' ms', 210),
    checkLimit('The slowest of them', 250, ' ms', 300),
  ];
  expect(summarizeTargets(targets)).toMatchObject([
    { target: '100 ms / 200 ms', measured: '80 ms / 210 ms', isMet: false },
    targets[1]!,
    { measured: '1', isMet: false },
  ]);
});
