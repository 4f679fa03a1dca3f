import { afterEach, describe, expect, test, vi } from 'vitest';
import { GAP } from '../../../src-core/api/markers.ts';
import { findHandle, getResultText } from '../support/records.ts';
import { createTextResult } from '../support/test-relay.ts';
import { createGuardedRelay, createSteps, MANUAL, PATH, SHOWN_SENTENCE } from './fixtures.ts';

const WRITE = { path: PATH, content: 'new' };

afterEach(() => vi.useRealTimers());

async function createRelayAfterView() {
  const relay = createGuardedRelay();
  return { ...relay, handle: findHandle(await relay.readPart()) };
}

describe('confirmation', () => {
  test('the first write is stopped with the reason, and its repeat reaches the server', async () => {
    const { callTool, serverLines, handle } = await createRelayAfterView();
    const lineCount = serverLines.length;
    const reason = getResultText(await callTool('write_file', WRITE));
    for (const part of [PATH, handle, 'seen only part', 'intent "all"', 'repeat']) expect(reason).toContain(part);
    expect(serverLines).toHaveLength(lineCount);
    expect(await callTool('write_file', WRITE)).toEqual(createTextResult('done'));
  });

  test('identical writes that are sent together are all stopped', async () => {
    const { isStopped } = await createRelayAfterView();
    expect(await Promise.all([isStopped(), isStopped(), isStopped()])).toEqual([true, true, true]);
    expect(await isStopped()).toBe(false);
  });

  test("a model's identical calls that a client sends in sequence are stopped until the next turn", async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const { isStopped } = await createRelayAfterView();
    const sendWrite = (id: string) => isStopped('write_file', WRITE, { _meta: { 'client/toolUseId': id } });
    expect([await sendWrite('a'), await sendWrite('b')]).toEqual([true, true]);
    vi.advanceTimersByTime(1000);
    expect(await sendWrite('c')).toBe(false);
  });

  test('a reworded call confirms only after the model could read the reason, and only for the same tool', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const { isStopped } = await createRelayAfterView();
    const patchFile = (content: string) => isStopped('patch_file', { path: PATH, content });
    expect([await patchFile('one'), await patchFile('two')]).toEqual([true, true]);
    vi.advanceTimersByTime(5000);
    expect([await patchFile('three'), await patchFile('four'), await isStopped()]).toEqual([false, false, true]);
  });

  test('a stop expires, and a new view invalidates it', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const { isStopped, readPart } = await createRelayAfterView();
    await isStopped();
    vi.advanceTimersByTime(3_600_000);
    expect(await isStopped()).toBe(true);
    await readPart();
    expect(await isStopped()).toBe(true);
  });

  test('a gap marker stops any call once', async () => {
    const { isStopped } = createGuardedRelay();
    const args = { path: '/elsewhere.md', content: `one ${GAP} two` };
    expect([await isStopped('write_file', args), await isStopped('write_file', args)]).toEqual([true, false]);
  });

  test('a moved file is guarded under its new path', async () => {
    const { isStopped } = await createRelayAfterView();
    const move = { source: PATH, destination: '/archive/2026.md' };
    expect([await isStopped('move_file', move), await isStopped('move_file', move)]).toEqual([true, false]);
    expect(await isStopped('write_file', { path: move.destination })).toBe(true);
  });
});

