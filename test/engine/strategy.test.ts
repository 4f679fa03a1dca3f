import { describe, expect, test } from 'vitest';
import { getViewText, createManual, getFilterResult, createServerLog, createTickets, createArray } from './fixtures.ts';

const fileReadCall = { tool: 'read_text_file', args: { path: '/notes/a.json' } };

describe('selectStrategy', () => {
  test.each([
    ['a small result', [1, 2, 3], 'anything', {}, 'whole', 'small'],
    [
      'a short file from a server that can write',
      createTickets(30),
      'the printer',
      { ...fileReadCall, canWrite: true },
      'whole',
      'may-be-written-back',
    ],
    [
      'a short document from a server that can write',
      createManual(),
      'programme 7',
      { canWrite: true },
      'whole',
      'may-be-written-back',
    ],
    ...[
      { tool: 'read_log_file', args: { path: '/a.json' } },
      { tool: 'get_content', args: { fileId: 'f1' } },
    ].map((call): [string, unknown, string, object, string, string] => [
      `a short file from ${call.tool}`,
      createTickets(30),
      'number 1007',
      { ...call, canWrite: true },
      'whole',
      'may-be-written-back',
    ]),
    [
      'a short list from a server that can write',
      createTickets(30),
      'number 1007',
      { canWrite: true },
      'view',
      'intent',
    ],
    ['a file with "all"', createTickets(), 'all', fileReadCall, 'whole', 'whole-document-wanted'],
    ['a document without an intent', createManual(), undefined, {}, 'whole', 'whole-document-wanted'],
    [
      'a file too large for a client, with "all"',
      createTickets(900),
      'All | everything',
      fileReadCall,
      'page',
      'too-large-for-client',
    ],
    ['a list with "all"', createTickets(), 'all', {}, 'table', 'every-record'],
    ['a log with "all"', createServerLog(), 'all', {}, 'table', 'every-record'],
    ['an intent that only starts with "all"', createTickets(), 'all open tickets', {}, 'view', 'intent'],
    [
      'search terms in the arguments',
      createManual(),
      undefined,
      { args: { query: 'programme 41' } },
      'view',
      'inferred-intent',
    ],
    ['a list without an intent', createTickets(), undefined, {}, 'view', 'no-intent'],
    ['an intent without matches', createTickets(), 'zeppelin', {}, 'view', 'no-match'],
  ])('%s', async (_name, content, intent, options, decision, reason) => {
    expect(await getFilterResult(content, intent, options)).toMatchObject({ decision, reason });
  });

  test('returns the decision "whole" when a view would contain most of the result', async () => {
    const rows = createArray(36, (index) => ({
      state: 'open',
      title: `Valve ${index} ${'drips a little and needs a new seal '.repeat(3)}`,
    }));
    expect(await getFilterResult(rows, 'every open one')).toEqual({ decision: 'whole', reason: 'little-to-save' });
  });

  test('sets isDocument for files and documents, and not for lists', async () => {
    expect(await getFilterResult(createTickets(), 'printer', fileReadCall)).toMatchObject({ isDocument: true });
    expect(await getFilterResult(createManual(), 'programme 7')).toMatchObject({ isDocument: true });
    expect(await getFilterResult(createTickets(), 'printer')).toMatchObject({ isDocument: false });
  });

  test('a view without matches reports that, and summarizes the columns', async () => {
    const view = await getViewText(createTickets(), 'zeppelin');
    expect(view).toContain('Nothing matched');
    expect(view).toContain('Values of state, most frequent first: closed, open');
  });
});
