// Result shapes that filters commonly lose or corrupt, tested through the built command.
import { beforeAll, expect, test } from 'vitest';
import { GAP } from '../../src-core/api/markers.ts';
import { countTokens } from '../../src-core/engine/values/tokens.ts';
import { startRelay } from './support/processes.ts';
import { findHandle, getResultText } from './support/records.ts';

const createArray = <T>(length: number, createItem: (n: number) => T) =>
  Array.from({ length }, (_, n) => createItem(n));

let relay: ReturnType<typeof startRelay>;
beforeAll(async () => {
  relay = startRelay({ isShared: true });
  await relay.request('initialize', { clientInfo: { name: 'claude-ai' } });
  return relay.stop;
});

async function filterText(text: string, intent: string, more: object = {}) {
  const result = JSON.stringify({ content: [{ type: 'text', text }], ...more });
  const reply = await relay.call('literal', { output: `{"jsonrpc":"2.0","id":$ID,"result":${result}}\n`, intent });
  const view = getResultText(reply.result);
  expect(findHandle(view)).toBeDefined();
  const query = async (args: object) =>
    (await relay.call('winnow_query', { handle: findHandle(view), ...args })).result;
  return { view, query, tokens: countTokens(JSON.stringify(reply.result)) };
}

test('search hits keep their file and line, and the notice does not describe the source as damaged', async () => {
  const hits = createArray(
    1500,
    (n) => `src/part${n % 40}.ts:${n + 1}:  ${n % 700 === 9 ? 'unlockVault' : 'draw'}(${n});`,
  );
  const { view } = await filterText(hits.join('\n'), 'who calls unlockVault');
  for (const n of [9, 709, 1409]) expect(view.split('\n')).toContain(hits[n]);
  const [notice] = view.split('\n');
  for (const part of [' of 1,500 ', GAP, 'winnow_query']) expect(notice).toContain(part);
  expect(notice).not.toMatch(/truncat|corrupt|damage|compress|incomplete|missing|error/i);
});

test('a diff inside a JSON string is quoted as lines, under its file', async () => {
  const createHunk = (n: number) =>
    `diff --git a/lib/unit${n}.py b/lib/unit${n}.py\n--- a/lib/unit${n}.py\n+++ b/lib/unit${n}.py\n@@ -1,2 +1,2 @@\n` +
    ` import os\n-width = ${n}\n+${n === 811 ? 'retry_limit = "seven"' : `width = ${n + 1}`}\n`;
  const { view, tokens } = await filterText(
    JSON.stringify({ number: 5, diff: createArray(1200, createHunk).join('') }),
    'retry_limit',
  );
  expect(view).toMatch(/unit811\.py[^]*\n-width = 811\n\+retry_limit = "seven"/);
  expect(tokens).toBeLessThan(2000);
});

test('a page snapshot of 500 KB gives the element with its row and reference', async () => {
  const createRow = (n: number) =>
    `    - row [ref=r${n}]:\n      - cell "${n === 3777 ? 'Walnut desk' : `Shelf ${n}`}" [ref=c${n}]\n` +
    `      - cell [ref=d${n}]:\n        - button "Remove" [ref=b${n}]\n`;
  const page = `- main [ref=e1]:\n  - table "Basket" [ref=e2]:\n${createArray(4200, createRow).join('')}`;
  expect(page.length).toBeGreaterThan(500_000);
  const { view, tokens } = await filterText(page, 'the button that removes the walnut desk');
  expect(view).toMatch(/table "Basket"[^]*Walnut desk[^]*button "Remove" \[ref=b3777\]/);
  expect(tokens).toBeLessThan(2100);
});

test('a list dominated by metadata returns every row for "all", also when it has structuredContent', async () => {
  const api = 'https://tracker.example/rest/api/3';
  const avatars = Object.fromEntries([16, 24, 32, 48].map((size) => [`${size}x${size}`, `${api}/avatar?size=${size}`]));
  const issues = createArray(150, (n) => ({
    key: `OPS-${1000 + n}`,
    self: `${api}/issue/OPS-${1000 + n}`,
    fields: {
      summary: `Repaint gate ${(n * 37) % 151}`,
      project: { name: 'Operations', avatars },
      ...Object.fromEntries(createArray(20, (field) => [`customfield_${field}`, null])),
    },
  }));
  const text = JSON.stringify({ issues });
  const { view, tokens } = await filterText(text, 'all', { structuredContent: { issues } });
  for (const { key, fields } of issues) expect(view).toMatch(new RegExp(`${key}.*${fields.summary}\\b`));
  expect(tokens).toBeLessThan(countTokens(text) / 5);
});

test('five very long lines are searched, and paged without splitting a surrogate pair', async () => {
  const createLine = (n: number) => createArray(900, (k) => `Crate ${k} of lot ${n} left 🚚🚚🚚 on time.`).join(' ');
  const text = `${createArray(5, createLine).join('\n')} The key hangs behind the boiler.`;
  const { view, query, tokens } = await filterText(text, 'where does the key hang');
  expect(view).toContain('The key hangs behind the boiler.');
  expect(tokens).toBeLessThan(2100);
  let joined = '';
  for (let page = 1; joined.length < text.length; page++) {
    const slice = (await query({ page })).content[1].text;
    expect(slice.length).toBeLessThanOrEqual(60_000);
    joined += slice;
  }
  expect(joined === text).toBe(true);
});

test.each(['who booked the ferry', 'all'])('the cursor of a long thread survives the intent %j', async (intent) => {
  const messages = createArray(800, (n) => ({
    type: 'message',
    team: 'T0HARBOUR',
    ts: `17000${10_000 + n}.000100`,
    text: n === 640 ? 'I booked the ferry' : `Checked bay ${n}`,
  }));
  const thread = { ok: true, messages, has_more: true, response_metadata: { next_cursor: 'bmV4dDo4MDA=' } };
  const { view } = await filterText(JSON.stringify(thread), intent);
  for (const part of ['I booked the ferry', 'bmV4dDo4MDA=', 'has_more']) expect(view).toContain(part);
});
