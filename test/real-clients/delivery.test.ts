// Compares what Winnow sends to each real client with what the client sends to its model. Only the models are mocks.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { getClientProfile } from '../../src-core/api/client-profiles.ts';
import type { ClientId } from '../../src-core/api/clients.ts';
import { prepareClaudeCode } from './support/claude-code.ts';
import { CODE_MODE_MODEL, prepareCodex } from './support/codex.ts';
import type { PrepareClient } from './support/conversation.ts';
import { prepareGeminiCli } from './support/gemini-cli.ts';
import { CONTENT_KINDS, createResult, createText, createValues, findHandle, formatRecords } from './support/samples.ts';
import { startSession, type Session, type ToolResult } from './support/session.ts';

interface ClientCase {
  title: string;
  id: ClientId;
  clientName: string;
  prepareClient: PrepareClient;
  /** The length of an ASCII result just above the limit that docs/clients.md states. */
  truncatedLength: number;
}

const CLIENT_CASES: ClientCase[] = [
  {
    title: 'Claude Code',
    id: 'claude-code',
    clientName: 'claude-code',
    prepareClient: prepareClaudeCode,
    truncatedLength: 50_001,
  },
  {
    title: 'Gemini CLI',
    id: 'gemini-cli',
    clientName: 'gemini-cli-mcp-client',
    prepareClient: prepareGeminiCli,
    truncatedLength: 40_000,
  },
  {
    title: 'Codex, bundled model',
    id: 'codex',
    clientName: 'codex-mcp-client',
    prepareClient: (conversation) => prepareCodex(CODE_MODE_MODEL, conversation),
    truncatedLength: 40_100,
  },
  {
    title: 'Codex, unknown model',
    id: 'codex',
    clientName: 'codex-mcp-client',
    prepareClient: (conversation) => prepareCodex('unknown-model', conversation),
    truncatedLength: 12_100,
  },
];

/** A client shows its model the text blocks or the `structuredContent`. Gemini CLI JSON-encodes an error's text. */
function isDeliveredWhole({ sent, received }: { sent: ToolResult; received: string }) {
  if (sent.structuredContent && received.includes(JSON.stringify(sent.structuredContent))) return true;
  return sent.content.every(
    ({ text }) => received.includes(text) || (sent.isError && received.includes(JSON.stringify(text))),
  );
}

/** A table escapes the quotes in its cells. */
const removeQuoting = (text: string) => text.replaceAll(/["\\]/g, '');

describe.each(CLIENT_CASES)('$title', ({ id, clientName, prepareClient, truncatedLength }) => {
  const { maxResultSize, maxErrorSize = maxResultSize, sizeUnit } = getClientProfile(clientName);
  let session: Session;
  beforeAll(async () => {
    session = await startSession(id, prepareClient);
  });
  afterAll(() => session?.close());

  describe('without Winnow', () => {
    async function isEchoedWhole(sent: ToolResult) {
      const { received } = await session.echoResult('direct', sent);
      return isDeliveredWhole({ sent, received });
    }

    test.each(CONTENT_KINDS)('delivers %s text of maxResultSize whole', async (kind) => {
      expect(await isEchoedWhole(createResult(createText(kind, maxResultSize, sizeUnit)))).toBe(true);
    });

    test('delivers an error of maxErrorSize whole', async () => {
      // JSON encoding doubles each of these characters.
      const text = `${'"\\'.repeat(maxErrorSize / 2 - 1)}..`;
      expect(await isEchoedWhole({ ...createResult(text), isError: true })).toBe(true);
    });

    test('truncates a result above its documented limit', async () => {
      expect(await isEchoedWhole(createResult(createText('prose', truncatedLength)))).toBe(false);
    });
  });

  test('delivers a view and a winnow_query reply whole', async () => {
    const values = createValues('prose', 300_000, sizeUnit).with(2345, 'Lost in Zanzibar');
    const original = formatRecords(values);
    const path = session.writeDataFile(original);
    const view = await session.callTool('files', 'read_text_file', { path, intent: 'which parcel is in Zanzibar' });
    expect(isDeliveredWhole(view)).toBe(true);
    expect(view.received).toMatch(/2345.*Lost in Zanzibar/s);
    expect(view.received.length).toBeLessThan(original.length / 20);

    const query = { handle: findHandle(view.received), match: 'parcel 1234 ' };
    const reply = await session.callTool('files', 'winnow_query', query);
    expect(isDeliveredWhole(reply)).toBe(true);
    expect(reply.received).toContain('parcel 1234 left');
  });

  test.each(CONTENT_KINDS)('delivers every page of a %s file whole', async (kind) => {
    const original = createText(kind, Math.max(2.5 * maxResultSize, 60_000), sizeUnit);
    const path = session.writeDataFile(original);
    let page = await session.callTool('files', 'read_text_file', { path, intent: 'all' });
    const handle = findHandle(page.received);
    let text = '';
    for (let pageNumber = 1; ; pageNumber++) {
      expect(isDeliveredWhole(page), `page ${pageNumber}`).toBe(true);
      expect(page.sent.content).toHaveLength(2);
      text += page.sent.content[1]!.text;
      if (text.length >= original.length) break;
      page = await session.callTool('files', 'winnow_query', { handle, page: pageNumber + 1 });
    }
    expect(text).toBe(original);
  });

  // The values alone exceed the limit, so the first table is as large as Winnow makes one.
  test.each(CONTENT_KINDS)('delivers every "all" table of %s records whole', async (kind) => {
    const values = createValues(kind, 1.3 * maxResultSize, sizeUnit);
    let table = await session.echoResult('echo', createResult(formatRecords(values)), { intent: 'all' });
    const handle = findHandle(table.received);
    let text = '';
    for (;;) {
      expect(isDeliveredWhole(table)).toBe(true);
      text += table.received;
      const offset = /offset (\d+)/.exec(table.received)?.[1];
      if (!offset) break;
      table = await session.callTool('echo', 'winnow_query', { handle, intent: 'all', offset: Number(offset) });
    }
    expect(text).not.toContain('"warehouse_region":');
    const unquotedText = removeQuoting(text);
    expect(values.filter((value) => !unquotedText.includes(removeQuoting(value)))).toEqual([]);
  });

  test('delivers the reply whole when only the structuredContent exceeds the limit', async () => {
    const path = session.writeDataFile('"a",\n'.repeat((0.9 * maxResultSize) / 5));
    expect(isDeliveredWhole(await session.callTool('files', 'read_text_file', { path, intent: 'all' }))).toBe(true);
  });

  test('delivers the reply to an oversized error whole', async () => {
    const error = { ...createResult(createText('prose', 1.5 * maxErrorSize, sizeUnit)), isError: true };
    expect(isDeliveredWhole(await session.echoResult('echo', error, { intent: 'all' }))).toBe(true);
  });
});
