// The built command between the real filesystem server and the official clients.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { countTokens } from '../../src-core/engine/values/tokens.ts';
import { createTempDirectory } from '../support/paths.ts';
import { findHandle, createRecordsJson, getResultText, ZEPPELIN_INTENT } from './support/records.ts';
import {
  connect,
  createModernClient,
  createLegacyClient,
  getReferenceServerArgs,
  createWrapArgs,
} from './support/sdk-clients.ts';

const directory = createTempDirectory();
const home = createTempDirectory();
const command = createWrapArgs(getReferenceServerArgs('filesystem', directory), home);
const PARCELS = createRecordsJson(5000, 'pier nine');
const HANDBOOK = Array.from(
  { length: 600 },
  (_, n) =>
    `## Rule ${n}\n\n${n === 450 ? 'The zeppelin docks at pier nine.' : `Drivers on route ${n} rest. `.repeat(8)}\n`,
).join('\n');

function createFile(name: string, content: string) {
  const path = join(directory, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

const createCaller = (client: any) => async (name: string, args: object) => {
  const result = await client.callTool({ name, arguments: args });
  return { ...result, text: getResultText(result) };
};

test.each([
  ['older', createLegacyClient],
  ['newer', createModernClient],
])('the %s SDK gets a short view of 500 KB that holds the answer, and can get the rest', async (_, createClient) => {
  const client = await connect(createClient(), command);
  onTestFinished(() => client.close());
  const call = createCaller(client);
  expect(PARCELS.length).toBeGreaterThan(500_000);

  const view = await call('read_text_file', { path: createFile('parcels.json', PARCELS), intent: ZEPPELIN_INTENT });
  expect(view.text).toContain('pier nine');
  expect(countTokens(view.text + JSON.stringify(view.structuredContent ?? ''))).toBeLessThan(2000);
  const handle = findHandle(view.text);
  expect((await call('winnow_query', { handle, sql: 'SELECT * FROM result WHERE id = 1234' })).text).toContain(
    JSON.parse(PARCELS)[1234].note,
  );

  let joined = '';
  for (let page = 1; joined.length < PARCELS.length; page++) {
    joined += (await call('winnow_query', { handle, page })).content[1].text;
  }
  expect(joined === PARCELS).toBe(true);
});

describe('one session', () => {
  let client: any;
  let call: ReturnType<typeof createCaller>;
  beforeAll(async () => {
    client = await connect(createLegacyClient(), command);
    call = createCaller(client);
  });
  afterAll(() => client.close());

  test('a small config file comes whole', async () => {
    const config = JSON.stringify(
      Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`option${n}`, n])),
      null,
      2,
    );
    expect(countTokens(config)).toBeGreaterThan(2000);
    const result = await call('read_text_file', { path: createFile('config.json', config), intent: 'option7' });
    expect([result.text, result.structuredContent]).toEqual([config, { content: config }]);
  });

  test.each([
    ['write_file', 'handbook.md', HANDBOOK, { content: 'The zeppelin docks at pier ten.' }],
    ['write_file', 'list.json', PARCELS, { content: '["pier ten"]' }],
    ['edit_file', 'edited.md', HANDBOOK, { edits: [{ oldText: 'Drivers on route 9 ', newText: 'pier ten' }] }],
  ])('%s on %s, seen in part, is stopped once with the reason', async (tool, name, content, change) => {
    const path = createFile(name, content);
    expect((await call('read_text_file', { path, intent: ZEPPELIN_INTENT })).text).toContain('pier nine');
    const stopped = await call(tool, { path, ...change });
    expect(stopped).toMatchObject({ isError: true, text: expect.stringContaining('seen only part') });
    expect(readFileSync(path, 'utf8') === content).toBe(true);
    await call(tool, { path, ...change });
    expect(readFileSync(path, 'utf8')).toContain('pier ten');
  });

  test('an edit of shown, unique text is applied immediately', async () => {
    const path = createFile('shown.md', HANDBOOK);
    await call('read_text_file', { path, intent: ZEPPELIN_INTENT });
    await call('edit_file', { path, edits: [{ oldText: 'pier nine', newText: 'pier ten' }] });
    expect(readFileSync(path, 'utf8') === HANDBOOK.replace('pier nine', 'pier ten')).toBe(true);
  });

  test('a file that was then read whole is written immediately', async () => {
    const path = createFile('reread.md', HANDBOOK.slice(-60_000));
    expect(findHandle((await call('read_text_file', { path, intent: ZEPPELIN_INTENT })).text)).toBeDefined();
    await call('read_text_file', { path, intent: 'all' });
    await call('write_file', { path, content: 'new' });
    expect(readFileSync(path, 'utf8')).toBe('new');
  });

  describe('after a view', () => {
    async function createViewedFile(name: string) {
      const path = createFile(name, HANDBOOK.repeat(2));
      await call('read_text_file', { path, intent: ZEPPELIN_INTENT });
      return path;
    }
    const write = async (path: string, more = {}) => (await call('write_file', { path, content: 'new', ...more })).text;

    test('a file is still guarded after its directory is moved', async () => {
      const destination = join(directory, 'Archive');
      await call('move_file', { source: dirname(await createViewedFile('drafts/Plan.md')), destination });
      expect(await write(join(destination, 'Plan.md'))).toMatch(/seen only part.*Archive\/Plan\.md/);
    });

    test('a new file under the old path does not release the moved file', async () => {
      const move = { source: await createViewedFile('current.md'), destination: join(directory, 'previous.md') };
      for (const _ of ['stopped', 'repeated']) await call('move_file', move);
      for (const _ of ['stopped', 'repeated']) await write(move.source);
      expect(await write(move.destination)).toContain('seen only part');
    });

    test('dryRun passes only for a tool that declares it', async () => {
      const path = await createViewedFile('dry.md');
      const edits = [{ oldText: 'pier nine', newText: 'pier ten' }];
      expect((await call('edit_file', { path, edits, dryRun: true })).text).toContain('+The zeppelin');
      expect(await write(path, { dryRun: true })).toContain('seen only part');
    });

    test('a whole read of the first lines does not release the file', async () => {
      const path = await createViewedFile('head.md');
      for (const intent of [ZEPPELIN_INTENT, 'all']) await call('read_text_file', { path, head: 1500, intent });
      expect(await write(path)).toContain('seen only part');
    });

    test('pages count across another view, and with the handle in its tag', async () => {
      const path = await createViewedFile('paged.md');
      const first = (await call('read_text_file', { path, intent: 'all' })).text;
      await call('read_text_file', { path, intent: 'route 17' });
      for (let page = Number(/Page 1 of (\d+)/.exec(first)![1]); page > 1; page--) {
        await call('winnow_query', { handle: `[winnow ${findHandle(first)}]`, page });
      }
      expect(await write(path)).toContain('Successfully');
    });
  });

  test('read_multiple_files still reports a missing file, and its files are guarded', async () => {
    const paths = [
      createFile('one.md', HANDBOOK),
      join(directory, 'absent.md'),
      createFile('two.md', HANDBOOK.slice(0, 50_000)),
    ];
    const { text } = await call('read_multiple_files', { paths, intent: ZEPPELIN_INTENT });
    expect(countTokens(text)).toBeLessThanOrEqual(2000);
    expect(text).toContain('pier nine');
    expect(text).toMatch(/absent\.md.*ENOENT/);
    expect((await call('write_file', { path: paths[2], content: '' })).isError).toBe(true);
  });

  test('files of the same name in directory_tree are distinguishable', async () => {
    for (let n = 0; n < 600; n++) createFile(`tree/package${n % 60}/src/module${n}.ts`, '');
    for (const subdirectory of ['package7/src', 'package41/legacy']) createFile(`tree/${subdirectory}/invoice.ts`, '');
    const { text } = await call('directory_tree', { path: join(directory, 'tree'), intent: 'where is invoice.ts' });
    expect(findHandle(text)).toBeDefined();
    expect(text).toMatch(/package7\b.*src.*invoice\.ts/s);
    expect(text).toMatch(/package41\b.*legacy.*invoice\.ts/s);
  });

  // The server sends the text twice, so without Winnow this closes an SDK's connection at 10 MiB.
  test('10 MB with the answer in its last record is filtered', { tags: 'slow' }, async () => {
    const content = createRecordsJson(104_000, 'the far quay');
    expect(content.length).toBeGreaterThan(10 * 2 ** 20);
    const { text } = await call('read_text_file', { path: createFile('huge.json', content), intent: ZEPPELIN_INTENT });
    expect(text).toContain('the far quay');
    expect(countTokens(text)).toBeLessThan(2000);
  });

  test.each(['picture.png', 'archive.zip'])('%s is not turned into text', async (name) => {
    const bytes = 'not really a picture '.repeat(20_000);
    const { content } = await call('read_media_file', { path: createFile(name, bytes), intent: 'the logo' });
    expect(content.map((block: any) => (block.data ?? block.resource?.blob) === btoa(bytes))).toEqual([true]);
  });

  test('a handle is readable after its relay exits, and the error for an unknown handle names a remedy', async () => {
    const first = await connect(createLegacyClient(), command);
    const view = await createCaller(first)('read_text_file', {
      path: createFile('kept.md', `${HANDBOOK}.`),
      intent: ZEPPELIN_INTENT,
    });
    await first.close();
    expect((await call('winnow_query', { handle: findHandle(view.text), match: 'route 17 ' })).text).toContain(
      'route 17 rest',
    );
    const unknown = await call('winnow_query', { handle: 'wn_00000000', page: 1 });
    expect(unknown).toMatchObject({ isError: true, text: expect.stringMatching(/again/) });
  });
});
