// Uses a stub with the CLI's output format and exit codes. The real CLI runs in test/models.
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { createTempDirectory } from '../support/paths.ts';
import { CANDIDATES, createTestService } from './samples.ts';
import { startWrappedChat } from './wrapped-chat.ts';

function installGeminiStub(scriptSuffix: string, environment = {}) {
  const directory = createTempDirectory();
  const recordPath = join(directory, 'run.json');
  const script = `#!${process.execPath}
const fs = require('node:fs');
const home = process.env.GEMINI_CLI_HOME + '/.gemini/';
const files = Object.fromEntries(fs.readdirSync(home).map((name) => [name, fs.readFileSync(home + name, 'utf8')]));
const run = { stdin: fs.readFileSync(0, 'utf8'), env: process.env, cwd: process.cwd(), pid: process.pid, files };
fs.writeFileSync('${recordPath}~', JSON.stringify({ ...run, variables: fs.readFileSync('.gemini/.env', 'utf8') }));
fs.renameSync('${recordPath}~', '${recordPath}');
${scriptSuffix}`;
  writeFileSync(join(directory, 'gemini'), script, { mode: 0o755 });
  return {
    ...createTestService('gemini-cli', {}, { isHeadless: true, environment: { PATH: directory, ...environment } }),
    directory,
    readRun: () => existsSync(recordPath) && JSON.parse(readFileSync(recordPath, 'utf8')),
  };
}

const ANSWER = `console.log('Loaded.\\n' + JSON.stringify({ response: '{"ids":[3]}' }, null, 2))`;

describe.skipIf(process.platform === 'win32')('Gemini CLI', () => {
  test("runs with @ escaped, without other providers' keys, in a directory that is then removed", async () => {
    const { choose, readRun } = installGeminiStub(ANSWER, { DEEPSEEK_API_KEY: 'sk-1', WINNOW_MCPD_TOKEN: 't' });
    expect((await choose([{ id: 3, text: 'see @notes.txt' }])).answer).toEqual({ evaluatedIds: [3], selectedIds: [3] });
    expect(readRun().stdin).not.toContain('@');
    expect(JSON.parse(readRun().stdin).candidates[0].text).toBe('see @notes.txt');
    expect(Object.keys(readRun().env).join()).not.toMatch(/DEEPSEEK|WINNOW/);
    expect(existsSync(readRun().cwd)).toBe(false);
  });

  test("receives the user's credentials, and no other user configuration", async () => {
    const home = createTempDirectory();
    mkdirSync(join(home, '.gemini'));
    const settings = '{ // mine\n"security":{"auth":{"selectedType":"oauth-personal"}},"mcpServers":{"a":{}}}';
    const userFiles = {
      'settings.json': settings,
      'oauth_creds.json': '{}',
      'GEMINI.md': 'x',
      '.env': 'A=1\nGOOGLE_CLOUD_PROJECT=p\n',
    };
    for (const [name, text] of Object.entries(userFiles)) writeFileSync(join(home, '.gemini', name), text);
    const { choose, readRun } = installGeminiStub(ANSWER, { GEMINI_CLI_HOME: home });
    await choose();
    expect(Object.keys(readRun().files).sort()).toEqual(['oauth_creds.json', 'settings.json']);
    expect(readRun().files['settings.json']).toContain('oauth-personal');
    expect(readRun().files['settings.json']).not.toContain('mcpServers');
    expect(readRun().variables).toBe('GOOGLE_CLOUD_PROJECT=p');
  });

  test.each([
    [41, 'not signed in'],
    [145, 'not signed in'],
    [53, 'tried to use a tool'],
    [173, 'limiting requests'],
    [1, 'ended with code 1'],
  ])('explains exit code %i', async (code, expectedText) => {
    const { choose } = installGeminiStub(`console.error('{"error":{"message":"Lunch"}}'); process.exitCode = ${code}`);
    const { failure } = await choose();
    expect(failure).toContain(expectedText);
    expect(failure).not.toContain('Lunch');
  });

  test('is killed when the call is cancelled', async () => {
    const { startCall, readRun } = installGeminiStub('setInterval(() => {}, 1000)');
    const call = startCall();
    const choosing = call.createReranker(Date.now()).selectCandidates('what', CANDIDATES);
    const { pid, cwd } = await vi.waitUntil(readRun, 60_000);
    call.close();
    expect(await choosing).toBeUndefined();
    await vi.waitUntil(() => !existsSync(cwd), 60_000);
    expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  });

  test('leaves no process and no copy of the credentials when wrap exits during a call', { tags: 'slow' }, async () => {
    const { directory, readRun } = installGeminiStub('setInterval(() => {}, 1000)');
    const temporary = createTempDirectory();
    const { callTool, close } = await startWrappedChat('gemini-cli', {}, { PATH: directory, TMPDIR: temporary });
    void callTool().catch(() => {});
    const { pid, cwd } = await vi.waitUntil(readRun, 60_000);
    expect(cwd).toContain(realpathSync(temporary));
    await close();
    await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow('ESRCH'), 30_000);
    await vi.waitFor(() => expect(readdirSync(temporary)).toEqual([]), 30_000);
  });

  test('reports the install command when it is missing', async () => {
    expect((await createTestService('gemini-cli', {}, { isHeadless: true }).choose()).failure).toContain('npm install');
  });
});
