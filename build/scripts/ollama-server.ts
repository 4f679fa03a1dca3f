// Runs a real Ollama for tests and benchmarks, on a free loopback port, with a temporary HOME and its cloud disabled.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';

const cache =
  process.env['WINNOW_TEST_CACHE'] ?? join(process.env['XDG_CACHE_HOME'] ?? join(homedir(), '.cache'), 'winnow-dev');

export const ollamaDirectory = join(cache, 'ollama');
export const ollamaPrefix = join(ollamaDirectory, 'program');
export const ollamaExecutable = join(ollamaPrefix, 'bin', 'ollama');

/** Ollama's name for each model, and its repository on Hugging Face. All three use the ChatML prompt format. */
export const MODELS = {
  'smollm2:135m': 'HuggingFaceTB/SmolLM2-135M-Instruct',
  'smollm2:360m': 'HuggingFaceTB/SmolLM2-360M-Instruct',
  'smollm2:1.7b': 'HuggingFaceTB/SmolLM2-1.7B-Instruct',
} as const;
export type ModelName = keyof typeof MODELS;

export const TEST_MODEL: ModelName = 'smollm2:135m';

export interface OllamaServer {
  url: string;
  /** Points the `ollama` command at this server. */
  environment: NodeJS.ProcessEnv;
  stop(): Promise<void>;
}

export async function startOllama(): Promise<OllamaServer> {
  if (!existsSync(ollamaExecutable))
    throw new Error('Ollama is not installed. Run: node build/scripts/ollama-install.ts');
  const home = mkdtempSync(join(tmpdir(), 'winnow-ollama-'));
  const environment = {
    PATH: process.env['PATH'],
    HOME: home,
    OLLAMA_HOST: '127.0.0.1:0',
    OLLAMA_MODELS: join(ollamaDirectory, 'models'),
    OLLAMA_NO_CLOUD: '1',
    // Pruning at start-up would delete the files of another server's import in progress.
    OLLAMA_NOPRUNE: '1',
  };
  const child = spawn(ollamaExecutable, ['serve'], { env: environment, stdio: ['ignore', 'ignore', 'pipe'] });
  const exited = once(child, 'exit').finally(() => rmSync(home, { recursive: true, force: true }));
  const address = await new Promise<string>((resolve, reject) => {
    let log = '';
    child.stderr.on('data', (chunk: Buffer) => {
      log = log.slice(-4000) + chunk.toString();
      const listening = /Listening on (127\.0\.0\.1:\d+) /.exec(log)?.[1];
      if (listening) resolve(listening);
    });
    exited.then(() => reject(new Error(`Ollama exited during start-up:\n${log}`)), reject);
  });
  return {
    url: `http://${address}`,
    environment: { ...environment, OLLAMA_HOST: address },
    async stop() {
      child.kill();
      await exited;
    },
  };
}
