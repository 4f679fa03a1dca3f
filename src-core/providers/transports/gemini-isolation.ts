// By default, a headless Gemini CLI starts the user's MCP servers, extensions and hooks, offers file and web tools,
// sends GEMINI.md and stores every prompt. No single flag disables that, so each run gets an isolated home directory.
import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { getAtPath } from './http.ts';

const DENY_EVERY_TOOL = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n';
const CREDENTIAL_FILES = ['oauth_creds.json', 'google_accounts.json', 'gemini-credentials.json'];

const SETTINGS = {
  tools: { core: [] },
  hooksConfig: { enabled: false },
  skills: { enabled: false },
  experimental: { enableAgents: false },
  context: { includeDirectoryTree: false },
  model: { maxSessionTurns: 1 },
  general: { maxAttempts: 1 },
  privacy: { usageStatisticsEnabled: false },
};

/** Other providers' keys, and variables that attach a run to an editor or make it log its prompt. */
const EXCLUDED_VARIABLE_PATTERN = /^(DEEPSEEK_|WINNOW_|GEMINI_(CLI_IDE|TELEMETRY|WRITE_SYSTEM_MD))/;

export interface IsolatedRun {
  arguments: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** Populates the empty private `directory`. Only the credentials are copied from the user's configuration. */
export async function prepareIsolatedRun(
  directory: string,
  instructions: string,
  environment: NodeJS.ProcessEnv,
): Promise<IsolatedRun> {
  const resolveRunPath = (...path: string[]): string => join(directory, ...path);
  const userHome = environment['GEMINI_CLI_HOME'] || homedir();
  const resolveUserPath = (name: string): string => join(userHome, '.gemini', name);
  const readOptionalFile = (path: string): Promise<string> => readFile(path, 'utf8').catch(() => '');

  // `.git` and `.env` stop the CLI from searching parent directories, which may be writable by other users.
  const subdirectories = ['home/.gemini', 'work/.gemini', 'work/.git', 'temp'];
  await Promise.all(subdirectories.map((name) => mkdir(resolveRunPath(name), { recursive: true })));
  const variables =
    (await readOptionalFile(resolveUserPath('.env'))) || (await readOptionalFile(join(userHome, '.env')));
  const credentialVariables = variables.match(/^\s*(export\s+)?(GOOGLE_\w+|GEMINI_API_KEY)\s*=.*$/gm) ?? [];
  const hasKey = environment['GEMINI_API_KEY'] || credentialVariables.some((line) => line.includes('GEMINI_API_KEY'));
  const auth =
    getAtPath(parse(await readOptionalFile(resolveUserPath('settings.json'))), 'security', 'auth') ??
    (hasKey ? { selectedType: 'gemini-api-key' } : {});

  await Promise.all([
    ...CREDENTIAL_FILES.map((name) =>
      copyFile(resolveUserPath(name), resolveRunPath('home/.gemini', name)).catch(() => {}),
    ),
    writeFile(resolveRunPath('home/.gemini/settings.json'), JSON.stringify({ ...SETTINGS, security: { auth } })),
    writeFile(resolveRunPath('work/.gemini/.env'), credentialVariables.join('\n')),
    writeFile(resolveRunPath('policy.toml'), DENY_EVERY_TOOL),
    writeFile(resolveRunPath('system.md'), instructions),
  ]);

  return {
    arguments: [
      '-e',
      'none',
      '--allowed-mcp-server-names',
      'winnow-none',
      '--admin-policy',
      resolveRunPath('policy.toml'),
    ],
    cwd: resolveRunPath('work'),
    env: {
      ...Object.fromEntries(Object.entries(environment).filter(([name]) => !EXCLUDED_VARIABLE_PATTERN.test(name))),
      GEMINI_CLI_HOME: resolveRunPath('home'),
      GEMINI_SYSTEM_MD: resolveRunPath('system.md'),
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
      GEMINI_CLI_NO_RELAUNCH: 'true',
      GEMINI_SANDBOX: 'false',
      // Expired credentials must cause an error, not open a browser during a call.
      NO_BROWSER: 'true',
      // A failed request writes its prompt to the temporary directory.
      TMPDIR: resolveRunPath('temp'),
      TEMP: resolveRunPath('temp'),
      TMP: resolveRunPath('temp'),
    },
  };
}
