import { existsSync, readdirSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import type { ToolCall } from '../../src-core/api/call.ts';
import type { EngineEvent } from '../../src-core/api/engine-app-service.ts';
import type { JsonObject } from '../../src-core/common/json.ts';
import { createEngine } from '../../src-core/engine-server/engine.ts';
import { updateSettings } from '../../src-core/store/settings-update.ts';
import { countTokens } from '../../src-core/engine/values/tokens.ts';
import { createTempDirectory } from '../support/paths.ts';

export const NEVER_ABORTED = new AbortController().signal;
export const INTENT = 'which parcel was damaged | crushed broken';
export const ANSWER = 'The box arrived crushed and the lamp is broken';

/** The last parcel answers `INTENT`. */
export const createParcels = (count = 300, answer = ANSWER) =>
  Array.from({ length: count }, (_, index) => ({
    id: 1000 + index,
    depot: ['Leeds', 'Porto', 'Graz'][index % 3],
    note: index === count - 1 ? answer : `Handed over at door ${(index * 7919) % 997} and signed for`,
  }));
export const PARCELS = JSON.stringify(createParcels(), null, 2);

export const CALL: ToolCall = {
  server: 'post',
  tool: { name: 'list_parcels', readOnly: true },
  arguments: {},
  intent: INTENT,
  serverCanWrite: false,
  clientName: 'claude-ai',
};

export const createTextBlock = (text: string) => ({ type: 'text', text });
export const createReplyLine = (result: unknown) => Buffer.from(JSON.stringify({ jsonrpc: '2.0', id: 1, result }));

/** Starts a real engine, which is closed when the test ends. */
export function startEngine(settings?: JsonObject, home = join(createTempDirectory(), 'winnow')) {
  if (settings) updateSettings(home, settings);
  const warnings: string[] = [];
  const events: EngineEvent[] = [];
  const engine = createEngine({ home, warn: (message) => warnings.push(message) });
  engine.subscribe((event) => events.push(event));
  onTestFinished(() => engine.close());

  /** `result` is a tool result, its only text, or the server's whole line. */
  function filter(result: string | object, call: Partial<ToolCall> = {}, signal = NEVER_ABORTED) {
    const input = typeof result === 'string' ? { content: [createTextBlock(result)] } : result;
    const line = Buffer.isBuffer(input) ? input : createReplyLine(input);
    return engine.filter({ callId: 'call', call: { ...CALL, ...call }, receivedAt: Date.now(), line }, signal);
  }

  /** Like `filter`, but throws when the result passes whole. */
  async function filterToView(...input: Parameters<typeof filter>) {
    const reply = await filter(...input);
    if (reply.decision === 'whole')
      throw new Error(`It passed whole: ${(await getLastCall()).reason} ${warnings.join()}`);
    const { result } = JSON.parse(reply.line);
    const text: string = result.content.map((block: any) => block.text ?? '').join('\n');
    return { ...reply, result, text };
  }

  const query = (options: JsonObject) =>
    engine.query({ server: CALL.server, arguments: options, clientName: CALL.clientName }, NEVER_ABORTED);
  const getLastCall = async () => (await engine.listActivity({ limit: 1 })).activities[0]!;

  async function readAllPages(handle: string) {
    let text = '';
    for (let page = 1, pageCount = 1; page <= pageCount; page++) {
      const reply = await query({ handle, page });
      expect(reply.isError).toBe(false);
      text += reply.blocks[1];
      pageCount = reply.page!.of;
    }
    return text;
  }

  return {
    engine,
    home,
    warnings,
    events,
    filter,
    filterToView,
    query,
    getLastCall,
    readAllPages,
  };
}

export const getOriginalPath = (home: string, handle: string) => join(home, 'originals', handle);
export const listStoredNames = (home: string) =>
  existsSync(join(home, 'originals')) ? readdirSync(join(home, 'originals')).sort() : [];

export function backdateFile(path: string, days: number) {
  const time = new Date(Date.now() - days * 86_400_000);
  utimesSync(path, time, time);
}

export const listPaths = (home: string) =>
  readdirSync(home, { recursive: true, encoding: 'utf8' }).map((name) => join(home, name));
export const findFilesContaining = (home: string, text: string) =>
  listPaths(home).filter((path) => statSync(path).isFile() && readFileSync(path).includes(text));

export const countIntentTokens = (intent: string) => countTokens(`"intent":${JSON.stringify(intent)}`);
