import { once } from 'node:events';
import { duplexPair } from 'node:stream';
import { expect, onTestFinished, test, vi } from 'vitest';
import { FrameReader } from '../../src-core/rpc/frames.ts';
import { Link } from '../../src-core/rpc/link.ts';
import { createEngineClient, dispatchRequest, isRelayMethod } from '../../src-core/rpc/protocol.ts';

/** Connects a client to `engine` over a pair of in-memory streams. */
function connectEngine(engine: any) {
  const streams = duplexPair();
  onTestFinished(() => streams.forEach((stream) => stream.destroy()));
  const serverLink = new Link(streams[0], { onRequest: (request, signal) => dispatchRequest(engine, request, signal) });
  const clientLink = new Link(streams[1], {});
  return { serverLink, clientLink, client: createEngineClient(clientLink) };
}

test('filter sends its line in both directions', async () => {
  const filter = async ({ callId, line }: any) =>
    callId === 'small' ? { decision: 'whole' } : { decision: 'view', line: `${line} é` };
  const { client } = connectEngine({ filter });
  const callFilter = (callId: string) =>
    client.filter({ callId, line: Buffer.from('😀') } as any, new AbortController().signal);
  expect(await callFilter('large')).toEqual({ decision: 'view', line: '😀 é' });
  expect(await callFilter('small')).toEqual({ decision: 'whole' });
});

test('a method with keepsSignal is aborted after its reply', async () => {
  const callStarted = vi.fn<(request: unknown, signal: AbortSignal) => Promise<object>>().mockResolvedValue({});
  const controller = new AbortController();
  await connectEngine({ callStarted }).client.callStarted({} as any, controller.signal);
  const [, engineSignal] = callStarted.mock.calls[0]!;
  expect(engineSignal.aborted).toBe(false);
  controller.abort();
  await expect.poll(() => engineSignal.aborted).toBe(true);
});

test.each(['close', 'constructor'])('rejects %s, which is not in the method table', async (method: any) => {
  const { clientLink } = connectEngine({ close() {} });
  await expect(clientLink.request({ method })).rejects.toMatchObject({ code: 'unknown-method' });
});

test('isRelayMethod excludes app methods and a mismatched kind', () => {
  expect(isRelayMethod('query', 'request')).toBe(true);
  expect(isRelayMethod('reportCalls', 'notification')).toBe(true);
  expect(isRelayMethod('query', 'notification')).toBe(false);
  expect(isRelayMethod('readOriginal', 'request')).toBe(false);
  expect(isRelayMethod('setSecrets', 'notification')).toBe(false);
});

test('the handshake frame has the fields that every version reads', async () => {
  const [localStream, peerStream] = duplexPair();
  const headers: unknown[] = [];
  const reader = new FrameReader((header) => headers.push(header));
  peerStream.on('data', (chunk) => reader.push(chunk));
  const value = { key: 'key', protocol: 1, version: '0.1.0' };
  new Link(localStream, {}).notify('hello', value);
  localStream.end();
  await once(peerStream, 'end');
  expect(headers).toEqual([{ type: 'note', name: 'hello', value }]);
});
