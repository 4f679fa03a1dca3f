// Times the engine on a result that it has not seen, on the same call again, and on a new question for its handle.
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SAMPLE_INTENTS } from '../../src-core/api/engine-app-service.ts';
import { createEngine, type Engine } from '../../src-core/engine-server/engine.ts';
import { SAMPLE_CALL, createSampleText } from '../../src-core/engine-server/sample.ts';

const ROUNDS = 7;
/** Exceeds the history's batch write delay. */
const SETTLE_MS = 150;
const [intent, , newIntent] = SAMPLE_INTENTS;
const { tickets } = JSON.parse(createSampleText()) as { tickets: object[] };
const { signal } = new AbortController();
const home = mkdtempSync(join(tmpdir(), 'winnow-bench-'));
process.env.HF_HUB_OFFLINE = '1';

/** Creates a reply with both `content` and `structuredContent`, as the filesystem server does. */
function createReplyLine(count: number, round: number) {
  const records = Array.from({ length: count }, (_, id) => ({ ...tickets[id % tickets.length], id }));
  const text = JSON.stringify({ round, tickets: records }, null, 2);
  const result = { content: [{ type: 'text', text }], structuredContent: { content: text } };
  return Buffer.from(JSON.stringify({ id: 1, result }));
}

/** Measures milliseconds of CPU time, which is less sensitive to system load than wall time. */
async function measureCpuTime<T>(operation: () => Promise<T>) {
  // Excludes the deferred work of the previous step.
  await sleep(SETTLE_MS);
  const before = process.cpuUsage();
  const result = await operation();
  const { user, system } = process.cpuUsage(before);
  return { result, ms: (user + system) / 1000 };
}

async function measureSteps(engine: Engine, line: Buffer) {
  const filter = () =>
    engine.filter({ callId: '', call: { ...SAMPLE_CALL, intent }, receivedAt: Date.now(), line }, signal);
  const first = await measureCpuTime(filter);
  if (first.result.decision !== 'view') throw new Error('The result was not filtered.');
  const question = { server: SAMPLE_CALL.server, arguments: { handle: first.result.handle, intent: newIntent } };
  const repeat = await measureCpuTime(filter);
  const inMemory = await measureCpuTime(() => engine.query(question, signal));
  const restarted = createEngine({ home });
  const fromDisk = await measureCpuTime(() => restarted.query(question, signal));
  await restarted.close();
  return [first.ms, repeat.ms, inMemory.ms, fromDisk.ms];
}

console.log(`${cpus()[0]?.model}, Node ${process.version}. Median CPU time of ${ROUNDS} rounds.\n`);
console.log('| JSON | First call | Repeated call | New question | The same, from disk |\n|---|---|---|---|---|');
const engine = createEngine({ home });
try {
  for (const [size, count] of Object.entries({ '50 KB': 115, '500 KB': 1150, '10 MB': 23_000 })) {
    const rounds: number[][] = [];
    for (let round = 0; round < ROUNDS; round++) rounds.push(await measureSteps(engine, createReplyLine(count, round)));
    const medians = rounds[0]!.map((_, step) => rounds.map((ms) => ms[step]!).sort((a, b) => a - b)[ROUNDS >> 1]!);
    const cells = medians.map((ms, step) => `${ms.toFixed(1)} ms${step ? ` (${(medians[0]! / ms).toFixed(1)}x)` : ''}`);
    console.log(`| ${[size, ...cells].join(' | ')} |`);
  }
} finally {
  await engine.close();
  rmSync(home, { recursive: true, force: true });
}
