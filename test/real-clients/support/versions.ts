import { homedir } from 'node:os';
import { join } from 'node:path';

/** These clients are too large for package.json, so `run.ts` installs them. docs/clients.md names the same versions. */
export const CLIENT_VERSIONS = { '@anthropic-ai/claude-code': '2.1.361', '@openai/codex': '0.182.0' };

const cacheDirectory =
  process.env.WINNOW_TEST_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'winnow-dev');

/** The npm prefix under which the clients are installed. */
export const clientsDirectory = join(cacheDirectory, 'clients');
