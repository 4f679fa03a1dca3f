import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import which from 'which';
import { createLlmError } from '../llm-errors.ts';
import { prepareIsolatedRun } from './gemini-isolation.ts';
import { getAtPath, createHttpError } from './http.ts';
import { REPLY_TOKENS, type Transport } from './transport.ts';

/** The CLI's aliases, which resolve to the latest release of each model. */
const MODELS = ['flash', 'flash-lite', 'pro'] as const;
const CONTEXT_TOKENS = 1_000_000;

/** The CLI exits with an HTTP status modulo 256. */
const HTTP_STATUSES = [400, 401, 403, 404, 429, 500, 503];
const EXIT_NOT_SIGNED_IN = 41;
const EXIT_TURN_LIMIT = 53;

function createExitError(exitCode: number | undefined, stderr: string): Error {
  const status = HTTP_STATUSES.find((httpStatus) => httpStatus % 256 === exitCode);
  if (exitCode === EXIT_NOT_SIGNED_IN || status === 401 || status === 403 || /API key not valid/.test(stderr)) {
    const advice = 'Run gemini in a terminal, and sign in with a paid API key, Vertex AI or Code Assist.';
    return createLlmError('key', `Gemini CLI is not signed in to an account that it serves. ${advice}`);
  }
  if (exitCode === EXIT_TURN_LIMIT)
    return createLlmError('invalid-reply', 'Gemini tried to use a tool, which Winnow forbids.');
  if (status === 404 || stderr.includes('ModelNotFoundError')) return createHttpError('Gemini', 404, 'model not found');
  if (status) return createHttpError('Gemini', status, '');
  return createLlmError(
    'failed',
    `Gemini CLI ended with code ${exitCode ?? 'none'}. Update it, and try it in a terminal.`,
  );
}

export function createGeminiTransport(environment: NodeJS.ProcessEnv): Transport {
  async function findCommand(): Promise<string> {
    const command = await which('gemini', { path: environment['PATH'] ?? environment['Path'], nothrow: true });
    if (command) return command;
    throw createLlmError(
      'unavailable',
      'The gemini command was not found. Install it: npm install -g @google/gemini-cli',
    );
  }

  return {
    // Each request is a process that uses several hundred megabytes.
    concurrency: 2,
    isHosted: true,

    async listModels() {
      await findCommand();
      return MODELS.map((name) => ({ name }));
    },

    async describeModel(name = MODELS[0]) {
      if (!/^\w[\w./-]*$/.test(name))
        throw createLlmError('model', `${name} is not a Gemini model. Choose one from the list.`);
      return { name, contextTokens: CONTEXT_TOKENS, replyTokens: REPLY_TOKENS };
    },

    async complete({ instructions, data }, model, signal) {
      const command = await findCommand();
      const directory = mkdtempSync(join(tmpdir(), 'winnow-gemini-'));
      const removeDirectory = (): void => rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
      // The directory contains a copy of the credentials, and the engine may exit during the call.
      process.on('exit', removeDirectory);
      try {
        const {
          arguments: isolationArguments,
          cwd,
          env,
        } = await prepareIsolatedRun(directory, instructions, environment);
        const run = await execa(
          command,
          ['-p', 'Reply with the JSON only.', '-o', 'json', '-m', model.name, ...isolationArguments],
          {
            cwd,
            env,
            extendEnv: false,
            // The CLI inlines the file named by any `@name`, even without tools. The JSON escape is equivalent to `@`.
            input: data.replaceAll('@', '\\u0040'),
            cancelSignal: signal,
            killSignal: 'SIGKILL',
            reject: false,
          },
        );
        signal.throwIfAborted();
        if (run.failed) throw createExitError(run.exitCode, run.stderr);
        const response = getAtPath(JSON.parse(run.stdout.slice(run.stdout.search(/^\{/m))), 'response');
        return typeof response === 'string' ? response : '';
      } finally {
        process.off('exit', removeDirectory);
        removeDirectory();
      }
    },
  };
}
