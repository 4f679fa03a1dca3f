// Runs before every test file, so that no test or child process can reach the user's own files or services.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

const runDirectory = process.env.WINNOW_TEST_RUN_DIRECTORY;
const root = mkdtempSync(join(runDirectory ?? tmpdir(), 'winnow-test-'));
const home = join(root, 'home');
mkdirSync(home);

process.env.WINNOW_TEST_CACHE ??= join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'winnow-dev');
for (const name of [
  'XDG_CONFIG_HOME',
  'WINNOW_MODELS',
  'WINNOW_MCPD_TOKEN',
  'DEEPSEEK_API_KEY',
  'OLLAMA_HOST',
  'CLAUDE_CONFIG_DIR',
  'CODEX_HOME',
  'GEMINI_CLI_HOME',
]) {
  delete process.env[name];
}
Object.assign(process.env, {
  WINNOW_TEST_ROOT: root,
  HOME: home,
  USERPROFILE: home,
  APPDATA: join(home, 'AppData', 'Roaming'),
  LOCALAPPDATA: join(home, 'AppData', 'Local'),
  WINNOW_HOME: join(home, '.winnow'),
  HF_HUB_OFFLINE: '1',
});
// The tests start hundreds of Node processes, which would each compile the same bundles and strip the same types.
if (runDirectory) process.env.NODE_COMPILE_CACHE = join(runDirectory, 'compile-cache');

afterAll(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
