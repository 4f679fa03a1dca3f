import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createTempDirectory } from '../../support/paths.ts';
import { createGuardedRelay, createSteps, MANUAL, PATH } from './fixtures.ts';

type Call = [tool: string, args: object];
type Read = [tool: string, args: object, content: unknown];

const steps = createSteps();
const FILE: Read = ['read_file', { path: PATH }, MANUAL];
const PAGE: Read = ['get_page', { workspaceId: 'w', pageId: '1a2b3c4d-0000-0000-0000-00000000abcd' }, MANUAL];
const BOARD: Read = ['get_board_by_uid', { uid: 'main', from: 'now-1h' }, { board: { uid: 'main', tiles: steps } }];
const FLOW: Read = ['get_flow', { name: 'Nightly' }, { data: { id: 'f81', ownerId: 4, author: { id: 9 }, steps } }];
const ISSUE: Read = ['get_issue', { owner: 'ada', repo: 'site', issue_number: 7 }, MANUAL];
const HISTORY: Read = ['chat_get_channel_history', { channel_id: 'C04ABCDE12' }, MANUAL];
const COMMENTS: Read = ['get_issue_comments', { issue_number: 7 }, steps];
const ROW: Read = ['get_row', { table_id: 'tbl12345678', row_id: 3 }, MANUAL];
const CONFIG: Read = ['get_config', {}, { rules: steps }];
const PROJECT: Read = ['get_project', { project_id: 12 }, MANUAL];
const WEB_PAGE: Read = ['fetch', { url: 'https://wiki.example/harbour' }, MANUAL];

async function isStoppedAfter(read: Read, write: Call, writeServer = 'test') {
  const reader = createGuardedRelay();
  expect((await reader.readPart(...read)).slice(0, 8)).toBe('[winnow ');
  return createGuardedRelay({ home: reader.home, serverName: writeServer }).isStopped(...write);
}

const nameCases = (cases: [Read, ...Call, string?][]) =>
  cases.map(([read, tool, args, server]) => ({ readTool: read[0], read, tool, args, server }));

test.each(
  nameCases([
    [FILE, 'write_file', { path: 'Notes.md' }],
    [FILE, 'write_file', { path: '/docs/old/../notes.md' }],
    [FILE, 'write_file', { filePath: '\\docs\\Notes.md' }],
    [FILE, 'write_file', { uri: 'file:///docs/%4Eotes.md' }],
    [FILE, 'write_file', { files: [{ path: PATH }] }],
    [FILE, 'move_file', { source: '/docs/new.md', destination: PATH }],
    [FILE, 'create_file', { path: PATH }, 'editor'],
    [FILE, 'run', { command: 'echo > Notes.md' }, 'shell'],
    [FILE, 'run', { command: 'cat x && sed -i 1d "$DIR/Notes.md"' }, 'shell'],
    [FILE, 'apply', { patch: '--- a/docs/Notes.md\n+++ b/docs/Notes.md' }, 'editor'],
    [['run', { command: `cat ${PATH}` }, MANUAL], 'write_file', { path: PATH }, 'files'],
    [PAGE, 'update_page', { workspaceId: 'w', page_id: '1a2b3c4d00000000000000000000abcd' }],
    [PAGE, 'replace_block', { id: '1a2b3c4d00000000000000000000abcd' }, 'wiki'],
    [BOARD, 'update_board', { uid: 'main', tiles: [] }],
    [BOARD, 'post_board', { board: { uid: 'main', tiles: [] } }],
    [BOARD, 'save_board', { request: { model: { uid: 'main' } } }],
    [['find_flow', { title: 'Nightly' }, [{ id: 'f81', text: MANUAL }]], 'update_flow', { id: 'f81' }],
    [['get_note', { id: 3 }, { path: PATH, text: MANUAL }], 'write_file', { path: PATH }, 'files'],
    [['editor', { command: 'view', path: PATH }, MANUAL], 'editor', { command: 'create', path: PATH, file_text: '' }],
    [FLOW, 'update_flow', { flowId: 'f81', steps: [] }],
    [ISSUE, 'issue_write', { owner: 'ada', repo: 'site', issue_number: 7, body: 'new' }],
    [COMMENTS, 'set_comments', { issue_number: 7 }],
    [ROW, 'update_row', { table_id: 'tbl12345678', row_id: '3' }],
    [CONFIG, 'set_config', { rules: [] }],
    [PROJECT, 'update_project', { project_id: 12, description: 'new' }],
    [WEB_PAGE, 'http_request', { url: 'https://wiki.example/harbour', method: 'PUT' }],
  ]),
)('after $readTool, $tool with $args is stopped', async ({ read, tool, args, server }) => {
  expect(await isStoppedAfter(read, [tool, args], server)).toBe(true);
});

