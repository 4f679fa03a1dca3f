import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CODE_MODE_MODEL, prepareCodex } from './support/codex.ts';
import { createText, createValues, formatRecords } from './support/samples.ts';
import { startSession, type Session } from './support/session.ts';

let session: Session;
beforeAll(async () => {
  session = await startSession('codex', (conversation) => prepareCodex(CODE_MODE_MODEL, conversation));
});
afterAll(() => session?.close());

test.each([
  ['content', 'result.content[0].text'],
  ['structuredContent', 'result.structuredContent.content'],
])('a code-mode script parses the %s of a large result', async (_field, expression) => {
  const values = createValues('hex', 200_000, 'bytes');
  const original = formatRecords(values);
  const path = session.writeDataFile(original);
  const { sent, received } = await session.runScript(`
    const result = await tools.mcp__files__read_text_file(${JSON.stringify({ path })});
    const records = JSON.parse(${expression});
    text(records.length + ' records, last ' + records.at(-1).note);`);
  expect(received).toContain(`${values.length} records, last ${values.at(-1)}`);
  expect(sent.content).toEqual([{ type: 'text', text: original }]);
});

test.each([
  ['with intent "all"', { intent: 'all' }],
  ['without intent', {}],
])('the guard stops the overwrite of a long file that was read %s', async (_title, intentArgument) => {
  const original = createText('prose', 82_000);
  const path = session.writeDataFile(original);
  const { received } = await session.callTool('files', 'read_text_file', { path, ...intentArgument });
  expect(received).not.toContain(original);

  const write = await session.callTool('files', 'write_file', { path, content: 'short' });
  expect(readFileSync(path, 'utf8')).toBe(original);
  expect(write.sent.isError).toBe(true);
});
