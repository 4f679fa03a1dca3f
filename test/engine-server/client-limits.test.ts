import { describe, expect, test } from 'vitest';
import { getClientProfile } from '../../src-core/api/client-profiles.ts';
import { CALL, startEngine, createTextBlock } from './harness.ts';

const createLines = (count: number, createLine: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => createLine(index));

const ENGLISH = createLines(2500, (index) => `Paragraph ${index} describes the valve and its seal.`).join('\n\n');
const JAPANESE = createLines(3000, (index) => `段落${index}では、弁と密封の点検手順を説明します😀。`).join('\n\n');
const RECORDS = JSON.stringify(
  createLines(2000, (index) => `${index}`).map((id) => ({ id: `r${id}x`, note: `点検 ${Number(id) * 7919} valve` })),
);
const READ_FILE = { tool: { name: 'read_file', readOnly: true }, arguments: { path: '/notes.md' } };
const NEVER_ABORTED = new AbortController().signal;

describe.each([
  ['claude-code', 50_000, 'characters'],
  ['local-agent-mode-files', 50_000, 'characters'],
  ['gemini-cli-mcp-client', 39_959, 'bytes'],
  ['codex-mcp-client', 12_000, 'bytes'],
  ['Visual Studio Code - Insiders', 8192, 'bytes'],
  ['an unknown client', 8192, 'bytes'],
  [undefined, 8192, 'bytes'],
])('client %s', (clientName, limit, unit) => {
  const measureSize = (text: string) => (unit === 'bytes' ? Buffer.byteLength(text) : text.length);

  function startClient(settings?: object) {
    const harness = startEngine({ embeddedModel: false, ...settings });
    const query = (options: object) =>
      harness.engine.query({ server: CALL.server, arguments: { ...options }, clientName }, NEVER_ABORTED);
    return { ...harness, query };
  }

  test.each([
    ['English', ENGLISH],
    ['Japanese', JAPANESE],
  ])('pages of %s text are within the limit and join into the original', async (_, original) => {
    const { filterToView, query } = startClient();
    const { decision, handle, text } = await filterToView(original, { ...READ_FILE, intent: 'all', clientName });
    expect(decision).toBe('page');
    const pageCount = Number(/Page 1 of (\d+)/.exec(text)![1]);
    let joined = '';
    for (let page = 1; page <= pageCount; page++) {
      const { blocks } = await query({ handle, page });
      expect(measureSize(blocks.join('\n'))).toBeLessThanOrEqual(limit);
      expect(blocks[1]!.isWellFormed()).toBe(true);
      joined += blocks[1];
    }
    expect(joined).toBe(original);
    expect(measureSize((await query({ handle, lines: '1-' })).blocks.join('\n'))).toBeLessThanOrEqual(limit);
  });

  test('tables are within the limit and contain every record once', async () => {
    const { filterToView, query } = startClient();
    const { handle, text } = await filterToView(RECORDS, { intent: 'all', clientName });
    const tables = [text];
    for (let offset; (offset = /and offset (\d+)/.exec(tables.at(-1)!)?.[1]);) {
      tables.push((await query({ handle, intent: 'all', offset: Number(offset) })).blocks.join('\n'));
    }
    expect(Math.max(...tables.map(measureSize))).toBeLessThanOrEqual(limit);
    expect(tables.join('\n').match(/\br\d+x\b/g)).toEqual(createLines(2000, (index) => `r${index}x`));
  });

  test('a large budget and threshold do not exceed the limit', { tags: 'slow' }, async () => {
    const { filterToView, query } = startClient({ tokenThreshold: 100_000, llmConfig: { maxTokensPerFilter: 30_000 } });
    const { handle, text } = await filterToView(RECORDS, { intent: 'valve', clientName });
    expect(measureSize(text)).toBeLessThanOrEqual(limit);
    expect(measureSize((await query({ handle, match: 'valve' })).blocks.join('\n'))).toBeLessThanOrEqual(limit);
  });

  test('savings count only what the client would have shown', async () => {
    const { filterToView, getLastCall } = startClient();
    await filterToView(ENGLISH, { intent: 'Paragraph 77', clientName });
    const { tokensIn, tokensOut, tokensSaved } = await getLastCall();
    const shownRatio = getClientProfile(clientName).maxResultSize / ENGLISH.length;
    expect((tokensSaved + tokensOut) / tokensIn).toBeCloseTo(shownRatio, 2);
  });
});

test('a document passes whole only to a client that shows it whole', async () => {
  const { filter } = startEngine({ embeddedModel: false });
  const getDecision = async (clientName: string, intent: string) =>
    (await filter(ENGLISH.slice(0, 20_000), { ...READ_FILE, serverCanWrite: true, intent, clientName })).decision;
  expect(await getDecision('claude-code', 'all')).toBe('whole');
  expect(await getDecision('claude-code', 'Paragraph 77')).toBe('whole');
  expect(await getDecision('Visual Studio Code', 'all')).toBe('page');
  expect(await getDecision('Visual Studio Code', 'Paragraph 77')).toBe('view');
});

test('structuredContent counts with its JSON escapes', async () => {
  const { filter } = startEngine({ embeddedModel: false });
  const text = ENGLISH.slice(0, 48_900);
  const call = { ...READ_FILE, intent: 'all', clientName: 'claude-code' };
  expect((await filter(text, call)).decision).toBe('whole');
  expect(
    (await filter({ content: [createTextBlock(text)], structuredContent: { content: text } }, call)).decision,
  ).toBe('page');
});

test('an error result is within the lower limit on errors', async () => {
  const { filterToView } = startEngine({ embeddedModel: false });
  const result = { content: [createTextBlock(ENGLISH.slice(0, 30_000))], isError: true };
  const { text } = await filterToView(result, { intent: undefined, clientName: 'claude-code' });
  expect(text.length).toBeLessThanOrEqual(10_400);
});