test.each(
  nameCases([
    [FILE, 'write_file', { path: '/docs/MyNotes.md' }],
    [FILE, 'write_file', { path: '/other/Notes.md' }],
    [FILE, 'write_file', { path: '/docs/index.md', content: PATH }],
    [['get_file_contents', { repo: 'site', path: 'Notes.md' }, MANUAL], 'write_file', { path: PATH }, 'files'],
    [['translate', { text: 'one' }, MANUAL], 'translate', { text: 'two' }],
    [['convert', { path: PATH }, MANUAL], 'convert', { path: PATH, pages: [2] }],
    [WEB_PAGE, 'scrape', { url: 'https://wiki.example/harbour', formats: ['html'] }, 'crawler'],
    [FILE, 'get_file_info', { path: PATH }],
    [FILE, 'append_to_file', { path: PATH, content: 'more' }],
    [FILE, 'run', { command: `grep -n dusk ${PATH} 2>&1 | head` }, 'shell'],
    [FILE, 'run', { command: 'rm /other/Notes.md MyNotes.md' }, 'shell'],
    [PAGE, 'update_page', { workspaceId: 'w', pageId: 'another' }],
    [PAGE, 'create_page', { parent: { page_id: '1a2b3c4d00000000000000000000abcd' } }],
    [BOARD, 'update_board', { board: { uid: 'other', tiles: [{ id: 'main' }] } }],
    [FLOW, 'run_flow', { id: 'f81' }],
    [FLOW, 'update_flow', { id: 9, steps: [] }],
    [ISSUE, 'add_issue_comment', { owner: 'ada', repo: 'site', issue_number: 7, body: 'Thanks' }],
    [ISSUE, 'update_issue', { owner: 'ada', repo: 'shop', issue_number: 7 }],
    [ISSUE, 'update_milestone', { owner: 'ada', repo: 'site', id: 7 }],
    [ISSUE, 'update_issue', { issue_number: 8, assignee: { id: 7 } }],
    [ISSUE, 'update_issue', { id: 7 }, 'tracker'],
    [HISTORY, 'chat_post_message', { channel_id: 'C04ABCDE12', text: 'Hello' }],
    [COMMENTS, 'update_issue', { issue_number: 7, state: 'closed' }],
    [ROW, 'update_row', { table_id: 'tbl12345678', row_id: 4 }],
    [ROW, 'update_row', { table_id: 'tbl87654321', row_id: 3 }],
    [CONFIG, 'set_config', { rules: [] }, 'other'],
    [WEB_PAGE, 'browser_navigate', { url: 'https://wiki.example/harbour' }, 'browser'],
  ]),
)('after $readTool, $tool with $args passes', async ({ read, tool, args, server }) => {
  expect(await isStoppedAfter(read, [tool, args], server)).toBe(false);
});

test.skipIf(process.platform === 'win32')('a symbolic link matches its target', async () => {
  const [file, link] = [join(createTempDirectory(), 'real.md'), join(createTempDirectory(), 'link.md')];
  writeFileSync(file, '');
  symlinkSync(file, link);
  expect(await isStoppedAfter(['read_file', { path: link }, MANUAL], ['write_file', { path: file }])).toBe(true);
});