describe('edits', () => {
  const createEdit = (oldText: string, newText = 'changed') => ({ path: PATH, edits: [{ oldText, newText }] });

  test('an edit of unique, shown text passes, and the file stays guarded', async () => {
    const { isStopped } = await createRelayAfterView();
    expect(await isStopped('edit_file', createEdit('opens at dusk', 'opens at dawn'))).toBe(false);
    expect(await isStopped('edit_file', createEdit('at dawn'))).toBe(false);
    expect(await isStopped('str_replace', { path: PATH, old_str: 'The lighthouse', new_str: '' })).toBe(false);
    expect(await isStopped()).toBe(true);
  });

  test.each([
    ['was not shown', createEdit('Berth 31 is')],
    ['occurs twice', createEdit('is inspected')],
    ['is absent', createEdit('no such text')],
    ['comes with a marker', createEdit(SHOWN_SENTENCE, GAP)],
    ['is a pattern', { ...createEdit(SHOWN_SENTENCE), useRegex: true }],
    ['comes with a line edit', { path: PATH, edits: [{ oldText: SHOWN_SENTENCE, newText: '' }, { deleteLine: 3 }] }],
  ])('an edit whose old text %s is stopped', async (_, args) => {
    expect(await (await createRelayAfterView()).isStopped('edit_file', args)).toBe(true);
  });

  test('text that a follow-up showed counts as shown', async () => {
    const { callTool, isStopped, handle } = await createRelayAfterView();
    await callTool('winnow_query', { handle, lines: '60-66' });
    expect(await isStopped('edit_file', createEdit('Berth 31 is'))).toBe(false);
  });

  test('an edit of a JSON member passes although the view has another layout', async () => {
    const { readPart, isStopped } = createGuardedRelay();
    await readPart('read_file', { path: PATH }, JSON.stringify(createSteps(), null, 2));
    expect(await isStopped('edit_file', createEdit('"name": "Lighthouse opens",'))).toBe(false);
  });
});

describe('release', () => {
  test.each([
    ['the whole file', {}, MANUAL, false],
    ['its first lines', { head: 5 }, MANUAL.slice(0, 500), true],
    ['an inline error', {}, `Error: cannot open ${PATH}`, true],
    ['an inline error in another language', {}, 'Zugriff verweigert', true],
    ['more than the client shows', {}, MANUAL.repeat(3), true],
  ])('after a re-read of %s', async (_, args, content, isGuarded) => {
    const { readAll, isStopped } = await createRelayAfterView();
    await readAll(content, args);
    expect(await isStopped()).toBe(isGuarded);
  });

  test('a result with isError releases nothing', async () => {
    const { callTool, isStopped } = await createRelayAfterView();
    await callTool('read_file', { path: PATH, intent: 'all' }, { ...createTextResult(MANUAL), isError: true });
    expect(await isStopped()).toBe(true);
  });

  test('a batch releases only the files that it could read', async () => {
    const { readPart, readContent, isStopped } = await createRelayAfterView();
    await readPart('read_file', { path: '/docs/other.md' });
    const batch = `/docs/other.md:\n${MANUAL}\n\n---\n${PATH}: Error - EACCES: permission denied`;
    await readContent('read_multiple_files', { paths: ['/docs/other.md', PATH], intent: 'all' }, batch);
    expect([await isStopped(), await isStopped('write_file', { path: '/docs/other.md' })]).toEqual([true, false]);
  });

  test.each([
    ['claude-code', 0, false],
    ['claude-code', 1, true],
    ['Visual Studio Code', 0, false],
    ['Visual Studio Code', 1, true],
  ])('%s, with %i pages unread', async (clientName, unreadCount, isGuarded) => {
    const { readAll, callTool, isStopped } = createGuardedRelay({ clientName });
    const firstPage = await readAll();
    const pageCount = Number(/Page 1 of (\d+)/.exec(firstPage)![1]);
    for (let page = pageCount - unreadCount; page > 1; page--)
      await callTool('winnow_query', { handle: findHandle(firstPage), page });
    expect(await isStopped()).toBe(isGuarded);
  });

  test('a table releases its document only when every part was read', async () => {
    const { readContent, callTool, isStopped } = createGuardedRelay({ clientName: 'Visual Studio Code' });
    let table = await readContent('get_workflow', { id: 5, intent: 'all' }, { id: 5, steps: createSteps() });
    expect(await isStopped('update_workflow', { id: 5, steps: [] })).toBe(true);
    for (let offset; (offset = /and offset (\d+)/.exec(table)?.[1]);) {
      table = getResultText(
        await callTool('winnow_query', { handle: findHandle(table), intent: 'all', offset: Number(offset) }),
      );
    }
    expect(await isStopped('replace_workflow', { id: 5, steps: [] })).toBe(false);
  });

  test('a result that may have been passed to a script releases nothing', async () => {
    const { readPart, readContent, isStopped } = createGuardedRelay({ clientName: 'codex-mcp-client' });
    const content = MANUAL.slice(-9000);
    await readPart('read_file', { path: PATH }, content + MANUAL.slice(0, 8000));
    expect(await readContent('read_file', { path: PATH }, content)).toBe(content);
    expect(await isStopped()).toBe(true);
  });
});
