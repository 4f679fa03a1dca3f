// Each real client loads shortened listings and calls their tools. Only the models are mocks.
// WINNOW_TEST_TOOL_LISTS may name a directory of saved `tools/list` results, whose tools are listed too.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { MIN_MODEL_TURN_MS } from '../../src-core/relay/guard/stop-log.ts';
import { writeTestFile } from '../clients/host.ts';
import { createTempDirectory, projectRoot } from '../support/paths.ts';
import { prepareClaudeCode } from './support/claude-code.ts';
import { CODE_MODE_MODEL, prepareCodex } from './support/codex.ts';
import type { PrepareClient } from './support/conversation.ts';
import { prepareGeminiCli } from './support/gemini-cli.ts';
import { startSession } from './support/session.ts';

const LIST_SERVER = join(projectRoot, 'test/bench/definitions/list-server.ts');
const condition = z.object({ field: z.string(), test: z.enum(['is', 'has']) }).meta({ id: 'Condition' });
const searchSchema = z.looseObject({
  conditions: z.array(z.union([condition, z.string()])).describe('All must hold'),
  range: z.tuple([z.number(), z.number()]).optional(),
  owner: z.string().nullable().default(null),
});
const SEARCH_TOOL = { name: 'search_notes', inputSchema: z.toJSONSchema(searchSchema, { io: 'input' }) };

function listSavedTools(directory = process.env.WINNOW_TEST_TOOL_LISTS): any[] {
  const fileNames = directory ? readdirSync(directory).filter((name) => name.endsWith('.json')) : [];
  return fileNames.flatMap((fileName, index) =>
    JSON.parse(readFileSync(join(directory!, fileName), 'utf8')).tools.map((tool: any) => ({
      ...tool,
      name: `s${index}_${tool.name}`,
    })),
  );
}

/** Claude Code would otherwise send only the names of the tools. */
const prepareEagerClaudeCode: PrepareClient = async (conversation) => {
  const launch = await prepareClaudeCode(conversation);
  return { ...launch, env: { ...launch.env, ENABLE_TOOL_SEARCH: 'false' } };
};
const CLIENTS = [
  ['claude-code', prepareEagerClaudeCode],
  ['gemini-cli', prepareGeminiCli],
  ['codex', (conversation) => prepareCodex(CODE_MODE_MODEL, conversation)],
] satisfies [string, PrepareClient][];

test.for(CLIENTS.flatMap(([id, prepareClient]) => ['compact', 'brief'].map((mode) => ({ id, mode, prepareClient }))))(
  '$id accepts $mode listings',
  async ({ id, mode, prepareClient }) => {
    const tools = [SEARCH_TOOL, ...listSavedTools()];
    const listPath = writeTestFile(join(createTempDirectory(), 'tools.json'), JSON.stringify({ tools }));
    const settings = { servers: { files: { definitions: mode }, echo: { definitions: mode } } };
    const session = await startSession(id as any, prepareClient, { settings, echoArgs: [LIST_SERVER, listPath] });
    onTestFinished(() => session.close());

    const loadedTools =
      id === 'codex'
        ? (
            await session.runScript("text(Object.keys(tools).filter((name) => name.includes('__echo__')).join())")
          ).received.split(',')
        : session.initialTools;
    expect(loadedTools.filter((name) => /mcp_+echo_/.test(name))).toHaveLength(tools.length + 1);
    const args = { conditions: [{ field: 'title', test: 'has' }, 'draft'], range: [1, 2], owner: null };
    const search = await session.callTool('echo', 'search_notes', args);
    expect(JSON.parse(search.sent.content[0]!.text).args).toEqual(args);

    const path = session.writeDataFile('old');
    const editFile = () =>
      session.callTool('files', 'edit_file', { path, edits: [{ oldText: 'old', newText: 'new' }] });
    const { received } = await editFile();
    expect(received.includes('must match exactly')).toBe(mode === 'brief');
    expect(readFileSync(path, 'utf8')).toBe(mode === 'brief' ? 'old' : 'new');
    await sleep(MIN_MODEL_TURN_MS);
    await editFile();
    expect(readFileSync(path, 'utf8')).toBe('new');
    // A `compact` listing requires `handle`, and Gemini CLI validates arguments against the listing.
    const lookup = await session.callTool('files', 'winnow_query', {
      tool: 'read_text_file',
      ...(mode === 'compact' && { handle: '' }),
    });
    expect(lookup.received).toContain('returns only the last N lines');
  },
);
