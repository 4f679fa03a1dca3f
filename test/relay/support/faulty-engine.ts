// An engine process, behind the real link, whose failure mode is selected by the call's intent.
import { serveEngine } from '../../../src-core/rpc/serve-engine.ts';

const allocations: unknown[] = [];
let secrets: unknown;

const failureModes: Record<string, () => unknown> = {
  throw() {
    throw new Error('Simulated engine error');
  },
  crash: () => new Promise(() => setImmediate(failureModes['throw']!)),
  wait: () => new Promise(() => {}),
  // Blocks the event loop as a spin does, without taking a core from the other tests.
  spin: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  exhaust() {
    for (;;) allocations.push(Array.from({ length: 1e5 }, Math.random));
  },
};

serveEngine((): any => ({
  async filter({ call, line }: any) {
    console.error(`engine ${process.pid} got ${call.intent}`);
    await failureModes[call.intent]?.();
    const { id } = JSON.parse(line.toString());
    const result = { content: [{ type: 'text', text: 'a view' }] };
    const partial = { kind: 'other', statedIds: [], textLength: line.length, shownSpans: [] };
    return { decision: 'view', handle: 'wn_00000000', partial, line: JSON.stringify({ jsonrpc: '2.0', id, result }) };
  },
  setSecrets: (given: unknown) => (secrets = given),
  // The tests read this process's state through a method of the RPC table.
  readOriginal: () => ({ pid: process.pid, secrets, env: process.env }),
  reportCalls() {},
  reportServer() {},
  subscribe() {},
  close() {},
}));
