import { onTestFinished } from 'vitest';
import type { Settings } from '../../../src-core/api/settings.ts';
import { createEngine, type Engine } from '../../../src-core/engine-server/engine.ts';
import { createTempDirectory } from '../../support/paths.ts';
import { getResultText } from '../support/records.ts';
import { createTestRelay, createTextResult, createTool, type TestRelayOptions } from '../support/test-relay.ts';

export const PATH = '/docs/Notes.md';
export const INTENT = 'When does the lighthouse open? | lighthouse opens';
export const SHOWN_SENTENCE = 'The lighthouse opens at dusk.';

/** About 70,000 characters of prose. */
export const MANUAL = Array.from({ length: 400 }, (_, index) =>
  index === 250
    ? SHOWN_SENTENCE
    : `Berth ${index} is inspected weekly. ${'Mooring lines are checked for wear. '.repeat(4)}`.trim(),
).join('\n\n');

export const createSteps = (count = 400) =>
  Array.from({ length: count }, (_, index) => ({
    id: index,
    name: index === 77 ? 'Lighthouse opens' : `Inspect berth ${index}`,
    note: `Check mooring line ${(index * 31) % 401} for wear, and report any fraying to the harbour office`,
  }));

const engines = new Map<string, Engine>();

function startEngine(home: string) {
  const engine = createEngine({ home });
  onTestFinished(() => {
    engines.delete(home);
    return engine.close();
  });
  return engine;
}

/** Creates an in-process relay with a real engine, which relays with the same `home` share. */
export function createGuardedRelay(options: TestRelayOptions = {}, settings: Partial<Settings> = {}) {
  const { home = createTempDirectory() } = options;
  const engine = engines.getOrInsertComputed(home, startEngine);
  const tools = ['read_file', 'read_multiple_files', 'write_file', 'edit_file'].map((name) => createTool(name));
  const relay = createTestRelay(tools, settings, { clientName: 'claude-ai', engine, ...options, home });

  /** Resolves with the text that the client receives when the server returns `content`. */
  async function readContent(name: string, args: object, content: unknown) {
    relay.listTools({ tools: [createTool(name)] });
    const text = typeof content === 'string' ? content : JSON.stringify(content);
    return getResultText(await relay.callTool(name, args, createTextResult(text)));
  }
  const readPart = (name = 'read_file', args: object = { path: PATH }, content: unknown = MANUAL) =>
    readContent(name, { ...args, intent: INTENT }, content);
  const readAll = (content = MANUAL, args: object = {}) =>
    readContent('read_file', { path: PATH, intent: 'all', ...args }, content);
  async function isStopped(name = 'write_file', args: object = { path: PATH, content: 'new' }, extraParams?: object) {
    return (await relay.callTool(name, args, undefined, extraParams)).isError === true;
  }
  return { ...relay, realEngine: engine, readContent, readPart, readAll, isStopped };
}
