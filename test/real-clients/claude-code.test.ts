import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { prepareClaudeCode } from './support/claude-code.ts';
import { createText, findHandle } from './support/samples.ts';
import { startSession, type Session } from './support/session.ts';

let session: Session;
beforeAll(async () => {
  session = await startSession('claude-code', prepareClaudeCode);
});
afterAll(() => session?.close());

test('loads winnow_query without a ToolSearch, while other MCP tools stay deferred', () => {
  expect(session.initialTools).toContain('ToolSearch');
  expect(session.initialTools.filter((name) => name.startsWith('mcp__')).toSorted()).toEqual([
    'mcp__echo__winnow_query',
    'mcp__files__winnow_query',
  ]);
});

test('the guard stops the overwrite of a file that "all" did not show in full', async () => {
  const original = createText('prose', 82_000);
  const path = session.writeDataFile(original);
  const { received } = await session.callTool('files', 'read_text_file', { path, intent: 'all' });
  expect(received).not.toContain(original.slice(-200));

  const write = await session.callTool('files', 'write_file', { path, content: 'short' });
  expect(readFileSync(path, 'utf8')).toBe(original);
  expect(write.sent.isError).toBe(true);
  expect(write.received).toContain(findHandle(received));
});

test('the guard allows the overwrite once every page was read', async () => {
  const path = session.writeDataFile(createText('prose', 81_000));
  const { received } = await session.callTool('files', 'read_text_file', { path, intent: 'all' });
  await session.callTool('files', 'winnow_query', { handle: findHandle(received), page: 2 });
  await session.callTool('files', 'write_file', { path, content: 'short' });
  expect(readFileSync(path, 'utf8')).toBe('short');
});
