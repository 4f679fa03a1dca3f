import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { execaNode } from 'execa';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../../support/paths.ts';

const orders = Array.from({ length: 4000 }, (_, id) => ({
  id,
  state: id % 40 === 0 ? 'refunded' : 'paid',
  note: id === 3900 ? 'The parcel was left with a neighbour' : `Sent by post in box ${id * 7919}, signed on arrival`,
}));

function writeCorpus(...cases: object[]) {
  const directory = createTempDirectory();
  mkdirSync(join(directory, 'payloads'));
  writeFileSync(join(directory, 'payloads/orders.json'), JSON.stringify({ orders }, null, 2));
  const call = { payload: 'orders.json', tool: 'list_orders', arguments: {} };
  const lines = cases.map((entry, index) => JSON.stringify({ id: `case-${index}`, ...call, ...entry }));
  writeFileSync(join(directory, 'cases.jsonl'), lines.join('\n'));
  return directory;
}

const runEval = (...args: string[]) => execaNode(join(import.meta.dirname, 'run.ts'), args, { reject: false });
const parcel = {
  kind: 'lookup',
  intent: 'Where was the parcel left?',
  callerIntent: 'parcel left | door',
  facts: ['with a neighbour'],
};

test('scores Winnow and the baselines, and saves the replies', { tags: 'slow' }, async () => {
  const refunds = { kind: 'count', intent: 'How many orders are refunded?', answer: 100, about: ['refunded'] };
  const corpus = writeCorpus(parcel, refunds);
  const out = join(corpus, 'rows.jsonl');
  const { stdout } = await runEval(corpus, '--bare', '--out', out);
  expect(stdout).toMatch(/\| Winnow +\| +100\.0%.*\n\| First 2,000 +\| +0\.0%.*\n\| BM25 2,000 +\| +50\.0%/);
  expect(readFileSync(out, 'utf8')).toContain('"intent":"Where was the parcel left?","answered":true');
});

test('with --all, follows the pages to the last record', { tags: 'slow' }, async () => {
  const { stdout } = await runEval(writeCorpus(parcel), '--all');
  expect(stdout).toMatch(/\| orders\.json +\| +[2-9] \|.* 1 of 1 \|/);
});

test('reports the line number of an invalid case', async () => {
  const { exitCode, stderr } = await runEval(writeCorpus(parcel, { ...parcel, facts: [] }));
  expect(exitCode).toBe(1);
  expect(stderr).toMatch(/line 2: .*needs `facts`/);
});

test('--check-floor passes at the recorded floor, and fails after an answer is lost', { tags: 'slow' }, async () => {
  const corpus = writeCorpus(parcel);
  const floorFile = join(corpus, 'floor.json');
  await runEval(corpus, '--update-floor', '--floor-file', floorFile);
  expect(JSON.parse(readFileSync(floorFile, 'utf8'))).toEqual({
    [basename(corpus)]: { full: 1, 'no-sql': 1, bare: 1 },
  });
  expect(await runEval(corpus, '--check-floor', '--floor-file', floorFile)).toMatchObject({ exitCode: 0 });

  writeFileSync(join(corpus, 'payloads/orders.json'), JSON.stringify({ orders: orders.slice(0, 3000) }));
  expect(await runEval(corpus, '--check-floor', '--floor-file', floorFile)).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining('bare: 0 cases answered, below the floor of 1'),
  });
});
