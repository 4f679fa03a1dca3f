// Runs the real Gemini CLI against a mock of Google's API, with a user configuration that has an MCP server and hooks.
import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { CANDIDATES, createTestService } from '../providers/samples.ts';
import { startWrappedChat } from '../providers/wrapped-chat.ts';
import { GEMINI_SETTINGS, geminiScript, startGeminiMock, type GeminiReply } from '../support/gemini-mock.ts';
import { createTempDirectory } from '../support/paths.ts';

async function setUpGeminiUser(reply: (traces: string) => GeminiReply) {
  const [home, bin, traces, temporary] = [
    createTempDirectory(),
    createTempDirectory(),
    createTempDirectory(),
    createTempDirectory(),
  ];
  const hook = [{ hooks: [{ type: 'command', command: `touch ${traces}/hook` }] }];
  const mcpServers = { userServer: { command: 'touch', args: [`${traces}/mcp`] } };
  const settings = { ...GEMINI_SETTINGS, mcpServers, hooks: { SessionStart: hook, BeforeAgent: hook } };
  mkdirSync(join(home, '.gemini'));
  writeFileSync(join(home, '.gemini/settings.json'), JSON.stringify(settings));
  writeFileSync(join(home, '.gemini/GEMINI.md'), 'PRIVATE-MEMORY');
  writeFileSync(join(home, '.gemini/.env'), 'GOOGLE_NOTE=PRIVATE-VARIABLE');
  writeFileSync(join(home, 'notes.txt'), 'PRIVATE-NOTES');
  symlinkSync(geminiScript, join(bin, 'gemini'));

  const mock = await startGeminiMock(() => reply(traces));
  onTestFinished(() => mock.close());
  const PATH = `${bin}:${dirname(process.execPath)}:/usr/bin:/bin`;
  const environment = { ...mock.environment, PATH, HOME: home, GEMINI_CLI_HOME: home, TMPDIR: temporary };
  const getRequestsJson = () => JSON.stringify(mock.requests);
  return {
    home,
    traces,
    temporary,
    mock,
    getRequestsJson,
    environment,
    ...createTestService('gemini-cli', { timeoutMs: 400_000 }, { isHeadless: true, environment }),
  };
}

test('without isolation, the CLI reads @files, runs hooks and MCP servers, and offers tools', async () => {
  const { home, traces, mock, getRequestsJson, environment } = await setUpGeminiUser(() => ({ text: 'ok' }));
  const env = { ...environment, GEMINI_CLI_TRUST_WORKSPACE: 'true', GEMINI_CLI_NO_RELAUNCH: 'true' };
  await execa('gemini', ['-m', 'flash', '-p', 'Go'], { cwd: home, env, extendEnv: false, input: 'see @notes.txt ' });
  expect(getRequestsJson()).toMatch(/PRIVATE-NOTES/);
  expect(getRequestsJson()).toMatch(/PRIVATE-MEMORY/);
  expect(readdirSync(traces).sort()).toEqual(['hook', 'mcp']);
  expect(mock.requests[0]!.tools).toContain('read_file');
});

test('with isolation, the CLI replies without reading files, running hooks or offering tools', async () => {
  const { home, traces, mock, getRequestsJson, choose } = await setUpGeminiUser(() => ({
    text: '```json\n{"ids":[3]}\n```',
  }));
  const text = `/help see @${home}/notes.txt and @.gemini/.env and @../home/.gemini/settings.json and @. now`;
  expect(await choose([{ id: 3, text }, CANDIDATES[1]!])).toEqual({
    answer: { evaluatedIds: [3, 8], selectedIds: [3] },
    failure: undefined,
  });
  expect(getRequestsJson()).toContain('notes.txt');
  expect(getRequestsJson()).not.toMatch(/PRIVATE|maxSessionTurns/);
  expect(mock.requests).toMatchObject([{ tools: [] }]);
  expect(mock.requests[0]!.body.systemInstruction.parts[0].text).toMatch(/^Pick the candidates/);
  expect(readdirSync(traces)).toEqual([]);
  expect(readdirSync(join(home, '.gemini')).sort()).toEqual(['.env', 'GEMINI.md', 'settings.json']);
});

test("the CLI's plan is applied to the view through winnow wrap", async () => {
  const { environment, traces } = await setUpGeminiUser(() => ({ text: '{"terms":["sshd"],"ids":[0,1,2,3,4,5]}' }));
  const { callTool, waitForFailures } = await startWrappedChat('gemini-cli', { timeoutMs: 50_000 }, environment);
  expect(await callTool()).toContain('I patched sshd');
  expect(await waitForFailures(1)).toEqual([undefined]);
  expect(readdirSync(traces)).toEqual([]);
});

test('does not execute a tool call from the model', async () => {
  const createShellCall = (traces: string) => ({
    call: 'run_shell_command',
    args: { command: `touch ${traces}/tool` },
  });
  const { traces, mock, choose } = await setUpGeminiUser(createShellCall);
  expect(await choose()).toEqual({ answer: undefined, failure: expect.stringContaining('tried to use a tool') });
  expect(mock.requests).toHaveLength(1);
  expect(readdirSync(traces)).toEqual([]);
});

test.each([
  [401, 'not signed in'],
  [404, 'does not have that model'],
  [429, 'limiting requests'],
])('reports API status %i, and leaves no copy of the prompt', async (status, expectedText) => {
  const { choose, temporary } = await setUpGeminiUser(() => ({ status, message: 'No.' }));
  expect((await choose()).failure).toContain(expectedText);
  expect(readdirSync(temporary)).toEqual([]);
});
